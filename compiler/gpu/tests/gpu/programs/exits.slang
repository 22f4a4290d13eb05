// Exits that cross loops, switches and inlined functions. The trail records the way that was taken.
struct Params { uint noise; }
ConstantBuffer<Params> params;
RWStructuredBuffer<uint> results;

void mark(inout uint trail, uint step) { trail = trail * 31 + step; }

// It takes a buffer, so it is inlined for every target.
uint search(RWStructuredBuffer<uint> into, uint slot, inout uint trail)
{
    if (slot % 7 == 0) return 1;
    for (uint i = 0; i < slot % 5; i++)
    {
        switch ((slot + i) % 4)
        {
        case 0: if (i == 2) return 2; break;
        case 1: continue;
        case 2: for (;;) { mark(trail, i); if (trail % 3 == 0) return 3; if (trail % 3 == 1) break; trail++; }
        default: into[slot] += i;
        }
        mark(trail, 4);
    }
    if (slot % 2 == 0) { if (slot % 3 == 0) return 5; mark(trail, 6); }
    return 7;
}

uint never(uint x)
{
    for (;;) { switch (x % 3) { case 0: return x; default: x = x / 2; } }
}

[shader("compute")] [numthreads(32, 1, 1)]
void test(uint3 id : SV_DispatchThreadID)
{
    uint trail = params.noise;
    outer: for (uint i = 0; i < 3 + id.x % 3; i += search(results, id.x, trail) % 2 + 1)
    {
        for (uint j = 0; j < 2 + id.x % 4; j++)
        {
            switch ((id.x >> i) % 5 + j)
            {
            case 1: case 5: continue;
            case 2: mark(trail, 8); break;
            case 6: break outer;
            case 7: results[id.x] ^= trail; return;
            }
            let found = search(results, id.x, trail);
            mark(trail, found);
        }
        mark(trail, never(id.x + i));
    }
    results[id.x] += trail;
}
