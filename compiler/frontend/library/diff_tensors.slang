// A tensor with another for its derivatives. `slang_ir::tensor` names the fields.

#define ELEMENT(generics, params, at)                                                               \
    [Differentiable] T load generics params { return __load(at, false); }                           \
    [Differentiable] T loadOnce generics params { return __load(at, true); }                        \
    [Differentiable] void store generics (UNWRAP params, T value) { __store(at, value, false); }    \
    [Differentiable] void storeOnce generics (UNWRAP params, T value) { __store(at, value, true); } \
    __subscript generics params -> T                                                                \
    {                                                                                               \
        [Differentiable] get { return __load(at, false); }                                          \
        [Differentiable] [nonmutating] set { __store(at, newValue, false); }                        \
    }

struct DiffTensorView<T : __BuiltinFloatingPointType = float>
{
    TensorView<T> primal;
    // If it is empty, derivatives are zero and go nowhere.
    TensorView<T> diff;
    // For a backward pass, which need not write again what it never reads.
    bool __dropsStores;
    // No two threads touch one element of `diff`, so it needs no atomics.
    bool __isExclusive;

    __implicit_conversion __init(TensorView<T> values) { this = This(values, TensorView<T>.__dense(values.__elements, 1, 0, 1, 1, 1, 1)); }

    __init(TensorView<T> values, TensorView<T> derivatives)
    {
        primal = values;
        diff = derivatives;
        __dropsStores = false;
        __isExclusive = false;
    }

    SHAPE_OF(primal)
    EACH_INDEX(ELEMENT)

    bool __hasDiff() { return diff.__sizes[0] != 0; }

    [ForwardDerivative(__loadForward)] [BackwardDerivative(__loadBackward)]
    T __load<let N : int>(__TensorIndex<N> at, bool isOnce) { return primal.__load(at); }

    DifferentialPair<T> __loadForward<let N : int>(__TensorIndex<N> at, bool isOnce)
    {
        return diffPair(primal.__load(at), __hasDiff() ? diff.__load(at) : T(0));
    }

    void __loadBackward<let N : int>(__TensorIndex<N> at, bool isOnce, T.Differential derivative)
    {
        if (!__hasDiff()) return;
        if (isOnce) diff.__store(at, derivative);
        else if (__isExclusive) diff.__store(at, diff.__load(at) + derivative);
        else diff.__addOrExchange(at, derivative, true);
    }

    [ForwardDerivative(__storeForward)] [BackwardDerivative(__storeBackward)]
    void __store<let N : int>(__TensorIndex<N> at, T value, bool isOnce)
    {
        if (!__dropsStores) primal.__store(at, value);
    }

    void __storeForward<let N : int>(__TensorIndex<N> at, DifferentialPair<T> value, bool isOnce)
    {
        primal.__store(at, value.p);
        if (__hasDiff()) diff.__store(at, value.d);
    }

    void __storeBackward<let N : int>(__TensorIndex<N> at, inout DifferentialPair<T> value, bool isOnce)
    {
        value = diffPair(value.p, __hasDiff() ? __takeDerivative(at, isOnce) : T(0));
    }

    T __takeDerivative<let N : int>(__TensorIndex<N> at, bool isOnce)
    {
        if (!isOnce && !__isExclusive) return diff.__addOrExchange(at, T(0), false);
        let derivative = diff.__load(at);
        if (!isOnce) diff.__store(at, T(0));
        return derivative;
    }
}
