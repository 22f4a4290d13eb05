// Operations among the active threads of a wave.

#define X __Each<T, S>
#define ANY <T : __BuiltinType, S>
#define NUMBER <T : __BuiltinArithmeticType, S>
#define BITS <T : __BuiltinLogicalType, S>

/// This thread's place in its wave.
[__intrinsic(lane_index)] uint WaveGetLaneIndex();
/// How many threads a wave has. It belongs to the device, and is 32 on the CPU.
[__intrinsic(lane_count)] uint WaveGetLaneCount();
/// Whether no active lane comes before this one.
[__intrinsic(wave_is_first)] bool WaveIsFirstLane();
/// A bit for each active lane, set if its `condition` holds.
[__intrinsic(wave_ballot)] uint4 WaveActiveBallot(bool condition);
/// `x` as the first active lane has it.
[__intrinsic(wave_read_first)] X WaveReadLaneFirst ANY(X x);
/// `x` as that lane has it, which must be active.
[__intrinsic(wave_read_lane)] X WaveReadLaneAt ANY(X x, uint lane);
[__intrinsic(wave_read_lane)] X WaveBroadcastLaneAt ANY(X x, uint lane);
[__intrinsic(wave_read_lane)] X WaveShuffle ANY(X x, uint lane);

/// The sum over the active lanes.
[__intrinsic(reduce_add)] X WaveActiveSum NUMBER(X x);
[__intrinsic(reduce_mul)] X WaveActiveProduct NUMBER(X x);
[__intrinsic(reduce_min)] X WaveActiveMin NUMBER(X x);
[__intrinsic(reduce_max)] X WaveActiveMax NUMBER(X x);
[__intrinsic(reduce_and)] X WaveActiveBitAnd BITS(X x);
[__intrinsic(reduce_or)] X WaveActiveBitOr BITS(X x);
[__intrinsic(reduce_xor)] X WaveActiveBitXor BITS(X x);
[__intrinsic(reduce_and)] bool WaveActiveAllTrue(bool condition);
[__intrinsic(reduce_or)] bool WaveActiveAnyTrue(bool condition);
/// The sum over the active lanes before this one.
[__intrinsic(prefix_add)] X WavePrefixSum NUMBER(X x);
[__intrinsic(prefix_mul)] X WavePrefixProduct NUMBER(X x);

bool WaveActiveAllEqual ANY(X x) { return WaveActiveAllTrue(all(x == WaveReadLaneFirst(x))); }
uint WaveActiveCountBits(bool condition) { return WaveActiveSum(uint(condition)); }
uint WavePrefixCountBits(bool condition) { return WavePrefixSum(uint(condition)); }

uint WaveGetWaveIndex() { return __groupIndex() / WaveGetLaneCount(); }

uint WaveGetNumWaves()
{
    let size = __groupSize();
    return (size.x * size.y * size.z + WaveGetLaneCount() - 1) / WaveGetLaneCount();
}

X WaveRotate ANY(X x, uint delta) { return WaveReadLaneAt(x, (WaveGetLaneIndex() + delta) % WaveGetLaneCount()); }

X WaveClusteredRotate ANY(X x, uint delta, uint size)
{
    let lane = WaveGetLaneIndex();
    return WaveReadLaneAt(x, lane - lane % size + (lane + delta) % size);
}

X QuadReadLaneAt ANY(X x, uint lane) { return WaveReadLaneAt(x, WaveGetLaneIndex() & ~3u | lane); }
X QuadReadAcrossX ANY(X x) { return WaveReadLaneAt(x, WaveGetLaneIndex() ^ 1); }
X QuadReadAcrossY ANY(X x) { return WaveReadLaneAt(x, WaveGetLaneIndex() ^ 2); }
X QuadReadAcrossDiagonal ANY(X x) { return WaveReadLaneAt(x, WaveGetLaneIndex() ^ 3); }

bool QuadAny(bool condition)
{
    let lane = WaveGetLaneIndex();
    return (WaveActiveBallot(condition)[lane / 32] >> (lane & 28) & 15) != 0;
}

bool QuadAll(bool condition) { return !QuadAny(!condition); }
