module scan;

// Each thread sums this many neighbours. Their sums are scanned in the same way.
static const uint RUN = 8;

/// Replaces each value by the sum of those before it.
public void prefixSum(Device device, RWStructuredBuffer<uint> values)
{
    let runs = (values.getCount() + RUN - 1) / RUN;
    let starts = device.buffer<uint>(runs);
    // Reads past the end give zero, and writes there are dropped, so the last run needs no test.
    if (runs > 1)
    {
        __GPU_FOREACH(device, uint3(runs, 1, 1), LAMBDA(uint3 id) {
            uint sum = 0;
            for (uint at = 0; at < RUN; at++) sum += values[id.x * RUN + at];
            starts[id.x] = sum;
        });
        prefixSum(device, starts);
    }
    __GPU_FOREACH(device, uint3(runs, 1, 1), LAMBDA(uint3 id) {
        uint run[RUN];
        for (uint at = 0; at < RUN; at++) run[at] = values[id.x * RUN + at];
        uint sum = starts[id.x];
        for (uint at = 0; at < RUN; at++)
        {
            values[id.x * RUN + at] = sum;
            sum += run[at];
        }
    });
}
