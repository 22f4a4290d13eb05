import particle;

uniform float gravity;

[shader("compute")]
[numthreads(32, 1, 1)]
void advance(
    uniform RWStructuredBuffer<Particle> particles,
    uniform StructuredBuffer<float3> velocities,
    uniform float timeStep,
    uint3 id : SV_DispatchThreadID)
{
    if (particles[id.x].alive)
        particles[id.x].position += (velocities[id.x] - float3(0, gravity, 0)) * timeStep;
}

groupshared uint tile[4];

[shader("compute")]
[numthreads(4, 1, 1)]
void reverseFours(uniform RWStructuredBuffer<uint> values, uint3 id : SV_DispatchThreadID)
{
    tile[id.x % 4] = values[id.x];
    GroupMemoryBarrierWithGroupSync();
    values[id.x] = tile[3 - id.x % 4];
}

export int main() { return 1; }
