// What finite differences cannot tell: signatures, effects, and the points where a function has no one slope.

//TEST:EXECUTABLE(filecheck=CHECK):

struct Ray : IDifferentiable
{
    float reach;
    int bounces;
}

[Differentiable]
float trace(Ray ray, out float spare, inout float total, no_diff float gain)
{
    spare = 3 * ray.reach;
    total *= ray.reach;
    return gain * ray.reach * ray.reach;
}

static int calls = 0;
float nextFactor() { return ++calls; }

[Differentiable]
float withEffects(float x)
{
    for (int i = 0; i < 3; i++) x *= nextFactor();
    return x;
}

[Differentiable]
func guarded(x : float, unset : no_diff float) -> float { return x > 0 ? x * unset : 2 * x; }

[Differentiable]
float4 corners(float zero) { return float4(saturate(zero), asinh(zero), length(float2(zero)), max(zero, 0.0)); }

struct Weights : IDifferentiablePtrType
{
    typealias Differential = Weights;
    RWStructuredBuffer<float> values;
}

[BackwardDerivative(weightBack)]
float weight(Weights weights, uint at) { return weights.values[at]; }
void weightBack(DifferentialPtrPair<Weights> weights, uint at, float d) { weights.d.values[at] += d; }

[Differentiable]
float energy(Weights weights, uint at) { return weight(weights, at) * weight(weights, at); }

float second(StructuredBuffer<float> values) { return values[1]; }

[Differentiable]
float overwriting(float x, StructuredBuffer<float> values, RWStructuredBuffer<float> sameValues)
{
    for (int i = 0; i < 2; i++)
    {
        x *= values[0] * second(values);
        sameValues[0] = 5;
        sameValues[1] = 1;
    }
    return x;
}

export int main()
{
    var ray = diffPair(Ray(2, 5));
    var total = diffPair(7.0, 10.0);
    bwd_diff(trace)(ray, 100.0, total, 0.5, 1.0);
    printf("%g %d %g %g\n", ray.d.reach, ray.p.bounces, total.p, total.d);
    // CHECK: 372 5 7 20

    var x = diffPair(1.0);
    bwd_diff(withEffects)(x, 1.0);
    printf("%g %d\n", x.d, calls);
    // CHECK-NEXT: 6 3

    x = diffPair(-1.0);
    bwd_diff(guarded)(x, asfloat(0x7FC00000), 1.0);
    let slopes = fwd_diff(corners)(diffPair(0.0, 1.0)).d;
    printf("%g %g %g %g %g\n", x.d, slopes.x, slopes.y, slopes.z, slopes.w);
    // CHECK-NEXT: 2 1 1 0 0.5

    let device = Device.open();
    let values = device.buffer<float>(2), gradients = device.buffer<float>(2);
    values[0] = 3;
    values[1] = -4;
    __GPU_FOREACH(device, uint3(2, 1, 1), LAMBDA(uint3 id) {
        bwd_diff(energy)(DifferentialPtrPair<Weights>({ values }, { gradients }), id.x, 1.0);
    });
    printf("%g %g\n", gradients[0], gradients[1]);
    // CHECK-NEXT: 6 -8

    __GPU_FOREACH(device, uint3(1, 1, 1), LAMBDA(uint3 id) {
        var x = diffPair(1.0);
        bwd_diff(overwriting)(x, values, values, 1.0);
        gradients[0] = x.d;
    });
    printf("%g\n", gradients[0]);
    // CHECK-NEXT: -60
    return 0;
}
