// Lambdas, tuples, packs and `Optional`.

//TEST:COMPARE_COMPUTE(filecheck-buffer=CHECK):-output-using-type
//TEST_INPUT:ubuffer(data=[0 0], stride=4):out,name=outputBuffer
// CHECK: {{^8$}}
// CHECK-NEXT: {{^0$}}

#include "expect.slangh"

int apply<F : IFunc<int, int>>(F f, int value) { return f(f(value)); }
int viaType(functype (int) -> int f) { return f(10); }
int negate(int value) { return -value; }
IFunc<int, int> adder(int amount) { return (int x) => x + amount; }
void accumulate<T : IInteger>(inout int sum, T value) { sum = sum * 10 + value.toInt(); }
int digits<each T : IInteger>(expand each T values) { int sum = 0; expand accumulate(sum, each values); return sum; }
int doubled<let each N : int>() { return digits(expand 2 * each N) + countof(N) * 1000 + __last(N) * 10000; }
Optional<int> halved(int value) { if (value % 2 != 0) return none; return value / 2; }
vector<float, N> made<let N : int>(IFunc<vector<float, N>> make) { return make(); }

void test()
{
    int step = 3 + zero;
    let advance = (int x) => x + step;
    step = 100;
    EXPECT(apply(advance, 1) == 7);
    EXPECT(viaType(negate) == -10 && viaType(adder(5)) == 15);
    EXPECT(digits(1, 2u, 3 + zero) == 123 && digits() == 0);
    EXPECT(doubled<1, 4>() == 42028);
    var tuple = concat(makeTuple(1, 2.5), makeTuple(true));
    tuple._0 += 1;
    EXPECT(tuple._0 == 2 && tuple._1_0._0 == 2.5 && tuple._2);
    EXPECT(makeTuple(1, 5) < makeTuple(2 + zero, 0));
    EXPECT(halved(8 + zero).value == 4 && halved(7) == none);
    EXPECT(made(() => float2(1, 2)).y == 2 && made(() => 3).x == 3);
}
