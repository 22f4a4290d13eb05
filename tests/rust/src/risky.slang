[shader("compute")] [numthreads(8, 1, 1)]
void bump(uniform RWStructuredBuffer<uint> values, uint3 id : SV_DispatchThreadID) { values[id.x] += 1; }

[shader("compute")] [numthreads(8, 1, 1)]
void bumpBelow(uniform RWStructuredBuffer<uint> values, uniform uint limit, uint3 id : SV_DispatchThreadID)
{
    assert(values[id.x] < limit);
    values[id.x] += 1;
}

[shader("compute")] [numthreads(8, 1, 1)]
void add(uniform RWStructuredBuffer<uint> sums, uniform StructuredBuffer<uint> terms, uint3 id : SV_DispatchThreadID)
{
    sums[id.x] += terms[id.x];
}

[shader("compute")] [numthreads(8, 1, 1)]
void halve(uniform RWStructuredBuffer<double> values, uint3 id : SV_DispatchThreadID) { values[id.x] /= 2; }

export String defaultDevice() { return Device.open().name; }
