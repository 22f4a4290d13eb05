namespace slang {

// A pointer may name data of another type, so what it names is copied as bytes.
template <class T> SLANG_INLINE T read(const uint8_t* address) {
    T value;
    memcpy(&value, __builtin_assume_aligned(address, alignof(T)), sizeof value);
    return value;
}

template <class T> SLANG_INLINE void write(uint8_t* address, T value) {
    memcpy(__builtin_assume_aligned(address, alignof(T)), &value, sizeof value);
}

} // namespace slang
