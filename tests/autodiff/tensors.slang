// A derivative of a kernel sends derivatives through the tensors' second buffers.

//TEST:EXECUTABLE(filecheck=CHECK):

[CUDAKernel] [Differentiable]
void neighbours(DiffTensorView x, DiffTensorView y)
{
    let i = cudaBlockIdx().x * cudaBlockDim().x + cudaThreadIdx().x;
    y[i] = x[i] * x[i + 1];
}

export int main()
{
    let device = Device.open();
    float values[3] = { 2, 3, 5 };
    float seeds[2] = { 1, 10 };
    let x = DiffTensorView(device.buffer(values), device.buffer<float>(3));
    let y = DiffTensorView(device.buffer<float>(2), device.buffer(seeds));

    __GPU_FOREACH(device, uint3(2, 1, 1), LAMBDA(uint3 id) { bwd_diff(neighbours)(x, y); });
    printf("%g %g %g, %g %g\n", x.diff[0], x.diff[1], x.diff[2], y.diff[0], y.diff[1]);
    // CHECK: 3 52 30, 0 0
    __GPU_FOREACH(device, uint3(2, 1, 1), LAMBDA(uint3 id) { fwd_diff(neighbours)(x, y); });
    printf("%g %g, %g %g\n", y[0], y[1], y.diff[0], y.diff[1]);
    // CHECK: 6 15, 113 350
    return 0;
}
