namespace slang {

// CUDA has only the unsigned form of most 64-bit atomics.
template <class T> SLANG_INLINE T* operand(T& place) { return &place; }
SLANG_INLINE uint64_t* operand(int64_t& place) { return (uint64_t*)&place; }

template <class T> SLANG_INLINE T atomic_add(T& place, T value) { return atomicAdd(operand(place), value); }
template <class T> SLANG_INLINE T atomic_min(T& place, T value) { return atomicMin(&place, value); }
template <class T> SLANG_INLINE T atomic_max(T& place, T value) { return atomicMax(&place, value); }
template <class T> SLANG_INLINE T atomic_and(T& place, T value) { return atomicAnd(operand(place), value); }
template <class T> SLANG_INLINE T atomic_or(T& place, T value) { return atomicOr(operand(place), value); }
template <class T> SLANG_INLINE T atomic_xor(T& place, T value) { return atomicXor(operand(place), value); }
template <class T> SLANG_INLINE T atomic_exchange(T& place, T value) { return atomicExch(operand(place), value); }
SLANG_INLINE double atomic_exchange(double& place, double value) {
    return bit_cast<double>(atomicExch((uint64_t*)&place, bit_cast<uint64_t>(value)));
}
template <class T> SLANG_INLINE T atomic_compare_exchange(T& place, T expected, T value) {
    return atomicCAS(operand(place), expected, value);
}

} // namespace slang
