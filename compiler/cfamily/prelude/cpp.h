#include <math.h>
#include <stdint.h>
#include <string.h>

#define SLANG_INLINE inline

namespace slang {

using ::int8_t, ::uint8_t, ::int16_t, ::uint16_t, ::int64_t, ::uint64_t;
using uint = unsigned;

inline uint count_bits(uint x) {
    uint count = 0;
    for (; x != 0; x &= x - 1) count++;
    return count;
}

inline uint reverse_bits(uint x) {
    for (uint width = 16, low = 0xffff; width > 0; width /= 2, low ^= low << width)
        x = (x >> width & low) | (x & low) << width;
    return x;
}

inline uint trailing_zeros(uint x) { return count_bits(~x & (x - 1)); }
inline uint leading_zeros(uint x) { return trailing_zeros(reverse_bits(x)); }
inline float rsqrt(float x) { return 1 / ::sqrtf(x); }
inline double rsqrt(double x) { return 1 / ::sqrt(x); }

// A NaN loses, as with `fmin` and `fmax`, which are calls.
#define SLANG_EXTREME(T, name, sign)       \
    inline T name(T a, T b) {              \
        const T winner = b sign a ? b : a; \
        return a != a ? b : winner;        \
    }
SLANG_EXTREME(float, min, <)
SLANG_EXTREME(float, max, >)
SLANG_EXTREME(double, min, <)
SLANG_EXTREME(double, max, >)

// It is never fused into a sum.
template <class T> T precise_mul(T a, T b) {
    volatile T product = a * b;
    return product;
}

} // namespace slang
