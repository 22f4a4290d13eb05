// 64-bit values keep all their bits.

//TEST:EXECUTABLE(filecheck=CHECK):

export int main()
{
    let device = Device.open();
    let one = device.buffer<int>(1);
    one[0] = 1;
    __GPU_FOREACH(device, uint3(1, 1, 1), LAMBDA(uint3 id)
    {
        printf("%lld %llu %.17g %lld\n", int64_t(-one[0]) << 40, ~uint64_t(one[0]), one[0] * 0.1l, int64_t(one[0] * -2.5));
    });
    return 0;
}

// CHECK: -1099511627776 18446744073709551614 0.10000000000000001 -2
