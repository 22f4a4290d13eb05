#include "common.slangh"

// Word n is the number n.
struct Pushed
{
    float4x4 transform;
    float list[4];
}
[vk::push_constant] ConstantBuffer<Pushed> pushed;

[shader("vertex")]
Plain vs(Vertex v) { return { v.position, float2(pushed.transform[1][2], 0) }; }

[shader("fragment")]
float4 fs(Plain p) : SV_Target { return float4(p.uv.x, pushed.list[uint(p.position.x) % 4], pushed.transform[3].xy); }
