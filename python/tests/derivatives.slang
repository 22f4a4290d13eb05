uint3 threadId() { return cudaBlockIdx() * cudaBlockDim() + cudaThreadIdx(); }

#define KERNEL [AutoPyBindCUDA] [CUDAKernel] [Differentiable] void

KERNEL cube(DiffTensorView x, DiffTensorView y)
{
    let i = threadId().x;
    y[i] = x[i] * x[i] * x[i];
}

KERNEL cubeOnce(DiffTensorView x, DiffTensorView y)
{
    let value = x.loadOnce(threadId().x);
    y.storeOnce(threadId().x, value * value * value);
}

// Many threads add to each derivative of `x` and of `weights`.
KERNEL layer(
    DiffTensorView<double> x,
    DiffTensorView<double> weights,
    double gain,
    DiffTensorView<double> y,
    TensorView<int> visits)
{
    let at = threadId().xy;
    double sum = 0;
    [MaxIters(8)] for (uint k = 0; k < x.size(1); k++) sum += x[at.x, k] * weights[k, at.y];
    y[at] = gain * tanh(sum);
    int old;
    visits.InterlockedAdd(0, 1, old);
}

// It reads what it has written, and what was there before.
KERNEL inSteps(DiffTensorView<double> x, DiffTensorView<double> y)
{
    let i = threadId().x;
    y[i] += x[i] * x[i];
    y[i] = y[i] * y[i];
}

[AutoPyBindCUDA] [CUDAKernel]
void plain(TensorView<float> y) { y[0] = 1; }
