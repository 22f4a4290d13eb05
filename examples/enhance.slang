// Softens a picture, spreads its brightness evenly, and maps its tones.
//
// cargo slang run examples/enhance.slang --profile -- in.png out.png
//
// Each step is a launch of its own. The profile shows which of them became one.

static const uint LEVELS = 256;
static const uint GROUP = 256;
static const uint PIXELS_FOR_A_THREAD = 16;

float brightness(float3 colour) { return dot(colour, float3(0.2126, 0.7152, 0.0722)); }

uint levelOf(float3 colour) { return min(uint(brightness(colour) * LEVELS), LEVELS - 1); }

float3 blurAlong(StructuredBuffer<float3> pixels, int2 size, int2 at, int2 step)
{
    static const float WEIGHTS[5] = { 0.0625, 0.25, 0.375, 0.25, 0.0625 };
    float3 sum = 0;
    for (int tap = 0; tap < 5; tap++)
    {
        let near = clamp(at + step * (tap - 2), int2(0), size - 1);
        sum += WEIGHTS[tap] * pixels[near.y * size.x + near.x];
    }
    return sum;
}

groupshared uint groupCounts[LEVELS];

[shader("compute")] [numthreads(GROUP, 1, 1)]
void countLevels(uniform StructuredBuffer<float3> pixels, uniform RWStructuredBuffer<uint> counts,
    uint3 group : SV_GroupID, uint lane : SV_GroupIndex)
{
    groupCounts[lane] = 0;
    GroupMemoryBarrierWithGroupSync();
    for (uint turn = 0; turn < PIXELS_FOR_A_THREAD; turn++)
    {
        let at = (group.x * PIXELS_FOR_A_THREAD + turn) * GROUP + lane;
        if (at < pixels.getCount()) InterlockedAdd(groupCounts[levelOf(pixels[at])], 1u);
    }
    GroupMemoryBarrierWithGroupSync();
    InterlockedAdd(counts[lane], groupCounts[lane]);
}

/// `pixels` holds rows of colours from 0 to 1. `spare` is as long, and its contents are lost.
export void enhance(Device device, RWStructuredBuffer<float3> pixels, RWStructuredBuffer<float3> spare, uint2 size)
{
    let grid = uint3(size, 1);
    __GPU_FOREACH(device, grid, LAMBDA(uint3 id) { spare[id.y * size.x + id.x] = blurAlong(pixels, size, id.xy, int2(1, 0)); });
    __GPU_FOREACH(device, grid, LAMBDA(uint3 id) { pixels[id.y * size.x + id.x] = blurAlong(spare, size, id.xy, int2(0, 1)); });

    let count = pixels.getCount(), groups = (count + GROUP * PIXELS_FOR_A_THREAD - 1) / (GROUP * PIXELS_FOR_A_THREAD);
    let counts = device.buffer<uint>(LEVELS);
    __GPU_FOREACH(device, uint3(groups * GROUP, 1, 1), LAMBDA(uint3 id) { countLevels(pixels, counts); });

    // A level's new brightness is the share of the picture that is no brighter.
    let targets = device.buffer<float>(LEVELS);
    uint darker = 0;
    for (uint level = 0; level < LEVELS; level++)
    {
        darker += counts[level];
        targets[level] = float(darker) / count;
    }

    let each = uint3(count, 1, 1);
    __GPU_FOREACH(device, each, LAMBDA(uint3 id) {
        let colour = pixels[id.x];
        pixels[id.x] = colour * (targets[levelOf(colour)] / max(brightness(colour), 0.001));
    });
    __GPU_FOREACH(device, each, LAMBDA(uint3 id) { pixels[id.x] = pow(pixels[id.x], 2.2) * 2; });
    // Reinhard's curve, which makes 2 white.
    __GPU_FOREACH(device, each, LAMBDA(uint3 id) { pixels[id.x] *= (1 + pixels[id.x] / 4) / (1 + pixels[id.x]); });
    __GPU_FOREACH(device, each, LAMBDA(uint3 id) { pixels[id.x] = pow(saturate(pixels[id.x]), 1 / 2.2); });
}

export int main()
{
    if (Args.count != 2)
    {
        printf("give the PNG to read, and the one to write\n");
        return 2;
    }
    let device = Device.open();
    let picture = device.loadPng(Args.get(0));
    uint2 size;
    picture.GetDimensions(size.x, size.y);
    let pixels = device.buffer<float3>(size.x * size.y);
    __GPU_FOREACH(device, uint3(size, 1), LAMBDA(uint3 id) { pixels[id.y * size.x + id.x] = picture[id.xy].rgb; });
    enhance(device, pixels, device.buffer<float3>(size.x * size.y), size);
    __GPU_FOREACH(device, uint3(size, 1), LAMBDA(uint3 id) { picture[id.xy].rgb = pixels[id.y * size.x + id.x]; });
    picture.savePng(Args.get(1));
    return 0;
}
