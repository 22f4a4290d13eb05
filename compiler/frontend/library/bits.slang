// Bit casts, bit counts, bit fields and packing.

#define X __Each<T, S>
#define UINTS __Each<uint, S>
#define INTEGER <T : __BuiltinIntegerType, S>
#define CAST(name, To, From) [__intrinsic(reinterpret)] __Each<To, S> name<S>(__Each<From, S> x);
#define CASTS(name, To, A, B, C) CAST(name, To, A) CAST(name, To, B) CAST(name, To, C)

CASTS(asfloat, float, float, int, uint)
CASTS(asint, int, float, int, uint)
CASTS(asuint, uint, float, int, uint)
CASTS(asfloat16, half, half, int16_t, uint16_t)
CASTS(asint16, int16_t, half, int16_t, uint16_t)
CASTS(asuint16, uint16_t, half, int16_t, uint16_t)

__Each<double, S> asdouble<S>(UINTS low, UINTS high)
{
    return reinterpret<__Each<double, S>>(__Each<uint64_t, S>(high) << 32 | low);
}

void asuint<S>(__Each<double, S> x, out UINTS low, out UINTS high)
{
    let bits = reinterpret<__Each<uint64_t, S>>(x);
    low = UINTS(bits);
    high = UINTS(bits >> 32);
}

// In integers and `float` alone, so that they work on a device without `half`.
/// The value of the `half` in the low 16 bits.
__Each<float, S> f16tof32<S>(UINTS bits)
{
    let size = bits & 0x7FFF;
    let subnormal = asuint(__Each<float, S>(size) * 0x1p-24);
    let moved = (size << 13) + select(size >= 0x7C00, UINTS(224 << 23), UINTS(112 << 23));
    return asfloat(select(size < 0x400, subnormal, moved) | (bits & 0x8000) << 16);
}

/// The bits of the nearest `half`, in the low 16.
UINTS f32tof16<S>(__Each<float, S> x)
{
    let size = asuint(x) & 0x7FFFFFFF;
    let subnormal = UINTS(round(abs(x) * 0x1p24));
    let normal = min((size - (112 << 23) + 0xFFF + (size >> 13 & 1)) >> 13, UINTS(0x7C00));
    let bits = select(size > 0x7F800000, UINTS(0x7E00), select(size < 113 << 23, subnormal, normal));
    return bits | asuint(x) >> 16 & 0x8000;
}

__Each<float, S> f16tof32<S>(__Each<half, S> x) { return x; }
__Each<half, S> f32tof16_<S>(__Each<float, S> x) { return x; }

[__intrinsic(count_bits)] UINTS __countBits<S>(UINTS x);
[__intrinsic(reverse_bits)] UINTS __reverseBits<S>(UINTS x);
[__intrinsic(leading_zeros)] UINTS __leadingZeros<S>(UINTS x);
[__intrinsic(trailing_zeros)] UINTS __trailingZeros<S>(UINTS x);

// The low 32 bits, without the sign of a narrower type.
UINTS __lowWord INTEGER(X x) { return sizeof(T) < 4 ? UINTS(x) & (1u << 8 * sizeof(T)) - 1 : UINTS(x); }

/// How many bits are set.
UINTS countbits INTEGER(X x)
{
    if (sizeof(T) == 8) return __countBits(UINTS(x)) + __countBits(UINTS(x >> 32));
    return __countBits(__lowWord(x));
}

/// The bits in the opposite order.
X reversebits INTEGER(X x)
{
    if (sizeof(T) == 8) return X(__reverseBits(UINTS(x))) << 32 | X(__reverseBits(UINTS(x >> 32)));
    return X(__reverseBits(UINTS(x)) >> 32 - 8 * sizeof(T));
}

// Every bit is set if there is none. In a negative number it finds the highest clear bit.
UINTS firstbithigh INTEGER(X x)
{
    let bits = select(x < 0, ~x, x);
    let low = 31 - __leadingZeros(UINTS(bits));
    if (sizeof(T) < 8) return low;
    let high = UINTS(bits >> 32);
    return select(high != 0, 63 - __leadingZeros(high), low);
}

// Every bit is set if there is none.
UINTS firstbitlow INTEGER(X x)
{
    UINTS position = __trailingZeros(UINTS(x));
    if (sizeof(T) == 8) position += select(position == 32, __trailingZeros(UINTS(x >> 32)), UINTS(0));
    return select(x == 0, UINTS(~0u), position);
}

