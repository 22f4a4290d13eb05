#include "common.slangh"

// Word n of the buffer is the number n.
cbuffer Scene : register(b0)
{
    float2x3 columns;
    row_major float2x3 rows;
    float3 three;
    float one;
    float list[2];
}

PLAIN_VERTEX

[shader("fragment")]
float4 fs(Plain p) : SV_Target
{
    let at = uint2(p.position.xy);
    return float4(columns[at.y % 2][at.x % 3], mul(rows, float3(1, 0, 2))[at.y % 2], three.z + one, list[at.x % 2]);
}
