namespace slang {

// Tells the compiler what lets it move 8 or 16 bytes at a time. `__builtin_assume_aligned` would too, but
// the compiler then stops using the read-only cache.
template <uint Align, class T> struct alignas(Align) Aligned {
    T value;
};

template <uint Align, class T> SLANG_INLINE Aligned<Align, T>& aligned(T& place) { return (Aligned<Align, T>&)place; }

template <uint Align, class T> SLANG_INLINE T load(T& place) {
    const Aligned<Align, T> copy = aligned<Align>(place);
    return copy.value;
}

template <uint Align, class T> SLANG_INLINE void store(T& place, const T& value) { aligned<Align>(place) = {value}; }

} // namespace slang
