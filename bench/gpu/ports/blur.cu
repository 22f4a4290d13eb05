extern "C" __global__ void __launch_bounds__(256)
blur(const float* __restrict__ image, float* __restrict__ result, int size) {
    constexpr float taps[5] = {0.0625f, 0.25f, 0.375f, 0.25f, 0.0625f};
    const int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
    if (x >= size || y >= size) return;
    int columns[5];
#pragma unroll
    for (int i = 0; i < 5; i++) columns[i] = min(max(x + i - 2, 0), size - 1);
    float total = 0;
#pragma unroll
    for (int j = 0; j < 5; j++) {
        const float* row = image + min(max(y + j - 2, 0), size - 1) * size;
#pragma unroll
        for (int i = 0; i < 5; i++) total = fmaf(taps[j] * taps[i], row[columns[i]], total);
    }
    result[y * size + x] = total;
}
