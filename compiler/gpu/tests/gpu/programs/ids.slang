// System values, and types without members.
struct Params { uint noise; }
struct Nothing {}
struct Holder { Nothing none[2]; uint value; Nothing one; }
struct Results { uint3 thread; uint3 group; uint3 local; uint index; Nothing nothing; }
ConstantBuffer<Params> params;
RWStructuredBuffer<Results> results;
static Holder held[2] = { { { {}, {} }, 3, {} }, { { {}, {} }, 4, {} } };

Nothing bump(Nothing nothing, inout Holder holder)
{
    holder.value += params.noise;
    return nothing;
}

[shader("compute")] [numthreads(2, 3, 1)]
void test(uint3 id : SV_DispatchThreadID, uint3 group : SV_GroupID, uint3 local : SV_GroupThreadID, uint index : SV_GroupIndex)
{
    var holder = held[id.x % 2];
    let nothing = bump(holder.none[id.y % 2], holder);
    results[(id.z * 6 + id.y) * 4 + id.x] = { id, group, local, index + holder.value, nothing };
}
