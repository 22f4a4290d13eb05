// Barriers, groupshared memory and atomics, with all the threads of a group running at once.

//TEST:EXECUTABLE(filecheck=CHECK):

groupshared uint partial[96];
groupshared int least;
groupshared float halves;
static uint own = 5;

[shader("compute")] [numthreads(96, 1, 1)]
void tally(
    uniform RWStructuredBuffer<uint> words,
    uniform RWStructuredBuffer<int64_t> wide,
    uniform RWStructuredBuffer<float> floats,
    uint3 id : SV_DispatchThreadID,
    uint local : SV_GroupIndex)
{
    if (local == 0) { least = 0; halves = 0; }
    partial[local] = id.x;
    GroupMemoryBarrierWithGroupSync();
    for (uint stride = 64; stride > 0; stride /= 2)
    {
        // A read past the end gives zero.
        if (local < stride) partial[local] += partial[local + stride];
        GroupMemoryBarrierWithGroupSync();
    }
    InterlockedMin(least, -int(id.x));
    InterlockedAdd(halves, 0.5);
    InterlockedAdd(own, 2u);
    GroupMemoryBarrierWithGroupSync();

    if (local == 95)
    {
        InterlockedAdd(words[0], partial[0]);
        InterlockedMax(words[1], uint(-least) + own);
        InterlockedAdd(floats[0], halves);
    }
    InterlockedOr(words[2], 1u << id.x % 31);
    uint seen;
    InterlockedCompareExchange(words[3], 0u, 9u, seen);
    InterlockedAdd(words[4], uint(seen == 0));
    InterlockedAdd(words[5], 1u);
    InterlockedAdd(wide[0], -(int64_t(1) << 33));
    InterlockedMin(wide[1], int64_t(100) - id.x);
}

export int main()
{
    let device = Device.open();
    let words = device.buffer<uint>(5);
    let wide = device.buffer<int64_t>(2);
    let floats = device.buffer<float>(1);
    __GPU_FOREACH(device, uint3(288, 1, 1), LAMBDA(uint3 id) { tally(words, wide, floats, id); });
    printf("%u %u %x %u %u\n", words[0], words[1], words[2], words[3], words[4]);
    // CHECK: 41328 294 7fffffff 9 1
    printf("%lld %lld %g\n", wide[0] >> 33, wide[1], floats[0]);
    // CHECK: -288 -187 144
    return 0;
}
