// A radix sort, one byte at a time. A group of 32 threads takes a tile of the keys, one row after another.
module sort;

import parallel.scan;

static const uint LANES = 32;
static const uint ROWS = 128;
static const uint DIGITS = 256;

// For each digit: how many keys have it, or where the next of them goes.
groupshared uint places[DIGITS];

// For each digit, a bit for each thread whose key has it.
groupshared uint holders[DIGITS];

struct Pass
{
    StructuredBuffer<uint> keys;
    // For each digit and tile, in that order.
    RWStructuredBuffer<uint> starts;
    uint tiles;
    uint shift;

    uint digitAt(uint at) { return keys[at] >> shift & (DIGITS - 1); }
}

[shader("compute")] [numthreads(LANES, 1, 1)]
void countDigits(uniform Pass pass, uint3 tile : SV_GroupID, uint lane : SV_GroupIndex)
{
    for (uint first = 0; first < DIGITS; first += LANES) places[first + lane] = 0;
    GroupMemoryBarrierWithGroupSync();
    for (uint row = 0; row < ROWS; row++)
    {
        let at = (tile.x * ROWS + row) * LANES + lane;
        if (at < pass.keys.getCount()) InterlockedAdd(places[pass.digitAt(at)], 1u);
    }
    GroupMemoryBarrierWithGroupSync();
    for (uint first = 0; first < DIGITS; first += LANES) pass.starts[(first + lane) * pass.tiles + tile.x] = places[first + lane];
}

[shader("compute")] [numthreads(LANES, 1, 1)]
void moveByDigit(uniform Pass pass, uniform StructuredBuffer<uint> values, uniform RWStructuredBuffer<uint> movedKeys,
    uniform RWStructuredBuffer<uint> movedValues, uint3 tile : SV_GroupID, uint lane : SV_GroupIndex)
{
    for (uint first = 0; first < DIGITS; first += LANES)
    {
        places[first + lane] = pass.starts[(first + lane) * pass.tiles + tile.x];
        holders[first + lane] = 0;
    }
    for (uint row = 0; row < ROWS; row++)
    {
        let at = (tile.x * ROWS + row) * LANES + lane, digit = pass.digitAt(at);
        let exists = at < pass.keys.getCount();
        GroupMemoryBarrierWithGroupSync();
        if (exists) InterlockedOr(holders[digit], 1u << lane);
        GroupMemoryBarrierWithGroupSync();
        // Keys with one digit keep their order, which the later passes rely on.
        let peers = holders[digit], place = places[digit] + countbits(peers & ((1u << lane) - 1));
        GroupMemoryBarrierWithGroupSync();
        if (exists)
        {
            movedKeys[place] = pass.keys[at];
            movedValues[place] = values[at];
        }
        if (peers >> lane == 1)
        {
            places[digit] = place + 1;
            holders[digit] = 0;
        }
    }
}

void sortByByte(Device device, Pass pass, StructuredBuffer<uint> values, RWStructuredBuffer<uint> movedKeys, RWStructuredBuffer<uint> movedValues)
{
    let grid = uint3(pass.tiles * LANES, 1, 1);
    __GPU_FOREACH(device, grid, LAMBDA(uint3 id) { countDigits(pass); });
    prefixSum(device, pass.starts);
    __GPU_FOREACH(device, grid, LAMBDA(uint3 id) { moveByDigit(pass, values, movedKeys, movedValues); });
}

/// Puts the keys in rising order, and moves each value with its key. Equal keys keep their order.
public void sortByKey(Device device, RWStructuredBuffer<uint> keys, RWStructuredBuffer<uint> values)
{
    let count = keys.getCount(), tiles = (count + LANES * ROWS - 1) / (LANES * ROWS);
    let spareKeys = device.buffer<uint>(count), spareValues = device.buffer<uint>(count), starts = device.buffer<uint>(DIGITS * tiles);
    for (uint shift = 0; shift < 32; shift += 16)
    {
        sortByByte(device, Pass(keys, starts, tiles, shift), values, spareKeys, spareValues);
        sortByByte(device, Pass(spareKeys, starts, tiles, shift + 8), spareValues, keys, values);
    }
}
