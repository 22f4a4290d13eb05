extern "C" __global__ void __launch_bounds__(256)
hash(const unsigned* __restrict__ keys, unsigned* __restrict__ result, unsigned rounds, unsigned n) {
    const unsigned i = blockIdx.x * 256 + threadIdx.x;
    if (i >= n) return;
    unsigned low = keys[i], high = i;
#pragma unroll 8
    for (unsigned salt = 0; salt < rounds; salt++) {
        low = (low ^ low >> 15) * 0x2C1B3C6Du + high;
        high = (high << 13 | high >> 19) ^ (low + salt);
    }
    result[i] = low ^ high;
}
