// Kernels whose threads work together. Buffers start as random bytes.
#define KERNEL(name, x, y, z) [shader("compute")] [numthreads(x, y, z)] \
    void name(uniform uint n, uniform StructuredBuffer<uint> input, uniform RWStructuredBuffer<uint> output, \
        uint3 id : SV_DispatchThreadID, uint3 group : SV_GroupID, uint3 local : SV_GroupThreadID, uint index : SV_GroupIndex)

groupshared uint words[1024];
groupshared uint tile[16][17];
groupshared uint counter;

uint treeSum(uint index, uint value, uint size)
{
    words[index] = value;
    GroupMemoryBarrierWithGroupSync();
    for (uint stride = size / 2; stride > 0; stride /= 2)
    {
        if (index < stride)
            words[index] += words[index + stride];
        GroupMemoryBarrierWithGroupSync();
    }
    return words[0];
}

KERNEL(small_sum, 128, 1, 1) { output[id.x] = treeSum(index, input[id.x], 128) + index; }
KERNEL(large_sum, 1024, 1, 1) { uint sum = treeSum(index, input[id.x], 1024); if (index == 0) output[group.x] = sum; }

KERNEL(transpose, 16, 16, 1)
{
    tile[local.y][local.x] = input[id.y * n + id.x];
    GroupMemoryBarrierWithGroupSync();
    output[id.y * 64 + id.x] = tile[local.x][local.y] + tile[local.y][3] + tile[local.y + 9][local.x % 16];
}

KERNEL(cube, 3, 5, 2)
{
    words[index] = input[id.x] + local.y * 7 + local.z * 100 + group.z;
    AllMemoryBarrierWithGroupSync();
    output[(id.z * 10 + id.y) * 54 + id.x] = words[29 - index];
}

KERNEL(counted, 96, 1, 1)
{
    uint own[4] = { 1, 2, 3, 4 };
    own[input[id.x] % 4] = id.x;
    if (index == 0)
        counter = 0;
    if (index < 8)
        words[index] = 0;
    GroupMemoryBarrierWithGroupSync();
    for (uint i = index; i < n; i += 96)
        InterlockedAdd(words[input[i] % 8], 1);
    InterlockedMax(counter, input[id.x]);
    GroupMemoryBarrierWithGroupSync();
    output[id.x] = words[index % 8] + counter + own[index % 4];
}

KERNEL(waves, 80, 1, 1)
{
    uint value = input[id.x];
    uint result = WaveReadLaneAt(value, 0) + WaveReadLaneAt(value, WaveGetLaneIndex() ^ 1) + WaveGetLaneCount();
    if (value % 3 != 0)
    {
        result += WaveActiveProduct(value | 1) + WavePrefixProduct(value | 1) + WaveActiveMin(int(value)) + WaveActiveBitAnd(value | 0xff00);
        result += WaveActiveBitOr(value & 0x101) + WaveActiveBitXor(uint2(value, n)).y + WaveActiveCountBits(value > 1u << 31);
        result += uint(WaveActiveSum(uint64_t(value)) >> 8) + uint(WaveActiveMax(float(value % 99))) + uint(WavePrefixSum(double(value % 9)));
        result += uint(WaveActiveSum(half(value % 4))) + (WaveActiveAllTrue(value != 7) ? 3 : 0) + (WaveIsFirstLane() ? 1000 : 0);
    }
    output[id.x] = result;
}

KERNEL(waves_then_barrier, 128, 1, 1)
{
    uint sum = WaveActiveSum(input[id.x]);
    if (WaveIsFirstLane())
        words[index / 32] = sum;
    GroupMemoryBarrierWithGroupSync();
    if (index < 4)
        output[group.x * 4 + index] = WavePrefixSum(words[index]);
}
