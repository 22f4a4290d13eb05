// Atomic operations on texels. Lowering turns `InterlockedAdd(texture[at], ...)` into a call of
// `__InterlockedAdd`, since a texel is not memory that a reference could name.

#define WORD(Name, name) [__intrinsic(atomic_##name)] uint __word##Name(inout uint word, uint value);
WORD(Add, add) WORD(Min, min) WORD(Max, max) WORD(And, and) WORD(Or, or) WORD(Xor, xor) WORD(Exchange, exchange)
[__intrinsic(atomic_compare_exchange)] uint __wordCompareExchange(inout uint word, uint expected, uint value);

// Words have no float addition and no signed order, so those take a loop.
#define TEXEL_ATOMIC(Name, name, isDirect, direct, updated)                                                  \
    [__intrinsic(texture_atomic_##name)] T __hard##Name(__Operands given, T expected, T value);              \
    T __soft##Name(__Operands given, uint expected, uint value)                                              \
    {                                                                                                        \
        let texels = __texels();                                                                             \
        __Texel at;                                                                                          \
        if (!texels.find<Shape.dimensions, isMS>(given.position, given.index, at)) return {};                \
        if (texels.bits != 32 || texels.stride != 1) return {};                                              \
        if (isDirect) return __fromBits<T>(direct);                                                          \
        uint old = 0;                                                                                        \
        for (;;)                                                                                             \
        {                                                                                                    \
            let seen = __wordCompareExchange(texels.words[at.row + at.x], old, updated);                     \
            if (seen == old) return __fromBits<T>(old);                                                      \
            old = seen;                                                                                      \
        }                                                                                                    \
    }                                                                                                        \
    T __Interlocked##Name(vector<uint, Shape.dimensions + isArray> position, int index, T expected, T value) \
    {                                                                                                        \
        let given = __texel(position, index);                                                                \
        __target_switch                                                                                      \
        {                                                                                                    \
        case cpp: case cuda: return __soft##Name(given, __toBits(expected).x, __toBits(value).x);            \
        default:                                                                                             \
            if (__hasWords()) return __soft##Name(given, __toBits(expected).x, __toBits(value).x);           \
            return __hard##Name(given, expected, value);                                                     \
        }                                                                                                    \
    }

#define UPDATE(Name, name, isDirect, updated) \
    TEXEL_ATOMIC(Name, name, isDirect, __word##Name(texels.words[at.row + at.x], value), updated)

extension<T : ITexelElement, Shape : __ITextureShape, let isArray : int, let isMS : int, let sampleCount : int>
_Texture<T, Shape, isArray, isMS, sampleCount, 1, 0, 0, 0>
{
    UPDATE(Add, add, !__isFloat<T.Element>(), asuint(asfloat(old) + asfloat(value)))
    UPDATE(Min, min, !__isSignedInt<T.Element>(), uint(min(int(old), int(value))))
    UPDATE(Max, max, !__isSignedInt<T.Element>(), uint(max(int(old), int(value))))
    UPDATE(And, and, true, 0u)
    UPDATE(Or, or, true, 0u)
    UPDATE(Xor, xor, true, 0u)
    UPDATE(Exchange, exchange, true, 0u)
    TEXEL_ATOMIC(CompareExchange, compare_exchange, true, __wordCompareExchange(texels.words[at.row + at.x], expected, value), 0u)
}

extension<Shape : __ITextureShape, let isArray : int> _Texture<float, Shape, isArray, 0, 0, 1, 0, 0, 0>
{
    float InterlockedAddF32(vector<uint, Shape.dimensions + isArray> at, float value)
    {
        return __InterlockedAdd(at, 0, 0, value);
    }

    void InterlockedAddF32(vector<uint, Shape.dimensions + isArray> at, float value, out float old)
    {
        old = InterlockedAddF32(at, value);
    }
}
