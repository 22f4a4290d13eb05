//! What stands between a caller and a kernel's function: its parameters, its thread, and its statics.

use std::collections::BTreeSet;

use slang_abi::{cpu, cuda};
use slang_ir::{GlobalId, Kernel, SlotKind, Space, walk};
use slang_passes::LoweredKernel;
use slang_printing::native::element_layout;
use slang_printing::writer::{Writer, emit};

use crate::expr::list;
use crate::prelude::Section;
use crate::printer::{Dialect, Printer};

pub(super) struct Entry<'a> {
    pub kernel: &'a Kernel,
    pub lowered: &'a LoweredKernel,
    pub name: &'a str,
    /// What its function reaches.
    pub globals: &'a BTreeSet<GlobalId>,
    /// It has a parameter for each slot.
    pub is_direct: bool,
    /// Otherwise each launch chooses the size of a group.
    pub has_size: bool,
}

impl Entry<'_> {
    fn slots(&self) -> impl Iterator<Item = (SlotKind, GlobalId)> {
        self.lowered.interface.slots.iter().map(|slot| slot.kind).zip(self.lowered.slots.iter().copied())
    }

    fn group_size(&self) -> String {
        if self.has_size {
            format!("{{{}}}", list(self.lowered.info.group_size))
        } else {
            "slang::axes(blockDim)".into()
        }
    }
}

