// A thread sees its own atomic addition through another name of the buffer.

//TEST:EXECUTABLE(filecheck=CHECK):

export int main()
{
    let device = Device.open();
    let counts = device.buffer<uint>(300);
    let missed = device.buffer<uint>(1);
    let otherName = counts;
    __GPU_FOREACH(device, uint3(300, 1, 1), LAMBDA(uint3 id) {
        InterlockedAdd(counts[id.x], 2);
        if (otherName[id.x] != 2) InterlockedAdd(missed[0], 1);
    });
    printf("%u missed, %u\n", missed[0], counts[299]);
    // CHECK: 0 missed, 2
    return 0;
}
