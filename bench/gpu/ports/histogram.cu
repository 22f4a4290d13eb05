extern "C" __global__ void __launch_bounds__(256)
histogram(const float* __restrict__ samples, unsigned* __restrict__ result, unsigned n) {
    static __shared__ unsigned bins[256];
    bins[threadIdx.x] = 0;
    __syncthreads();
    const unsigned first = blockIdx.x * 256 * 32 + threadIdx.x;
    // Eight loads are in flight before the first atomic waits for one.
#pragma unroll 1
    for (unsigned batch = first; batch < first + 32 * 256; batch += 8 * 256) {
        float loaded[8];
#pragma unroll
        for (unsigned k = 0; k < 8; k++) loaded[k] = batch + k * 256 < n ? samples[batch + k * 256] : 0;
#pragma unroll
        for (unsigned k = 0; k < 8; k++)
            if (batch + k * 256 < n) atomicAdd(&bins[min(unsigned(loaded[k] * 256), 255u)], 1u);
    }
    __syncthreads();
    atomicAdd(&result[threadIdx.x], bins[threadIdx.x]);
}
