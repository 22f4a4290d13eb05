// Making textures and samplers, and using them on both sides of a launch.

//TEST:EXECUTABLE(filecheck=CHECK):

Texture2D<float> globalImage;
SamplerState globalFilter;

struct Material
{
    Texture2D<float> image;
    SamplerState filter;

    float at(float u) { return image.SampleLevel(filter, float2(u, 0.5), 0); }
}

export int main()
{
    let device = Device.open();
    let image = device.texture2D<float>(2, 1);
    let found = device.buffer<float>(4);
    let smooth = device.sampler(Filter.Linear, AddressMode.Clamp);
    image[uint2(0, 0)] = 8;
    image[uint2(1, 0)] = 16;

    Material material = { image, device.sampler(Filter.Nearest, AddressMode.Mirror) };
    globalImage = image;
    globalFilter = device.sampler();
    let behind = device.sampler(Filter.Linear, AddressMode.Clamp, Comparison.Greater);
    for (int round = 0; round < 2; round++)
    {
        __GPU_FOREACH(device, uint3(1, 1, 1), LAMBDA(uint3 id) {
            found[0] = image.SampleLevel(smooth, float2(0.625, 0.5), 0);
            found[1] = material.at(1.25);
            found[2] = globalImage.SampleLevel(globalFilter, float2(0, 0.5), 0);
            found[3] = image.SampleCmpLevelZero(behind, float2(0.625, 0.5), 10);
        });
        // The next round must sample what this kernel writes.
        __GPU_FOREACH(device, uint3(2, 1, 1), LAMBDA(uint3 id) { image[id.xy] *= 2; });
        printf("%g %g %g %g %g\n", found[0], found[1], found[2], found[3], material.at(0));
    }
    // CHECK: 14 16 12 0.25 16
    // CHECK-NEXT: 28 32 24 0 32

    let line = device.texture1D<int2>(3);
    let volume = device.texture3D<uint>(2, 3, 4, 2);
    let typed = device.typedBuffer<float3>(2);
    let faces = device.texture2DArray<float>(1, 1, 6);
    for (uint face = 0; face < 6; face++) faces[uint3(0, 0, face)] = face;
    let cube = device.textureCube(faces);
    volume.mips[1][uint3(0, 0, 1)] = 5;
    __GPU_FOREACH(device, uint3(1, 1, 1), LAMBDA(uint3 id) {
        line[2] = int2(-1, volume.mips[1][uint3(0, 0, 1)]);
        typed[1] = cube.SampleLevel(smooth, float3(0, -1, 0), 0) + float3(0, 1, 2);
    });
    uint width, height, depth, levels;
    volume.GetDimensions(1, width, height, depth, levels);
    printf("%d %d %g %u %u %u %u\n", line[2].x, line[2].y, typed[1].z, width, height, depth, levels);
    // CHECK-NEXT: -1 5 5 1 1 2 2
    return 0;
}
