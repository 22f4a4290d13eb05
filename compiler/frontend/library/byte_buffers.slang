// Buffers that are addressed in bytes. They are words underneath.

#define WORDS_OF(T) uint[(sizeof(T) + 3) / 4]

// A value that starts inside a word is put together from two.
#define BYTES(Words)                                                                                       \
    [__intrinsic(view)] Words<uint, CDataLayout> __words();                                                \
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
    __implicit_conversion [__intrinsic(view)] __init(RWByteAddressBuffer buffer);
    __implicit_conversion [__intrinsic(view)] __init<L : IBufferDataLayout>(StructuredBuffer<uint, L> words);
}

#define WORD_ATOMIC(Name, operation)                                                                            \
    void Interlocked##Name(uint offset, uint value) { operation(__words()[offset / 4], value); }                \
    void Interlocked##Name(uint offset, uint value, out uint old) { old = operation(__words()[offset / 4], value); }

#define WIDE_ATOMIC(Name)                                                                                       \
    T Interlocked##Name##64<T : __BuiltinInt64Type>(uint offset, T value)                                       \
    {                                                                                                           \
        return __holdsWide(offset) ? __atomic##Name(*__wide<T>(offset), value) : T(0);                          \
    }                                                                                                           \
    void Interlocked##Name##64<T : __BuiltinInt64Type>(uint offset, T value, out T old)                         \
    {                                                                                                           \
        old = Interlocked##Name##64(offset, value);                                                             \
    }                                                                                                           \
    uint64_t Interlocked##Name##U64(uint offset, uint64_t value) { return Interlocked##Name##64(offset, value); }

[__opaque] struct RWByteAddressBuffer
{
    BYTES(RWStructuredBuffer)
    __implicit_conversion [__intrinsic(view)] __init<L : IBufferDataLayout>(RWStructuredBuffer<uint, L> words);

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

    void InterlockedCompareStoreFloatBitwise(uint offset, float expected, float value)
    {
        InterlockedCompareStore(offset, asuint(expected), asuint(value));
    }

    void InterlockedCompareExchangeFloatBitwise(uint offset, float expected, float value, out float old)
    {
        old = asfloat(__atomicCompareExchange(__words()[offset / 4], asuint(expected), asuint(value)));
    }

    void InterlockedExchangeFloat(uint offset, float value, out float old)
    {
        old = asfloat(__atomicExchange(__words()[offset / 4], asuint(value)));
    }

    // Adds to the floats in a word by compare-exchange, and gives their old values. `kept` are bits to leave alone.
    T __addFloats<T : IArithmetic>(uint offset, T value, uint kept = 0)
    {
        uint seen = 0;
        uint expected;
        do
        {
            expected = seen;
            let sum = reinterpret<uint>(reinterpret<T>(expected).add(value));
            InterlockedCompareExchange(offset, expected, sum & ~kept | expected & kept, seen);
        } while (seen != expected);
        return reinterpret<T>(seen);
    }

    void InterlockedAddF32(uint offset, float value) { __addFloats(offset, value); }
    void InterlockedAddF32(uint offset, float value, out float old) { old = __addFloats(offset, value); }
    void InterlockedAddF16Emulated(uint offset, half value, out half old) { InterlockedAddF16(offset, value, old); }
    uint _NvInterlockedAddFp16x2(uint offset, uint pair) { return reinterpret<uint>(__addFloats(offset, reinterpret<half2>(pair))); }

    void InterlockedAddF16(uint offset, half value, out half old)
    {
        let lane = offset / 2 % 2;
        old = __addFloats(offset, half2(value), 0xFFFF0000 >> 16 * lane)[lane];
    }

    // Two words at once take a pointer, so only the targets that have pointers run these.
    bool __holdsWide(uint offset)
    {
        __noteIndex(offset / 8, __words().getCount() / 2);
        return offset / 8 < __words().getCount() / 2;
    }
    T* __wide<T>(uint offset) { return (T*)&__words()[offset / 8 * 2]; }

    WIDE_ATOMIC(Add)
    WIDE_ATOMIC(Min)
    WIDE_ATOMIC(Max)
    WIDE_ATOMIC(And)
    WIDE_ATOMIC(Or)
    WIDE_ATOMIC(Xor)
    WIDE_ATOMIC(Exchange)

    void InterlockedAddI64(uint offset, int64_t value) { InterlockedAdd64(offset, value); }
    void InterlockedAddI64(uint offset, int64_t value, out int64_t old) { InterlockedAdd64(offset, value, old); }

    void InterlockedCompareExchange64<T : __BuiltinInt64Type>(uint offset, T expected, T value, out T old)
    {
        old = __holdsWide(offset) ? __atomicCompareExchange(*__wide<T>(offset), expected, value) : T(0);
    }

    void InterlockedCompareExchangeU64(uint offset, uint64_t expected, uint64_t value, out uint64_t old)
    {
        InterlockedCompareExchange64(offset, expected, value, old);
    }

    void InterlockedCompareStore64<T : __BuiltinInt64Type>(uint offset, T expected, T value)
    {
        T old;
        InterlockedCompareExchange64(offset, expected, value, old);
    }
}
