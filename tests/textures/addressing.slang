// What each addressing mode finds outside a row of 1, 2, 3, 4.

//TEST:COMPARE_COMPUTE(filecheck-buffer=CHECK):-output-using-type
//TEST_INPUT:ubuffer(data=[0 0], stride=4):out,name=outputBuffer
// CHECK: {{^6$}}
// CHECK-NEXT: {{^0$}}

#include "../language/expect.slangh"

//TEST_INPUT:Texture2D(size=4, format=RGBA8Unorm, data=[1 2 3 4]):name=image
Texture2D image;
//TEST_INPUT:Sampler(addressMode=repeat):name=repeating
SamplerState repeating;
//TEST_INPUT:Sampler(addressMode=mirror, filteringMode=point):name=mirrored
SamplerState mirrored;
//TEST_INPUT:Sampler(addressMode=clamp):name=clamped
SamplerState clamped;
//TEST_INPUT:Sampler(addressMode=border):name=bordered
SamplerState bordered;
//TEST_INPUT:Texture2D(size=3, format=R32Float, data=[10.0 20.0 40.0]):name=odd
Texture2D<float> odd;

int at(SamplerState state, int texel) { return int(round(255 * image.SampleLevel(state, float2(texel + zero + 0.5, 0.5) / 4, 0).x)); }
float across(SamplerState state, float u) { return odd.SampleLevel(state, float2(u + zero, 0.5 / 3), 0); }

void test()
{
    EXPECT(at(repeating, 4) == 1 && at(repeating, -1) == 4 && at(repeating, -7) == 2 && at(repeating, 402) == 3);
    EXPECT(at(mirrored, 4) == 4 && at(mirrored, 7) == 1 && at(mirrored, 9) == 2 && at(mirrored, -1) == 1 && at(mirrored, -6) == 3);
    EXPECT(at(clamped, -5) == 1 && at(clamped, 4) == 4 && at(clamped, 1000) == 4);
    EXPECT(at(bordered, -1) == 0 && at(bordered, 4) == 0 && at(bordered, 3) == 4);
    // On an edge, half comes from outside.
    EXPECT(near(across(repeating, 0), 25, 0.01) && near(across(repeating, -2), 25, 0.01));
    EXPECT(near(across(clamped, 1), 40, 0.01) && near(across(bordered, 1), 20, 0.01));
}
