// The types and functions of automatic differentiation. `IDifferentiable` itself is in the core.

extension<T : IDifferentiable, let N : int> Array<T, N> : IDifferentiable
{
    typealias Differential = Array<T.Differential, N>;
}

extension<each T : IDifferentiable> Tuple<expand each T> : IDifferentiable
{
    typealias Differential = Tuple<expand (each T).Differential>;
}

extension<T : IDifferentiable> Optional<T> : IDifferentiable
{
    typealias Differential = Optional<T.Differential>;

    static Differential dadd(Differential a, Differential b)
    {
        if (!a.hasValue) return b;
        return __differentialSum(a, b);
    }
}

/// A value `p` with its derivative `d`.
struct DifferentialPair<T : IDifferentiable> : IDifferentiable
{
    typealias Differential = DifferentialPair<T.Differential>;
    typealias DifferentialElementType = T.Differential;

    T p;
    T.Differential d;

    __init(T primal, T.Differential differential) { p = primal; d = differential; }
    __init(T primal) { p = primal; d = __zero<T.Differential>(); }

    property T v { get { return p; } }
    T getPrimal() { return p; }
    T.Differential getDifferential() { return d; }
}

/// A value with its derivative.
DifferentialPair<T> diffPair<T : IDifferentiable>(T primal, T.Differential differential)
{
    return DifferentialPair<T>(primal, differential);
}
/// A value with a derivative of zero.
DifferentialPair<T> diffPair<T : IDifferentiable>(T primal) { return DifferentialPair<T>(primal); }

void updatePrimal<T : IDifferentiable>(inout DifferentialPair<T> pair, T primal) { pair.p = primal; }
void updateDiff<T : IDifferentiable>(inout DifferentialPair<T> pair, T.Differential differential) { pair.d = differential; }
void updatePair<T : IDifferentiable>(inout DifferentialPair<T> pair, T primal, T.Differential differential)
{
    pair = DifferentialPair<T>(primal, differential);
}

/// The value, without its derivative.
[TreatAsDifferentiable] T detach<T>(T value) { return value; }

interface IDifferentiablePtrType
{
    associatedtype Differential : IDifferentiablePtrType;
}

extension<T : IDifferentiablePtrType, let N : int> Array<T, N> : IDifferentiablePtrType
{
    typealias Differential = Array<T.Differential, N>;
}

struct DifferentialPtrPair<T : IDifferentiablePtrType> : IDifferentiablePtrType
{
    typealias Differential = DifferentialPtrPair<T.Differential>;

    T p;
    T.Differential d;

    __init(T primal, T.Differential differential) { p = primal; d = differential; }

    property T v { get { return p; } }
}

interface IDifferentiableMutatingFunc<Result : IDifferentiable, each Param : IDifferentiable>
    : IMutatingFunc<Result, expand each Param>
{
    [Differentiable] [mutating] Result operator()(expand each Param args);
}

interface IDifferentiableFunc<Result : IDifferentiable, each Param : IDifferentiable>
    : IFunc<Result, expand each Param>, IDifferentiableMutatingFunc<Result, expand each Param>
{
    [Differentiable] Result operator()(expand each Param args);
}

// What derived code calls in place of the functions whose own bodies have the wrong slope somewhere.
#define X __Each<T, S>
#define FLOAT <T : __BuiltinFloatingPointType, S>

X __smoothClamp<T : __BuiltinArithmeticType, S>(X x, X least, X greatest)
{
    let raised = select(x < least, least, x);
    return select(raised > greatest, greatest, raised);
}
X __smoothSaturate FLOAT(X x) { return __smoothClamp(x, X(0), X(1)); }
X __smoothAsinh FLOAT(X x)
{
    let side = select(x < 0, X(-1), X(1));
    return side * log(side * x + sqrt(x * x + 1));
}
X __smoothFrexp FLOAT(X x, out __Each<int, S> exponent)
{
    let fraction = no_diff frexp(x, exponent);
    return fraction + select(isfinite(x), x - detach(x), X(0)) * exp2(-X(exponent));
}
