// Strided views of a buffer. `slang_ir::tensor` names their fields.

// A buffer, except that a `bool` takes one byte, as in PyTorch and numpy.
[__opaque] struct __TensorElements<T>
{
    [__intrinsic(same_elements)] static This of(RWStructuredBuffer<T> buffer);
    [__intrinsic(same_elements)] RWStructuredBuffer<T> buffer();
    [__intrinsic(buffer_stride)] uint stride();
    [__intrinsic(element_load)] T load(uint offset);
    [__intrinsic(element_store)] void store(uint offset, T value);
}

[__intrinsic(atomic_add)] T __tensorAdd<T>(inout T target, T value);
[__intrinsic(atomic_min)] T __tensorMin<T>(inout T target, T value);
[__intrinsic(atomic_max)] T __tensorMax<T>(inout T target, T value);
[__intrinsic(atomic_and)] T __tensorAnd<T>(inout T target, T value);
[__intrinsic(atomic_or)] T __tensorOr<T>(inout T target, T value);
[__intrinsic(atomic_xor)] T __tensorXor<T>(inout T target, T value);
[__intrinsic(atomic_exchange)] T __tensorExchange<T>(inout T target, T value);
[__intrinsic(atomic_compare_exchange)] T __tensorCompareExchange<T>(inout T target, T expected, T value);

[__intrinsic(check_index)] void __checkTensorIndex(uint index, uint size);

bool __isInside(uint index, uint size)
{
    __target_switch
    {
    case host: __checkTensorIndex(index, size); break;
    default: __noteIndex(index, size); break;
    }
    return index < size;
}

// The first `N` count.
struct __TensorIndex<let N : int>
{
    uint a;
    uint b;
    uint c;
    uint d;
    uint e;
}

#define ELEMENT(generics, params, at)                                    \
    T load generics params { return __load(at); }                        \
    void store generics (UNWRAP params, T value) { __store(at, value); } \
    __subscript generics params -> T                                     \
    {                                                                    \
        get { return __load(at); }                                       \
        [nonmutating] set { __store(at, newValue); }                     \
    }

#define IN_MEMORY(at) __elements.buffer()[__offset(at)]

#define ATOMIC(Name)                                                                                         \
    void Interlocked##Name(uint a, T value, out T old) { old = __tensor##Name(IN_MEMORY(__row(a)), value); } \
    void Interlocked##Name<let N : int>(vector<uint, N> at, T value, out T old)                              \
    {                                                                                                        \
        old = __tensor##Name(IN_MEMORY(__spread(at)), value);                                                \
    }

#define OVER_BUFFER(params, ...) \
    __init(RWStructuredBuffer<T> buffer, UNWRAP params) { this = __dense(__TensorElements<T>.of(buffer), __VA_ARGS__); }

__TensorIndex<1> __row(uint a) { return __TensorIndex<1>(a, 0, 0, 0, 0); }

__TensorIndex<N> __spread<let N : int>(vector<uint, N> at)
{
    return __TensorIndex<N>(at[0], at[1 % N], at[2 % N], at[3 % N], 0);
}

struct TensorView<T>
{
    __TensorElements<T> __elements;
    // Past the rank, a size is 1.
    uint __sizes[5];
    // In elements. One that goes backwards wraps.
    uint __strides[5];
    uint __start;
    uint __rank;

    __implicit_conversion __init(RWStructuredBuffer<T> buffer) { this = This(buffer, buffer.getCount()); }
    EACH_SHAPE(OVER_BUFFER)

    uint dims() { return __rank; }
    uint size(uint dimension) { return __sizes[dimension]; }
    uint stride(uint dimension) { return __strides[dimension] * __elements.stride(); }

    EACH_INDEX(ELEMENT)

    T* data_ptr() { return &__elements.buffer()[__start]; }
    T* data_ptr_at(uint a) { return &IN_MEMORY(__row(a)); }
    T* data_ptr_at<let N : int>(vector<uint, N> at) { return &IN_MEMORY(__spread(at)); }

