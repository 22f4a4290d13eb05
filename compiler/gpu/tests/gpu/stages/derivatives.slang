#include "common.slangh"

PLAIN_VERTEX

float slope(float value) { return ddx_fine(value); }

[shader("fragment")]
float4 fs(Plain p) : SV_Target
{
    let at = p.position.xy;
    return float4(ddx(p.uv).x, ddy_coarse(3 * at.y), slope(at.x * at.y), fwidth(2 * at.x - 5 * at.y));
}
