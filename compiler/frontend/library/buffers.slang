// Buffers, blocks of parameters, and atomic operations.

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

[__opaque] struct StructuredBuffer<T, Layout : IBufferDataLayout = DefaultDataLayout> : IArray<T>
{
    STRUCTURED
    __implicit_conversion [__intrinsic(read_only)] __init(RWStructuredBuffer<T, Layout> buffer);
}

[__opaque] struct RWStructuredBuffer<T, Layout : IBufferDataLayout = DefaultDataLayout> : IRWArray<T>
{
    STRUCTURED
    [__intrinsic(buffer_fill)] void __fill(T value);
    [__intrinsic(buffer_copy)] void __copyFrom(StructuredBuffer<T, Layout> source);
    void fill(T value) { __fill(value); }
    void copyFrom(StructuredBuffer<T, Layout> source) { __copyFrom(source); }
}

#define WORDS_OF(T) uint[(sizeof(T) + 3) / 4]

// A value that starts inside a word is put together from two.
#define BYTES(Words)                                                                                       \
    [__intrinsic(same)] Words<uint, CDataLayout> __words();                                                \
    void GetDimensions(out uint size) { size = __words().getCount() * 4; }                                 \
    uint Load(uint offset) { return __words()[offset / 4]; }                                               \
    uint2 Load2(uint offset) { return Load<uint2>(offset); }                                               \
    uint3 Load3(uint offset) { return Load<uint3>(offset); }                                               \
    uint4 Load4(uint offset) { return Load<uint4>(offset); }                                               \
    uint2 Load2Aligned(uint offset, uint alignment = 8) { return Load2(offset); }                          \
    uint3 Load3Aligned(uint offset, uint alignment = 12) { return Load3(offset); }                         \
    uint4 Load4Aligned(uint offset, uint alignment = 16) { return Load4(offset); }                         \
    T LoadAligned<T>(uint offset, uint alignment = 0) { return Load<T>(offset); }                          \
    T Load<T>(uint offset)                                                                                 \
    {                                                                                                      \
        WORDS_OF(T) words;                                                                                 \
        let shift = alignof(T) < 4 ? offset % 4 * 8 : 0u;                                                  \
        [ForceUnroll] for (int i = 0; i < (sizeof(T) + 3) / 4; i++)                                        \
        {                                                                                                  \
            words[i] = Load(offset + 4 * i) >> shift;                                                      \
            if (shift != 0 && shift / 8 + sizeof(T) > 4 * i + 4) words[i] |= Load(offset + 4 * i + 4) << 32 - shift; \
        }                                                                                                  \
        return reinterpret<T>(words);                                                                      \
    }

[__opaque] struct ByteAddressBuffer
{
    BYTES(StructuredBuffer)
    __implicit_conversion [__intrinsic(read_only)] __init(RWByteAddressBuffer buffer);
    __implicit_conversion [__intrinsic(same)] __init(StructuredBuffer<uint, CDataLayout> words);
}

#define WORD_ATOMIC(Name, operation)                                                                            \
    void Interlocked##Name(uint offset, uint value) { operation(__words()[offset / 4], value); }                \
    void Interlocked##Name(uint offset, uint value, out uint old) { old = operation(__words()[offset / 4], value); }

