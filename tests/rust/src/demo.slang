// What the Rust code of the docs calls.

struct Particle { float height; float speed; }

[shader("compute")] [numthreads(64, 1, 1)]
void scale(uniform RWStructuredBuffer<float> values, uniform float factor, uint3 id : SV_DispatchThreadID) { values[id.x] *= factor; }

[shader("compute")] [numthreads(64, 1, 1)]
void advance(uniform RWStructuredBuffer<Particle> particles, uniform float time, uint3 id : SV_DispatchThreadID)
{
    particles[id.x].height += particles[id.x].speed * time;
}

float measure(String sensor);
export float survey() { return measure("north") + measure("south"); }

Texture2D checkers;
SamplerState nearest;

[shader("fragment")]
float4 shade(float2 uv : TEXCOORD) : SV_Target { return checkers.Sample(nearest, uv); }
