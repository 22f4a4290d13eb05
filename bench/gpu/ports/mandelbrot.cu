extern "C" __global__ void __launch_bounds__(64)
mandelbrot(unsigned* __restrict__ result, unsigned size, unsigned limit) {
    const unsigned column = blockIdx.x * 8 + threadIdx.x, row = blockIdx.y * 8 + threadIdx.y;
    if (column >= size || row >= size) return;
    const float scale = 2.5f / size;
    const float cx = fmaf(column + 0.5f, scale, -2.0f), cy = fmaf(row + 0.5f, scale, -1.25f);
    float x = cx, y = cy;
    unsigned count = 0;
    for (; count < limit; count++) {
        const float yy = y * y;
        if (fmaf(x, x, yy) > 4.0f) break;
        y = fmaf(x + x, y, cy);
        x = fmaf(x, x, cx - yy);
    }
    result[row * size + column] = count;
}
