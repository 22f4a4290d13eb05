extern "C" __global__ void __launch_bounds__(128)
spmv(const float* __restrict__ values, const unsigned* __restrict__ columns, const float* __restrict__ x,
     float* __restrict__ result, unsigned per_row, unsigned rows) {
    const unsigned row = blockIdx.x * 128 + threadIdx.x;
    if (row >= rows) return;
    values += row * per_row;
    columns += row * per_row;
    float total = 0;
#pragma unroll 8
    for (unsigned k = 0; k < per_row; k++) total = fmaf(values[k], x[columns[k]], total);
    result[row] = total;
}