    ATOMIC(Add)
    ATOMIC(Min)
    ATOMIC(Max)
    ATOMIC(And)
    ATOMIC(Or)
    ATOMIC(Xor)
    ATOMIC(Exchange)

    void InterlockedCompareExchange(uint a, T expected, T value) { __compareExchange(__row(a), expected, value); }
    void InterlockedCompareExchange<let N : int>(vector<uint, N> at, T expected, T value)
    {
        __compareExchange(__spread(at), expected, value);
    }

    // The IR compares only integers, so a `float` goes by its bits.
    void __compareExchange<let N : int>(__TensorIndex<N> at, T expected, T value)
    {
        if (T is float)
        {
            let bits = (uint*)&IN_MEMORY(at);
            if (__offset(at) < __elements.buffer().getCount())
                __tensorCompareExchange(*bits, reinterpret<uint>(expected), reinterpret<uint>(value));
        }
        else __tensorCompareExchange(IN_MEMORY(at), expected, value);
    }

    // A `half` has no atomics, so it is changed through the word around it.
    T __addOrExchange<let N : int>(__TensorIndex<N> at, T value, bool adds)
    {
        if (T is half)
        {
            if (__offset(at) >= __elements.buffer().getCount()) return __zero<T>();
            let address = uint64_t(&IN_MEMORY(at));
            let word = (uint*)(address & ~3ull);
            let shift = uint(address & 2) * 8;
            uint seen = 0;
            while (true)
            {
                let old = asfloat16(uint16_t(seen >> shift));
                let next = uint(asuint16(adds ? old + reinterpret<half>(value) : reinterpret<half>(value)));
                let found = __tensorCompareExchange(*word, seen, seen & ~(0xFFFFu << shift) | next << shift);
                if (found == seen) return reinterpret<T>(old);
                seen = found;
            }
        }
        else return adds ? __tensorAdd(IN_MEMORY(at), value) : __tensorExchange(IN_MEMORY(at), value);
    }

    static This __dense(__TensorElements<T> elements, uint rank, uint a, uint b, uint c, uint d, uint e)
    {
        var view = __zero<This>();
        view.__elements = elements;
        view.__sizes = { a, b, c, d, e };
        view.__strides = { b * c * d * e, c * d * e, d * e, e, 1 };
        view.__rank = rank;
        return view;
    }

    // An index that passes its size gives an offset that no buffer has.
    uint __offset<let N : int>(__TensorIndex<N> at, uint lastStride)
    {
        var offset = __start + at.a * (N == 1 ? lastStride : __strides[0]);
        var isInside = __isInside(at.a, __sizes[0]);
#define DIMENSION(number, index)                                                  \
        if (N > number)                                                           \
        {                                                                         \
            offset += index * (N == number + 1 ? lastStride : __strides[number]); \
            isInside &= __isInside(index, __sizes[number]);                       \
        }
        DIMENSION(1, at.b) DIMENSION(2, at.c) DIMENSION(3, at.d) DIMENSION(4, at.e)
        return select(isInside, offset, ~0u);
    }

    uint __offset<let N : int>(__TensorIndex<N> at) { return __offset(at, __strides[N - 1]); }

    // One test for all lanes lets the CPU move whole registers.
    bool __hasAdjacent<let N : int>(__TensorIndex<N> at)
    {
        __target_switch
        {
        case cpu: return __strides[N - 1] == 1;
        default: return false;
        }
    }

    T __load<let N : int>(__TensorIndex<N> at)
    {
        if (__hasAdjacent(at)) return __elements.load(__offset(at, 1));
        return __elements.load(__offset(at));
    }

    void __store<let N : int>(__TensorIndex<N> at, T value)
    {
        if (__hasAdjacent(at)) __elements.store(__offset(at, 1), value);
        else __elements.store(__offset(at), value);
    }
}
