namespace slang {

// The part of a grid that one CUDA launch runs.
struct Grid {
    Array<uint, 3> threads, group_count, first_group;
};

template <class Dimensions> SLANG_INLINE Array<uint, 3> axes(Dimensions from) { return {from.x, from.y, from.z}; }

// Along an axis with one thread, the id is known to be 0.
SLANG_INLINE Thread this_thread(Array<uint, 3> size, Array<uint, 3> count, Array<uint, 3> first_group) {
    const Array<uint, 3> id = {size[0] > 1 ? threadIdx.x : 0, size[1] > 1 ? threadIdx.y : 0, size[2] > 1 ? threadIdx.z : 0};
    return thread_at(size, count, first_group + axes(blockIdx), id);
}

} // namespace slang
