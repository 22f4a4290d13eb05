// A backward pass runs its function's effects once.

//TEST:EXECUTABLE(filecheck=CHECK):

[Differentiable]
float cube(float x)
{
    assert(x > 0);
    printf("cube(%g) ", x);
    return x * x * x;
}

[Differentiable]
float twice(float x) { return cube(cube(x)); }

export int main()
{
    __GPU_FOREACH(Device.open(), uint3(1, 1, 1), LAMBDA(uint3 id)
    {
        var x = diffPair(2.0 + id.x);
        bwd_diff(twice)(x, 1.0);
        printf("slope %g\n", x.d);
    });
    return 0;
}

// CHECK: standard output = {
// CHECK-NEXT: cube(2) cube(8) slope 2304
