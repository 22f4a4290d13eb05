// What only the names in scope can tell apart: generics from comparisons, and casts from parentheses.

//TEST:COMPARE_COMPUTE(filecheck-buffer=CHECK):-output-using-type
//TEST_INPUT:ubuffer(data=[0 0], stride=4):out,name=outputBuffer
// CHECK: {{^12$}}
// CHECK-NEXT: {{^0$}}

#include "expect.slangh"

struct Pair { int x; int y; }
int pick<let N : int>(int value) { return N * value; }
int both(bool a, bool b) { return int(a) * 10 + int(b); }
typedef int Count;
static const int early = later<2>(3);
int later<int N>(int value) { return N + value; }
// Elsewhere these names are those of types, generics or keywords.
#define SQUARE(v) ((v) * (v))
static int T = 3, Access = 4;
struct Sized { int scale; }
int expand(int value) { return value * 2; }
T minusOne<T : __BuiltinIntegerType>() { return (T) - 1; }
struct Boxed { Sized Sized = { 8 }; }

void test()
{
    int a = 1 + zero, b = 2, c = 3;
    Pair p = { 1, 5 };
    EXPECT(pick<2>(c) == 6);
    EXPECT(both(a < b, c > (a)) == 11);
    EXPECT(p.x < b && c > (p.x));
    EXPECT((Count)-a == -1 && (a) - b == -1);
    EXPECT(pick<(8 >> 2)>(a) >= 2);
    EXPECT(early == 5);
    vector<vector<int, 2>.Element, 2> v = int2(8, 4);
    v >>= 1;
    EXPECT(v == int2(4, 2));
    {
        int pick = 0;
        EXPECT(pick < b == c > (a));
    }
    EXPECT(SQUARE(T) == 9 && (Access) - 1 == 3 && minusOne<int>() == -1);
    Sized sized = { 5 + zero };
    EXPECT(sized.scale < 1 || sized.scale > (2));
    EXPECT(expand(sized.scale) == 10);
    EXPECT(Boxed().Sized.scale == 8);
}
