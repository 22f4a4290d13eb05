#include "common.slangh"

// It is 4 by 4, and the bytes of texel (x, y) start with 60x and 60y.
[vk::binding(1)] Texture2D picture;
[vk::binding(2)] SamplerState nearest;

float4 look(float2 uv) { return picture.SampleLevel(nearest, uv, 0) * 255; }

[shader("vertex")]
float4 vs(Vertex v, out float2 uv : TEXCOORD, out float corner : CORNER) : SV_Position
{
    uv = v.uv.xy;
    corner = look(0.9).x;
    return v.position;
}

[shader("fragment")]
float4 fs(float2 uv : TEXCOORD, float corner : CORNER) : SV_Target
{
    return float4(picture.Sample(nearest, uv).xy * 255, look(uv.yx).x, corner);
}
