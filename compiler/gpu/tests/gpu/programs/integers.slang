// Every integer operation on every pair of edge values.
struct Params { uint noise; }
struct Results { S signedValues[20]; U unsignedValues[20]; }
ConstantBuffer<Params> params;
RWStructuredBuffer<Results> results;

S edge(uint index)
{
    let least = S(S(1) << S(sizeof(S) * 8 - 1));
    S values[8] = { S(0), S(1), S(-1), S(7), S(-7), least, S(~least), S(params.noise) };
    return values[index];
}

#define FILL(T, out, a, b) \
    out[0] = a + b; out[1] = a - b; out[2] = a * b; out[3] = a / b; out[4] = a % b; \
    out[5] = a << b; out[6] = a >> b; out[7] = -a; out[8] = ~a; out[9] = min(a, b); out[10] = max(a, b); \
    out[11] = abs(a); out[12] = T(a < b) | T(a + b >= b) << T(1) | T((a != b) ^ (a == T(1))) << T(2); \
    out[13] = T(countbits(a)); out[14] = T(firstbithigh(uint(a))) ^ T(firstbitlow(uint(b)) * 256); \
    out[15] = (vector<T, 2>(a, b) / vector<T, 2>(T(3), b)).y; out[16] = (vector<T, 2>(a, b) << vector<T, 2>(T(70), a)).x; \
    out[17] = T(uint(a) >> 20) + T(int8_t(b)) + T(reversebits(uint(b))); \
    switch (a) { case T(1): case T(7): out[18] = T(1); break; case T(-1): out[18] = T(2); break; default: out[18] = T(3); }

[shader("compute")] [numthreads(8, 8, 1)]
void test(uint3 id : SV_DispatchThreadID)
{
    let a = edge(id.x), b = edge(id.y);
    let c = U(a), d = U(b);
    FILL(S, results[id.y * 8 + id.x].signedValues, a, b)
    FILL(U, results[id.y * 8 + id.x].unsignedValues, c, d)
}
