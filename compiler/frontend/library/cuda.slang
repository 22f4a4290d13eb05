// What `[CUDAKernel]` functions use.

[__intrinsic(group_thread_id)] uint3 cudaThreadIdx();
[__intrinsic(group_id)] uint3 cudaBlockIdx();
[__intrinsic(group_size)] uint3 cudaBlockDim();

#define ELEMENT_AT(params, ...)                                     \
    [__intrinsic(tensor_load)] T load params;                       \
    [__intrinsic(tensor_store)] void store(UNWRAP params, T value); \
    __subscript params -> T                                         \
    {                                                               \
        get { return load(__VA_ARGS__); }                           \
        [nonmutating] set { store(__VA_ARGS__, newValue); }         \
    }

#define ELEMENT_AT_VECTOR(Index, ...)                               \
    T load(Index at) { return load(__VA_ARGS__); }                  \
    void store(Index at, T value) { store(__VA_ARGS__, value); }    \
    __subscript(Index at) -> T                                      \
    {                                                               \
        get { return load(at); }                                    \
        [nonmutating] set { store(at, newValue); }                  \
    }

#define UNWRAP(...) __VA_ARGS__

[__opaque] struct TensorView<T>
{
    [__intrinsic(tensor_rank)] uint dims();
    [__intrinsic(tensor_size)] uint size(uint dimension);
    [__intrinsic(tensor_stride)] uint stride(uint dimension);

    ELEMENT_AT((uint a), a)
    ELEMENT_AT((uint a, uint b), a, b)
    ELEMENT_AT((uint a, uint b, uint c), a, b, c)
    ELEMENT_AT((uint a, uint b, uint c, uint d), a, b, c, d)
    ELEMENT_AT((uint a, uint b, uint c, uint d, uint e), a, b, c, d, e)
    ELEMENT_AT_VECTOR(uint2, at.x, at.y)
    ELEMENT_AT_VECTOR(uint3, at.x, at.y, at.z)
    ELEMENT_AT_VECTOR(uint4, at.x, at.y, at.z, at.w)
}
