// Neighbouring launches give what they give one at a time, whether or not they may be fused.

//TEST:EXECUTABLE(filecheck=CHECK):

#define EACH(...) __GPU_FOREACH(device, uint3(count, 1, 1), LAMBDA(uint3 id) { let i = id.x; __VA_ARGS__; })

void chain(Device device, RWStructuredBuffer<float> a, RWStructuredBuffer<float> b, uint count, bool waits)
{
    EACH(a[i] = 1 + i / 3.0);
    EACH(b[i] = a[i] * 1.1);
    if (waits) device.wait();
    EACH(b[i] += 0.3);
    EACH(a[i] = a[i] * b[i] - 1);
}

void fusedChain(Device device, RWStructuredBuffer<float> a, RWStructuredBuffer<float> b, uint count)
{
    EACH(a[i] = 1 + i / 3.0);
    EACH(b[i] = a[i] * 1.1);
    EACH(b[i] += 0.3);
    EACH(a[i] = a[i] * b[i] - 1);
}

uint differences(Device device, uint count, uint length, bool isOneBuffer)
{
    RWStructuredBuffer<float> a[2], b[2];
    for (int at = 0; at < 2; at++)
    {
        a[at] = device.buffer<float>(count);
        b[at] = isOneBuffer ? a[at] : device.buffer<float>(length);
    }
    chain(device, a[0], b[0], count, true);
    fusedChain(device, a[1], b[1], count);
    uint found = 0;
    for (uint i = 0; i < count; i++) found += asuint(a[0][i]) != asuint(a[1][i]);
    return found;
}

export int main()
{
    let device = Device.open();
    // In the last, writes past the end of `b` are dropped, and reading them back gives zero.
    printf("%u %u %u\n", differences(device, 1000, 1000, false), differences(device, 1000, 1000, true),
        differences(device, 1000, 37, false));
    // CHECK: 0 0 0

    let count = 5000u;
    let numbers = device.buffer<uint>(count), reversed = device.buffer<uint>(count);
    EACH(numbers[i] = i);
    EACH(reversed[i] = numbers[count - 1 - i]);
    EACH(numbers[i] = 7);
    printf("%u %u %u\n", reversed[0], reversed[count - 1], numbers[0]);
    // CHECK-NEXT: 4999 0 7
    return 0;
}
