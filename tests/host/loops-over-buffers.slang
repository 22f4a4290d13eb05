// A loop along a buffer has a copy without range tests. It must see what kernels wrote, and fault at the right element.

//TEST:EXECUTABLE(filecheck=CHECK):

struct Pair { uint first; uint second; }

// CHECK: result code = 1
// CHECK: index 8 is out of range

export int main()
{
    let device = Device.open();
    // Long enough for the host to fetch it in several steps.
    let count = 100000u;
    let grid = uint3(count, 1, 1);
    let a = device.buffer<uint>(count);
    let pairs = device.buffer<Pair>(count);
    __GPU_FOREACH(device, grid, LAMBDA(uint3 id) { a[id.x] = 1; });

    // Each trip reads what the one before wrote, under another name.
    var alias = a;
    for (int i = 1; i < count; i++)
        a[i] += alias[i - 1];
    // CHECK: running sum 100000
    printf("running sum %u\n", a[count - 1]);

    for (uint i = 0, j = 5; j < count; i++, j++)
    {
        if (a[i] % 2 == 0)
            continue;
        if (i > 70000)
            break;
        pairs[j].second = a[i];
    }
    __GPU_FOREACH(device, grid, LAMBDA(uint3 id) { a[id.x] = pairs[id.x].second; });
    uint at = 0, sum = 0;
    while (at < count)
    {
        sum += a[at];
        at++;
    }
    // CHECK-NEXT: odd numbers 1225070001
    printf("odd numbers %u\n", sum);

    let counts = device.buffer<uint>(count);
    for (int i = -3; i <= 9996; i++)
        counts[a[i + 3] * 9]++;
    // CHECK-NEXT: counts 5002 1 1
    printf("counts %u %u %u\n", counts[0], counts[9], counts[9995 * 9]);

    // Neither the counter nor the buffer is the same in each trip.
    let b = device.buffer<uint>(8);
    for (uint i = 0; i < 8; i++)
    {
        b[i] = 1;
        if (i == 2)
            i += 2;
    }
    for (uint i = 0; i < 8; i++)
    {
        alias[i] += 2;
        if (i == 5)
            alias = b;
    }
    // CHECK-NEXT: skipped 1 0 0 1 3
    printf("skipped %u %u %u %u %u\n", b[2], b[3], b[4], b[5], b[6]);

    uint trips = 0;
    defer printf("trips %u, last %u\n", trips, b[7]);
    for (uint i = 0; i < 100; i++)
    {
        b[i + 3] = i;
        trips++;
    }
    return 0;
}

// CHECK-NEXT: trips 5, last 4
