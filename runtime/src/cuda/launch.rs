//! Starts a kernel as [`slang_abi::cuda`] says, over a grid of any size.

use std::ffi::c_void;

use cust::error::{CudaError, CudaResult};
use cust::function::Function;
use cust::module::Module;
use cust::sys;
use slang_abi::cuda::{self as abi, Grid};

use super::{Cuda, memory_of};
use crate::backend::{Binding, Launch, Storage};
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
        let start = match binding.storage {
            Storage::Device(memory) => memory_of(memory).as_device_ptr().as_raw(),
            Storage::Address(start) => start,
            Storage::Host(_) => unreachable!("this back end has its own memory"),
        };
        match binding.size.checked_div(used.stride as usize).unwrap_or(0) {
            0 => (scratch_address, 0),
            length => (start, u32::try_from(length).unwrap_or(u32::MAX)),
        }
    });
    let bound: Vec<(u64, u32)> = bound.collect();
    let mut parameters = vec![match launch.data {
        _ if !by_value => address(&scratch_address),
        [] => address(&[0u8; 16]),
        data => address(data),
    }];
    parameters.extend(bound.iter().flat_map(|(start, length)| [address(start), address(length)]));

    // Memory of ours is kept in order by our own stream, so the two take turns if the launch has any.
    let is_ours = |binding: &Binding<'_>| matches!(binding.storage, Storage::Device(_));
    let takes_turns = launch.stream.is_some() && (!by_value || launch.buffers.iter().any(is_ours));
    if takes_turns {
        stream.synchronize()?;
    }
    let queue = launch.stream.map_or(stream.as_inner(), std::ptr::with_exposed_provenance_mut);
    let group_count = [0, 1, 2].map(|axis| launch.grid[axis].div_ceil(info.group_size[axis]));
    for (first_group, groups) in pieces(group_count, cuda.gpu.most_groups) {
        let grid = Grid { threads: launch.grid, group_count, first_group };
        parameters.push(address(&grid));
        let ([x, y, z], [width, height, depth]) = (groups, info.group_size);
        let (function, extra) = (function.to_raw(), std::ptr::null_mut());
        // SAFETY: These are the kernel's parameters, and the driver copies them before it returns. The
        // module and the buffers wait for our stream when they are dropped, and the application answers for its own.
        checked(unsafe {
            sys::cuLaunchKernel(
                function,
                x,
                y,
                z,
                width,
                height,
                depth,
                0,
                queue,
                parameters.as_mut_ptr(),
                extra,
            )
        })?;
        parameters.pop();
    }
    if takes_turns {
        // SAFETY: The launch has just used the stream.
        checked(unsafe { sys::cuStreamSynchronize(queue) })?;
    }
    Ok(())
}

pub(super) fn entry<'a>(module: &'a Module, launch: &Launch<'_>) -> CudaResult<Function<'a>> {
    match is_aliased(launch) {
        true => module.get_function(abi::aliased_entry(abi::ENTRY)),
        false => module.get_function(abi::ENTRY),
    }
}

/// The driver's own status is in [`super::driver::last_failure`].
fn checked(status: sys::CUresult) -> CudaResult<()> {
    if status == sys::CUresult::CUDA_SUCCESS { Ok(()) } else { Err(CudaError::UnknownError) }
}

fn address<T: ?Sized>(parameter: &T) -> *mut c_void {
    std::ptr::from_ref(parameter).cast_mut().cast()
}

/// Whether a buffer that the kernel only reads is written under another name.
fn is_aliased(launch: &Launch<'_>) -> bool {
    let buffers = || launch.buffers.iter().zip(&launch.info.buffers);
    let overlap = |a: &Binding<'_>, b: &Binding<'_>| match (a.storage, b.storage) {
        (Storage::Address(one), Storage::Address(other)) => {
            one < other + b.size as u64 && other < one + a.size as u64
        }
        _ => a.first_name == b.first_name,
    };
    let is_written = |read| buffers().any(|(binding, used)| used.written && overlap(binding, read));
    buffers().any(|(binding, used)| used.read && !used.written && is_written(binding))
}

/// Cuts a grid of groups into those that CUDA can launch: the first group of each, and its size.
fn pieces(count: [u32; 3], most: [u32; 3]) -> impl Iterator<Item = ([u32; 3], [u32; 3])> {
    let starts = move |axis: usize| (0..count[axis]).step_by(most[axis] as usize);
    let firsts = starts(2).flat_map(move |z| starts(1).flat_map(move |y| starts(0).map(move |x| [x, y, z])));
    firsts.map(move |first| (first, [0, 1, 2].map(|axis| most[axis].min(count[axis] - first[axis]))))
}
