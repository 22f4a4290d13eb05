#include "common.slangh"

struct Between
{
    float4 position : SV_Position;
    float corrected : A;
    noperspective float straight : B;
    centroid float central : C;
}

// The vertex on the right is three times as far away.
[shader("vertex")]
Between vs(Vertex v) { return { v.position * (1 + v.uv.x), v.uv.x, v.uv.x, v.uv.x }; }

[shader("fragment")]
float4 fs(Between b) : SV_Target { return float4(b.corrected, b.straight, b.central, b.position.w); }
