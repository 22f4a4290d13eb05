// The types and interfaces that the rest of the library, and the checker, build on.
//
// `[__intrinsic(name)]` marks a function that lowering turns into an operation of the IR.
// `[__opaque]` marks a handle, which has no fields. `__Each<T, S>` is a scalar, vector or matrix of
// `T`; the shape `S` is the like type of `bool`s. A `[__fallback]` is tried only if no overload before
// it fits.

[__opaque] struct vector<T = float, let N : int = 4> {}
[__opaque] struct matrix<T = float, let R : int = 4, let C : int = 4, let Layout : int = 0> {}
[__opaque] struct Array<T, let N : int> {}
[__opaque] struct __Each<T, S> {}

interface IDefaultInitializable { __init(); }

// A type that leaves out its `Differential` gets one from its fields.
interface IDifferentiable
{
    associatedtype Differential : IDifferentiable;
    [Differentiable] static Differential dzero() { return __zero<Differential>(); }
    [Differentiable] static Differential dadd(Differential a, Differential b) { return __differentialSum(a, b); }
}

[__intrinsic(zero)] T __zero<T>();
T __default<T>() { return {}; }
[__intrinsic(differential_sum)] T __differentialSum<T>(T a, T b);

interface IComparable
{
    bool equals(This other);
    bool lessThan(This other);
    bool lessThanOrEquals(This other);
}

bool operator==<T : IComparable>(T a, T b) { return a.equals(b); }
bool operator!=<T : IComparable>(T a, T b) { return !a.equals(b); }
bool operator< <T : IComparable>(T a, T b) { return a.lessThan(b); }
bool operator> <T : IComparable>(T a, T b) { return b.lessThan(a); }
bool operator<=<T : IComparable>(T a, T b) { return a.lessThanOrEquals(b); }
bool operator>=<T : IComparable>(T a, T b) { return b.lessThanOrEquals(a); }

interface IArray<T>
{
    int getCount();
    __subscript(int index) -> T { get; }
}

interface IRWArray<T> : IArray<T>
{
    __subscript(int index) -> T { get; set; }
}

extension<T, let N : int> Array<T, N> : IRWArray<T>
{
    int getCount() { return N; }
}

extension<T, let N : int> vector<T, N> : IRWArray<T>
{
    typealias Element = T;
    static const int elementCount = N;
    int getCount() { return N; }
}

extension<T, let R : int, let C : int> matrix<T, R, C> : IRWArray<vector<T, C>>
{
    static const int rowCount = R;
    static const int columnCount = C;
    int getCount() { return R; }
}

interface IMutatingFunc<Result, each Param>
{
    [mutating] Result operator()(expand each Param args);
}

interface IFunc<Result, each Param> : IMutatingFunc<Result, expand each Param>
{
    Result operator()(expand each Param args);
}

// Every enum conforms to it.
interface __EnumType {}

struct __None {}
static const __None none = {};

struct Optional<T>
{
    bool __present;
    T __value;

    __implicit_conversion __init(T value) { __present = true; __value = value; }
    __implicit_conversion __init(__None nothing) {}
    __implicit_conversion __init<U>(Optional<U> other) where T(U)
    {
        if (other.hasValue) this = T(other.value);
    }

    __implicit_conversion __init<bool present>(Conditional<T, present> other) { this = other.get(); }

    property bool hasValue { get { return __present; } }
    property T value { get { return __value; } }
}

bool operator==<T>(Optional<T> a, __None b) { return !a.hasValue; }
bool operator!=<T>(Optional<T> a, __None b) { return a.hasValue; }
bool operator==<T>(__None a, Optional<T> b) { return !b.hasValue; }
bool operator!=<T>(__None a, Optional<T> b) { return b.hasValue; }

struct Conditional<T, bool present>
{
    T __storage[present];

    __implicit_conversion __init(T value) { set(value); }
    __implicit_conversion __init(__None nothing) {}

    __implicit_conversion __init(Optional<T> value) { if (value.hasValue) set(value.value); }

    [mutating] void set(T value) { if (present) __storage[0] = value; }
    Optional<T> get() { if (present) return __storage[0]; return none; }
}

struct Tuple<each T>
{
    expand each T __elements;

    __init(expand each T elements) { __elements = elements; }
}

Tuple<expand each T> makeTuple<each T>(expand each T elements) { return Tuple<expand each T>(elements); }

Tuple<expand each T, expand each U> concat<each T, each U>(Tuple<expand each T> a, Tuple<expand each U> b)
{
    return makeTuple(expand each a, expand each b);
}

// Keeps the first difference between the elements of two tuples.
void __order<T : IComparable>(inout int order, T a, T b)
{
    if (order == 0) order = a.lessThan(b) ? -1 : a.equals(b) ? 0 : 1;
}

extension<each T : IComparable> Tuple<expand each T> : IComparable
{
    int __compare(This other)
    {
        int order = 0;
        expand __order(order, each this, each other);
        return order;
    }

    bool equals(This other) { return __compare(other) == 0; }
    bool lessThan(This other) { return __compare(other) < 0; }
    bool lessThanOrEquals(This other) { return __compare(other) <= 0; }
}

[__intrinsic(reinterpret)] T reinterpret<T, U>(U value);

T bit_cast<T, U>(U value)
{
    static_assert(sizeof(T) == sizeof(U), "`bit_cast` takes a value of the same size");
    return reinterpret<T>(value);
}

[__intrinsic(non_uniform)] T NonUniformResourceIndex<T>(T index);
[__intrinsic(same)] T asDynamicUniform<T>(T value);
[__intrinsic(same)] T nonuniform<T>(T value);
void unused<T>(T value) {}

T select<T>(bool condition, T accept, T reject) { return condition ? accept : reject; }
[__intrinsic(select)] __Each<T, S> select<T, S>(__Each<bool, S> condition, __Each<T, S> accept, __Each<T, S> reject);

[__intrinsic(dynamic_object)] T createDynamicObject<T, U>(uint id, U value);
T createDynamicObject<T>(uint id) { return createDynamicObject<T>(id, 0); }

Array<T, N> makeArrayFromElement<T, let N : int>(T element)
{
    Array<T, N> result;
    for (int i = 0; i < N; i++) result[i] = element;
    return result;
}

// For `[__AttributeUsage]`.
enum _AttributeTargets { Struct, Var, Function, Param }
