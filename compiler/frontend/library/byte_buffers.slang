// Buffers that are addressed in bytes. They are words underneath.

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

typealias RasterizerOrderedByteAddressBuffer = RWByteAddressBuffer;
