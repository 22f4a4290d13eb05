// Component-wise math. Each function serves scalars, vectors and matrices.

#define X __Each<T, S>
#define BOOLS __Each<bool, S>
#define INTS __Each<int, S>
#define FLOAT <T : __BuiltinFloatingPointType, S>
#define NUMBER <T : __BuiltinArithmeticType, S>
#define UNARY(name) [__intrinsic(name)] X name FLOAT(X x);

/// The greatest whole number that is not above `x`.
UNARY(floor)
/// The least whole number that is not below `x`.
UNARY(ceil)
/// `x` without its fraction.
UNARY(trunc)
/// The nearest whole number. A half goes to the even one.
UNARY(round)
/// The square root.
UNARY(sqrt)
/// `1 / sqrt(x)`
UNARY(rsqrt)
/// e to the power of `x`.
UNARY(exp)
/// 2 to the power of `x`.
UNARY(exp2)
/// The natural logarithm.
UNARY(log)
/// The logarithm to base 2.
UNARY(log2)
/// The sine of an angle in radians.
UNARY(sin)
/// The cosine of an angle in radians.
UNARY(cos)
/// The tangent of an angle in radians.
UNARY(tan)
/// The angle, from -pi/2 to pi/2, whose sine is `x`.
UNARY(asin)
/// The angle, from 0 to pi, whose cosine is `x`.
UNARY(acos)
/// The angle, from -pi/2 to pi/2, whose tangent is `x`.
UNARY(atan)
UNARY(sinh)
UNARY(cosh)
UNARY(tanh)

/// `x` to the power of `y`. For a negative `x`, devices differ.
[__intrinsic(pow)] X pow FLOAT(X x, X y);
[__intrinsic(pow)] X powr FLOAT(X x, X y);
/// The angle, from -pi to pi, of the point (`x`, `y`).
[__intrinsic(atan2)] X atan2 FLOAT(X y, X x);
/// `a * b + c`, fused where the device can.
[__intrinsic(fma)] X fma FLOAT(X a, X b, X c);
/// The remainder of `x / y`, with the sign of `x`.
[__intrinsic(rem)] X fmod FLOAT(X x, X y);
[__intrinsic(round)] X rint FLOAT(X x);
/// `x` without its sign.
[__intrinsic(abs)] X abs NUMBER(X x);
[__intrinsic(abs)] X fabs FLOAT(X x);
/// The lesser of the two, for each component.
[__intrinsic(min)] X min NUMBER(X a, X b);
/// The greater of the two, for each component.
[__intrinsic(max)] X max NUMBER(X a, X b);
[__intrinsic(min)] X fmin FLOAT(X a, X b);
[__intrinsic(max)] X fmax FLOAT(X a, X b);
[__intrinsic(and)] BOOLS and<S>(BOOLS a, BOOLS b);
[__intrinsic(or)] BOOLS or<S>(BOOLS a, BOOLS b);

[__fallback] T min<T : IComparable>(T a, T b) { return b < a ? b : a; }
[__fallback] T max<T : IComparable>(T a, T b) { return a < b ? b : a; }

X min3 NUMBER(X a, X b, X c) { return min(min(a, b), c); }
X max3 NUMBER(X a, X b, X c) { return max(max(a, b), c); }
X median3 NUMBER(X a, X b, X c) { return max(min(a, b), min(max(a, b), c)); }
X fmin3 FLOAT(X a, X b, X c) { return min3(a, b, c); }
X fmax3 FLOAT(X a, X b, X c) { return max3(a, b, c); }
X fmedian3 FLOAT(X a, X b, X c) { return median3(a, b, c); }
/// `min(max(x, least), greatest)`
[PrimalSubstitute(__smoothClamp)]
X clamp NUMBER(X x, X least, X greatest) { return min(max(x, least), greatest); }
X mad NUMBER(X a, X b, X c) { return a * b + c; }
/// -1, 0 or 1, as an `int`.
INTS sign NUMBER(X x) { return INTS(x > 0) - INTS(x < 0); }

