#include "common.slangh"

struct Result
{
    float4 color : SV_Target;
    float depth : SV_Depth;
}

PLAIN_VERTEX

// Only what is nearer than 0.5 is drawn.
[shader("fragment")]
Result fs(Plain p) { return { float4(7), p.uv.x }; }
