// The gradient of a 4-16-16-1 network's squared error. Each thread sums it over a batch of samples.

static const int WIDTH = 16;
static const int BATCH = 8;

struct Model
{
    StructuredBuffer<float> weights;
    RWStructuredBuffer<float> gradients;
    uint thread;
    uint threads;
}

[BackwardDerivative(weightBack)] [PreferRecompute]
float weight(Model model, int index) { return model.weights[index]; }
void weightBack(Model model, int index, float d) { model.gradients[index * model.threads + model.thread] += d; }

[Differentiable]
float[M] layer<let N : int, let M : int>(Model model, int first, float x[N])
{
    float y[M];
    [MaxIters(M)]
    for (int row = 0; row < M; row++)
    {
        float sum = weight(model, first + M * N + row);
        [MaxIters(N)]
        for (int column = 0; column < N; column++)
            sum += weight(model, first + row * N + column) * x[column];
        y[row] = tanh(sum);
    }
    return y;
}

[Differentiable]
float loss(Model model, no_diff float4 sample)
{
    float x[4] = { sample.x, sample.y, sample.z, sample.w };
    let first = layer<4, WIDTH>(model, 0, x);
    let second = layer<WIDTH, WIDTH>(model, 5 * WIDTH, first);
    let error = layer<WIDTH, 1>(model, (WIDTH + 6) * WIDTH, second)[0] - sample.x * sample.y;
    return error * error;
}

[shader("compute")]
[numthreads(64, 1, 1)]
void mlp(
    uniform StructuredBuffer<float> weights,
    uniform StructuredBuffer<float4> samples,
    uniform RWStructuredBuffer<float> gradients,
    uniform uint threads,
    uint3 id : SV_DispatchThreadID)
{
    Model model = { weights, gradients, id.x, threads };
    for (int at = 0; at < BATCH; at++)
        bwd_diff(loss)(model, samples[at * threads + id.x], 1.0);
}
