// What only a fragment shader can do.

#define X __Each<T, S>
#define FLOAT <T : __BuiltinFloatingPointType, S>
#define DERIVATIVE(name, operation) \
    [__intrinsic(operation)] __Each<float, S> __##operation<S>(__Each<float, S> x); \
    X name FLOAT(X x) { return X(__##operation(__Each<float, S>(x))); }

DERIVATIVE(ddx, dx) DERIVATIVE(ddx_coarse, dx_coarse) DERIVATIVE(ddx_fine, dx_fine)
DERIVATIVE(ddy, dy) DERIVATIVE(ddy_coarse, dy_coarse) DERIVATIVE(ddy_fine, dy_fine)

X fwidth FLOAT(X x) { return abs(ddx(x)) + abs(ddy(x)); }
X fwidth_coarse FLOAT(X x) { return abs(ddx_coarse(x)) + abs(ddy_coarse(x)); }
X fwidth_fine FLOAT(X x) { return abs(ddx_fine(x)) + abs(ddy_fine(x)); }

void clip FLOAT(X x) { if (any(x < 0)) discard; }
