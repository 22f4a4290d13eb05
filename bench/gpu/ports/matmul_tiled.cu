extern "C" __global__ void __launch_bounds__(256)
matmul_tiled(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ result, unsigned n) {
    static __shared__ __align__(16) float tile_a[16][16], tile_b[16][16];
    const unsigned x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * 16 + x, row = blockIdx.y * 16 + y;
    a += row * n + x;
    b += y * n + column;
    float total = 0;
    for (unsigned start = 0; start < n; start += 16, a += 16, b += 16 * n) {
        tile_a[y][x] = *a;
        tile_b[y][x] = *b;
        __syncthreads();
#pragma unroll
        for (int k = 0; k < 16; k++) total = fmaf(tile_a[y][k], tile_b[k][x], total);
        __syncthreads();
    }
    result[row * n + column] = total;
}
