//! The functions of the CUDA driver that cust calls for us, loaded when they are first needed.
//!
//! cust expects to be linked with the driver, and such a program does not start on a machine without
//! one. These definitions take the driver's place in the link. They also keep from cust the status codes
//! that its `enum` lacks, which would be undefined behaviour.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;

use libloading::Library;

type Status = c_uint;
/// A context, stream, event, pool, module or function.
type Handle = *mut c_void;
type DeviceAddress = u64;

const SUCCESS: Status = 0;
const NOT_INITIALIZED: Status = 3;
const UNKNOWN: Status = 999;

const FILE: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

thread_local!(static LAST_FAILURE: Cell<Status> = const { Cell::new(UNKNOWN) });

/// Loads the driver, or says why there is none.
pub(super) fn library() -> Result<&'static Library, &'static str> {
    static LIBRARY: OnceLock<Result<Library, String>> = OnceLock::new();
    // SAFETY: The driver is made to be loaded by any process.
    let load = || unsafe { Library::new(FILE) }.map_err(|cause| crate::shared_library::explain(&cause));
    LIBRARY.get_or_init(load).as_ref().map_err(String::as_str)
}

/// What the driver says of this thread's last failure.
pub(super) fn last_failure() -> String {
    let (status, mut text) = (LAST_FAILURE.get(), std::ptr::null());
    // SAFETY: It writes null, or a C string that lasts.
    let text = unsafe { (cuGetErrorString(status, &mut text) == SUCCESS).then(|| CStr::from_ptr(text)) };
    format!("{} (CUDA error {status})", text.map_or("an unknown error".into(), CStr::to_string_lossy))
}

/// Runs `work`, and leaves this thread with the context that it had. That decides PyTorch's current device.
pub(crate) fn keeping_context<T>(work: impl FnOnce() -> T) -> T {
    let mut context = std::ptr::null_mut();
    // SAFETY: It only writes the handle.
    let is_known = unsafe { cuCtxGetCurrent(&mut context) } == SUCCESS;
    let result = work();
    if is_known {
        // SAFETY: The context was this thread's just now.
        unsafe { cuCtxSetCurrent(context) };
    }
    result
}

/// Has the GPU's pool keep at least `bytes` of what is freed, and says whether that worked.
pub(super) fn keep_in_pool(device: cust::device::Device, bytes: u64) -> bool {
    const RELEASE_THRESHOLD: c_uint = 4;
    let (mut pool, mut kept) = (std::ptr::null_mut(), 0);
    // SAFETY: The attribute is a 64-bit number, and the pool is used only if the driver gave one.
    unsafe {
        cuDeviceGetMemPool(&mut pool, device.as_raw()) == SUCCESS
            && cuMemPoolGetAttribute(pool, RELEASE_THRESHOLD, &mut kept) == SUCCESS
            && cuMemPoolSetAttribute(pool, RELEASE_THRESHOLD, &mut kept.max(bytes)) == SUCCESS
    }
}

/// The status as CUDA 11.4, whose codes cust has, would give it.
fn for_cust(status: Status) -> Status {
    if status != SUCCESS {
        LAST_FAILURE.set(status);
    }
    match status {
        0..=8 | 34 | 100..=102 | 200..=202 | 205..=224 | 300..=304 | 400 | 401 | 500 | 600 => status,
        700..=705 | 708..=720 | 800..=809 | 900..=910 => status,
        _ => UNKNOWN,
    }
}

macro_rules! forward {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "system" fn $name($($argument: $type),*) -> Status {
            type Function = unsafe extern "system" fn($($type),*) -> Status;
            static FUNCTION: OnceLock<Option<Function>> = OnceLock::new();
            // SAFETY: `cuda.h` gives the function this type.
            let find = || unsafe { library().ok()?.get(stringify!($name)).ok().map(|symbol| *symbol) };
            // SAFETY: The caller keeps the driver's rules.
            for_cust(FUNCTION.get_or_init(find).map_or(NOT_INITIALIZED, |function| unsafe { function($($argument),*) }))
        }
    )*};
}

