// Each function of the library that has a derivative, against its finite differences.

//TEST:CHECK_GRADIENTS:-entry components -range 0.1,0.9
//TEST:CHECK_GRADIENTS:-entry wide -range 0.1,0.9 -render-feature double
//TEST:CHECK_GRADIENTS:-entry geometry

[Differentiable]
void components(float x, float y, float z, out float all[48])
{
    float sine, cosine, whole;
    int exponent;
    sincos(x, sine, cosine);
    all = {
        -x, x / y, x % (y + 1), abs(x - 0.5), min(x, y), max(x, y), sqrt(x), rsqrt(x), rcp(x), fma(x, y, z),
        mad(x, y, z), fmod(3 * x, y + 0.5), frac(3 * x), radians(x), degrees(x), lerp(x, y, z), smoothstep(-x, 1 + y, z),
        clamp(x, y * 0.5, z + 0.5), saturate(2 * x - 0.5), sine, cosine, tan(x), asin(x), acos(x), atan(x), atan2(x, -y),
        sinh(x), cosh(x), tanh(x), asinh(x - 0.5), acosh(x + 1), atanh(x), exp(x), exp2(x), exp10(x), pow(x, y),
        pow(-x, 3), log(x), log2(x), log10(x), ldexp(x, y), frexp(9 * x, exponent), modf(3 * x, whole), copysign(x, -y),
        sinpi(x), cospi(x), median3(x, y, z), floor(3 * x) * y,
    };
}

[Differentiable]
double4 wide(double x, double y) { return double4(sin(x) * exp(y), pow(x, y), atan2(x, y), log(cosh(x))); }

[Differentiable]
void geometry(float3 a, float3 b, float3x3 m, float2x3 n, out float numbers[4], out float3 vectors[7], out float3x2 product)
{
    numbers = { dot(a, b), length(a), distance(a, b), determinant(m) };
    vectors = { cross(a, b), normalize(a + 2), reflect(a, b), refract(a * 0.3, b * 0.3, 0.5), mul(m, a), mul(a, m), (m * m)[1] };
    product = transpose(mul(n, m));
}
