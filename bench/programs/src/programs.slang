// The Slang side of each comparison.

export void smallLaunches(Device device, RWStructuredBuffer<uint> values, uint launches)
{
    let grid = uint3(values.getCount(), 1, 1);
    for (uint step = 0; step < launches; step++)
        __GPU_FOREACH(device, grid, LAMBDA(uint3 id) { values[id.x] = values[id.x] * 3 + step; });
}

#define FOUR_LAUNCHES(between)                                                                     \
    let grid = uint3(values.getCount(), 1, 1);                                                     \
    __GPU_FOREACH(device, grid, LAMBDA(uint3 id) { values[id.x] *= 1.1; });                        \
    between;                                                                                       \
    __GPU_FOREACH(device, grid, LAMBDA(uint3 id) { values[id.x] += 0.3; });                        \
    between;                                                                                       \
    __GPU_FOREACH(device, grid, LAMBDA(uint3 id) { values[id.x] = max(values[id.x], 0.2); });      \
    between;                                                                                       \
    __GPU_FOREACH(device, grid, LAMBDA(uint3 id) { values[id.x] *= 0.1 * values[id.x] + 0.5; });

export void launchesInARow(Device device, RWStructuredBuffer<float> values)
{
    FOUR_LAUNCHES()
}

export void launchesWithWaits(Device device, RWStructuredBuffer<float> values)
{
    FOUR_LAUNCHES(device.wait())
}

export void addScaled(RWStructuredBuffer<float> sums, StructuredBuffer<float> terms, float factor)
{
    for (uint i = 0; i < sums.getCount(); i++)
        sums[i] += factor * terms[i];
}

export uint total(StructuredBuffer<uint> values)
{
    uint sum = 0;
    for (uint i = 0; i < values.getCount(); i++)
        sum += values[i];
    return sum;
}

export void countBytes(StructuredBuffer<uint> values, RWStructuredBuffer<uint> counts)
{
    for (uint i = 0; i < values.getCount(); i++)
        counts[values[i] & 255]++;
}
