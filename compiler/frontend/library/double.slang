// The transcendental functions of `double` for kernels, since no GPU has them. Each reduces its
// argument to a small range and sums a Taylor series there, which is good to a few units in the
// last place. `pow` loses more where its result is far from 1, and `sin`, `cos` and `tan` past 2^30.

static const double __LN2_HIGH = 0x1.62e42feep-1l;
static const double __LN2_LOW = 0x1.a39ef35793c76p-33l;
static const double __LOG2_E = 1.4426950408889634074;
static const double __PI = 3.14159265358979323846;

double __nan() { return reinterpret<double>(0x7FF8ull << 48); }
double __infinity() { return reinterpret<double>(0x7FFull << 52); }

// x * 2^power, in two steps so that each factor is a normal number.
double __scale(double x, int power)
{
    let first = power / 2;
    return x * reinterpret<double>(uint64_t(first + 1023) << 52) * reinterpret<double>(uint64_t(power - first + 1023) << 52);
}

// e^x - 1, for x of at most 0.35 in size.
double __expm1Small(double x)
{
    double sum = 0;
    [ForceUnroll] for (int i = 0; i < 14; i++) sum = (sum + 1) * x * (1.0l / (14 - i));
    return sum;
}

double __exp_double(double x)
{
    let bounded = clamp(x, -750.0, 710.0);
    let power = round(bounded * __LOG2_E);
    let rest = bounded - power * __LN2_HIGH - power * __LN2_LOW;
    return isnan(x) ? x : __scale(1 + __expm1Small(rest), int(power));
}

double __exp2_double(double x)
{
    let bounded = clamp(x, -1080.0, 1025.0);
    let power = round(bounded);
    return isnan(x) ? x : __scale(1 + __expm1Small((bounded - power) * (__LN2_HIGH + __LN2_LOW)), int(power));
}

// The natural logarithm of x / 2^power, for the power that brings it nearest to 1.
double __logParts(double x, out double power)
{
    int exponent;
    double fraction = frexp(x, exponent);
    if (fraction < 0.70710678118654752440)
    {
        fraction *= 2;
        exponent--;
    }
    power = exponent;
    let s = (fraction - 1) / (fraction + 1);
    double sum = 0;
    [ForceUnroll] for (int i = 0; i < 11; i++) sum = (sum + 1.0l / (23 - 2 * i)) * (s * s);
    if (x == 0) return -__infinity();
    if (x < 0) return __nan();
    return isfinite(x) ? 2 * s + 2 * s * sum : x;
}

double __log_double(double x)
{
    double power;
    let rest = __logParts(x, power);
    return power * __LN2_HIGH + (rest + power * __LN2_LOW);
}

double __log2_double(double x)
{
    double power;
    let rest = __logParts(x, power);
    return power + rest * __LOG2_E;
}

double __pow_double(double x, double y)
{
    let isWhole = y == trunc(y);
    if (y == 0 || x == 1) return 1;
    // By squaring, which is exact where the result is.
    if (isWhole && abs(y) <= 64)
    {
        double result = 1;
        double square = x;
        for (uint bits = uint(abs(y)); bits != 0; bits >>= 1)
        {
            if ((bits & 1) != 0) result *= square;
            square *= square;
        }
        return y < 0 ? 1 / result : result;
    }
    let size = __exp2_double(y * __log2_double(abs(x)));
    if (x >= 0) return size;
    return !isWhole ? __nan() : y * 0.5 == trunc(y * 0.5) ? size : -size;
}

// sin(x + quarters * pi / 2)
double __sineAfter(double x, int quarters)
{
    let turns = round(x * (2 / __PI));
    // Pi / 2 in three parts. The first two have 22 bits, so that their products are exact.
    let r = x - turns * 0x1.921fb0p0l - turns * 0x1.5110b0p-22l - turns * 0x1.18469898cc517p-44l;
    let quadrant = int(turns - 4 * floor(turns * 0.25)) + quarters;
    double sine = 1;
    double cosine = 1;
    [ForceUnroll] for (int i = 0; i < 9; i++)
    {
        sine = 1 - sine * (r * r) * (1.0l / ((18 - 2 * i) * (19 - 2 * i)));
        cosine = 1 - cosine * (r * r) * (1.0l / ((17 - 2 * i) * (18 - 2 * i)));
    }
    let size = clamp((quadrant & 1) == 0 ? sine * r : cosine, -1.0, 1.0);
    return !isfinite(x) ? __nan() : (quadrant & 2) == 0 ? size : -size;
}

double __sin_double(double x) { return __sineAfter(x, 0); }
double __cos_double(double x) { return __sineAfter(x, 1); }
double __tan_double(double x) { return __sineAfter(x, 0) / __sineAfter(x, 1); }

double __atan_double(double x)
{
    double t = abs(x) > 1 ? 1 / abs(x) : abs(x);
    // Halves the angle twice.
    t = t / (1 + sqrt(1 + t * t));
    t = t / (1 + sqrt(1 + t * t));
    double sum = 0;
    [ForceUnroll] for (int i = 0; i < 12; i++) sum = 1.0l / (23 - 2 * i) - sum * (t * t);
    let angle = 4 * t * sum;
    return copysign(abs(x) > 1 ? __PI / 2 - angle : angle, x);
}

double __atan2_double(double y, double x)
{
    let ratio = y == 0 ? 0.0l : abs(y) == abs(x) ? 1.0l : abs(y / x);
    let angle = __atan_double(ratio);
    return isnan(x) ? x : copysign(__isNegative(x) ? __PI - angle : angle, y);
}

double __asin_double(double x) { return __atan2_double(x, sqrt((1 - x) * (1 + x))); }
double __acos_double(double x) { return __atan2_double(sqrt((1 - x) * (1 + x)), x); }

double __expm1(double x) { return abs(x) < 0.35 ? __expm1Small(x) : __exp_double(x) - 1; }

double __sinh_double(double x)
{
    let grown = __expm1(abs(x));
    return copysign(isinf(grown) ? grown : 0.5 * (grown + grown / (grown + 1)), x);
}

double __cosh_double(double x)
{
    let grown = __exp_double(abs(x));
    return 0.5 * (grown + 1 / grown);
}

double __tanh_double(double x)
{
    let shrunk = __expm1(-2 * abs(x));
    return copysign(-shrunk / (shrunk + 2), x);
}
