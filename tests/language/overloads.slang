// Which function a call means.

//TEST:COMPARE_COMPUTE(filecheck-buffer=CHECK):-output-using-type
//TEST_INPUT:ubuffer(data=[0 0], stride=4):out,name=outputBuffer
// CHECK: {{^8$}}
// CHECK-NEXT: {{^0$}}

#include "expect.slangh"

int kind(int) { return 1; }
int kind(uint) { return 2; }
int kind(float) { return 3; }
int kind(float2) { return 4; }
int widest(float) { return 1; }
int widest(int) { return 2; }
int narrow<T>(T value) { return 1; }
int narrow<T : IArithmetic>(T value) { return 2; }
int narrow<T>(vector<T, 2> value) { return 3; }
int narrow(bool value) { return 4; }
int sum(int a, int b = 10, int c = 100) { return a + b + c; }
int prototype(int);
int prototype(int value) { return value + 1; }
float min(float a, float b) { return 42; }
struct Empty {}
int total(int values[]) { int sum = 0; for (int i = 0; i < values.getCount(); i++) sum += values[i]; return sum; }
void split(float value, out int whole, inout float rest) { whole = int(value); rest += frac(value); }

void test()
{
    EXPECT(kind(zero) == 1 && kind(1u) == 2 && kind(1.0) == 3 && kind(int2(1)) == 4);
    EXPECT(widest(true) == 2 && widest(1u) == 2);
    EXPECT(narrow(Empty()) == 1 && narrow(1.5) == 2 && narrow(true) == 4 && narrow(bool2(true)) == 3);
    EXPECT(sum(1) == 111 && sum(1, 2) == 103);
    EXPECT(prototype(zero) == 1);
    EXPECT(min(1.0, 2.0) == 42 && min(1, 2) == 1);
    int three[] = { 1, 2, 3 };
    EXPECT(total(three) == 6 && total({ 4, 5 }) == 9);
    uint whole;
    float2 rests = 1;
    split(2.5 + zero, whole, rests.y);
    EXPECT(whole == 2 && all(rests == float2(1, 1.5)));
}
