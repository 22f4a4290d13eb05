extern "C" __global__ void __launch_bounds__(256)
reduce(const float* __restrict__ values, float* __restrict__ result, unsigned n) {
    static __shared__ float partial[256];
    const unsigned local = threadIdx.x, i = blockIdx.x * 256 + local;
    float sum = partial[local] = i < n ? values[i] : 0;
    __syncthreads();
#pragma unroll
    for (unsigned stride = 128; stride > 32; stride /= 2) {
        if (local < stride) partial[local] = sum += partial[local + stride];
        __syncthreads();
    }
    if (local >= 32) return;
    // The same tree, whose last levels one warp adds in registers.
    sum += partial[local + 32];
#pragma unroll
    for (unsigned stride = 16; stride > 0; stride /= 2) sum += __shfl_down_sync(0xffffffff, sum, stride);
    if (local == 0) result[blockIdx.x] = sum;
}
