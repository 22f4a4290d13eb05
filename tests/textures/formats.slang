// Each format rounds and clamps what is written, and fills in the channels that it lacks.

//TEST:COMPARE_COMPUTE(filecheck-buffer=CHECK):-output-using-type
//TEST_INPUT:ubuffer(data=[0 0], stride=4):out,name=outputBuffer
// CHECK: {{^11$}}
// CHECK-NEXT: {{^0$}}

#include "../language/expect.slangh"

//TEST_INPUT:RWTexture2D(size=2, format=RGBA8Unorm, data=[0x80FF3300]):name=unorm8
RWTexture2D<float4> unorm8;
//TEST_INPUT:RWTexture1D(size=2, format=RGBA8Snorm, data=[0x00817F80]):name=snorm8
RWTexture1D<float4> snorm8;
//TEST_INPUT:RWTexture1D(size=2, format=RG16Float, data=[0xC0003E00]):name=halves
RWTexture1D<float4> halves;
//TEST_INPUT:RWTexture1D(size=2, format=RGBA16Sint, data=[0x0002FFFF 0x80007FFF]):name=shorts
RWTexture1D<int4> shorts;
//TEST_INPUT:RWTexture1D(size=4, format=R8Uint, data=[0x04030201]):name=bytes
RWTexture1D<uint4> bytes;
//TEST_INPUT:Texture2D(size=1, format=R8Unorm, data=[51]):name=grey
Texture2D grey;
//TEST_INPUT:ubuffer(data=[0x00020001 0xFFFF0003], format=RG16Uint):name=typed
Buffer<uint2> typed;
//TEST_INPUT:ubuffer(data=[1.5 2.5], stride=4):name=floats
RWBuffer<float> floats;
//TEST_INPUT:Sampler:name=smooth
SamplerState smooth;

void test()
{
    let first = uint(zero);
    EXPECT(near(unorm8[first].y, 0.2) && unorm8[first].z == 1 && near(unorm8[first].w, 0.50196));
    unorm8[uint2(1, 1)] = float4(-1, 0.499, 7, 0.2);
    EXPECT(round(unorm8[uint2(1, 1)] * 255) == float4(0, 127, 255, 51));
    EXPECT(snorm8[first] == float4(-1, 1, -1, 0));
    snorm8[1] = float4(-2, 0.5, 2, -0.25);
    EXPECT(round(snorm8[1] * 127) == float4(-127, 64, 127, -32));
    EXPECT(halves[first] == float4(1.5, -2, 0, 1));
    halves[1] = float4(2049, 0.25, 9, 9);
    EXPECT(halves[1] == float4(2048, 0.25, 0, 1));
    EXPECT(shorts[first] == int4(-1, 2, 32767, -32768));
    shorts[1] = int4(70000, -70000, -5, 5);
    EXPECT(shorts[1] == int4(32767, -32768, -5, 5));
    bytes[1] = 300;
    EXPECT(all(bytes[first] == uint4(1, 0, 0, 1)) && bytes[1].x == 255 && bytes[2].x == 3);
    EXPECT(round(grey.SampleLevel(smooth, float2(0.5), 0) * 255) == float4(51, 0, 0, 255));
    floats[1] += 1;
    EXPECT(all(typed[first + 1] == uint2(3, 65535)) && all(typed.Load(0) == uint2(1, 2)) && floats[1] == 3.5);
}
