// Threads that take places from one counter get ranges that meet and never overlap.

//TEST:EXECUTABLE(filecheck=CHECK):

export int main()
{
    let device = Device.open();
    let counters = device.buffer<int>(2), owners = device.buffer<int>(2000);
    counters[1] = 5;
    __GPU_FOREACH(device, uint3(999, 1, 1), LAMBDA(uint3 id) {
        if (id.x % 3 == 0) return;
        int first, count = int(id.x % 4);
        InterlockedAdd(counters[1], count, first);
        for (int at = first; at < first + count; at++) InterlockedAdd(owners[at], 1);
    });
    uint wrong = 0;
    for (int at = 0; at < 2000; at++) wrong += uint(owners[at] != int(at >= 5 && at < counters[1]));
    printf("%d places, %u wrong\n", counters[1] - 5, wrong);
    // CHECK: 999 places, 0 wrong
    return 0;
}
