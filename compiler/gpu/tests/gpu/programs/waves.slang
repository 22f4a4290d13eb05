// A group of four threads is one wave on any device.
struct Params { uint noise; }
struct Results { uint4 ballot; int2 sums; uint words[8]; float product; }
ConstantBuffer<Params> params;
RWStructuredBuffer<Results> results;

[shader("compute")] [numthreads(GROUP)]
void test(uint3 id : SV_DispatchThreadID)
{
    let i = id.y * 4 + id.x, x = (i + params.noise % 100) * 2654435761u >> 8;
    results[i].words[0] = WaveGetLaneIndex();
    results[i].words[1] = WaveReadLaneAt(x, int(3 - WaveGetLaneIndex()));
    if (i % 3 == 0)
        return;
    results[i].ballot = WaveActiveBallot(x % 2 == 0);
    results[i].sums = WaveActiveSum(int2(x, -1)) + WavePrefixSum(int2(1, x));
    results[i].words[2] = WaveActiveMin(x) + uint(WaveActiveMax(-int(x)));
    results[i].words[3] = WaveActiveBitAnd(x) + 3 * WaveActiveBitOr(x) + 5 * WaveActiveBitXor(x);
    results[i].words[4] = uint(WaveActiveAllTrue(x % 4 != 0)) + 2 * uint(WaveActiveAnyTrue(x % 4 == 1)) + 4 * uint(WaveReadLaneFirst(x % 2 == 1));
    results[i].words[5] = WaveReadLaneFirst(x) + uint(WaveIsFirstLane());
    results[i].product = WaveActiveProduct(float(i)) + WavePrefixProduct(2.0);
}
