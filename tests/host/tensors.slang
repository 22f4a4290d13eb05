// Tensors are views of buffers, so a `[CUDAKernel]` runs on every device.

//TEST:EXECUTABLE(filecheck=CHECK):

[CUDAKernel]
void transpose(TensorView<float> source, TensorView<float> result, TensorView<int> counts)
{
    let at = (cudaBlockIdx() * cudaBlockDim() + cudaThreadIdx()).xy;
    // Past a row's end this gives zero, and not the start of the next row.
    result[at.y, at.x] = source[at] + source[at.x, at.y + 3];
    int old;
    counts.InterlockedAdd(at.x, 1, old);
}

export int main()
{
    let device = Device.open();
    float values[6] = { 1, 2, 3, 4, 5, 6 };
    let source = TensorView<float>(device.buffer(values), 2, 3);
    let result = TensorView<float>(device.buffer<float>(6), 3, 2);
    let counts = device.buffer<int>(2);
    __GPU_FOREACH(device, uint3(2, 3, 1), LAMBDA(uint3 id) { transpose(source, result, counts); });

    printf("%d of %d by %d, %d bytes apart\n", result.dims(), result.size(0), result.size(1), result.stride(0));
    // CHECK: 2 of 3 by 2, 8 bytes apart
    for (uint row = 0; row < 3; row++) printf("%g %g; ", result[row, 0], result[row, 1]);
    printf("%d %d\n", counts[0], counts[1]);
    // CHECK: 1 4; 2 5; 3 6; 3 3
    return 0;
}
