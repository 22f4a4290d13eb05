#include "common.slangh"

PLAIN_VERTEX

[shader("fragment")]
float4 fs(Plain p) : SV_Target { return float4(p.uv, p.position.xy); }
