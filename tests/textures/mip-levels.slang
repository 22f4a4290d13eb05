// Choosing a mip level. The three levels hold 0, 10 and 40.

//TEST:COMPARE_COMPUTE(filecheck-buffer=CHECK):-output-using-type
//TEST_INPUT:ubuffer(data=[0 0], stride=4):out,name=outputBuffer
// CHECK: {{^11$}}
// CHECK-NEXT: {{^0$}}

#include "../language/expect.slangh"

//TEST_INPUT:Texture2D(size=4, format=R32Float, data=[0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 10.0 10.0 10.0 10.0 40.0]):name=image
Texture2D<float> image;
//TEST_INPUT:Sampler(addressMode=clamp):name=smooth
SamplerState smooth;
//TEST_INPUT:Sampler(filteringMode=point, addressMode=clamp):name=sharp
SamplerState sharp;

void test()
{
    let uv = float2(0.5 + zero);
    EXPECT(image.SampleLevel(smooth, uv, 1) == 10 && near(image.SampleLevel(smooth, uv, 1.5), 25));
    EXPECT(near(image.SampleLevel(smooth, uv, 0.25), 2.5));
    EXPECT(image.SampleLevel(smooth, uv, -3) == 0 && image.SampleLevel(smooth, uv, 9) == 40);
    EXPECT(image.SampleLevel(sharp, uv, 1.4) == 10 && image.SampleLevel(sharp, uv, 1.6) == 40);
    // Half of the width is two texels, and the longer gradient counts.
    EXPECT(near(image.SampleGrad(smooth, uv, float2(0.5, 0), float2(0, 0.1)), 10, 0.05));
    EXPECT(image.SampleGrad(sharp, uv, float2(0), float2(0, 1)) == 40 && image.SampleGrad(sharp, uv, 0, 0) == 0);
    EXPECT(image.SampleGrad(sharp, uv, 0, 0, 0, 1.0) == 10 && image.Sample(sharp, uv, 0, 2.0) == 40);
    EXPECT(image.SampleBias(sharp, uv, 2) == 0 && image.CalculateLevelOfDetail(sharp, uv) == 0);
    EXPECT(image.Load(int3(1, 1, 1)) == 10 && image.mips[2][uint2(0)] == 40);
    EXPECT(image.Load(int3(2, 0, 1)) == 0 && image.Load(int3(0, 0, 3)) == 0 && image.Load(int3(0, 0, 18)) == 0);
    uint width, height, levels;
    image.GetDimensions(1, width, height, levels);
    EXPECT(width == 2 && height == 2 && levels == 3);
}
