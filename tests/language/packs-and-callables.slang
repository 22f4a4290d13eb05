// Types chosen by a pack, functions as values, and the library's smaller names.

//TEST:COMPARE_COMPUTE(filecheck-buffer=CHECK):-output-using-type
//TEST_INPUT:ubuffer(data=[0 0], stride=4):out,name=outputBuffer
// CHECK: {{^6$}}
// CHECK-NEXT: {{^0$}}

#include "expect.slangh"

interface IDigits { int value(int lead); }
struct NoDigits : IDigits { int value(int lead) { return lead; } }

struct Digits<let First : int, let each Rest : int> : IDigits
{
    __packBranch(Rest, NoDigits, Digits<__first(Rest), __trimFirst(Rest)>) rest;
    int value(int lead) { return rest.value(lead * 10 + First); }
}

float half_of(IFunc<float, int> f) { return f(7 + zero) / 2; }
int width<T>(T value) { return 1; }
int width<T, let N : int>(vector<T, N> value) { return N; }

void test()
{
    Digits<4, 0, 9> digits;
    EXPECT(digits.value(zero) == 409);
    EXPECT(half_of((int x) => x) == 3.5 && half_of(width<int>) == 0.5);
    EXPECT(getStringHash("ab") == 97 * 65599 + 98);
    EXPECT(int4(7, int2(1, 2)) == int4(7, 7, 1, 2));
    EXPECT(unpackInt4x8ToInt32(packInt4x8Clamp(int4(-300, zero, 5, 300))) == int4(-128, 0, 5, 127));
    EXPECT(__isFloat<half>() && !__isFloat<int>() && __isSignedInt<int8_t>() && !__isInt<bool>());
}
