import parallel.sort;

/// It keeps the pull of a close neighbour finite.
static const float SOFTENING = 0.01;

struct Star
{
    float3 position;
    float mass;
    float3 velocity;
}

/// Changes each star's velocity by the pull of all the others.
[shader("compute")] [numthreads(64, 1, 1)]
void accelerate(uniform RWStructuredBuffer<Star> stars, uniform float time, uint3 id : SV_DispatchThreadID)
{
    let own = stars[id.x].position;
    float3 pull = 0;
    for (uint other = 0; other < stars.getCount(); other++)
    {
        let offset = stars[other].position - own;
        let nearness = rsqrt(dot(offset, offset) + SOFTENING);
        pull += offset * (stars[other].mass * nearness * nearness * nearness);
    }
    stars[id.x].velocity += pull * time;
}

[shader("compute")] [numthreads(64, 1, 1)]
void drift(uniform RWStructuredBuffer<Star> stars, uniform float time, uint3 id : SV_DispatchThreadID)
{
    stars[id.x].position += stars[id.x].velocity * time;
}

// The disc is seen at a slant. A greater z, from 0 to 1, is further away.
float3 project(float3 position)
{
    return float3(position.x, 0.6 * position.y + 0.8 * position.z, 0.25 * position.y - 0.2 * position.z) * 0.6 + float3(0, 0, 0.5);
}

/// Lists the stars from the furthest to the nearest, which is the order to blend them in.
export void orderByDepth(Device device, StructuredBuffer<Star> stars, RWStructuredBuffer<uint> order)
{
    let keys = device.buffer<uint>(stars.getCount());
    __GPU_FOREACH(device, uint3(stars.getCount(), 1, 1), LAMBDA(uint3 id) {
        keys[id.x] = ~asuint(saturate(project(stars[id.x].position).z));
        order[id.x] = id.x;
    });
    sortByKey(device, keys, order);
}

struct Dot
{
    float4 position : SV_Position;
    float4 colour : COLOR;
}

[shader("vertex")]
Dot place(float3 position : POSITION, float mass : MASS, float3 velocity : VELOCITY)
{
    let colour = lerp(float3(0.4, 0.6, 1), float3(1, 0.8, 0.4), smoothstep(0.6, 1.4, length(velocity)));
    return { float4(project(position), 1), float4(colour, 0.7) };
}

[shader("fragment")]
float4 shade(Dot dot) : SV_Target
{
    return dot.colour;
}
