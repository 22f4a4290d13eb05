//! What the `wgpu` device does around a blob.

use slang_ir::layout::Defaults;
use slang_runtime::{Buffer, Device, Error, ErrorKind, Program};

use crate::support::{compile, device, program};

fn kernel(declarations: &str, group: &str, parameters: &str, body: &str) -> Program {
    let text = format!(
        "{declarations} [shader(\"compute\")] [numthreads({group})]
         void test({parameters}, uint3 id : SV_DispatchThreadID, uint3 group : SV_GroupID) {{ {body} }}"
    );
    program(&compile(&text, Defaults::RUNTIME))
}

fn launch(
    program: &Program,
    device: &Device,
    grid: [u32; 3],
    data: &[u32],
    buffers: &[&Buffer<u32>],
) -> Result<(), Error> {
    let buffers: Vec<_> = buffers.iter().map(|buffer| Some(buffer.raw())).collect();
    program.kernels()[0].launch(device, grid, bytemuck::cast_slice(data), &buffers)
}

const ONE: &str = "uniform RWStructuredBuffer<uint> a";

#[test]
fn launches_and_host_writes_keep_their_order_across_batches() {
    let Some(device) = device() else { return };
    let step = kernel("", "1, 1, 1", &format!("{ONE}, uniform uint n"), "a[0] = a[0] * 3 + n + a[1];");
    let (mut values, mut expected) = (device.buffer(&[1, 0]).unwrap(), [1u32, 0]);
    for n in 0..3000 {
        launch(&step, &device, [1; 3], &[n, 0, 0, 0], &[&values]).unwrap();
        expected[0] = expected[0].wrapping_mul(3).wrapping_add(n + expected[1]);
        if n < 100 && n % 3 == 2 {
            values.set(1, n).unwrap();
            expected[1] = n;
        }
    }
    assert_eq!(values.to_vec().unwrap(), expected);
}

#[test]
fn a_grid_is_split_along_any_axis() {
    let Some(device) = device() else { return };
    let body = "InterlockedAdd(a[0], 1); InterlockedMax(a[1], id.x + id.y + id.z); InterlockedMax(a[2], group.x + group.y + group.z);";
    let census = kernel("", "2, 2, 2", ONE, body);
    for grid in [[131_075, 1, 1], [1, 131_075, 1], [1, 1, 131_075]] {
        let totals = device.zeroed_buffer(3).unwrap();
        launch(&census, &device, grid, &[], &[&totals]).unwrap();
        assert_eq!(totals.to_vec().unwrap(), [131_075, 131_074, 65_537]);
    }
}

#[test]
fn one_buffer_may_have_several_names_and_atomics_under_one() {
    let Some(device) = device() else { return };
    let parameters = "uniform StructuredBuffer<uint> unused, uniform StructuredBuffer<uint> a, uniform RWStructuredBuffer<uint> b,
                      uniform RWStructuredBuffer<uint> c";
    let mix = kernel("", "1, 1, 1", parameters, "InterlockedAdd(b[0], a[0]); c[0] += a[0];");
    for (names, expected) in [
        ([0, 0, 1, 2], [1, 11, 101]),
        ([0; 4], [4, 10, 100]),
        ([2, 0, 0, 2], [2, 10, 102]),
        ([1, 0, 1, 1], [1, 12, 100]),
    ] {
        let buffers = [1, 10, 100].map(|value| device.buffer(&[value]).unwrap());
        launch(&mix, &device, [1; 3], &[], &names.map(|name| &buffers[name])).unwrap();
        assert_eq!(buffers.map(|buffer| buffer.get(0).unwrap()), expected, "{names:?}");
    }
}

#[test]
fn an_empty_buffer_reads_as_zeros() {
    let Some(device) = device() else { return };
    let parameters = format!("{ONE}, uniform StructuredBuffer<uint> b, uniform RWStructuredBuffer<uint> c");
    let probe = kernel("", "1, 1, 1", &parameters, "c[0] = 5; a[0] = b[0] + c[0] + b.getCount() + 1;");
    let [result, empty, other] = [1, 0, 0].map(|length| device.zeroed_buffer(length).unwrap());
    for last in [&empty, &other] {
        launch(&probe, &device, [1; 3], &[], &[&result, &empty, last]).unwrap();
        assert_eq!(result.to_vec().unwrap(), [1]);
    }
}

#[test]
fn plain_data_may_outgrow_a_uniform_buffer() {
    let Some(device) = device() else { return };
    let pick = kernel("uniform uint table[80000];", "2, 1, 1", ONE, "a[id.x] = table[id.x * 79999];");
    let result = device.zeroed_buffer(2).unwrap();
    launch(&pick, &device, [2, 1, 1], &Vec::from_iter(7..80_007), &[&result]).unwrap();
    assert_eq!(result.to_vec().unwrap(), [7, 80_006]);
}

#[test]
fn a_large_buffer_is_copied_in_pieces() {
    let Some(device) = device() else { return };
    let mut values = Vec::from_iter(0..5_000_000);
    let buffer = device.buffer(&values).unwrap();
    launch(&kernel("", "1, 1, 1", ONE, "a[0] = a[4999999];"), &device, [1; 3], &[], &[&buffer]).unwrap();
    values[0] = 4_999_999;
    assert!(buffer.to_vec().unwrap() == values);
}

#[test]
fn a_limit_is_named_and_the_device_stays_usable() {
    let Some(device) = device() else { return };
    let result = device.zeroed_buffer(1).unwrap();
    let greedy = kernel("groupshared uint tile[1 << 20];", "1, 1, 1", ONE, "tile[a[0]] = 1; a[0] = tile[0];");
    let error = launch(&greedy, &device, [1; 3], &[], &[&result]).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Launch && error.message().contains("needs 4194304 bytes of groupshared"),
        "{error}"
    );
    let fill = kernel("", "1, 1, 1", ONE, "a[0] = 9;");
    // A software driver's limit is small enough to pass.
    if device.is_emulated() {
        let error = launch(&fill, &device, [1; 3], &[], &[&device.zeroed_buffer((32 << 20) + 1).unwrap()])
            .unwrap_err();
        assert!(
            error.kind() == ErrorKind::Allocation && error.message().contains("limit of 134217728"),
            "{error}"
        );
    }
    launch(&fill, &device, [1; 3], &[], &[&result]).unwrap();
    assert_eq!(result.to_vec().unwrap(), [9]);
}
