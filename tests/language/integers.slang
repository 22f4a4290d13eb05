// Integer results, which are the same on every device.

//TEST:COMPARE_COMPUTE(filecheck-buffer=CHECK):-output-using-type
//TEST_INPUT:ubuffer(data=[0 0], stride=4):out,name=outputBuffer
// CHECK: {{^13$}}
// CHECK-NEXT: {{^0$}}

#include "expect.slangh"

void test()
{
    int least = int.minValue + zero;
    EXPECT(7 / zero == 7 && 7 % zero == 0 && least / (zero - 1) == least && least % (zero - 1) == 0);
    EXPECT(1 << (33 + zero) == 2 && least >> (63 + zero) == -1);
    EXPECT(int(3e10 + zero) == int.maxValue && uint(-1.0 + zero) == 0 && int(asfloat(0x7FC00000 + zero)) == 0);
    EXPECT(uint8_t(250 + zero) + uint8_t(10) == 4 && uint8_t(7 + zero) << 8 == 0);
    EXPECT(countbits(0xF0F0u + zero) == 8 && countbits(int8_t(zero - 1)) == 8);
    EXPECT(firstbithigh(0x90 + zero) == 7 && firstbithigh(zero - 1) == ~0u && firstbitlow(0x90 + zero) == 4);
    EXPECT(reversebits(1u + zero) == 0x80000000);
    EXPECT(bitfieldExtract(0xABCD + zero, 4, 8) == -68 && bitfieldInsert(0xFFFFu, uint(zero), 4, 8) == 0xF00F);
    EXPECT(f32tof16(float3(1.5 + zero, 65520, -0x1p-24)) == uint3(0x3E00, 0x7C00, 0x8001));
    EXPECT(f16tof32(uint2(0xC100 + zero, 1)) == float2(-2.5, 0x1p-24));
    EXPECT(unpack_s8s32(pack_clamp_s8(int4(-200, -1, 5 + zero, 200))) == int4(-128, -1, 5, 127));
    EXPECT(reinterpret<uint8_t4>(0x04030201 + zero) == uint8_t4(1, 2, 3, 4));
    int sum = zero - 5, rest = sum;
    sum /= 2u;
    rest %= 3u;
    EXPECT(sum == -2 && rest == -2);
}
