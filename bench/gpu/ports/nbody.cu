extern "C" __global__ void __launch_bounds__(64)
nbody(const float4* __restrict__ bodies, float4* __restrict__ result, float softening, unsigned n) {
    const unsigned i = blockIdx.x * 64 + threadIdx.x;
    if (i >= n) return;
    const float4 own = bodies[i];
    float x = 0, y = 0, z = 0;
#pragma unroll 8
    for (unsigned j = 0; j < n; j++) {
        const float4 other = bodies[j];
        const float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
        const float inverse = rsqrtf(fmaf(dx, dx, fmaf(dy, dy, fmaf(dz, dz, softening))));
        const float pull = other.w * inverse * (inverse * inverse);
        x = fmaf(dx, pull, x), y = fmaf(dy, pull, y), z = fmaf(dz, pull, z);
    }
    result[i] = float4{x, y, z, sqrtf(x * x + y * y + z * z)};
}