// A signed result has the sign of the field's highest bit.
X bitfieldExtract INTEGER(X x, uint offset, uint width)
{
    return width == 0 ? X(0) : x << 8 * sizeof(T) - offset - width >> 8 * sizeof(T) - width;
}

X bitfieldInsert INTEGER(X base, X field, uint offset, uint width)
{
    let mask = width == 0 ? T(0) : ~(T(-2) << width - 1) << offset;
    return base & ~mask | field << offset & mask;
}

uint __packBytes(uint4 bytes)
{
    let moved = (bytes & 0xFF) << uint4(0, 8, 16, 24);
    return moved.x | moved.y | moved.z | moved.w;
}

uint __packHalves(uint2 halves) { return halves.x & 0xFFFF | halves.y << 16; }

typealias uint8_t4_packed = uint;
typealias int8_t4_packed = uint;

uint4 unpack_u8u32(uint packed) { return uint4(packed) >> uint4(0, 8, 16, 24) & 0xFF; }
int4 unpack_s8s32(uint packed) { return int4(packed) << int4(24, 16, 8, 0) >> 24; }
uint16_t4 unpack_u8u16(uint packed) { return unpack_u8u32(packed); }
int16_t4 unpack_s8s16(uint packed) { return unpack_s8s32(packed); }
uint pack_u8(uint4 values) { return __packBytes(values); }
uint pack_s8(int4 values) { return __packBytes(values); }
uint pack_clamp_u8(int4 values) { return __packBytes(clamp(values, 0, 255)); }
uint pack_clamp_s8(int4 values) { return __packBytes(clamp(values, -128, 127)); }

uint4 unpackUint4x8ToUint32(uint packed) { return unpack_u8u32(packed); }
uint16_t4 unpackUint4x8ToUint16(uint packed) { return unpack_u8u16(packed); }
int4 unpackInt4x8ToInt32(uint packed) { return unpack_s8s32(packed); }
int16_t4 unpackInt4x8ToInt16(uint packed) { return unpack_s8s16(packed); }
uint packUint4x8(uint4 values) { return pack_u8(values); }
uint packInt4x8(int4 values) { return pack_s8(values); }
uint packUint4x8Clamp(int4 values) { return pack_clamp_u8(values); }
uint packInt4x8Clamp(int4 values) { return pack_clamp_s8(values); }

uint packUnorm4x8(float4 values) { return __packBytes(uint4(round(saturate(values) * 255))); }
uint packSnorm4x8(float4 values) { return __packBytes(int4(round(clamp(values, -1.0, 1.0) * 127))); }
uint packUnorm2x16(float2 values) { return __packHalves(uint2(round(saturate(values) * 65535))); }
uint packSnorm2x16(float2 values) { return __packHalves(int2(round(clamp(values, -1.0, 1.0) * 32767))); }
uint packHalf2x16(float2 values) { return __packHalves(f32tof16(values)); }

#define UNPACK(name, size, value)                          \
    float##size name##ToFloat(uint packed) { return value; } \
    half##size name##ToHalf(uint packed) { return value; }

UNPACK(unpackUnorm4x8, 4, float4(unpack_u8u32(packed)) / 255)
UNPACK(unpackSnorm4x8, 4, max(float4(unpack_s8s32(packed)) / 127, -1.0))
UNPACK(unpackUnorm2x16, 2, float2(packed & 0xFFFF, packed >> 16) / 65535)
UNPACK(unpackSnorm2x16, 2, max(float2(int2(packed << 16, packed) >> 16) / 32767, -1.0))
UNPACK(unpackHalf2x16, 2, f16tof32(uint2(packed, packed >> 16)))

uint dot4add_u8packed(uint a, uint b, uint sum) { return sum + dot(unpack_u8u32(a), unpack_u8u32(b)); }
int dot4add_i8packed(uint a, uint b, int sum) { return sum + dot(unpack_s8s32(a), unpack_s8s32(b)); }
float dot2add(half2 a, half2 b, float sum) { return sum + dot(float2(a), float2(b)); }

int4 D3DCOLORtoUBYTE4(float4 color) { return int4(color.zyxw * 255.001953); }

// Sums of the differences between the bytes of `reference` that are not zero and four windows of `source`.
uint4 msad4(uint reference, uint2 source, uint4 sums)
{
    let bytes = unpack_u8u32(reference);
    [ForceUnroll] for (int i = 0; i < 4; i++)
    {
        let window = unpack_u8u32(i == 0 ? source.x : source.x >> 8 * i | source.y << 32 - 8 * i);
        sums[i] += dot(max(bytes, window) - min(bytes, window), uint4(bytes != 0));
    }
    return sums;
}