forward! {
    cuInit(flags: c_uint);
    cuGetErrorString(status: Status, text: *mut *const c_char);
    cuDeviceGet(device: *mut c_int, ordinal: c_int);
    cuDeviceGetName(name: *mut c_char, length: c_int, device: c_int);
    cuDeviceGetAttribute(value: *mut c_int, attribute: c_uint, device: c_int);
    cuDevicePrimaryCtxRetain(context: *mut Handle, device: c_int);
    cuDevicePrimaryCtxRelease_v2(device: c_int);
    cuCtxGetCurrent(context: *mut Handle);
    cuCtxSetCurrent(context: Handle);
    cuStreamCreateWithPriority(stream: *mut Handle, flags: c_uint, priority: c_int);
    cuStreamSynchronize(stream: Handle);
    cuStreamDestroy_v2(stream: Handle);
    cuEventCreate(event: *mut Handle, flags: c_uint);
    cuEventRecord(event: Handle, stream: Handle);
    cuEventSynchronize(event: Handle);
    cuEventElapsedTime(milliseconds: *mut f32, start: Handle, end: Handle);
    cuEventDestroy_v2(event: Handle);
    cuMemAlloc_v2(address: *mut DeviceAddress, size: usize);
    cuMemFree_v2(address: DeviceAddress);
    cuDeviceGetMemPool(pool: *mut Handle, device: c_int);
    cuMemPoolGetAttribute(pool: Handle, attribute: c_uint, value: *mut u64);
    cuMemPoolSetAttribute(pool: Handle, attribute: c_uint, value: *mut u64);
    cuMemAllocAsync(address: *mut DeviceAddress, size: usize, stream: Handle);
    cuMemFreeAsync(address: DeviceAddress, stream: Handle);
    cuMemAllocHost_v2(address: *mut *mut c_void, size: usize);
    cuMemFreeHost(address: *mut c_void);
    cuMemsetD8Async(address: DeviceAddress, byte: u8, size: usize, stream: Handle);
    cuMemsetD32Async(address: DeviceAddress, word: c_uint, count: usize, stream: Handle);
    cuMemcpyDtoDAsync_v2(to: DeviceAddress, from: DeviceAddress, size: usize, stream: Handle);
    cuMemcpyHtoDAsync_v2(to: DeviceAddress, from: *const c_void, size: usize, stream: Handle);
    cuMemcpyDtoHAsync_v2(to: *mut c_void, from: DeviceAddress, size: usize, stream: Handle);
    cuModuleLoadDataEx(module: *mut Handle, image: *const c_void, count: c_uint, options: *mut c_uint, values: *mut *mut c_void);
    cuModuleGetFunction(function: *mut Handle, module: Handle, name: *const c_char);
    cuModuleUnload(module: Handle);
    cuLaunchKernel(
        function: Handle, groups_x: c_uint, groups_y: c_uint, groups_z: c_uint, size_x: c_uint, size_y: c_uint,
        size_z: c_uint, shared_bytes: c_uint, stream: Handle, parameters: *mut *mut c_void, extra: *mut *mut c_void
    );
}

/// Defines the rest of what cust names. Nothing of ours reaches them, but the linkers of Windows look for a
/// symbol before they drop the code that needs it.
#[cfg(not(target_os = "linux"))]
macro_rules! unsupported {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "system" fn $name() -> Status {
            const NOT_SUPPORTED: Status = 801;
            for_cust(NOT_SUPPORTED)
        }
    )*};
}

#[cfg(not(target_os = "linux"))]
unsupported! {
    cuArray3DCreate_v2 cuArray3DGetDescriptor_v2 cuArrayDestroy cuCtxCreate_v2 cuCtxDestroy_v2
    cuCtxGetApiVersion cuCtxGetCacheConfig cuCtxGetDevice cuCtxGetFlags cuCtxGetLimit cuCtxGetSharedMemConfig
    cuCtxGetStreamPriorityRange cuCtxPopCurrent_v2 cuCtxPushCurrent_v2 cuCtxSetCacheConfig cuCtxSetLimit
    cuCtxSetSharedMemConfig cuCtxSynchronize cuDestroyExternalMemory cuDeviceGetCount
    cuDevicePrimaryCtxReset_v2 cuDevicePrimaryCtxSetFlags_v2 cuDeviceTotalMem_v2 cuDriverGetVersion
    cuEventQuery cuExternalMemoryGetMappedBuffer cuFuncGetAttribute cuFuncSetCacheConfig
    cuFuncSetSharedMemConfig cuGraphAddKernelNode cuGraphCreate cuGraphDebugDotPrint cuGraphDestroy
    cuGraphGetEdges cuGraphGetNodes cuGraphKernelNodeGetParams cuGraphNodeGetType cuImportExternalMemory
    cuLaunchHostFunc cuLinkAddData_v2 cuLinkComplete cuLinkCreate_v2 cuLinkDestroy cuMemAdvise
    cuMemAllocManaged cuMemGetInfo_v2 cuMemPrefetchAsync cuMemcpy2D_v2 cuMemcpyAtoH_v2 cuMemcpyDtoD_v2
    cuMemcpyDtoH_v2 cuMemcpyHtoA_v2 cuMemcpyHtoD_v2 cuMemsetD16Async cuMemsetD16_v2 cuMemsetD32_v2
    cuMemsetD8_v2 cuModuleGetGlobal_v2 cuModuleLoad cuModuleLoadData cuOccupancyAvailableDynamicSMemPerBlock
    cuOccupancyMaxActiveBlocksPerMultiprocessor cuOccupancyMaxPotentialBlockSize cuStreamGetFlags
    cuStreamGetPriority cuStreamWaitEvent cuSurfObjectCreate cuSurfObjectDestroy cuSurfObjectGetResourceDesc
    cuTexObjectCreate cuTexObjectDestroy cuTexObjectGetResourceDesc
}
