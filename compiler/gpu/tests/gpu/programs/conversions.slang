// Floats become integers by saturating, and NaN compares unequal.
struct Params { uint noise; }
struct Results { vector<S, 2> pair; U single; uint facts; F back; }
ConstantBuffer<Params> params;
RWStructuredBuffer<Results> results;

static const F edges[16] = {
    F(0.0), F(-0.75), F(1.5), F(-1.0), F(255.5), F(256.0), F(-32768.0), F(32768.0), F(2147483648.0), F(-2147483648.0),
    F(4294967296.0), F(9223372036854775808.0), F(-1e30), F(asfloat(0x7f800000)), F(asfloat(0xff800000)), F(asfloat(0x7fc00000))
};

[shader("compute")] [numthreads(16, 1, 1)]
void test(uint3 id : SV_DispatchThreadID)
{
    let x = edges[id.x], y = edges[(id.x + params.noise) % 16];
    results[id.x].pair = vector<S, 2>(vector<F, 2>(x, y));
    results[id.x].single = U(x);
    results[id.x].facts = uint(x != x) + 2 * uint(x == F(asfloat(0x7f800000))) + 4 * uint(bool(x)) + 8 * uint(x < y)
        + 16 * uint(max(x, F(1.0)) == F(1.0));
    results[id.x].back = F(S(id.x) - S(8));
}
