// What `[CUDAKernel]` functions use.

[__intrinsic(group_thread_id)] uint3 cudaThreadIdx();
[__intrinsic(group_id)] uint3 cudaBlockIdx();
[__intrinsic(group_size)] uint3 cudaBlockDim();
