// Bindings count up in the order of these declarations.
Texture2D checkers;
SamplerState nearest;

struct Corner
{
    float4 position : SV_Position;
    float2 uv : TEXCOORD;
}

[shader("vertex")]
Corner place(float2 position : POSITION, float2 uv : TEXCOORD)
{
    return { float4(position, 0, 1), uv };
}

[shader("fragment")]
float4 shade(Corner corner) : SV_Target
{
    return checkers.Sample(nearest, corner.uv);
}
