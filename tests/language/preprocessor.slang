// Macros, conditions and literals.

//TEST:COMPARE_COMPUTE(filecheck-buffer=CHECK):-output-using-type
//TEST_INPUT:ubuffer(data=[0 0], stride=4):out,name=outputBuffer
// CHECK: {{^9$}}
// CHECK-NEXT: {{^0$}}

#include "expect.slangh"

#define TWICE(x) ((x) + (x))
#define JOIN(a, b) a##b
#define COUNT(...) PICK(__VA_ARGS__, 3, 2, 1)
#define PICK(a, b, c, n, ...) n
#define CALL(f) f(4)
#define LONG 1 + \
    2

static const int self = 5;
#define self (self + 1)

#if defined(TWICE) && !defined MISSING && (1 << 3) > 7 && MISSING == 0
static const int branch = 1;
#elif 1 / 0
#error never read
#else
what ' is not even tokens
#endif

void test()
{
    int JOIN(va, lue) = 3 + zero;
    EXPECT(TWICE(TWICE(value)) == 12);
    EXPECT(COUNT(a) + COUNT(a, (b, c)) * 10 == 21);
    EXPECT(CALL(TWICE) == 8);
    EXPECT(self == 6);
    EXPECT(LONG == 3 && branch == 1);
    EXPECT(0x10 + 0b11 + 010 + 'a' + '\n' == 134);
    EXPECT(0xFFFFFFFF > 0 && -2147483648 < 0 && 4294967296 > 0);
    EXPECT(0x1.8p1 == 3.0 && .5f == 0.5 && 1e2 == 100.0);
    EXPECT(asuint(8388608.5000000000000000001f) == 0x4B000001);
}