[__opaque] struct RWByteAddressBuffer
{
    BYTES(RWStructuredBuffer)
    __implicit_conversion [__intrinsic(same)] __init(RWStructuredBuffer<uint, CDataLayout> words);

    void Store(uint offset, uint value) { __words()[offset / 4] = value; }
    void Store2(uint offset, uint2 value, uint alignment = 4) { Store<uint2>(offset, value); }
    void Store3(uint offset, uint3 value, uint alignment = 4) { Store<uint3>(offset, value); }
    void Store4(uint offset, uint4 value, uint alignment = 4) { Store<uint4>(offset, value); }
    void Store2Aligned(uint offset, uint2 value) { Store2(offset, value); }
    void Store3Aligned(uint offset, uint3 value) { Store3(offset, value); }
    void Store4Aligned(uint offset, uint4 value) { Store4(offset, value); }
    void StoreAligned<T>(uint offset, T value) { Store<T>(offset, value); }

    void Store<T>(uint offset, T value, uint alignment = 0)
    {
        let words = reinterpret<WORDS_OF(T)>(value);
        if (alignof(T) >= 4)
        {
            [ForceUnroll] for (int i = 0; i < sizeof(T) / 4; i++) Store(offset + 4 * i, words[i]);
            return;
        }
        // Another thread may be writing the rest of the word.
        [ForceUnroll] for (int i = 0; i < sizeof(T) / alignof(T); i++)
        {
            let at = offset + i * alignof(T);
            let mask = (1u << 8 * alignof(T)) - 1;
            let piece = words[i * alignof(T) / 4] >> i * alignof(T) % 4 * 8 & mask;
            InterlockedAnd(at, ~(mask << at % 4 * 8));
            InterlockedOr(at, piece << at % 4 * 8);
        }
    }

    WORD_ATOMIC(Add, __atomicAdd)
    WORD_ATOMIC(Min, __atomicMin)
    WORD_ATOMIC(Max, __atomicMax)
    WORD_ATOMIC(And, __atomicAnd)
    WORD_ATOMIC(Or, __atomicOr)
    WORD_ATOMIC(Xor, __atomicXor)
    WORD_ATOMIC(Exchange, __atomicExchange)

    void InterlockedCompareStore(uint offset, uint expected, uint value)
    {
        __atomicCompareExchange(__words()[offset / 4], expected, value);
    }

    void InterlockedCompareExchange(uint offset, uint expected, uint value, out uint old)
    {
        old = __atomicCompareExchange(__words()[offset / 4], expected, value);
    }

    void InterlockedAddF32(uint offset, float value, out float old)
    {
        uint seen = 0;
        uint expected;
        do
        {
            expected = seen;
            InterlockedCompareExchange(offset, expected, asuint(asfloat(expected) + value), seen);
        } while (seen != expected);
        old = asfloat(seen);
    }

    void InterlockedAddF32(uint offset, float value)
    {
        float old;
        InterlockedAddF32(offset, value, old);
    }
}

#define SCALAR <T : __BuiltinArithmeticType>

