// The float functions, against values worked out elsewhere.

//TEST:COMPARE_COMPUTE(filecheck-buffer=CHECK):-output-using-type
//TEST_INPUT:ubuffer(data=[0 0], stride=4):out,name=outputBuffer
// CHECK: {{^8$}}
// CHECK-NEXT: {{^0$}}

#include "expect.slangh"

void test()
{
    let x = 0.75 + zero;
    EXPECT(near(sin(x), 0.6816388) && near(cos(x), 0.7316889) && near(atan2(-x, -1.0), -2.4980915));
    EXPECT(near(exp(x), 2.117) && near(log10(x), -0.1249387) && near(pow(x, 2.5), 0.4871393));
    EXPECT(near(smoothstep(0.5, 1.5, x), 0.15625) && lerp(2, 6, x) == 5 && sign(-x) == -1);
    EXPECT(fmod(-x, 0.5) == -0.25 && frac(-x) == 0.25 && round(float2(x * 2, 2.5)) == 2);
    int exponent;
    EXPECT(frexp(x * 16, exponent) == 0.75 && exponent == 4);
    EXPECT(isinf(asfloat(0x7F800000 + zero)) && isnan(asfloat(0x7FC00000 + zero)) && isfinite(x));
    EXPECT(near(length(float2(3, 4 + zero)), 5) && near(normalize(float3(0, x, 0)).y, 1));
    EXPECT(reflect(float2(1, -1), float2(zero, 1)) == float2(1, 1));
}
