// The `double` functions that kernels compute in Slang, against the C library's values.

//TEST:COMPARE_COMPUTE(filecheck-buffer=CHECK):-output-using-type -render-feature double
//TEST_INPUT:ubuffer(data=[0 0], stride=4):out,name=outputBuffer
// CHECK: {{^18$}}
// CHECK-NEXT: {{^0$}}

#include "expect.slangh"

void test()
{
    EXPECT(near(sin(0.75l + zero), 0.6816387600233341l, 1e-14l));
    EXPECT(near(sin(1000.5l + zero), 0.9952739571052135l, 1e-14l));
    EXPECT(near(cos(-2.5l + zero), -0.8011436155469337l, 1e-14l));
    EXPECT(near(tan(1.25l + zero), 3.0095696738628313l, 1e-14l));
    EXPECT(near(asin(0.3l + zero), 0.3046926540153975l, 1e-14l));
    EXPECT(near(acos(-0.6l + zero), 2.214297435588181l, 1e-14l));
    EXPECT(near(atan(7.5l + zero), 1.4382447944982226l, 1e-14l));
    EXPECT(near(exp(-20.25l + zero), 1.6052280551856116e-09l, 1e-14l));
    EXPECT(near(exp2(10.5l + zero), 1448.1546878700494l, 1e-14l));
    EXPECT(near(log(1e-200l + zero), -460.51701859880916l, 1e-14l));
    EXPECT(near(log2(1.001l + zero), 0.0014419741739063218l, 1e-14l));
    EXPECT(near(sinh(0.01l + zero), 0.010000166667500003l, 1e-14l));
    EXPECT(near(cosh(3.0l + zero), 10.067661995777765l, 1e-14l));
    EXPECT(near(tanh(-0.4l + zero), -0.3799489622552249l, 1e-14l));
    EXPECT(near(pow(1.5l + zero, 2.25l), 2.4900343193257237l, 1e-14l) && pow(-2.0l + zero, 3.0l) == -8);
    EXPECT(near(atan2(1.0l + zero, -2.0l), 2.677945044588987l, 1e-14l));
    EXPECT(isnan(log(-1.0l + zero)) && isinf(exp(1000.0l + zero)) && exp(-1000.0l + zero) == 0);
    double tenth = 0.1;
    EXPECT(tenth == 0.1l && double(0.1f) != 0.1l);
}
