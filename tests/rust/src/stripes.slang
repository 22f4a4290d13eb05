// One struct and one buffer serve a kernel and a vertex shader.

struct Paint
{
    float3 color;
    float opacity;
}

struct Style
{
    float level;
    Texture2D pattern;
    float3 tint;
}

uniform float lift;
uniform float2x3 placement;
StructuredBuffer<Paint> paints;
ParameterBlock<Style> style;

[shader("compute")]
[numthreads(1, 1, 1)]
void mix(uniform RWStructuredBuffer<Paint> mixed)
{
    mixed[1] = { float3(0.2, 0.4, 0.6), 1 };
}

struct Corner
{
    float2 position;
    uint paint;
}

struct Shaded
{
    float4 position : SV_Position;
    float4 color : COLOR;
}

[shader("vertex")]
Shaded place(Corner corner)
{
    let paint = paints[corner.paint];
    return { float4(mul(placement, float3(corner.position, 1)), 0, 1), float4(paint.color, paint.opacity) };
}

[shader("fragment")]
float4 shade(Shaded shaded) : SV_Target
{
    return shaded.color * float4(style.tint, style.level) * style.pattern.Load(int3(0)) + lift;
}
