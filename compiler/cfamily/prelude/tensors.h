namespace slang {

template <class T> struct TensorView {
    uint8_t* data;
    uint strides[5]; // in bytes
    uint sizes[5];
    uint rank;

    template <class... Indices> SLANG_INLINE T& operator()(Indices... indices) const {
        uint8_t* address = data;
        uint dimension = 0;
        ((address += uint64_t(indices) * strides[dimension++]), ...);
        return *(T*)address;
    }
};

} // namespace slang
