namespace slang {

struct half {
    uint16_t bits;
};

#ifdef __CUDA_ARCH__
SLANG_INLINE float to_float(half x) { float y; asm("cvt.f32.f16 %0, %1;" : "=f"(y) : "h"(x.bits)); return y; }
SLANG_INLINE half to_half(float x) { half y; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(y.bits) : "f"(x)); return y; }
SLANG_INLINE half to_half(double x) { half y; asm("cvt.rn.f16.f64 %0, %1;" : "=h"(y.bits) : "d"(x)); return y; }

#define SLANG_HALF_OPERATOR(name, instruction, sign)                              \
    SLANG_INLINE half name(half a, half b) {                                      \
        asm(instruction " %0, %1, %2;" : "=h"(a.bits) : "h"(a.bits), "h"(b.bits)); \
        return a;                                                                 \
    }
#else
SLANG_INLINE float to_float(half x) {
    const uint exponent = x.bits >> 10 & 31, fraction = x.bits & 1023;
    const uint widened = (exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13;
    const float magnitude = exponent == 0 ? float(fraction) * 0x1p-24f : bit_cast<float>(widened);
    return x.bits >> 15 ? -magnitude : magnitude;
}

SLANG_INLINE half to_half(double x) {
    const double magnitude = ::fabs(x);
    uint64_t bits = x != x ? 0x7e00 : 0x7c00;
    if (magnitude < 65520) {
        // The last place of `large` is that of the result, so the sum does the rounding.
        const uint64_t exponent = bit_cast<uint64_t>(magnitude < 0x1p-14 ? 0x1p-14 : magnitude) >> 52, large = (exponent + 42) << 52;
        bits = ((exponent - 1009) << 10) + (bit_cast<uint64_t>(magnitude + bit_cast<double>(large)) - large);
    }
    return half{uint16_t((bit_cast<uint64_t>(x) >> 48 & 0x8000) | bits)};
}

#define SLANG_HALF_OPERATOR(name, instruction, sign) \
    SLANG_INLINE half name(half a, half b) { return to_half(to_float(a) sign to_float(b)); }
#endif

SLANG_HALF_OPERATOR(operator+, "add.f16", +)
SLANG_HALF_OPERATOR(operator-, "sub.f16", -)
SLANG_HALF_OPERATOR(operator*, "mul.f16", *)
SLANG_HALF_OPERATOR(precise_mul, "mul.rn.f16", *)

} // namespace slang
