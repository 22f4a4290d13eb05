// Each float primitive is the function that it should be.
struct Params { uint noise; }
struct Results { float2 values[28]; }
ConstantBuffer<Params> params;
RWStructuredBuffer<Results> results;

[shader("compute")] [numthreads(16, 1, 1)]
void test(uint3 id : SV_DispatchThreadID)
{
    let unit = float2((id.x + params.noise) % 16, id.x) / 8.5 - 0.9, positive = unit + 1.25;
    let halves = float2(id.x, id.x + 1) * 0.5 - 4.0;
    Results all = {{
        floor(halves), ceil(halves), trunc(halves), round(halves), abs(halves), -halves, halves % 1.5, halves / positive,
        min(unit, halves), max(unit, halves), sqrt(positive), rsqrt(positive), mad(unit, halves, positive),
        exp(unit), exp2(unit), log(positive), log2(positive), pow(positive, halves), sin(halves), cos(halves), tan(unit),
        asin(unit), acos(unit), atan(halves), atan2(unit, halves), sinh(unit), cosh(unit), tanh(halves)
    }};
    results[id.x] = all;
}
