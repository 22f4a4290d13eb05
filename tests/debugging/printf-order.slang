// Output comes launch by launch and thread by thread, in order with that of host code.

//TEST:EXECUTABLE(filecheck=CHECK):

groupshared uint tile[2];

[shader("compute")] [numthreads(2, 1, 1)]
void swap(uint3 id : SV_DispatchThreadID, uint own : SV_GroupIndex)
{
    tile[own] = id.x;
    printf("s%u ", id.x);
    GroupMemoryBarrierWithGroupSync();
    printf("t%u ", tile[1 - own]);
}

export int main()
{
    let device = Device.open();
    printf("start\n");
    // CHECK: start

    // These two would be fused if they did not print.
    let grid = uint3(3, 1, 1);
    __GPU_FOREACH(device, grid, LAMBDA(uint3 id) { printf("a%u ", id.x); });
    __GPU_FOREACH(device, grid, LAMBDA(uint3 id) { for (uint i = 0; i < id.x; i++) printf("b%u.%u ", id.x, i); });
    printf("host\n");
    // CHECK-NEXT: a0 a1 a2 b1.0 b2.0 b2.1 host

    __GPU_FOREACH(device, uint3(100, 30, 2), LAMBDA(uint3 id) { if (id.x % 99 == 0 && id.y % 29 == 0) printf("(%u) ", id); });
    printf("host\n");
    // CHECK-NEXT: (0, 0, 0) (99, 0, 0) (0, 29, 0) (99, 29, 0) (0, 0, 1) (99, 0, 1) (0, 29, 1) (99, 29, 1) host

    __GPU_FOREACH(device, uint3(4, 1, 1), LAMBDA(uint3 id) { swap(id); });
    printf("host\n");
    // CHECK-NEXT: s0 t1 s1 t0 s2 t3 s3 t2 host

    // More launches than stay unread, and nothing after them but the end of the program.
    for (int i = 0; i < 20; i++) __GPU_FOREACH(device, uint3(1, 1, 1), LAMBDA(uint3 id) { printf("%d,", i); });
    // CHECK-NEXT: 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,
    return 0;
}
