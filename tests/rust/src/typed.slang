/// How a light falls off.
enum Falloff : uint
{
    /// Not at all.
    None,
    Linear = 3, ///< With the distance.
}

/**
 * A light.
 *
 * ```
 * this is no Rust
 * ```
 */
struct Light
{
    /// In lumen.
    float power;
    Falloff falloff;
    bool on;
}

static const uint kLightCount = 2 * 3;
static const bool kShadows = true;
static const Light kSun = { 100, Falloff.Linear, true };
static const float2x3 kSkew = float2x3(1, 2, 3, 4, 5, 6);

public struct Unused<T> { public T value; }
public enum Ok { Self, None }

/// Dims the lights that fall off in one way.
[shader("compute")]
[numthreads(8, 1, 1)]
void dim(uniform RWStructuredBuffer<Light> lights, uniform Falloff which, uint3 id : SV_DispatchThreadID)
{
    if (lights[id.x].falloff == which)
        lights[id.x].power /= 2;
}

struct Material
{
    Texture2D albedo;
    SamplerState filter;
    float4 tint;
    StructuredBuffer<float> weights[2];
    RWStructuredBuffer<float4> colors;
}

struct Exposure { float gain; }

ParameterBlock<Material> material;
ConstantBuffer<Exposure> exposure;

[shader("compute")]
[numthreads(1, 1, 1)]
void shade()
{
    let color = material.albedo.SampleLevel(material.filter, float2(0.5), 0) * material.tint;
    material.colors[0] = color * (material.weights[0][0] + material.weights[1][0]) * exposure.gain;
}

[shader("compute")]
[numthreads(4, 1, 1)]
void transform(uniform float4x4 by, uniform RWStructuredBuffer<float4> points, uint3 id : SV_DispatchThreadID)
{
    points[id.x] = mul(by, points[id.x]);
}

export float3 place(float3x4 by, float3 point) { return mul(by, float4(point, 1)); }

export float3x3 square(float3x3 m) { return mul(m, m); }

struct Table
{
    String title;
    RWStructuredBuffer<Falloff> columns[2];
}

export Table makeTable(Device device, String title)
{
    Table table = { title, { device.buffer<Falloff>(1), device.buffer<Falloff>(2) } };
    table.columns[1][1] = Falloff.Linear;
    return table;
}

export void rename(inout Table table, inout Light light, out Falloff last)
{
    table.title = table.title + "!";
    light.on = !light.on;
    last = table.columns[1][1];
}

public class Counter { public int count; }

export Counter makeCounter(int start) { return new Counter(start); }

export int step(Counter counter) { return ++counter.count; }

/// What a sensor says.
float measure(String sensor, Falloff falloff);
void calibrate(inout Light light, RWStructuredBuffer<float> samples);

static int surveys = 0;

export float survey(Device device)
{
    surveys++;
    let samples = device.buffer<float>(2);
    Light light = kSun;
    calibrate(light, samples);
    return measure("north", light.falloff) + light.power + samples[1];
}

export int surveyCount() { return surveys; }

[CUDAKernel]
void sumRows(TensorView<float> table, DiffTensorView sums)
{
    let row = cudaBlockIdx().x * cudaBlockDim().x + cudaThreadIdx().x;
    for (uint column = 0; column < table.size(1); column++) sums[row] += table[row, column];
}
