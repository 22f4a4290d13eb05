// Loops, switches, `defer` and errors.

//TEST:COMPARE_COMPUTE(filecheck-buffer=CHECK):-output-using-type
//TEST_INPUT:ubuffer(data=[0 0], stride=4):out,name=outputBuffer
// CHECK: {{^7$}}
// CHECK-NEXT: {{^0$}}

#include "expect.slangh"

enum Fault { Small, Large = 5 }
static int trace = 0;
void note(int digit) { trace = trace * 10 + digit; }

int checked(int value) throws Fault
{
    defer note(1);
    if (value > 9) throw Fault.Large;
    return value;
}

int twice(int value) throws Fault { return 2 * try checked(value); }

int attempt(int value)
{
    do { return try twice(value); }
    catch (fault : Fault) { return -int(fault); }
}

int next() { static int counter = 10 + zero; return counter++; }

void test()
{
    int sum = 0;
outer:
    for (int i = zero; i < 5; i++)
        for (int j = 0; j < 5; j++)
        {
            if (j > i) break;
            if (i == 3) break outer;
            sum += 1;
        }
    EXPECT(sum == 6);

    int odd = 0, n = zero;
    do { if (++n % 2 == 0) continue; odd += n; } while (n < 6);
    EXPECT(odd == 9);

    for (int i = zero; i < 3; i++)
    {
        defer note(i + 1);
        switch (i) { case 0: continue; case 1: note(7); default: note(8); }
    }
    EXPECT(trace == 178283);

    trace = 0;
    EXPECT(attempt(4 + zero) == 8 && attempt(10) == -5 && trace == 11);
    EXPECT(zero != 0 && attempt(1) == 2 || trace == 11);
    $for (i in Range(1, 4)) sum += i;
    __target_switch { case hlsl: __intrinsic_asm "x"; case cpu: case wgsl: case spirv: case cuda: sum++; }
    EXPECT(sum == 13);
    EXPECT(next() == 10 && next() == 11);
}
