// Cube faces and their orientation. A texel holds 10 * (face + 1) + 2 * row + column.

//TEST:COMPARE_COMPUTE(filecheck-buffer=CHECK):-output-using-type
//TEST_INPUT:ubuffer(data=[0 0], stride=4):out,name=outputBuffer
// CHECK: {{^9$}}
// CHECK-NEXT: {{^0$}}

#include "../language/expect.slangh"

//TEST_INPUT:TextureCube(size=2, mipMaps=1, format=R32Float, data=[10.0 11.0 12.0 13.0 20.0 21.0 22.0 23.0 30.0 31.0 32.0 33.0 40.0 41.0 42.0 43.0 50.0 51.0 52.0 53.0 60.0 61.0 62.0 63.0]):name=cube
TextureCube<float> cube;
//TEST_INPUT:TextureCube(size=1, arrayLength=2, format=R32Float, data=[1.0 2.0 3.0 4.0 5.0 6.0 7.0 8.0 9.0 10.0 11.0 12.0]):name=cubes
TextureCubeArray<float> cubes;
//TEST_INPUT:Sampler(addressMode=clamp):name=smooth
SamplerState smooth;
//TEST_INPUT:Sampler(filteringMode=point, addressMode=clamp):name=sharp
SamplerState sharp;

float towards(float x, float y, float z) { return cube.SampleLevel(sharp, float3(x + zero, y, z), 0); }

void test()
{
    EXPECT(towards(2, 1, 1) == 10 && towards(2, 1, -1) == 11 && towards(2, -1, 1) == 12);
    EXPECT(towards(-2, 1, -1) == 20 && towards(-2, 1, 1) == 21 && towards(-2, -1, -1) == 22);
    EXPECT(towards(-1, 2, -1) == 30 && towards(1, 2, -1) == 31 && towards(-1, 2, 1) == 32);
    EXPECT(towards(-1, -2, 1) == 40 && towards(1, -2, 1) == 41 && towards(-1, -2, -1) == 42);
    EXPECT(towards(-1, 1, 2) == 50 && towards(1, 1, 2) == 51 && towards(-1, -1, 2) == 52);
    EXPECT(towards(1, 1, -2) == 60 && towards(-1, 1, -2) == 61 && towards(1, -1, -2) == 62);
    // On the seam of +X and +Z: 10, 12, 51 and 53 alike.
    EXPECT(near(cube.SampleLevel(smooth, float3(1, 0, 1), 0), 31.5, 0.01));
    EXPECT(cubes.SampleLevel(sharp, float4(0, -1, 0, 1), 0) == 10 && cubes.SampleLevel(sharp, float4(0, 0, 1, 0), 0) == 5);
    uint width, height, count;
    cubes.GetDimensions(width, height, count);
    EXPECT(width == 1 && height == 1 && count == 2);
}
