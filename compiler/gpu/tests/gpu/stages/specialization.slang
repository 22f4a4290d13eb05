#include "common.slangh"

[vk::constant_id(5)] const int count = 3;
[SpecializationConstant] const float scale = 0.5;
[vk::constant_id(6)] const bool flips = true;
static const int twice = 2 * count;

PLAIN_VERTEX

[shader("fragment")]
float4 fs(Plain p) : SV_Target
{
    float sum = 0;
    for (int i = 0; i < count; i++) sum += scale;
    return float4(sum, twice, flips ? -1 : 1, 0);
}
