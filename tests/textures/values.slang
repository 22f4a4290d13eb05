// Textures and samplers as values, in statics, arrays and interface values, and chosen at run time.

//TEST:COMPARE_COMPUTE(filecheck-buffer=CHECK):-output-using-type
//TEST_INPUT:ubuffer(data=[0 0], stride=4):out,name=outputBuffer
// CHECK: {{^6$}}
// CHECK-NEXT: {{^0$}}

#include "../language/expect.slangh"

//TEST_INPUT:set images = [Texture2D(size=2, format=R32Float, data=[1.0 3.0]), Texture2D(size=2, format=R32Float, data=[10.0 30.0])]
Texture2D<float> images[2];
//TEST_INPUT:set states = [Sampler(filteringMode=point), Sampler]
SamplerState states[2];
//TEST_INPUT:set pairs = [TextureSampler2D(size=2, format=R32Float, data=[1.0 3.0]), TextureSampler2D(size=2, format=R32Float, filteringMode=point, data=[10.0 30.0])]
Sampler2D<float> pairs[2];
//TEST_INPUT:RWTexture1D(size=1, format=R32Uint, content=zero):name=left
RWTexture1D<uint> left;
//TEST_INPUT:RWTexture1D(size=1, format=R32Uint, content=zero):name=right
RWTexture1D<uint> right;

static const float2 kAt = float2(0.625, 0.25);
static Texture2D<float> current = images[0];

interface IShade { float shade(); }
struct Flat : IShade { float shade() { return -1; } }
struct Mapped : IShade
{
    Sampler2D<float> map;
    float shade() { return map.SampleLevel(kAt, 0); }
}

IShade material(int number)
{
    if (number < 0) return Flat();
    return Mapped(pairs[number]);
}

void advance() { current = images[1]; }

void test()
{
    let one = 1 + zero;
    EXPECT(images[one].SampleLevel(states[zero], kAt, 0) == 30 && images[zero].SampleLevel(states[one], kAt, 0) == 2.5);
    EXPECT(material(zero).shade() == 2.5 && material(one).shade() == 30 && material(-one).shade() == -1);
    EXPECT(current[uint2(1, 0)] == 3);
    if (one > 0) advance();
    EXPECT(current[uint2(1, 0)] == 30);
    for (int turn = 0; turn < 3 + zero; turn++) InterlockedAdd((turn % 2 == 0 ? left : right)[0], 1u << turn);
    EXPECT(left[0] == 5 && right[0] == 2);
    // Past the end of the array there is no texture, and that reads as zero.
    EXPECT(images[one + one].SampleLevel(states[0], kAt, 0) == 0 && images[one + one][uint2(0)] == 0);
}
