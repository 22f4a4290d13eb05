// A product is rounded before it is added. Fused, it would keep the square of the step.
struct Params { uint noise; }
ConstantBuffer<Params> params;
RWStructuredBuffer<float> results;

[shader("compute")] [numthreads(16, 1, 1)]
void test(uint3 id : SV_DispatchThreadID)
{
    let step = float(id.x + params.noise % 4) / 1048576.0;
    precise float error = (1.0 + step) * (1.0 - step) - 1.0;
    results[id.x] = error;
}
