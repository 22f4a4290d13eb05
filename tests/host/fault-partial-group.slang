// A kernel with a barrier needs a grid of whole groups.

//TEST:EXECUTABLE(filecheck=CHECK):

groupshared uint tile[8];

[shader("compute")]
[numthreads(8, 1, 1)]
void mirror(uniform RWStructuredBuffer<uint> values, uint3 id : SV_DispatchThreadID)
{
    tile[id.x % 8] = id.x;
    GroupMemoryBarrierWithGroupSync();
    values[id.x] = tile[7 - id.x % 8];
}

export int main()
{
    let device = Device.open();
    let values = device.buffer<uint>(12);
    __GPU_FOREACH(device, uint3(12, 1, 1), LAMBDA(uint3 id) { mirror(values, id); });
    return 0;
}

// CHECK: result code = 1
// CHECK: needs a grid of whole groups, and [12, 1, 1] is not a multiple of [8, 1, 1]
// CHECK-NEXT: fault-partial-group.slang:20:
