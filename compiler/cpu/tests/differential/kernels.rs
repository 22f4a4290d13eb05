//! Kernels that each reach one way of touching memory, over whole, partial and empty buffers.

use slang_ir::layout::Defaults;

use crate::harness::{Launch, Random, build, from_slang};

fn compare_all(source: &str, layout: Defaults) {
    for kernel in build(&from_slang(source, layout)) {
        let info = &kernel.code.info;
        let mut grid = if info.group_size[1] == 1 { [200, 1, 1] } else { [52, 9, info.group_size[2].min(3)] };
        if info.needs_whole_groups {
            grid = [0, 1, 2].map(|axis| grid[axis].next_multiple_of(info.group_size[axis]));
        }
        let mut changed_something = false;
        for (length, n) in [(700, 52u32), (131, 200), (0, 7)] {
            let mut random = Random(length as u64);
            let buffers =
                info.buffers.iter().map(|used| random.bytes(length * used.stride as usize)).collect();
            let launch =
                Launch { grid, data: [n.to_le_bytes().into(), random.bytes(4096)].concat(), buffers };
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
