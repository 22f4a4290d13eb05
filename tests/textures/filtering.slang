// Nearest and linear filtering, layers and offsets. Texel centres lie at (i + 0.5) / size.

//TEST:COMPARE_COMPUTE(filecheck-buffer=CHECK):-output-using-type
//TEST_INPUT:ubuffer(data=[0 0], stride=4):out,name=outputBuffer
// CHECK: {{^12$}}
// CHECK-NEXT: {{^0$}}

#include "../language/expect.slangh"

//TEST_INPUT:Texture1D(size=4, format=R32Float, data=[1.0 2.0 4.0 8.0]):name=line
Texture1D<float> line;
//TEST_INPUT:Texture2D(size=2, format=R32Float, data=[0.0 10.0 20.0 50.0]):name=square
Texture2D<float> square;
//TEST_INPUT:Texture3D(size=2, format=R32Float, data=[0.0 1.0 2.0 3.0 4.0 5.0 6.0 15.0]):name=volume
Texture3D<float> volume;
//TEST_INPUT:Texture2D(size=1, arrayLength=3, format=R32Float, data=[5.0 6.0 7.0]):name=layers
Texture2DArray<float> layers;
//TEST_INPUT:TextureSampler2D(size=2, format=R32Float, filteringMode=point, data=[1.0 2.0 3.0 4.0]):name=combined
Sampler2D<float> combined;
//TEST_INPUT:Sampler(addressMode=clamp):name=smooth
SamplerState smooth;
//TEST_INPUT:Sampler(filteringMode=point, addressMode=clamp):name=sharp
SamplerState sharp;

void test()
{
    let middle = 0.5 + zero;
    EXPECT(near(line.SampleLevel(smooth, middle, 0), 3) && near(line.SampleLevel(smooth, 0.6875, 0), 5));
    EXPECT(line.SampleLevel(sharp, 0.49, 0) == 2 && line.SampleLevel(sharp, 0.51, 0, 1) == 8);
    EXPECT(near(square.SampleLevel(smooth, float2(middle), 0), 20));
    // A quarter of the way across and three quarters down: 2.5 and 27.5, blended.
    EXPECT(near(square.SampleLevel(smooth, float2(0.375, 0.625), 0), 21.25));
    EXPECT(square.SampleLevel(sharp, float2(0.6, 0.4), 0) == 10 && square.Sample(sharp, float2(0.4, 0.6)) == 20);
    EXPECT(square.SampleLevel(sharp, float2(0.25), 0, int2(1, 1)) == 50);
    EXPECT(square.SampleLevel(sharp, float2(0.25), 0, int2(zero, 1 + zero)) == 20);
    EXPECT(near(volume.SampleLevel(smooth, float3(middle), 0), 4.5));
    EXPECT(near(volume.SampleLevel(smooth, float3(0.75, 0.25, middle), 0), 3));
    EXPECT(layers.SampleLevel(smooth, float3(middle, middle, 0.6), 0) == 6);
    EXPECT(layers.SampleLevel(smooth, float3(0, 0, -3), 0) == 5 && layers.SampleLevel(smooth, float3(0, 0, 9), 0) == 7);
    EXPECT(combined.SampleLevel(float2(0.1, 0.9), 0) == 3 && combined.Load(int3(1, 0, 0)) == 2);
}
