//! Each program runs as a wgpu blob, as SPIR-V and as WGSL, and must leave the interpreter's bytes.
//!
//! A program has one kernel, `test`. Its first parameter is a constant buffer and the rest are
//! buffers, so that slangc's bindings and the runtime's are the same. All start as random bytes.

use slang_abi::KernelInfo;
use slang_abi::wgpu::BlockLayout;
use slang_gpu::Options;
use slang_ir::layout::{Defaults, MatrixOrder, Rules};
use slang_ir::{Id, KernelId, Module, Target, interpret};
use slang_runtime::{Device, RawBuffer};
use slang_test_support::direct::{Shader, gpu};

use crate::support::{compile, device, partition, program, spirv, wgsl};

#[derive(Clone, Copy)]
struct Case {
    defines: &'static str,
    layouts: &'static [Defaults],
    grid: [u32; 3],
    /// Of each buffer.
    length: u32,
    /// It relies on what only our runtime's convention promises.
    needs_runtime_rules: bool,
    fits_wgsl: bool,
    /// If set, buffers hold floats, which may be off by this fraction.
    tolerance: Option<f32>,
}

const BASIC: Case = Case {
    defines: "",
    layouts: &[Defaults::RUNTIME],
    grid: [16, 1, 1],
    length: 16,
    needs_runtime_rules: false,
    fits_wgsl: true,
    tolerance: None,
};

const EVERY_LAYOUT: &[Defaults] = &[
    Defaults::RUNTIME,
    Defaults::SHADER,
    Defaults { matrix_order: MatrixOrder::ColumnMajor, ..Defaults::RUNTIME },
    Defaults { storage: Rules::Std140, uniform: Rules::Std140, matrix_order: MatrixOrder::RowMajor },
];

macro_rules! cases {
    ($($name:ident: $file:literal { $($field:ident: $value:expr),* })*) => {$(
        #[test]
        fn $name() {
            compare(include_str!(concat!("programs/", $file, ".slang")), Case { $($field: $value,)* ..BASIC });
        }
    )*};
}

cases! {
    layouts_of_words: "layouts" { defines: "#define A uint\n#define B bool", layouts: EVERY_LAYOUT }
    layouts_of_halves: "layouts" { defines: "#define A half\n#define B int", layouts: EVERY_LAYOUT }
    layouts_of_narrow_integers: "layouts" { defines: "#define A uint8_t\n#define B int16_t", layouts: EVERY_LAYOUT }
    layouts_of_wide_numbers: "layouts" { defines: "#define A uint64_t\n#define B double", layouts: EVERY_LAYOUT, fits_wgsl: false }
    layouts_of_mixed_widths: "layouts" { defines: "#define A int8_t\n#define B int64_t", layouts: EVERY_LAYOUT, fits_wgsl: false }
    integers_of_8_bits: "integers" { defines: "#define S int8_t\n#define U uint8_t", grid: [8, 8, 1], length: 64, needs_runtime_rules: true }
    integers_of_16_bits: "integers" { defines: "#define S int16_t\n#define U uint16_t", grid: [8, 8, 1], length: 64, needs_runtime_rules: true }
    integers_of_32_bits: "integers" { defines: "#define S int\n#define U uint", grid: [8, 8, 1], length: 64, needs_runtime_rules: true }
    integers_of_64_bits: "integers" { defines: "#define S int64_t\n#define U uint64_t", grid: [8, 8, 1], length: 64, needs_runtime_rules: true, fits_wgsl: false }
    conversions_of_half: "conversions" { defines: "#define F half\n#define S int16_t\n#define U uint", needs_runtime_rules: true }
    conversions_of_float: "conversions" { defines: "#define F float\n#define S int\n#define U uint8_t", needs_runtime_rules: true }
    conversions_of_double: "conversions" { defines: "#define F double\n#define S int64_t\n#define U uint64_t", needs_runtime_rules: true, fits_wgsl: false }
    float_functions: "floats" { tolerance: Some(2e-3) }
    precise_products: "precise" { needs_runtime_rules: true }
    exits: "exits" { grid: [64, 1, 1], length: 64 }
    atomics: "atomics" { defines: "#define S int\n#define PAD uint", layouts: EVERY_LAYOUT }
    atomics_beside_bytes: "atomics" { defines: "#define S int\n#define PAD uint8_t" }
    atomics_of_64_bits: "atomics" { defines: "#define S int64_t\n#define PAD uint", fits_wgsl: false }
    waves: "waves" { defines: "#define GROUP 4, 1, 1", grid: [4, 4, 1] }
    waves_in_two_dimensions: "waves" { defines: "#define GROUP 2, 2, 1", grid: [4, 4, 1] }
    ids_and_empty_types: "ids" { grid: [4, 6, 2], length: 48 }
    partial_groups: "ids" { grid: [3, 5, 2], length: 48, needs_runtime_rules: true }
    out_of_range: "out_of_range" { length: 5, needs_runtime_rules: true, layouts: EVERY_LAYOUT }
}

