// The kernels of run.py.

uint3 threadId() { return cudaBlockIdx() * cudaBlockDim() + cudaThreadIdx(); }

[AutoPyBindCUDA] [CUDAKernel]
void add(TensorView<float> a, TensorView<float> b, TensorView<float> result)
{
    let i = threadId().x;
    if (i < result.size(0)) result[i] = a[i] + b[i];
}

[Differentiable] float sixOperations(float a, float b) { return (a * b + a) * exp(-b) - b; }

[AutoPyBindCUDA] [CUDAKernel] [Differentiable]
void six(DiffTensorView a, DiffTensorView b, DiffTensorView result)
{
    let i = threadId().x;
    if (i < result.size(0)) result[i] = sixOperations(a[i], b[i]);
}

[AutoPyBindCUDA] [CUDAKernel]
void sixByRows(TensorView<float> a, TensorView<float> b, TensorView<float> result)
{
    let at = threadId().xy;
    if (at.x < result.size(0) && at.y < result.size(1)) result[at] = sixOperations(a[at], b[at]);
}
