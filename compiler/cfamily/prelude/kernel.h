namespace slang {

template <class T> struct Buffer {
    T* data;
    uint count;
    SLANG_INLINE T& operator[](uint index) const { return data[index]; }
};

template <class T> SLANG_INLINE Buffer<T> bind(const T* data, uint count) { return {const_cast<T*>(data), count}; }

struct Thread {
    Array<uint, 3> group_size, group_count, group_id, group_thread_id, dispatch_thread_id;
    uint group_index;
    // The lanes of its wave that run the kernel. It is only set for a kernel with wave operations.
    uint lanes;
};

SLANG_INLINE Thread thread_at(Array<uint, 3> size, Array<uint, 3> count, Array<uint, 3> group, Array<uint, 3> id) {
    return {size, count, group, id, group * size + id, (id[2] * size[1] + id[1]) * size[0] + id[0], 0};
}

// The id of a thread past the grid may have wrapped, so it is not what is compared.
SLANG_INLINE bool is_inside(const Thread& thread, Array<uint, 3> grid) {
    const Array<uint, 3> left = grid - thread.group_id * thread.group_size;
    bool inside = true;
    for (uint axis = 0; axis < 3; axis++)
        inside &= thread.group_size[axis] == 1 || thread.group_thread_id[axis] < left[axis];
    return inside;
}

} // namespace slang
