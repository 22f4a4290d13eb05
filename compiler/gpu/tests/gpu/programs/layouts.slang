// Moves every kind of member between a constant buffer and buffers, whole and by run-time indices.
struct Nothing {}
struct Inner { A a; vector<B, 2> pair; }
struct Mixed
{
    A first;
    float3 unaligned;
    Nothing nothing;
    vector<A, 3> triple;
    B flag;
    float2x3 wide;
    row_major float3x2 tall;
    column_major matrix<A, 2, 2> small;
    matrix<float, 1, 3> row;
    matrix<float, 3, 1> column;
    Inner inner[2];
    A scalars[3];
    float4 quad;
}
struct Aligned { float3 position; float mass; uint2 ids; float2 uv; }
struct Long { uint words[70]; }
struct Params { Mixed mixed; vector<A, 3> triples[2]; }

ConstantBuffer<Params> params;
StructuredBuffer<Mixed> source;
RWStructuredBuffer<Mixed> whole;
RWStructuredBuffer<Mixed> parts;
RWStructuredBuffer<Aligned> aligned;
RWStructuredBuffer<vector<A, 3>> triples;
RWStructuredBuffer<A> scalars;
RWStructuredBuffer<Long> longs;

[shader("compute")] [numthreads(8, 1, 1)]
void test(uint3 id : SV_DispatchThreadID)
{
    let i = id.x, other = 15 - id.x;
    if (i % 2 == 0) whole[i] = source[other]; else whole[i] = params.mixed;

    parts[i].wide[i % 2] = params.mixed.wide[other % 2];
    parts[i].tall[i % 3][i % 2] = source[other].wide[i % 2][i % 3];
    parts[i].small[i % 2][other % 2] = params.mixed.inner[i % 2].a;
    parts[i].row[0][i % 3] = source[i].column[other % 3][0];
    parts[i].inner[i % 2].pair[other % 2] = source[other].flag;
    parts[i].scalars[i % 3] = params.triples[i % 2][i % 3];
    parts[i].unaligned[i % 3] = source[i].quad[i % 4];

    var body = aligned[i];
    body.position = source[other].unaligned;
    body.uv = source[i].tall[2];
    aligned[i] = body;
    triples[i] = source[other].triple;
    // Neighbouring threads write one word.
    scalars[i] = source[other].scalars[i % 3];

    var copy = longs[i];
    uint count, stride;
    source.GetDimensions(count, stride);
    copy.words[i] = copy.words[other] + count;
    longs[i] = copy;
}
