// Kernels that each lean on one feature of the language. Each runs as a launch, and as a loop on the host, which
// is one thread of scalar code. A line of output has the feature, the size, and the least seconds of each.

struct Particle
{
    float3 position;
    float3 velocity;
    float mass;
    uint kind;
}

interface IForce { float3 at(Particle particle); }
struct Gravity : IForce { float pull; float3 at(Particle p) { return float3(0, -pull * p.mass, 0); } }
struct Drag : IForce { float amount; float3 at(Particle p) { return p.velocity * (-amount * length(p.velocity)); } }
struct Spring : IForce { float3 anchor; float3 at(Particle p) { return anchor - p.position; } }

IForce forceOf(uint kind)
{
    if (kind == 0) return Gravity(9.8);
    if (kind == 1) return Drag(0.1);
    return Spring(float3(1, 2, 3));
}

struct Scene
{
    uint side;
    RWStructuredBuffer<Particle> particles;
    RWStructuredBuffer<Particle> moved;
    RWStructuredBuffer<float> numbers;
    RWStructuredBuffer<half4> halves;
    RWTexture2D<float4> picture;
    SamplerState filter;
    RWStructuredBuffer<float> results;
}

void structs(Scene scene, uint2 id, uint i)
{
    var particle = scene.particles[i];
    particle.velocity.y -= 0.1 * particle.mass;
    particle.position += particle.velocity * 0.01;
    scene.moved[i] = particle;
    scene.results[i] = particle.position.y;
}

void dispatch(Scene scene, uint2 id, uint i)
{
    let particle = scene.particles[i];
    scene.results[i] = length(forceOf(particle.kind).at(particle));
}

void textures(Scene scene, uint2 id, uint i)
{
    let at = float2(id.x * 0.8 + id.y * 0.1, id.y * 0.9) / scene.side;
    scene.results[i] = dot(scene.picture.SampleLevel(scene.filter, at, 0), float4(0.3, 0.5, 0.1, 0.1));
}

void doubles(Scene scene, uint2 id, uint i)
{
    double x = scene.numbers[i];
    scene.results[i] = float(exp(-x * x) * sin(x * 3) + log(1 + x) / sqrt(2 + x));
}

void halves(Scene scene, uint2 id, uint i)
{
    let color = scene.halves[i];
    scene.results[i] = dot(saturate(color * 1.5h - 0.125h), color.wzyx);
}

void matrices(Scene scene, uint2 id, uint i)
{
    let x = scene.numbers[i];
    let turn = float3x3(1, x, 0, -x, 1, 0.5, 0, x * x, 1);
    scene.results[i] = determinant(mul(turn, transpose(turn))) + mul(turn, float3(x, 1, 2)).y;
}

void longs(Scene scene, uint2 id, uint i)
{
    uint64_t state = i;
    for (int round = 0; round < 4; round++) state = (state ^ state >> 31) * 0x9E3779B97F4A7C15ull + 1;
    scene.results[i] = float(state % 1000003);
}

void arrays(Scene scene, uint2 id, uint i)
{
    float window[9];
    for (uint k = 0; k < 9; k++)
    {
        let next = scene.numbers[min(i + k, scene.side * scene.side - 1)];
        uint at = k;
        for (; at > 0 && window[at - 1] > next; at--) window[at] = window[at - 1];
        window[at] = next;
    }
    scene.results[i] = window[4];
}

void waves(Scene scene, uint2 id, uint i)
{
    let x = scene.numbers[i];
    scene.results[i] = (WavePrefixSum(x) + x) / WaveActiveMax(x);
}

// What `waves` gives on a device whose waves are 32 wide.
void wavesOnHost(Scene scene, uint2 id, uint i)
{
    if (i % 32 != 0) return;
    float most = 0, sum = 0;
    for (uint k = i; k < i + 32; k++) most = max(most, scene.numbers[k]);
    for (uint k = i; k < i + 32; k++) scene.results[k] = (sum += scene.numbers[k]) / most;
}

Scene makeScene(Device device, uint side)
{
    let count = side * side;
    Scene scene = { side, device.buffer<Particle>(count), device.buffer<Particle>(count), device.buffer<float>(count),
        device.buffer<half4>(count), device.texture2D<float4>(side, side), device.sampler(),
        device.buffer<float>(count) };
    uint state = 1;
    for (uint i = 0; i < count; i++)
    {
        state = state * 1664525 + 1013904223;
        let x = float(state >> 8) / (1 << 24);
        let four = frac(x * float4(1, 7, 31, 101));
        scene.particles[i] = Particle(four.xyz, four.wzy, 1 + x, uint(x * 3));
        scene.numbers[i] = x;
        scene.halves[i] = half4(four);
        scene.picture[uint2(i % side, i / side)] = four;
    }
    return scene;
}

// It clears the results too.
double total(Scene scene)
{
    double sum = 0;
    for (uint i = 0; i < scene.results.getCount(); i++) sum += scene.results[i];
    scene.results.fill(0);
    return sum;
}

#define LEAST(least, rounds, ...)                          \
    double least = 1e9;                                    \
    for (uint round = 0; round < rounds; round++)          \
    {                                                      \
        let started = Clock.seconds();                     \
        __VA_ARGS__;                                       \
        least = min(least, Clock.seconds() - started);     \
    }

#define COMPARE(kernel, onHost)                                                                                        \
    {                                                                                                                  \
        LEAST(launch, rounds * 4, __GPU_FOREACH(device, uint3(side, side, 1), LAMBDA(uint3 id) {                       \
            kernel(scene, id.xy, id.y * side + id.x);                                                                  \
        }); device.wait())                                                                                             \
        let launched = total(scene);                                                                                   \
        LEAST(loop, rounds, for (uint y = 0; y < side; y++) for (uint x = 0; x < side; x++) onHost(scene, uint2(x, y), y * side + x)) \
        let looped = total(scene);                                                                                     \
        if (abs(launched - looped) > 1e-3 * abs(looped))                                                               \
        {                                                                                                              \
            printf("error: %s gives %g, and %g on the host\n", #kernel, launched, looped);                             \
            return 1;                                                                                                  \
        }                                                                                                              \
        printf("%s %s %.9f %.9f\n", #kernel, size == 0 ? "small" : "large", launch, loop);                             \
    }

export int main()
{
    let device = Device.open();
    for (uint size = 0; size < 2; size++)
    {
        let side = size == 0 ? 128u : 1536u, rounds = size == 0 ? 20u : 2u;
        let scene = makeScene(device, side);
        COMPARE(structs, structs)
        COMPARE(dispatch, dispatch)
        COMPARE(textures, textures)
        COMPARE(doubles, doubles)
        COMPARE(halves, halves)
        COMPARE(matrices, matrices)
        COMPARE(longs, longs)
        COMPARE(arrays, arrays)
        COMPARE(waves, wavesOnHost)
    }
    return 0;
}