#define ATOMIC(Name, operation)                                                                           \
    [__intrinsic(atomic_##operation)] T __atomic##Name<T>(inout T target, T value);                       \
    [__intrinsic(atomic_##operation)] T Interlocked##Name SCALAR(inout T target, T value);                \
    void Interlocked##Name SCALAR(inout T target, T value, out T old) { old = __atomic##Name(target, value); }

ATOMIC(Add, add)
ATOMIC(Min, min)
ATOMIC(Max, max)
ATOMIC(And, and)
ATOMIC(Or, or)
ATOMIC(Xor, xor)
ATOMIC(Exchange, exchange)

[__intrinsic(atomic_compare_exchange)] T __atomicCompareExchange<T>(inout T target, T expected, T value);
[__intrinsic(atomic_compare_exchange)] T InterlockedCompareStore SCALAR(inout T target, T expected, T value);

void InterlockedCompareExchange SCALAR(inout T target, T expected, T value, out T old)
{
    old = __atomicCompareExchange(target, expected, value);
}

enum MemoryOrder { Relaxed, Acquire, Release, AcquireRelease, SeqCst }

// The IR's atomics are relaxed, so a stronger order is a barrier on either side.
void __fence(MemoryOrder order) { if (order != MemoryOrder.Relaxed) AllMemoryBarrier(); }

#define ORDER MemoryOrder order = MemoryOrder.Relaxed
#define ORDERED(value) { __fence(order); let old = value; __fence(order); return old; }

struct Atomic<T : __BuiltinArithmeticType>
{
    T __value;

    [__ref] T load(ORDER) ORDERED(__atomicAdd(__value, T(0)))
    [__ref] void store(T value, ORDER) { exchange(value, order); }
    [__ref] T exchange(T value, ORDER) ORDERED(__atomicExchange(__value, value))
    [__ref] T add(T value, ORDER) ORDERED(__atomicAdd(__value, value))
    [__ref] T sub(T value, ORDER) ORDERED(__atomicAdd(__value, -value))
    [__ref] T min(T value, ORDER) ORDERED(__atomicMin(__value, value))
    [__ref] T max(T value, ORDER) ORDERED(__atomicMax(__value, value))
    [__ref] T and(T value, ORDER) ORDERED(__atomicAnd(__value, value))
    [__ref] T or(T value, ORDER) ORDERED(__atomicOr(__value, value))
    [__ref] T xor(T value, ORDER) ORDERED(__atomicXor(__value, value))
    [__ref] T increment(ORDER) { return add(T(1), order); }
    [__ref] T decrement(ORDER) { return sub(T(1), order); }
    [__ref] T compareExchange(T expected, T value, ORDER, MemoryOrder onFailure = MemoryOrder.Relaxed)
        ORDERED(__atomicCompareExchange(__value, expected, value))

    [__ref] void reduceAdd(T value, ORDER) { add(value, order); }
    [__ref] void reduceSub(T value, ORDER) { sub(value, order); }
    [__ref] void reduceMin(T value, ORDER) { min(value, order); }
    [__ref] void reduceMax(T value, ORDER) { max(value, order); }
    [__ref] void reduceAnd(T value, ORDER) { and(value, order); }
    [__ref] void reduceOr(T value, ORDER) { or(value, order); }
    [__ref] void reduceXor(T value, ORDER) { xor(value, order); }
    [__ref] void reduceInc(ORDER) { increment(order); }
    [__ref] void reduceDec(ORDER) { decrement(order); }

    __implicit_conversion __init(T value) { __value = value; }
}

T operator+= SCALAR(inout Atomic<T> target, T value) { return target.add(value) + value; }
T operator-= SCALAR(inout Atomic<T> target, T value) { return target.sub(value) - value; }
T operator&= <T : __BuiltinIntegerType>(inout Atomic<T> target, T value) { return target.and(value) & value; }
T operator|= <T : __BuiltinIntegerType>(inout Atomic<T> target, T value) { return target.or(value) | value; }
T operator^= <T : __BuiltinIntegerType>(inout Atomic<T> target, T value) { return target.xor(value) ^ value; }
T operator++ SCALAR(inout Atomic<T> target) { return target.increment() + 1; }
T operator-- SCALAR(inout Atomic<T> target) { return target.decrement() - 1; }
T operator++ SCALAR(inout Atomic<T> target, int postfix) { return target.increment(); }
T operator-- SCALAR(inout Atomic<T> target, int postfix) { return target.decrement(); }

// The counter is a buffer of its own, which holds the number of elements in use.
#define COUNTED                                                                                       \
    RWStructuredBuffer<T, Layout> __elements;                                                         \
    RWStructuredBuffer<uint, CDataLayout> __counter;                                                  \
    void GetDimensions(out uint count, out uint stride) { count = __counter[0]; stride = __elements.__stride(); }

struct AppendStructuredBuffer<T, Layout : IBufferDataLayout = DefaultDataLayout>
{
    COUNTED
    void Append(T value) { __elements[__atomicAdd(__counter[0], 1u)] = value; }
}

struct ConsumeStructuredBuffer<T, Layout : IBufferDataLayout = DefaultDataLayout>
{
    COUNTED
    T Consume() { return __elements[__atomicAdd(__counter[0], ~0u) - 1]; }
}

typealias RasterizerOrderedStructuredBuffer<T, Layout : IBufferDataLayout = DefaultDataLayout> = RWStructuredBuffer<T, Layout>;
typealias RasterizerOrderedByteAddressBuffer = RWByteAddressBuffer;
