// Structured buffers, and blocks of parameters.

interface IBufferDataLayout {}
struct DefaultDataLayout : IBufferDataLayout {}
struct Std140DataLayout : IBufferDataLayout {}
struct Std430DataLayout : IBufferDataLayout {}
struct ScalarDataLayout : IBufferDataLayout {}
struct CDataLayout : IBufferDataLayout {}

// The checker looks through a `[__block]` for members, and converts one to its contents.
[__block] struct ConstantBuffer<T, Layout : IBufferDataLayout = DefaultDataLayout>
{
    T __contents;
    __implicit_conversion __init(T contents) { __contents = contents; }
}

[__block] struct ParameterBlock<T>
{
    T __contents;
    __implicit_conversion __init(T contents) { __contents = contents; }
}

// Indexing a structured buffer is a rule of the checker.
#define STRUCTURED                                                          \
    [__intrinsic(buffer_length)] uint getCount();                           \
    [__intrinsic(buffer_stride)] uint __stride();                           \
    [__intrinsic(buffer_save)] void __save(String path);                    \
    void save(String path) { __save(path); }                                \
    T Load(uint index) { return this[index]; }                              \
    void GetDimensions(out uint count, out uint stride)                     \
    {                                                                       \
        count = getCount();                                                 \
        stride = __stride();                                                \
    }

/// An array in a device's memory, for reading. Copies name the same elements.
[__opaque] struct StructuredBuffer<T, Layout : IBufferDataLayout = DefaultDataLayout> : IArray<T>
{
    STRUCTURED
    __implicit_conversion [__intrinsic(view)] __init(RWStructuredBuffer<T, Layout> buffer);
}

/// An array in a device's memory. Copies name the same elements.
[__opaque] struct RWStructuredBuffer<T, Layout : IBufferDataLayout = DefaultDataLayout> : IRWArray<T>
{
    STRUCTURED
    [__intrinsic(buffer_fill)] void __fill(T value);
    [__intrinsic(buffer_copy)] void __copyFrom(StructuredBuffer<T, Layout> source);
    /// Sets every element, from host code.
    void fill(T value) { __fill(value); }
    /// Copies every element, from host code. The lengths must be equal.
    void copyFrom(StructuredBuffer<T, Layout> source) { __copyFrom(source); }
}
