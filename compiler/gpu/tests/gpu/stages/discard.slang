#include "common.slangh"

PLAIN_VERTEX

float keep(int column)
{
    switch (column % 3)
    {
    case 0: discard;
    case 1: return 1;
    default: return 2;
    }
}

[shader("fragment")]
float4 fs(Plain p) : SV_Target
{
    clip(float2(1, 5 - p.position.y));
    return keep(int(p.position.x));
}
