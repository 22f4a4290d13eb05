//! Kernels that each reach one way of touching memory, over whole, partial and empty buffers.

use slang_ir::layout::Defaults;

use crate::harness::{Launch, Random, build, build_for, from_slang, instruction_sets};

fn compare_all(source: &str, layout: Defaults) {
    for kernel in build(&from_slang(source, layout)) {
        let info = &kernel.code.info;
        let mut grid = if info.group_size[1] == 1 { [200, 1, 1] } else { [52, 9, info.group_size[2].min(3)] };
        if info.needs_whole_groups {
            grid = [0, 1, 2].map(|axis| grid[axis].next_multiple_of(info.group_size[axis]));
        }
        let mut changed_something = false;
        for (length, numbers) in [(700, [52u32, 1]), (131, [200, 0x9e37_79b9]), (0, [7, 2])] {
            let mut random = Random(length as u64);
            let buffers =
                info.buffers.iter().map(|used| random.bytes(length * used.stride as usize)).collect();
            let launch = Launch {
                grid,
                data: [numbers.map(u32::to_le_bytes).concat(), random.bytes(4096)].concat(),
                buffers,
            };
            kernel.compare(&launch, &format!("with {length} elements"));
            changed_something = changed_something || kernel.interpret(&launch) != launch.buffers;
        }
        assert!(changed_something, "`{}` writes nothing", kernel.name);
    }
}

#[test]
fn memory_accesses_match_the_interpreter() {
    compare_all(include_str!("memory.slang"), Defaults::RUNTIME);
}

#[test]
fn groups_and_waves_match_the_interpreter() {
    compare_all(include_str!("groups.slang"), Defaults::RUNTIME);
}

#[test]
fn every_layout_is_honoured() {
    let source = "struct Item { uint8_t tag; uint3 position; int16_t2 small; float2x3 turn; uint64_t big; uint list[3]; }
        [shader(\"compute\")] [numthreads(32, 1, 1)]
        void copy(uniform uint n, uniform Item fixed, uniform StructuredBuffer<Item> items, uniform RWStructuredBuffer<Item> result,
                uint3 id : SV_DispatchThreadID) {
            Item item = items[id.x + 1];
            item.list[id.x % 3] = fixed.position[id.x % 4] + fixed.list[n % 3] + asuint(items[n].turn[id.x % 2][id.x % 3]);
            result[id.x] = item;
        }";
    compare_all(source, Defaults::RUNTIME);
    compare_all(source, Defaults::SHADER);
}

#[test]
fn a_kernel_that_is_cut_into_functions_matches_the_interpreter() {
    let step = |k: u32| match k % 50 {
        0 => "if (a % 3 == 0) { output[id.x] += b; c ^= a; }\n".into(),
        _ => format!("a = a * 5 + (b >> 3) + c; b ^= a + {k};\n"),
    };
    let steps: String = (0..1800).map(step).collect();
    let source = format!(
        "[shader(\"compute\")] [numthreads(32, 1, 1)]
        void long_one(uniform uint n, uniform RWStructuredBuffer<uint> output, uint3 id : SV_DispatchThreadID)
        {{
            uint a = id.x, b = n, c = output[id.x];
            for (uint trip = 0; trip < 1 + id.x % 2; trip++) {{ if (id.x > 20) return; {steps} }}
            output[id.x] ^= a + b + c;
        }}"
    );
    let set = instruction_sets()[0];
    let kernel = build_for(&from_slang(&source, Defaults::RUNTIME), &[set]).remove(0);
    let text = slang_cpu::assemble(&[("k", &kernel.code)], &[set], slang_cpu::Form::Module);
    assert!(text.contains("outlined(move"));
    let launch = Launch { grid: [40, 1, 1], data: vec![7], buffers: vec![Random(1).bytes(120)] };
    assert_eq!(kernel.run(set, &launch), kernel.interpret(&launch));
}
