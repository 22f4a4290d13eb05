// Floats are added atomically however the threads' places lie: all alike, adjacent, strided or scattered.

//TEST:EXECUTABLE(filecheck=CHECK):

export int main()
{
    let device = Device.open();
    let sums = device.buffer<float>(4000);
    let tickets = device.buffer<float>(1001);
    __GPU_FOREACH(device, uint3(997, 300, 1), LAMBDA(uint3 id) {
        InterlockedAdd(sums[0], 1.0);
        InterlockedAdd(sums[1 + id.y], 1.0);
        // The first threads are out of range.
        InterlockedAdd(sums[id.x - 3], 1.0);
        InterlockedAdd(sums[1000 + 3 * id.x], 1.0);
        InterlockedAdd(sums[id.x * id.x % 4000], 1.0);
        float ticket;
        InterlockedAdd(tickets[id.x], 1.0, ticket);
        if (ticket == 299) InterlockedAdd(tickets[1000], 1.0);
    });

    float expected[4000] = { 997 * 300 };
    for (uint y = 0; y < 300; y++) expected[1 + y] += 997;
    for (uint x = 0; x < 997; x++)
    {
        if (x >= 3) expected[x - 3] += 300;
        expected[1000 + 3 * x] += 300;
        expected[x * x % 4000] += 300;
    }
    int wrong = 0;
    for (uint i = 0; i < 4000; i++) wrong += int(sums[i] != expected[i]);
    printf("%d wrong, %g last tickets\n", wrong, tickets[1000]);
    // CHECK: 0 wrong, 997 last tickets

    // The CPU keeps sums in a cache that this outgrows.
    let wide = device.buffer<float>(300007);
    __GPU_FOREACH(device, uint3(30000, 1, 1), LAMBDA(uint3 id) {
        for (uint k = 0; k < 20; k++) InterlockedAdd(wide[(id.x * 20 + k) * 4099 % 300007], 1.0);
    });
    for (uint i = 0; i < 600000; i++) wide[i * 4099 % 300007] -= 1;
    for (uint i = 0; i < 300007; i++) wrong += int(wide[i] != 0);
    printf("%d wrong in a wide table\n", wrong);
    // CHECK: 0 wrong in a wide table
    return 0;
}
