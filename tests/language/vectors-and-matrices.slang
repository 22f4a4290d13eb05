// Swizzles, conversions and products.

//TEST:COMPARE_COMPUTE(filecheck-buffer=CHECK):-output-using-type
//TEST_INPUT:ubuffer(data=[0 0], stride=4):out,name=outputBuffer
// CHECK: {{^12$}}
// CHECK-NEXT: {{^0$}}

#include "expect.slangh"

void test()
{
    float4 v = float4(float2(1, 2), 3, 4 + zero);
    EXPECT(v.wzyx == float4(4, 3, 2, 1));
    v.zx = v.xz;
    v.yw.y += 10;
    EXPECT(v == float4(3, 2, 1, 14));
    EXPECT((int2)v == int2(3, 2) && v[zero + 3].xx == 14);
    EXPECT((v > 2 ? v : -1) == float4(3, -1, -1, 14));

    float2x3 m = { 1, 2, 3, 4, 5, 6 + zero };
    EXPECT(mul(m, float3(1, 0, 2)) == float2(7, 16));
    EXPECT(mul(float2(1, 2), m) == float3(9, 12, 15));
    EXPECT(mul(m, transpose(m)) == float2x2(14, 32, 32, 77));
    m._m00_m12 = m._23_11;
    EXPECT(m * 2 == float2x3(12, 4, 6, 8, 10, 2));
    EXPECT((float2x2)m == float2x2(6, 2, 4, 5) && m[zero + 1][2] == 1);
    EXPECT(determinant(float4x4(2, 0, 0, 1, 0, 3, 0, 0, 0, 0, 4 + zero, 0, 1, 0, 0, 1)) == 12);
    EXPECT(cross(float3(1, zero, 0), float3(0, 1, 0)) == float3(0, 0, 1));
    int2x2 integers = int2x2(7) % int2x2(2, 3, 4, 5 + zero);
    EXPECT(integers == int2x2(1, 1, 3, 2));
}
