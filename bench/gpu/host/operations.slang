// Times what a program asks of a device. operations.cu does the same with CUDA's own runtime.

#define TIME(name, count, ...)                                    \
    {                                                             \
        double least = 1e9;                                       \
        for (int round = 0; round < 7; round++)                   \
        {                                                         \
            let started = Clock.seconds();                        \
            for (uint step = 0; step < count; step++) { __VA_ARGS__; } \
            device.wait();                                        \
            least = min(least, Clock.seconds() - started);        \
        }                                                         \
        printf("%s|%.2f\n", name, least * 1e6 / count);           \
    }

static const uint SMALL = 256, LARGE = 1 << 24;

void advance(Device device, RWStructuredBuffer<uint> values, uint threads, uint step)
{
    __GPU_FOREACH(device, uint3(threads, 1, 1), LAMBDA(uint3 id) { values[id.x] = values[id.x] * 3 + step; });
}

export int main()
{
    let device = Device.open();
    let small = device.buffer<uint>(SMALL), large = device.buffer<uint>(LARGE), other = device.buffer<uint>(LARGE);
    uint sum = 0;
    TIME("a small launch", 1000, advance(device, small, SMALL, step))
    TIME("a small launch and a wait", 200, advance(device, small, SMALL, step); device.wait())
    TIME("a write, a small launch and a read", 200, small[0] = step; advance(device, small, SMALL, step); sum += small[1])
    TIME("a small launch on a new buffer", 200, advance(device, device.buffer<uint>(SMALL), SMALL, step))
    TIME("a launch over 64 MiB", 20, advance(device, large, LARGE, step))
    TIME("a launch over a new buffer of 64 MiB", 20, advance(device, device.buffer<uint>(LARGE), LARGE, step))
    TIME("a fill of 64 MiB and a launch", 5, large.fill(step + 1); advance(device, large, LARGE, step))
    TIME("a launch and a copy of 64 MiB", 5, advance(device, large, LARGE, step); other.copyFrom(large); advance(device, other, 1, step))
    TIME("a launch over 64 MiB, and a read of one word", 5, advance(device, large, LARGE, step); sum += large[7])
    TIME("a launch over 64 MiB, a change of each word on the host", 3, advance(device, large, LARGE, step); for (uint i = 0; i < LARGE; i++) large[i] += 1)
    return int(sum == 1);
}
