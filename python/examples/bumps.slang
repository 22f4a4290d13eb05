// A layer whose output is a sum of bell curves. Each row of `bumps` has a centre, a sharpness and a height.

[AutoPyBindCUDA] [CUDAKernel] [Differentiable]
void sumBumps(DiffTensorView x, DiffTensorView bumps, DiffTensorView y)
{
    let i = cudaBlockIdx().x * cudaBlockDim().x + cudaThreadIdx().x;
    float sum = 0;
    [MaxIters(16)] for (uint k = 0; k < bumps.size(0); k++)
    {
        let distance = (x[i] - bumps[k, 0]) * bumps[k, 1];
        sum += bumps[k, 2] * exp(-distance * distance);
    }
    y[i] = sum;
}
