//! Starts a kernel as [`slang_abi::cuda`] says, over a grid of any size.

use std::ffi::c_void;

use cust::error::CudaResult;
use cust::function::Function;
use cust::module::Module;
use slang_abi::cuda::{self as abi, Grid};

use super::{Cuda, memory_of};
use crate::backend::{Launch, Storage};
use crate::lock;

pub(super) fn launch(cuda: &Cuda, module: &Module, launch: &Launch<'_>) -> CudaResult<()> {
    let (stream, info) = (cuda.gpu.enter()?, launch.info);
    let function = entry(module, launch)?;

    // Scratch memory takes a large block of data. It also stands in for a buffer without elements,
    // whose first a range check may read and then ignore.
    let buffers = || launch.buffers.iter().zip(&info.buffers);
    let by_value = abi::passes_data_by_value(info);
    let empty = buffers().filter(|(binding, used)| binding.size < used.stride as usize || used.stride == 0);
    let needed = empty.map(|(_, used)| used.stride.max(1)).chain((!by_value).then_some(info.data_size)).max();
    let mut scratch = lock(&cuda.scratch);
    if let Some(needed) = needed.filter(|&needed| needed as usize > scratch.len()) {
        *scratch = cuda.gpu.allocate_zeros(needed as usize)?;
    }
    if !by_value {
        lock(&cuda.staging).upload(stream, &scratch, 0, launch.data)?;
    }
    let scratch_address = scratch.as_device_ptr().as_raw();

    let bound = buffers().map(|(binding, used)| {
        let Storage::Device(memory) = binding.storage else {
            unreachable!("this back end has its own memory")
        };
        match binding.size.checked_div(used.stride as usize).unwrap_or(0) {
            0 => (scratch_address, 0),
            length => (memory_of(memory).as_device_ptr().as_raw(), u32::try_from(length).unwrap_or(u32::MAX)),
        }
    });
    let bound: Vec<(u64, u32)> = bound.collect();
    let mut parameters = vec![match launch.data {
        _ if !by_value => address(&scratch_address),
        [] => address(&[0u8; 16]),
        data => address(data),
    }];
    parameters.extend(bound.iter().flat_map(|(start, length)| [address(start), address(length)]));

    let group_count = [0, 1, 2].map(|axis| launch.grid[axis].div_ceil(info.group_size[axis]));
    for (first_group, groups) in pieces(group_count, cuda.gpu.most_groups) {
        let grid = Grid { threads: launch.grid, group_count, first_group };
        parameters.push(address(&grid));
        let (groups, size) = (<(_, _, _)>::from(groups), <(_, _, _)>::from(info.group_size));
        // SAFETY: These are the kernel's parameters, and the driver copies them before it returns. The
        // module and the buffers wait for the stream when they are dropped.
        unsafe { stream.launch(&function, groups, size, 0, &parameters) }?;
        parameters.pop();
    }
    Ok(())
}

pub(super) fn entry<'a>(module: &'a Module, launch: &Launch<'_>) -> CudaResult<Function<'a>> {
    match is_aliased(launch) {
        true => module.get_function(abi::aliased_entry(abi::ENTRY)),
        false => module.get_function(abi::ENTRY),
    }
}

fn address<T: ?Sized>(parameter: &T) -> *mut c_void {
    std::ptr::from_ref(parameter).cast_mut().cast()
}

/// Whether a buffer that the kernel only reads is written under another name.
fn is_aliased(launch: &Launch<'_>) -> bool {
    let buffers = || launch.buffers.iter().zip(&launch.info.buffers);
    let is_written = |name| buffers().any(|(binding, used)| used.written && binding.first_name == name);
    buffers().any(|(binding, used)| used.read && !used.written && is_written(binding.first_name))
}

/// Cuts a grid of groups into those that CUDA can launch: the first group of each, and its size.
fn pieces(count: [u32; 3], most: [u32; 3]) -> impl Iterator<Item = ([u32; 3], [u32; 3])> {
    let starts = move |axis: usize| (0..count[axis]).step_by(most[axis] as usize);
    let firsts = starts(2).flat_map(move |z| starts(1).flat_map(move |y| starts(0).map(move |x| [x, y, z])));
    firsts.map(move |first| (first, [0, 1, 2].map(|axis| most[axis].min(count[axis] - first[axis]))))
}