// No Slang name becomes one that ends in `_`, unless it is reserved, so these names hide no global.
impl Printer<'_> {
    pub(super) fn entry(&mut self, entry: &Entry<'_>, out: &mut Writer) {
        if self.dialect == Dialect::Cpp {
            return self.cpp_entry(entry, out);
        }
        self.sections.insert(Section::CudaLaunch);
        let mut uses_pointers = false;
        walk(&self.module.functions[entry.kernel.function].body, &mut |inst| {
            uses_pointers |= inst.op.uses_pointer()
        });
        self.cuda_entry(entry, entry.name, !uses_pointers, out);
        if !entry.is_direct && cuda::has_aliased_entry(&entry.lowered.info) {
            self.cuda_entry(entry, &cuda::aliased_entry(entry.name), false, out);
        }
    }

    /// With `is_unaliased`, nothing writes a buffer that the kernel only reads.
    fn cuda_entry(&mut self, entry: &Entry<'_>, name: &str, is_unaliased: bool, out: &mut Writer) {
        let info = &entry.lowered.info;
        let (mut parameters, mut statements) = self.slot_parameters(entry, is_unaliased);
        let size = entry.group_size();
        if entry.is_direct {
            statements.push(format!(
                "slang::Thread thread = slang::this_thread({size}, slang::axes(gridDim), {{}});"
            ));
        } else {
            let data = format!("slang::Bytes<{}, 16>", info.data_size.max(16));
            parameters.insert(
                0,
                match cuda::passes_data_by_value(info) {
                    true => format!("const __grid_constant__ {data} data_"),
                    false => {
                        statements.push("const auto& data_ = *block_;".into());
                        format!("const {data}* __restrict__ block_")
                    }
                },
            );
            parameters.push("slang::Grid grid_".into());
            statements.extend(self.data_slots(entry));
            statements.push(format!(
                "slang::Thread thread = slang::this_thread({size}, grid_.group_count, grid_.first_group);"
            ));
        }
        // With whole groups no thread is past the grid.
        let is_checked = !entry.is_direct && !info.needs_whole_groups;
        let is_inside = if is_checked { "slang::is_inside(thread, grid_.threads)" } else { "true" };
        if self.active_lanes.contains_key(&entry.kernel.function) {
            statements.push(format!("thread.lanes = slang::starting_lanes(thread, {is_inside});"));
        }
        statements.extend(is_checked.then(|| format!("if (!{is_inside}) return;")));

        let threads = info.group_size.iter().product::<u32>();
        let bounds = if entry.has_size { format!(" __launch_bounds__({threads})") } else { String::new() };
        let head = format!("extern \"C\" __global__ void{bounds} {name}({})", one_on_each_line(&parameters));
        out.module(&head, &(statements.join("\n") + "\n" + &self.run_thread(entry)));
    }

    fn cpp_entry(&mut self, entry: &Entry<'_>, out: &mut Writer) {
        self.sections.insert(Section::CppLaunch);
        let (name, size) = (entry.name, entry.group_size());
        let run = |printer: &mut Self, out: &mut Writer, groups: &str| {
            out.open(&format!("slang::run_groups({size}, {groups}, [&](const slang::Thread& thread)"));
            out.lines(&printer.run_thread(entry));
            out.close(");");
            out.close_item();
        };
        if entry.is_direct {
            let (mut parameters, statements) = self.slot_parameters(entry, false);
            parameters.extend(["uint threads_x_", "uint threads_y_", "uint threads_z_"].map(String::from));
            out.open(&format!("extern \"C\" void {name}({})", one_on_each_line(&parameters)));
            statements.iter().for_each(|statement| out.lines(statement));
            return run(self, out, "{threads_x_, threads_y_, threads_z_}, 0, ~uint64_t(0)");
        }

        self.sections.insert(Section::CpuDevice);
        let (function, data_size) = (format!("run_{name}_"), entry.lowered.info.data_size);
        out.open(&format!("static void {function}(const slang::CpuLaunch* launch_, uint8_t*, uint64_t first_, uint64_t end_)"));
        emit!(out, "slang::Bytes<{data_size}, 16> data_;\nmemcpy(&data_, launch_->data, {data_size});");
        for (kind, global) in entry.slots() {
            if let SlotKind::Buffer { index, .. } = kind {
                let element = self.element_type(self.module.globals[global].ty);
                emit!(
                    out,
                    "const auto {} = slang::bind<{element}>(launch_->buffers[{index}]);",
                    self.globals[global]
                );
            }
        }
        self.data_slots(entry).iter().for_each(|statement| out.lines(statement));
        run(self, out, "launch_->grid, first_, end_");
        let variants = list(cpu::InstructionSet::ALL.map(|_| format!("{{{function}, {size}, 0}}")));
        emit!(out, "extern \"C\" const slang::CpuKernel {name} = {{{}, {{{variants}}}}};\n", cpu::VERSION);
    }

    /// The parameters for the buffers and, if the entry is direct, for the plain data; and the statements
    /// that give each buffer its name.
    fn slot_parameters(&mut self, entry: &Entry<'_>, is_unaliased: bool) -> (Vec<String>, Vec<String>) {
        let (mut parameters, mut statements) = (Vec::new(), Vec::new());
        for (kind, global) in entry.slots() {
            let name = self.globals[global].clone();
            match kind {
                SlotKind::Data { layout, .. } if entry.is_direct => {
                    parameters.push(format!("{} {name}", self.stored_type(layout)));
                }
                SlotKind::Data { .. } => {}
                SlotKind::Buffer { index, .. } => {
                    let layout = element_layout(self.module, self.module.globals[global].ty);
                    let element = self.stored_type(layout);
                    // A written buffer is never `restrict`: its accesses could then move past a barrier.
                    let pointer = match entry.lowered.info.buffers[index as usize].written {
                        true => format!("{element}*"),
                        false if is_unaliased => format!("const {element}* __restrict__"),
                        false => format!("const {element}*"),
                    };
                    parameters.push(format!("{pointer} {name}_data_, uint {name}_count_"));
                    statements.push(format!("const auto {name} = slang::bind({name}_data_, {name}_count_);"));
                }
            }
        }
        (parameters, statements)
    }

    /// The statements that name each slot of plain data in the block `data_`.
    fn data_slots(&mut self, entry: &Entry<'_>) -> Vec<String> {
        let name = |(kind, global)| {
            let SlotKind::Data { offset, layout } = kind else { return None };
            let ty = self.stored_type(layout);
            Some(format!("const auto& {} = slang::at<{ty}>(data_.bytes + {offset});", self.globals[global]))
        };
        entry.slots().filter_map(name).collect()
    }

    /// The statements that give a thread its statics and call the kernel's function.
    fn run_thread(&mut self, entry: &Entry<'_>) -> String {
        let mut text = String::new();
        for &id in entry.globals.iter().filter(|&&id| self.module.globals[id].space == Space::Private) {
            let global = &self.module.globals[id];
            let (ty, initial) = (self.memory_type(global.ty), self.constant(global.ty, &global.initial));
            text += &format!("{ty} {} = {initial};\n", self.globals[id]);
        }
        let function = entry.kernel.function;
        let arguments = list(self.hidden.get(&function).into_iter().flatten().map(|hidden| &hidden.name));
        text + &format!("code::{}({arguments});", self.functions[function])
    }
}

fn one_on_each_line(parameters: &[String]) -> String {
    parameters.iter().map(|parameter| format!("\n    {parameter}")).collect::<Vec<_>>().join(",")
}
