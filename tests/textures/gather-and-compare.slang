// A gather goes counterclockwise from the lower left, and a comparison comes before the filter.

//TEST:COMPARE_COMPUTE(filecheck-buffer=CHECK):-output-using-type
//TEST_INPUT:ubuffer(data=[0 0], stride=4):out,name=outputBuffer
// CHECK: {{^10$}}
// CHECK-NEXT: {{^0$}}

#include "../language/expect.slangh"

//TEST_INPUT:Texture2D(size=2, format=RG32Float, data=[1.0 10.0 2.0 20.0 3.0 30.0 4.0 40.0]):name=pairs
Texture2D<float2> pairs;
//TEST_INPUT:Texture2D(size=2, format=R32Sint, data=[-1 -2 -3 -4]):name=numbers
Texture2D<int> numbers;
//TEST_INPUT:Texture2D(size=2, format=D32Float, data=[0.2 0.4 0.6 0.8]):name=depths
DepthTexture2D depths;
//TEST_INPUT:Sampler(depthCompare, addressMode=clamp):name=nearer
SamplerComparisonState nearer;
//TEST_INPUT:Sampler(addressMode=clamp):name=smooth
SamplerState smooth;
//TEST_INPUT:Sampler(filteringMode=point, addressMode=clamp):name=sharp
SamplerState sharp;

void test()
{
    let uv = float2(0.5 + zero);
    EXPECT(pairs.Gather(sharp, uv) == float4(3, 4, 2, 1));
    EXPECT(pairs.GatherGreen(smooth, uv) == float4(30, 40, 20, 10));
    EXPECT(pairs.GatherAlpha(smooth, uv) == 1);
    EXPECT(pairs.GatherRed(sharp, uv, int2(1, 0)) == float4(4, 4, 2, 2));
    EXPECT(pairs.GatherRed(sharp, uv, int2(0, 0), int2(1, 0), int2(0, 1), int2(1 + zero, 1)) == float4(1, 2, 3, 4));
    EXPECT(numbers.Gather(sharp, uv) == int4(-3, -4, -2, -1));
    EXPECT(depths.SampleCmpLevelZero(nearer, uv, 0.7) == 0.25 && depths.SampleCmpLevelZero(nearer, uv, 0.3) == 0.75);
    EXPECT(depths.SampleCmp(nearer, float2(0.25), 0.2) == 0 && depths.SampleCmp(nearer, float2(0.25), 0.1) == 1);
    EXPECT(depths.GatherCmp(nearer, uv, 0.5) == float4(1, 1, 0, 0));
    EXPECT(near(depths.SampleLevel(smooth, uv, 0), 0.5));
}
