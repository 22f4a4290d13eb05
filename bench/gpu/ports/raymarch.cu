__device__ __forceinline__ float blend(float a, float b, float softness) {
    const float overlap = fmaxf(softness - fabsf(a - b), 0.0f);
    return fminf(a, b) - overlap * overlap * (0.25f / softness);
}

__device__ __forceinline__ float scene(float x, float y, float z) {
    const float flat = x * x + z * z, ring = sqrtf(flat) - 1.2f;
    const float sphere = sqrtf(fmaf(y - 0.4f, y - 0.4f, flat)) - 0.7f, torus = sqrtf(ring * ring + y * y) - 0.25f;
    return blend(blend(sphere, torus, 0.5f), y + 0.6f, 0.25f);
}

extern "C" __global__ void __launch_bounds__(64) raymarch(float* __restrict__ result, unsigned size, unsigned steps) {
    const unsigned column = blockIdx.x * 8 + threadIdx.x, row = blockIdx.y * 8 + threadIdx.y;
    if (column >= size || row >= size) return;
    const float scale = 2.0f / size, u = fmaf(column + 0.5f, scale, -1.0f), v = -fmaf(row + 0.5f, scale, -1.0f) - 0.4f;
    const float inverse = rsqrtf(u * u + v * v + 1.6f * 1.6f), dx = u * inverse, dy = v * inverse, dz = 1.6f * inverse;
    float t = 0;
    for (unsigned step = 0; step < steps; step++) {
        const float distance = scene(dx * t, fmaf(dy, t, 1.0f), fmaf(dz, t, -3.5f));
        if (distance < 0.001f || t > 20.0f) break;
        t += distance;
    }
    float shade = 0.1f;
    if (t < 20.0f) {
        const float x = dx * t, y = fmaf(dy, t, 1.0f), z = fmaf(dz, t, -3.5f), here = scene(x, y, z);
        const float nx = scene(x + 0.01f, y, z) - here, ny = scene(x, y + 0.01f, z) - here, nz = scene(x, y, z + 0.01f) - here;
        shade += fminf(fmaxf((0.48f * nx + 0.8f * ny - 0.36f * nz) * rsqrtf(nx * nx + ny * ny + nz * nz), 0.0f), 1.0f);
    }
    result[row * size + column] = shade;
}
