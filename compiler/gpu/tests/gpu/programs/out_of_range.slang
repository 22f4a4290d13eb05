// Reads past the end give zero, and writes and atomics are dropped. Buffers have five elements.
struct Params { uint3 small[3]; }
struct Row { uint2 pair; float2x2 turn; }
ConstantBuffer<Params> params;
StructuredBuffer<Row> source;
RWStructuredBuffer<Row> rows;
RWStructuredBuffer<uint> sums;
groupshared uint tile[4];

[shader("compute")] [numthreads(16, 1, 1)]
void test(uint3 id : SV_DispatchThreadID)
{
    let i = id.x, far = id.x * 0x20000001u;
    uint local[3] = { 1, 2, 3 };
    local[i] = 7;
    tile[i] = i + 1;
    GroupMemoryBarrierWithGroupSync();
    rows[i] = source[i + 2];
    rows[i].turn[i][i] = source[0].turn[i / 2][1];
    uint before;
    InterlockedAdd(sums[i + 5], 1u, before);
    InterlockedAdd(sums[i % 7], local[i / 2] + tile[i] + params.small[i / 3][i % 5] + source[far].pair[i % 3] + before);
}