fn random_bytes(count: u32, seed: u32) -> Vec<u8> {
    let byte = |index: u32| {
        ((index + (seed << 20)).wrapping_mul(0x9e37_79b9).rotate_left(13).wrapping_mul(0x85eb_ca6b) >> 24)
            as u8
    };
    // With this bit clear no float is a NaN, which a device need not copy exactly.
    (0..count).map(|index| byte(index) & !0x40).collect()
}

fn compare(text: &str, case: Case) {
    for &layout in case.layouts {
        let module = compile(&format!("{}\n{text}", case.defines), layout);
        let info = slang_gpu::wgpu_blob(partition(&module, Target::Wgpu)).unwrap().1;
        let data = random_bytes(info.data_size, 0);
        let inputs: Vec<_> = info
            .buffers
            .iter()
            .zip(1..)
            .map(|(buffer, seed)| random_bytes(buffer.stride * case.length, seed))
            .collect();

        let (mut expected, buffers) = (inputs.clone(), Vec::from_iter(0..inputs.len()));
        let launch = interpret::Launch { grid: case.grid, data: &data, buffers: &buffers, wave_width: 4 };
        interpret::kernel(&partition(&module, Target::Cpu), KernelId::from_index(0), &launch, &mut expected)
            .unwrap();
        assert_ne!(expected, inputs);
        let check = |form: &str, found: Vec<Vec<u8>>| {
            for ((found, expected), buffer) in found.iter().zip(&expected).zip(&info.buffers) {
                let Some(at) = first_difference(found, expected, case.tolerance) else { continue };
                let (element, offset) = (at / buffer.stride as usize, at % buffer.stride as usize);
                let [found, expected] = [found, expected].map(|bytes| &bytes[at..bytes.len().min(at + 4)]);
                panic!(
                    "{form}, {layout:?}: `{}[{element}]` has {found:?} at {offset}, not {expected:?}",
                    buffer.name
                );
            }
        };

        if let Some(device) = device() {
            check("the blob", run_blob(&device, &module, &info, case.grid, &data, &inputs));
        }
        let groups = [0, 1, 2].map(|axis| case.grid[axis].div_ceil(info.group_size[axis]));
        let block = launch_block(&info, case, groups, &data);
        for heterogeneous in
            [true, false].into_iter().filter(|&heterogeneous| heterogeneous || !case.needs_runtime_rules)
        {
            let options = Options { heterogeneous, keep_entry_name: true, ..Options::default() };
            let mut shaders = vec![("SPIR-V", Shader::Spirv(spirv(&module, &options)))];
            shaders.extend(case.fits_wgsl.then(|| ("WGSL", Shader::Wgsl(wgsl(&module, &options).into()))));
            for ((form, shader), gpu) in shaders.into_iter().zip(std::iter::from_fn(gpu)) {
                check(&format!("{form} with {options:?}"), gpu.run(shader, "test", groups, &block, &inputs));
            }
        }
    }
}

fn first_difference(found: &[u8], expected: &[u8], tolerance: Option<f32>) -> Option<usize> {
    let Some(tolerance) = tolerance else { return found.iter().zip(expected).position(|(a, b)| a != b) };
    let mut pairs =
        found.as_chunks().0.iter().zip(expected.as_chunks().0).map(|(&a, &b)| [a, b].map(f32::from_le_bytes));
    pairs.position(|[a, b]| a.is_nan() || (a - b).abs() > tolerance * b.abs().max(1.0)).map(|word| word * 4)
}

fn run_blob(
    device: &Device,
    module: &Module,
    info: &KernelInfo,
    grid: [u32; 3],
    data: &[u8],
    inputs: &[Vec<u8>],
) -> Vec<Vec<u8>> {
    let buffers = inputs.iter().zip(&info.buffers).map(|(bytes, declared)| {
        let buffer =
            RawBuffer::new(device, declared.stride as usize, bytes.len() / declared.stride as usize).unwrap();
        buffer.write(0, bytes).map(|()| buffer).unwrap()
    });
    let buffers: Vec<_> = buffers.collect();
    program(module).kernels()[0]
        .launch(device, grid, data, &buffers.iter().map(Some).collect::<Vec<_>>())
        .unwrap();
    let mut outputs = inputs.to_vec();
    buffers.iter().zip(&mut outputs).for_each(|(buffer, bytes)| buffer.read(0, bytes).unwrap());
    outputs
}

/// It starts with the data, so it also serves as slangc's constant buffer.
fn launch_block(info: &KernelInfo, case: Case, groups: [u32; 3], data: &[u8]) -> Vec<u8> {
    let (layout, mut block) = (BlockLayout::new(info), data.to_vec());
    block.resize(layout.size as usize, 0);
    let lengths = vec![case.length; info.buffers.len()];
    for (offset, words) in
        [(layout.remaining, &case.grid[..]), (layout.group_count, &groups), (layout.lengths, &lengths)]
    {
        block[offset as usize..][..words.len() * 4].copy_from_slice(bytemuck::cast_slice(words));
    }
    block
}
