// The CPU stores a large result straight to memory, where its registers line up with cache lines.

//TEST:EXECUTABLE(filecheck=CHECK):

export int main()
{
    let device = Device.open();
    let count = 8400007u;
    let aligned = device.buffer<uint>(count);
    let shifted = device.buffer<float>(count);
    let wrong = device.buffer<uint>(1);
    __GPU_FOREACH(device, uint3(count, 1, 1), LAMBDA(uint3 id) {
        aligned[id.x] = id.x * 3;
        shifted[id.x + 1] = float(id.x + 1);
    });
    __GPU_FOREACH(device, uint3(count, 1, 1), LAMBDA(uint3 id) {
        if (aligned[id.x] != id.x * 3 || shifted[id.x] != float(id.x)) InterlockedAdd(wrong[0], 1);
    });
    printf("%u wrong, %u\n", wrong[0], aligned[count - 1]);
    // CHECK: 0 wrong, 25200018
    return 0;
}
