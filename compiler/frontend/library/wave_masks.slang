// Wave operations among the lanes of a mask, and the scans that no device has.
// They visit each lane in turn, so they cost a shuffle for each.

#define X __Each<T, S>
#define ANY <T : __BuiltinType, S>
#define NUMBER <T : __BuiltinArithmeticType, S>
#define BITS <T : __BuiltinLogicalType, S>

// A bit for each of the first 32 lanes.
typealias WaveMask = uint;

uint4 __lanesBelow(uint lane)
{
    let counts = clamp(int(lane) - int4(0, 32, 64, 96), 0, 32);
    return select(counts == 32, uint4(~0u), (uint4(1) << counts) - 1);
}

uint4 __wide(WaveMask mask) { return uint4(mask, 0, 0, 0); }
bool __hasLane(uint4 mask, uint lane) { return (mask[lane / 32] >> lane % 32 & 1) != 0; }

uint4 WaveGetLaneLtMask() { return __lanesBelow(WaveGetLaneIndex()); }
uint4 WaveGetLaneLeMask() { return __lanesBelow(WaveGetLaneIndex() + 1); }
uint4 WaveGetLaneEqMask() { return WaveGetLaneLeMask() & ~WaveGetLaneLtMask(); }
uint4 WaveGetLaneGeMask() { return __lanesBelow(WaveGetLaneCount()) & ~WaveGetLaneLtMask(); }
uint4 WaveGetLaneGtMask() { return __lanesBelow(WaveGetLaneCount()) & ~WaveGetLaneLeMask(); }

uint4 WaveGetActiveMulti() { return WaveActiveBallot(true); }
uint4 WaveGetConvergedMulti() { return WaveActiveBallot(true); }
WaveMask WaveGetActiveMask() { return WaveActiveBallot(true).x; }
WaveMask WaveGetConvergedMask() { return WaveActiveBallot(true).x; }

T __extreme<T : __BuiltinArithmeticType>(bool greatest)
{
    if (T(0.5) != T(0)) return T(asfloat(greatest ? 0x7F800000 : 0xFF800000));
    let isSigned = T(-1) < T(0);
    let highest = uint64_t(isSigned) << 8 * sizeof(T) - 1;
    return T(greatest ? ~highest : highest);
}

#define FOLD(Name, GENERICS, start, combined)                                                           \
    X __fold##Name GENERICS(X x, uint4 mask)                                                            \
    {                                                                                                   \
        let lanes = mask & WaveActiveBallot(true);                                                      \
        X a = start;                                                                                    \
        for (uint lane = 0; lane < WaveGetLaneCount(); lane++)                                          \
        {                                                                                               \
            let b = WaveReadLaneAt(x, lane);                                                            \
            a = __hasLane(lanes, lane) ? combined : a;                                                  \
        }                                                                                               \
        return a;                                                                                       \
    }                                                                                                   \
    X WaveMulti##Name GENERICS(X x, uint4 mask) { return __fold##Name(x, mask); }                       \
    X WaveMultiPrefix##Name GENERICS(X x, uint4 mask) { return __fold##Name(x, mask & WaveGetLaneLtMask()); } \
    X WaveMultiPrefixExclusive##Name GENERICS(X x, uint4 mask) { return WaveMultiPrefix##Name(x, mask); } \
    X WaveMultiPrefixInclusive##Name GENERICS(X x, uint4 mask) { return __fold##Name(x, mask & WaveGetLaneLeMask()); } \
    X WaveMask##Name GENERICS(WaveMask mask, X x) { return __fold##Name(x, __wide(mask)); }             \
    X WaveMaskPrefix##Name GENERICS(WaveMask mask, X x) { return WaveMultiPrefix##Name(x, __wide(mask)); }

FOLD(Sum, NUMBER, X(0), a + b)
FOLD(Product, NUMBER, X(1), a * b)
FOLD(Min, NUMBER, X(__extreme<T>(true)), min(a, b))
FOLD(Max, NUMBER, X(__extreme<T>(false)), max(a, b))
FOLD(BitAnd, BITS, ~X(0), a & b)
FOLD(BitOr, BITS, X(0), a | b)
FOLD(BitXor, BITS, X(0), a ^ b)

X WavePrefixMin NUMBER(X x) { return __foldMin(x, WaveGetLaneLtMask()); }
X WavePrefixMax NUMBER(X x) { return __foldMax(x, WaveGetLaneLtMask()); }
X WavePrefixBitAnd BITS(X x) { return __foldBitAnd(x, WaveGetLaneLtMask()); }
X WavePrefixBitOr BITS(X x) { return __foldBitOr(x, WaveGetLaneLtMask()); }
X WavePrefixBitXor BITS(X x) { return __foldBitXor(x, WaveGetLaneLtMask()); }
uint WaveMultiPrefixCountBits(bool condition, uint4 mask) { return WaveMultiPrefixSum(uint(condition), mask); }

// The active lanes that have the same value as this one.
uint4 WaveMatch ANY(X x)
{
    uint4 same = 0;
    for (uint lane = 0; lane < WaveGetLaneCount(); lane++)
        same[lane / 32] |= uint(all(WaveReadLaneAt(x, lane) == x)) << lane % 32;
    return same & WaveActiveBallot(true);
}

WaveMask WaveMaskBallot(WaveMask mask, bool condition) { return WaveActiveBallot(condition).x & mask; }
WaveMask WaveMaskMatch ANY(WaveMask mask, X x) { return WaveMatch(x).x & mask; }
bool WaveMaskIsFirstLane(WaveMask mask) { return firstbitlow(WaveMaskBallot(mask, true)) == WaveGetLaneIndex(); }
bool WaveMaskAnyTrue(WaveMask mask, bool condition) { return WaveMaskBallot(mask, condition) != 0; }
bool WaveMaskAllTrue(WaveMask mask, bool condition) { return WaveMaskBallot(mask, !condition) == 0; }
bool WaveMaskAllEqual ANY(WaveMask mask, X x) { return WaveMaskMatch(mask, x) == WaveMaskBallot(mask, true); }
uint WaveMaskCountBits(WaveMask mask, bool condition) { return countbits(WaveMaskBallot(mask, condition)); }
uint WaveMaskPrefixCountBits(WaveMask mask, bool condition) { return WaveMaskCountBits(mask & WaveGetLaneLtMask().x, condition); }
X WaveMaskReadLaneAt ANY(WaveMask mask, X x, uint lane) { return WaveReadLaneAt(x, lane); }
X WaveMaskBroadcastLaneAt ANY(WaveMask mask, X x, uint lane) { return WaveReadLaneAt(x, lane); }
X WaveMaskShuffle ANY(WaveMask mask, X x, uint lane) { return WaveReadLaneAt(x, lane); }
X WaveMaskReadLaneFirst ANY(WaveMask mask, X x) { return WaveReadLaneAt(x, firstbitlow(WaveMaskBallot(mask, true))); }

// The lanes of a wave run in step, so only their memory needs ordering.
void GroupMemoryBarrierWithWaveSync() { GroupMemoryBarrier(); }
void AllMemoryBarrierWithWaveSync() { AllMemoryBarrier(); }
void GroupMemoryBarrierWithWaveMaskSync(WaveMask mask) { GroupMemoryBarrier(); }
void AllMemoryBarrierWithWaveMaskSync(WaveMask mask) { AllMemoryBarrier(); }