/// `clamp(x, 0, 1)`
[PrimalSubstitute(__smoothSaturate)]
X saturate FLOAT(X x) { return min(max(x, X(0)), X(1)); }
/// `from` where `t` is 0, `to` where it is 1, and a straight line through them.
X lerp FLOAT(X from, X to, X t) { return from + (to - from) * t; }
/// 1 where `x >= edge`, and else 0.
X step FLOAT(X edge, X x) { return X(x >= edge); }
/// `x - floor(x)`, so it is never negative.
X frac FLOAT(X x) { return x - floor(x); }
X fract FLOAT(X x) { return x - floor(x); }
/// `1 / x`
X rcp FLOAT(X x) { return 1 / x; }
X divide FLOAT(X x, X y) { return x / y; }
X fdim FLOAT(X x, X y) { return max(x - y, X(0)); }
X degrees FLOAT(X x) { return x * 57.295779513082320877; }
X radians FLOAT(X x) { return x * 0.017453292519943295769; }
X log10 FLOAT(X x) { return log2(x) * 0.30102999566398119521; }
X exp10 FLOAT(X x) { return pow(X(10), x); }
X sinpi FLOAT(X x) { return sin((x - 2 * round(x * 0.5)) * T.getPi()); }
X cospi FLOAT(X x) { return cos((x - 2 * round(x * 0.5)) * T.getPi()); }
X tanpi FLOAT(X x) { return tan((x - round(x)) * T.getPi()); }
[PrimalSubstitute(__smoothAsinh)]
X asinh FLOAT(X x) { return copysign(log(abs(x) + sqrt(x * x + 1)), x); }
X acosh FLOAT(X x) { return log(x + sqrt(x * x - 1)); }
X atanh FLOAT(X x) { return 0.5 * log((1 + x) / (1 - x)); }
X ldexp FLOAT(X x, X exponent) { return x * exp2(exponent); }

/// 0 up to `low`, 1 from `high` on, and a cubic that is flat at both ends between them.
X smoothstep FLOAT(X low, X high, X x)
{
    let t = saturate((x - low) / (high - low));
    return t * t * (3 - 2 * t);
}

void sincos FLOAT(X x, out X sine, out X cosine)
{
    sine = sin(x);
    cosine = cos(x);
}

/// The fraction of `x`. It and `whole` have the sign of `x`.
X modf FLOAT(X x, out X whole)
{
    whole = trunc(x);
    return x - whole;
}

// These go by the bits, since a GPU's compiler may assume that no value is NaN or infinite.
#define BY_BITS(name, test)                                                                              \
    BOOLS name FLOAT(X x)                                                                                \
    {                                                                                                    \
        if (T is double) return (reinterpret<__Each<uint64_t, S>>(x) << 1) test 0xFFEull << 52;         \
        return (asuint(__Each<float, S>(x)) << 1) test 0xFF000000u;                                      \
    }

BY_BITS(isnan, >)
BY_BITS(isinf, ==)
BY_BITS(isfinite, <)

BOOLS __isNegative FLOAT(X x)
{
    if (T is double) return reinterpret<__Each<int64_t, S>>(x) < 0;
    return asint(__Each<float, S>(x)) < 0;
}

X copysign FLOAT(X magnitude, X sign) { return select(__isNegative(sign), -abs(magnitude), abs(magnitude)); }

/// A fraction from 0.5 up to 1, and the power of two that makes it `x`.
[PrimalSubstitute(__smoothFrexp)]
X frexp FLOAT(X x, out INTS exponent)
{
    X fraction;
    INTS power;
    // Subnormal numbers are scaled up first, so that their exponent field means something.
    if (T is double)
    {
        let tiny = abs(x) < 0x1p-1000l;
        let bits = reinterpret<__Each<uint64_t, S>>(select(tiny, x * 0x1p64, x));
        power = INTS(bits >> 52 & 0x7FF) - 1022 - INTS(tiny) * 64;
        fraction = reinterpret<X>(bits & ~(0x7FFull << 52) | 1022ull << 52);
    }
    else
    {
        let wide = __Each<float, S>(x);
        let tiny = abs(wide) < 0x1p-100;
        let bits = asuint(select(tiny, wide * 0x1p32, wide));
        power = INTS(bits >> 23 & 0xFF) - 126 - INTS(tiny) * 32;
        fraction = X(asfloat(bits & 0x807FFFFF | 126 << 23));
    }
    let ordinary = x != 0 && isfinite(x);
    exponent = select(ordinary, power, INTS(0));
    return select(ordinary, fraction, x);
}

T nextafter<T : __BuiltinFloatingPointType>(T x, T toward)
{
    if (isnan(x) || isnan(toward)) return x + toward;
    if (x == toward) return toward;
    if (x == 0) return copysign(reinterpret<T>(1ull), toward);
    return reinterpret<T>(reinterpret<int64_t>(x) + ((toward > x) == (x > 0) ? 1 : -1));
}

/// Whether any component is not zero.
bool any<T : __BuiltinType, S>(X x)
{
    let flags = reinterpret<bool[sizeof(S) / sizeof(bool)]>(BOOLS(x));
    bool result = false;
    [ForceUnroll] for (int i = 0; i < sizeof(S) / sizeof(bool); i++) result = result | flags[i];
    return result;
}

/// Whether no component is zero.
bool all<T : __BuiltinType, S>(X x) { return !any(!x); }
