namespace slang {

// How the runtime's `cpu` device calls a kernel.
struct CpuBuffer {
    void* data;
    uint count;
};

struct CpuLaunch {
    Array<uint, 3> grid;
    const uint8_t* data;
    const CpuBuffer* buffers;
};

struct CpuVariant {
    void (*entry)(const CpuLaunch* launch, uint8_t* scratch, uint64_t first, uint64_t end);
    Array<uint, 3> tile;
    uint64_t scratch_size;
};

struct CpuKernel {
    uint version;
    CpuVariant variants[3];
};

// A range check may read the first element of an empty buffer, and then ignores it.
template <class T> Buffer<T> bind(CpuBuffer buffer) {
    static T nothing;
    return {buffer.count == 0 ? &nothing : (T*)buffer.data, buffer.count};
}

} // namespace slang
