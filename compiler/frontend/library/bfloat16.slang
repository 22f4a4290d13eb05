// The upper half of a `float`. It is for storage: arithmetic is done in `float`.

struct BFloat16
{
    uint16_t __bits;

    // To the nearest, and a tie to even. A NaN must not carry into an infinity.
    __implicit_conversion __init(float number)
    {
        let bits = asuint(number);
        __bits = uint16_t(select(number != number, bits >> 16 | 0x40, bits + 0x7FFF + (bits >> 16 & 1) >> 16));
    }
}

extension float
{
    __implicit_conversion __init(BFloat16 number) { this = asfloat(uint(number.__bits) << 16); }
}

#define OPERATOR(Result, sign)                                                      \
    Result operator sign(BFloat16 a, BFloat16 b) { return float(a) sign float(b); } \
    Result operator sign(BFloat16 a, float b) { return float(a) sign b; }           \
    Result operator sign(float a, BFloat16 b) { return a sign float(b); }

OPERATOR(float, +) OPERATOR(float, -) OPERATOR(float, *) OPERATOR(float, /)
OPERATOR(bool, ==) OPERATOR(bool, !=) OPERATOR(bool, <) OPERATOR(bool, <=) OPERATOR(bool, >) OPERATOR(bool, >=)

float operator-(BFloat16 a) { return -float(a); }
