// Empty buffers, grids that end inside a vector or pass their buffers, wild indices, and one buffer under two names.

//TEST:EXECUTABLE(filecheck=CHECK):

struct Odd { uint8_t tag; float3 at; }

groupshared uint tile[24];

[shader("compute")] [numthreads(24, 1, 1)]
void reverse(uniform RWStructuredBuffer<uint> values, uint3 id : SV_DispatchThreadID, uint own : SV_GroupIndex)
{
    tile[own] = values[id.x];
    tile[own + 24] = 99;
    GroupMemoryBarrierWithGroupSync();
    values[id.x] = tile[23 - own] + tile[own - 24];
}

uint wrongFor(Device device, uint count)
{
    let words = device.buffer<uint>(count);
    let copy = device.buffer<uint>(count);
    let bytes = device.buffer<uint8_t>(count);
    let odd = device.buffer<Odd>(count);
    let total = device.buffer<uint>(1);
    StructuredBuffer<uint> alias = words;
    let grid = uint3(count + 70, 1, 1);
    __GPU_FOREACH(device, uint3(0, 5, 5), LAMBDA(uint3 id) { total[0] = 1000000; });
    __GPU_FOREACH(device, grid, LAMBDA(uint3 id)
    {
        words[id.x] = id.x;
        words[id.x] += alias[id.x] + 1;
        bytes[id.x] = uint8_t(id.x);
        odd[id.x] = Odd(7, float3(id.x));
    });
    __GPU_FOREACH(device, grid, LAMBDA(uint3 id)
    {
        uint few[3] = { 0, 0, 0 };
        few[id.x + 3] = 5;
        let wild = words[id.x + count] + words[~id.x] + words[(id.x + 1) * 0x10001u | 0x40000000u] + few[id.x % 3] + few[id.x + 3];
        copy[id.x] = words[id.x - 1] + words[id.x * 3] + bytes[id.x + 1] + odd[id.x + 2].tag + wild;
        copy[id.x + 0x3FFFFFFFu] = 1;
        InterlockedAdd(total[id.x < count ? 0 : id.x + 1], 1);
        assert(wild == 0);
        if (id.x == count + 69) printf("%u ", count);
    });
    __GPU_FOREACH(device, uint3((count + 23) / 24 * 24, 1, 1), LAMBDA(uint3 id) { reverse(words, id); });

    uint wrong = total[0] != count ? 1 : 0;
    for (uint i = 0; i < count; i++)
    {
        let mirrored = i / 24 * 24 + 23 - i % 24;
        let sum = (i > 0 ? 2 * i - 1 : 0) + (3 * i < count ? 6 * i + 1 : 0) + (i + 1 < count ? (i + 1) % 256 : 0) + (i + 2 < count ? 7 : 0);
        if (copy[i] != sum || words[i] != (mirrored < count ? 2 * mirrored + 1 : 0)) wrong++;
    }
    copy.fill(1);
    copy.copyFrom(words);
    return wrong + (copy.getCount() != count ? 1 : 0);
}

export int main()
{
    uint counts[] = { 0, 1, 7, 15, 16, 17, 63, 64, 65, 1000, 4097 };
    uint wrong = 0;
    for (int i = 0; i < counts.getCount(); i++) wrong += wrongFor(Device.open(), counts[i]);
    printf("wrong %u\n", wrong);
    return 0;
}

// CHECK: 0 1 7 15 16 17 63 64 65 1000 4097 wrong 0
