// Wave operations name exactly the lanes that the structure of the code leaves active.

//TEST:EXECUTABLE(filecheck=CHECK):

#include "compare.slangh"

uint mixed(uint sum, uint term) { return sum * 31 + term + 1; }

uint everyKind(uint x)
{
    uint sum = mixed(WaveActiveSum(x), WavePrefixSum(x));
    sum = mixed(sum, WaveActiveBallot(x % 3 == 0).x ^ WaveActiveBitXor(x) ^ WaveActiveBitOr(x) + WaveActiveBitAnd(x));
    sum = mixed(sum, WaveReadLaneFirst(x) + uint(WaveIsFirstLane()) + uint(WaveActiveAllTrue(x != 40)));
    sum = mixed(sum, uint(WaveActiveMin(int(x) - 50) + WaveActiveMax(-int(x))) + WavePrefixProduct(x | 1));
    sum = mixed(sum, uint(WaveActiveSum(uint64_t(x) << 31) >> 31) + uint(WaveActiveSum(float2(x, 0.5)).y * 2));
    return mixed(sum, uint(WaveActiveMax(half(x))) + uint(WavePrefixSum(double(x))));
}

uint leavesEarly(uint x)
{
    for (uint i = 0; i < 4; i++)
        if (x % 5 == i) return WaveActiveSum(x + i);
    return WaveActiveSum(1u);
}

// The last warp of each group is not full, and the grid ends inside a group.
[shader("compute")] [numthreads(10, 7, 1)]
void diverge(uniform RWStructuredBuffer<uint> results, uint3 id : SV_DispatchThreadID)
{
    let x = id.y * 15 + id.x;
    uint sum = everyKind(x);
    if (x % 3 == 0) sum = mixed(sum, everyKind(x));
    else if (x % 4 == 1) sum = mixed(sum, WaveActiveSum(2u));
    sum = mixed(sum, leavesEarly(x) + WaveActiveSum(1u));

    outer: for (uint i = 0; i < x % 6; i += WaveActiveAnyTrue(x == 7) ? 2 : 1)
    {
        if ((x + i) % 4 == 0) continue;
        for (uint j = 0; j < 3; j++)
        {
            if (x % 11 == j) break outer;
            if (x % 7 == j) break;
            sum = mixed(sum, WaveActiveBallot(true).x);
        }
        sum = mixed(sum, WavePrefixSum(1u));
    }

    switch (x % 5)
    {
    case 0:
    case 3:
        if (x % 2 == 0) break;
        sum = mixed(sum, WaveActiveBallot(true).x);
        break;
    case 1:
        results[x] = sum | 1;
        return;
    default:
        sum = mixed(sum, WaveActiveSum(x));
    }
    results[x] = mixed(sum, WaveActiveBallot(true).x) | 1;
}

[shader("compute")] [numthreads(64, 1, 1)]
void converge(uniform RWStructuredBuffer<uint> results, uint3 id : SV_DispatchThreadID)
{
    results[id.x] = mixed(everyKind(id.x), WaveReadLaneAt(id.x, 31 - WaveGetLaneIndex())) | 1;
}

export int main()
{
    COMPARE("diverge", 135, uint3(15, 9, 1), diverge(results, id))
    // CHECK: diverge: 0 differ, 135 set
    COMPARE("converge", 128, uint3(128, 1, 1), converge(results, id))
    // CHECK: converge: 0 differ, 128 set
    return 0;
}
