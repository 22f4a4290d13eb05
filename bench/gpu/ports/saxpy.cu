extern "C" __global__ void __launch_bounds__(256)
saxpy(const float* __restrict__ x, const float* __restrict__ y, float* __restrict__ result, float alpha, unsigned n) {
    const unsigned i = blockIdx.x * 256 + threadIdx.x;
    if (i < n) result[i] = fmaf(alpha, x[i], y[i]);
}
