#define SLANG_INLINE __device__ __forceinline__

namespace slang {

using int8_t = signed char;
using uint8_t = unsigned char;
using int16_t = short;
using uint16_t = unsigned short;
using uint = unsigned;
using int64_t = long long;
using uint64_t = unsigned long long;

SLANG_INLINE uint count_bits(uint x) { return __popc(x); }
SLANG_INLINE uint reverse_bits(uint x) { return __brev(x); }
SLANG_INLINE uint leading_zeros(uint x) { return __clz(x); }
SLANG_INLINE uint trailing_zeros(uint x) { return __clz(__brev(x)); }
SLANG_INLINE float rsqrt(float x) { return ::rsqrtf(x); }
SLANG_INLINE double rsqrt(double x) { return ::rsqrt(x); }

SLANG_INLINE float min(float a, float b) { return ::fminf(a, b); }
SLANG_INLINE float max(float a, float b) { return ::fmaxf(a, b); }
SLANG_INLINE double min(double a, double b) { return ::fmin(a, b); }
SLANG_INLINE double max(double a, double b) { return ::fmax(a, b); }

// These are never fused into a sum.
SLANG_INLINE float precise_mul(float a, float b) { return __fmul_rn(a, b); }
SLANG_INLINE double precise_mul(double a, double b) { return __dmul_rn(a, b); }

// The hardware saturates, and gives 0 for NaN, only from `float` to 32 bits.
SLANG_INLINE int saturate(float x, int) { return __float2int_rz(x); }
SLANG_INLINE uint saturate(float x, uint) { return __float2uint_rz(x); }

} // namespace slang
