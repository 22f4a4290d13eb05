// Atomics on fields, components and groupshared memory, beside plain accesses. No result depends on the order.
struct Params { uint noise; }
struct Counters { PAD pad; vector<S, 3> range; uint bits[3]; S winner; float4 untouched; }
struct Tally { bool started; float sum; uint2 counts; }
ConstantBuffer<Params> params;
RWStructuredBuffer<Counters> counters;
RWStructuredBuffer<float> sums;
groupshared Tally tally;
static uint own = 5;

[shader("compute")] [numthreads(16, 1, 1)]
void test(uint3 id : SV_DispatchThreadID)
{
    let i = id.x, slot = id.x % 2;
    if (i == 0)
    {
        tally = { true, 0.5, uint2(1, 2) };
        sums[0] = 0.25;
        counters[2].winner = S(-3);
    }
    AllMemoryBarrierWithGroupSync();

    InterlockedMin(counters[slot].range.x, S(i) - S(9));
    InterlockedMax(counters[slot].range.y, S(i) - S(9));
    InterlockedAdd(counters[slot].range.z, S(-1));
    InterlockedOr(counters[slot].bits[0], 1u << i);
    InterlockedAnd(counters[slot].bits[1], ~(1u << i));
    InterlockedXor(counters[slot].bits[2], params.noise + i);
    S seen;
    InterlockedCompareExchange(counters[2].winner, S(-3), S(40), seen);
    InterlockedAdd(tally.counts[seen == S(-3) ? 0 : 1], 10u);
    InterlockedAdd(tally.sum, float(i));
    InterlockedAdd(sums[0], 0.5);
    uint before;
    if (i >= 2) InterlockedExchange(counters[i].bits[1], i, before);
    InterlockedAdd(own, i, before);
    AllMemoryBarrierWithGroupSync();

    let all = tally;
    counters[i].pad = PAD(all.counts.x + all.counts.y * 2 + own * before);
    counters[i].bits[0] = uint(all.started);
    sums[max(i, 1)] = all.sum;
}
