#include "common.slangh"

// Element n is the number n.
[vk::binding(3)] StructuredBuffer<float> numbers;

// Instance 1 covers the picture, and instance 0 nothing.
[shader("vertex")]
float4 vs(uint vertex : SV_VertexID, uint instance : SV_InstanceID, out nointerpolation float chosen : A) : SV_Position
{
    chosen = numbers[7 + instance];
    return float4((float2(vertex & 1, vertex >> 1) * 4 - 1) * instance, 0, 1);
}

[shader("fragment")]
float4 fs(nointerpolation float chosen : A, bool isFront : SV_IsFrontFace, uint covered : SV_Coverage) : SV_Target
{
    return float4(chosen, isFront, covered, 0);
}
