// What a launch and a transfer must get right, whatever the limits of the driver.

//TEST:EXECUTABLE(filecheck=CHECK):

struct Table { uint entries[2000]; }
struct Record { float4 first[30]; uint last; }

[shader("compute")] [numthreads(2, 2, 1)]
void place(uniform RWStructuredBuffer<uint> sums, uint3 id : SV_DispatchThreadID, uint3 group : SV_GroupID)
{
    InterlockedAdd(sums[0], 1u);
    InterlockedMax(sums[1], id.y);
    InterlockedMax(sums[2], group.z + WorkgroupCount().z);
}

export int main()
{
    let device = Device.open();

    // More groups along y and z than one CUDA launch takes.
    let sums = device.buffer<uint>(3);
    __GPU_FOREACH(device, uint3(1, 131073, 1), LAMBDA(uint3 id) { place(sums, id); });
    __GPU_FOREACH(device, uint3(1, 1, 65537), LAMBDA(uint3 id) { place(sums, id); });
    printf("%u %u %u\n", sums[0], sums[1], sums[2]);
    // CHECK: 196610 131072 131073

    // More data than the parameters hold, changed between launches that have not run yet.
    Table table;
    for (uint round = 0; round < 3; round++)
    {
        table.entries[1999 - round] = 10 + round;
        __GPU_FOREACH(device, uint3(1, 1, 1), LAMBDA(uint3 id) { sums[round] = table.entries[1999 - round + id.x] + table.entries[1997]; });
    }
    printf("%u %u %u\n", sums[0], sums[1], sums[2]);
    // CHECK: 10 11 24

    // A buffer without elements, and one buffer under a name that only reads and a name that writes.
    let none = device.buffer<Record>(0);
    StructuredBuffer<uint> view = sums;
    __GPU_FOREACH(device, uint3(1, 1, 1), LAMBDA(uint3 id) {
        let before = view[id.x];
        sums[id.x] = 7 + none[id.x].last;
        sums[1] = before * 100 + view[id.x];
    });
    printf("%u\n", sums[1]);
    // CHECK: 1007

    // Transfers of several chunks.
    let large = device.buffer<uint4>(400000);
    large.fill(uint4(1, 2, 3, 4));
    large[200000] = uint4(5);
    __GPU_FOREACH(device, uint3(400000, 1, 1), LAMBDA(uint3 id) { large[id.x] = large[id.x].wzyx * id.x; });
    printf("%u %u %u\n", large[1].x, large[399999].y, large[200000].z);
    // CHECK: 4 1199997 1000000

    // Copies and fills on the device, between launches that have not run yet.
    let copy = device.buffer<uint4>(400000), zeros = device.buffer<uint4>(400000);
    copy.copyFrom(large);
    zeros.copyFrom(large);
    large.fill(uint4(9));
    zeros.fill(uint4(0));
    __GPU_FOREACH(device, uint3(400000, 1, 1), LAMBDA(uint3 id) { copy[id.x] += large[id.x] + zeros[id.x]; });
    printf("%u %u\n", copy[1].x, copy[399999].y);
    // CHECK: 13 1200006
    return 0;
}
