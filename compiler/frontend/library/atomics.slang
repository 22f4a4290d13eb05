// Atomic operations, and the buffers that count their elements with them.

#define SCALAR <T : __BuiltinArithmeticType>

#define ATOMIC(Name, operation)                                                                           \
    [__intrinsic(atomic_##operation)] T __atomic##Name<T>(inout T target, T value);                       \
    [__intrinsic(atomic_##operation)] T Interlocked##Name SCALAR(inout T target, T value);                \
    void Interlocked##Name SCALAR(inout T target, T value, out T old) { old = __atomic##Name(target, value); }

ATOMIC(Add, add)
ATOMIC(Min, min)
ATOMIC(Max, max)
ATOMIC(And, and)
ATOMIC(Or, or)
ATOMIC(Xor, xor)
ATOMIC(Exchange, exchange)

[__intrinsic(atomic_compare_exchange)] T __atomicCompareExchange<T>(inout T target, T expected, T value);
[__intrinsic(atomic_compare_exchange)] T InterlockedCompareStore SCALAR(inout T target, T expected, T value);

void InterlockedCompareExchange SCALAR(inout T target, T expected, T value, out T old)
{
    old = __atomicCompareExchange(target, expected, value);
}

void InterlockedCompareExchangeFloatBitwise(inout float target, float expected, float value, out float old)
{
    old = asfloat(__atomicCompareExchange(*(uint*)&target, asuint(expected), asuint(value)));
}

void InterlockedCompareStoreFloatBitwise(inout float target, float expected, float value)
{
    __atomicCompareExchange(*(uint*)&target, asuint(expected), asuint(value));
}

// The operations of `Atomic<T>` suit any number; the target says which widths it has.
typealias IAtomicable = __BuiltinArithmeticType;
typealias IArithmeticAtomicable = __BuiltinArithmeticType;
typealias IBitAtomicable = __BuiltinIntegerType;

enum MemoryOrder { Relaxed, Acquire, Release, AcquireRelease, SeqCst }

// The IR's atomics are relaxed, so a stronger order is a barrier on either side.
void __fence(MemoryOrder order) { if (order != MemoryOrder.Relaxed) AllMemoryBarrier(); }

#define ORDER MemoryOrder order = MemoryOrder.Relaxed
#define ORDERED(value) { __fence(order); let old = value; __fence(order); return old; }

struct Atomic<T : __BuiltinArithmeticType>
{
    T __value;

    [__ref] T load(ORDER) ORDERED(__atomicAdd(__value, T(0)))
    [__ref] void store(T value, ORDER) { exchange(value, order); }
    [__ref] T exchange(T value, ORDER) ORDERED(__atomicExchange(__value, value))
    [__ref] T add(T value, ORDER) ORDERED(__atomicAdd(__value, value))
    [__ref] T sub(T value, ORDER) ORDERED(__atomicAdd(__value, -value))
    [__ref] T min(T value, ORDER) ORDERED(__atomicMin(__value, value))
    [__ref] T max(T value, ORDER) ORDERED(__atomicMax(__value, value))
    [__ref] T and(T value, ORDER) ORDERED(__atomicAnd(__value, value))
    [__ref] T or(T value, ORDER) ORDERED(__atomicOr(__value, value))
    [__ref] T xor(T value, ORDER) ORDERED(__atomicXor(__value, value))
    [__ref] T increment(ORDER) { return add(T(1), order); }
    [__ref] T decrement(ORDER) { return sub(T(1), order); }
    [__ref] T compareExchange(T expected, T value, ORDER, MemoryOrder onFailure = MemoryOrder.Relaxed)
        ORDERED(__atomicCompareExchange(__value, expected, value))

    [__ref] void reduceAdd(T value, ORDER) { add(value, order); }
    [__ref] void reduceSub(T value, ORDER) { sub(value, order); }
    [__ref] void reduceMin(T value, ORDER) { min(value, order); }
    [__ref] void reduceMax(T value, ORDER) { max(value, order); }
    [__ref] void reduceAnd(T value, ORDER) { and(value, order); }
    [__ref] void reduceOr(T value, ORDER) { or(value, order); }
    [__ref] void reduceXor(T value, ORDER) { xor(value, order); }
    [__ref] void reduceInc(ORDER) { increment(order); }
    [__ref] void reduceDec(ORDER) { decrement(order); }

    __implicit_conversion __init(T value) { __value = value; }
}

T operator+= SCALAR(inout Atomic<T> target, T value) { return target.add(value) + value; }
T operator-= SCALAR(inout Atomic<T> target, T value) { return target.sub(value) - value; }
T operator&= <T : __BuiltinIntegerType>(inout Atomic<T> target, T value) { return target.and(value) & value; }
T operator|= <T : __BuiltinIntegerType>(inout Atomic<T> target, T value) { return target.or(value) | value; }
T operator^= <T : __BuiltinIntegerType>(inout Atomic<T> target, T value) { return target.xor(value) ^ value; }
T operator++ SCALAR(inout Atomic<T> target) { return target.increment() + 1; }
T operator-- SCALAR(inout Atomic<T> target) { return target.decrement() - 1; }
T operator++ SCALAR(inout Atomic<T> target, int postfix) { return target.increment(); }
T operator-- SCALAR(inout Atomic<T> target, int postfix) { return target.decrement(); }

// The counter is a buffer of its own, which holds the number of elements in use.
#define COUNTED                                                                                       \
    RWStructuredBuffer<T, Layout> __elements;                                                         \
    RWStructuredBuffer<uint, CDataLayout> __counter;                                                  \
    void GetDimensions(out uint count, out uint stride) { __elements.GetDimensions(count, stride); }

struct AppendStructuredBuffer<T, Layout : IBufferDataLayout = DefaultDataLayout>
{
    COUNTED
    void Append(T value) { __elements[__atomicAdd(__counter[0], 1u)] = value; }
}

struct ConsumeStructuredBuffer<T, Layout : IBufferDataLayout = DefaultDataLayout>
{
    COUNTED
    T Consume() { return __elements[__atomicAdd(__counter[0], ~0u) - 1]; }
}
