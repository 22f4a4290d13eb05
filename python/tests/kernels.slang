uint3 threadId() { return cudaBlockIdx() * cudaBlockDim() + cudaThreadIdx(); }

#define KERNEL [AutoPyBindCUDA] [CUDAKernel] void

KERNEL twice(TensorView<float> source, TensorView<float> result)
{
    let i = threadId().x;
    result[i] = 2 * source[i];
}

KERNEL addNext(TensorView<float> source, TensorView<float> result)
{
    let at = threadId().xy;
    result[at] = source[at] + source[at.x, at.y + 1];
}

KERNEL copyFive(TensorView<int> source, TensorView<int> result)
{
    let at = threadId();
    for (uint d = 0; d < source.size(3); d++)
        for (uint e = 0; e < source.size(4); e++)
            result.store(at.x, at.y, at.z, d, e, source.load(at.x, at.y, at.z, d, e));
}

KERNEL describe(TensorView<double> tensor, TensorView<int> facts)
{
    facts[0] = tensor.dims();
    for (uint d = 0; d < tensor.dims(); d++)
    {
        facts[1 + 2 * d] = tensor.size(d);
        facts[2 + 2 * d] = tensor.stride(d);
    }
}

KERNEL lengths(TensorView<float3> points, TensorView<bool> isFar, TensorView<half> result)
{
    let i = threadId().x;
    isFar[i] = !isFar[i] && length(points[i]) > 4;
    result[i] = half(length(points[i]));
}

KERNEL tally(TensorView<int> values, TensorView<int> extremes, TensorView<int64_t> bits, TensorView<float> floats)
{
    let value = values[threadId().x];
    int old;
    int64_t wide;
    float real;
    extremes.InterlockedMin(uint2(0, 0), value, old);
    extremes.InterlockedMax(uint2(0, 1), value, old);
    extremes.InterlockedCompareExchange(uint2(1, 0), 0, 7);
    extremes.InterlockedExchange(uint2(1, 1), 9, old);
    bits.InterlockedOr(0, int64_t(1) << value, wide);
    bits.InterlockedXor(1, value, wide);
    bits.InterlockedAnd(2, ~(int64_t(1) << value), wide);
    floats.InterlockedAdd(0, value, real);
    floats.InterlockedCompareExchange(1, 0.0, 2.5);
}

KERNEL throughPointer(TensorView<float> values)
{
    *values.data_ptr_at(uint2(1, 0)) = values.data_ptr()[1] + 10;
}

KERNEL numberThreads(TensorView<int> result)
{
    result[threadId().x] = 1000 * cudaBlockIdx().x + cudaThreadIdx().x;
}

groupshared float partial[64];

KERNEL sumBlocks(TensorView<float> values, TensorView<float> sums)
{
    let own = cudaThreadIdx().x;
    partial[own] = values[threadId().x];
    for (uint step = cudaBlockDim().x / 2; step > 0; step /= 2)
    {
        GroupMemoryBarrierWithGroupSync();
        if (own < step) partial[own] += partial[own + step];
    }
    if (own == 0) sums[cudaBlockIdx().x] = partial[0];
}

KERNEL allWriteFirst(TensorView<float> result) { result[0] = threadId().x; }

KERNEL clearOnCuda(TensorView<float> result)
{
    __target_switch
    {
    case cuda: result[0] = 0; break;
    default: break;
    }
}

enum Mode { Plain, Negated }

[PyExport("Affine")]
struct Transform
{
    float2x2 matrix;
    float2 offset;
}

struct Job
{
    Transform transforms[2];
    TensorView<float> sources[2];
    Mode mode;
}

KERNEL transform(Job job, bool isOn, uint8_t scale, TensorView<float2> result)
{
    for (int i = 0; i < 2; i++)
    {
        let point = float2(job.sources[i][0], job.sources[i][1]);
        let moved = mul(job.transforms[i].matrix, point) + job.transforms[i].offset;
        if (isOn) result[i] = (job.mode == Mode.Negated ? -moved : moved) * scale;
    }
}

uniform float bias;

[shader("compute")] [numthreads(32, 1, 1)]
void shift(uniform StructuredBuffer<float2> source, uniform RWStructuredBuffer<float> result, uint3 id : SV_DispatchThreadID)
{
    result[id.x] = source[id.x].x + source[id.x].y + bias;
}

struct Pair
{
    TorchTensor<float> tensors[2];
    int2 shape;
}

[TorchEntryPoint]
Pair withNext(TorchTensor<float> source)
{
    let result = TorchTensor<float>.emptyLike(source);
    __dispatch_kernel(addNext, uint3(1), uint3(source.size(0), source.size(1), 1))(source, result);
    syncTorchCudaStream();
    Pair pair = { { source, result }, int2(result.size(0), result.size(1)) };
    return pair;
}

[TorchEntryPoint]
TorchTensor<float3> filled(TorchTensor<int> cleared, uint rows, float3 value)
{
    cleared.fillZero();
    let result = TorchTensor<float3>.alloc(rows, rows);
    result.fillValue(value);
    return result;
}

[TorchEntryPoint]
int pick(int index)
{
    int values[2] = { 5, 6 };
    return values[index];
}
