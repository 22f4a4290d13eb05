// Initializers, constructors, properties, subscripts and operators.

//TEST:COMPARE_COMPUTE(filecheck-buffer=CHECK):-output-using-type
//TEST_INPUT:ubuffer(data=[0 0], stride=4):out,name=outputBuffer
// CHECK: {{^12$}}
// CHECK-NEXT: {{^0$}}

#include "expect.slangh"

struct Defaults { int a = 3; int b = a + 1; int c; }
struct Counter
{
    int value;
    __init() { value = 100; }
    __init(int start) { if (start < 0) return; value = start; }
    [mutating] int next() { return value++; }
    property int doubled { get { return value * 2; } set { value = newValue / 2; } }
    static int made = 7;
}
struct Holder { Counter counters[2]; float2 at; }
struct Grid
{
    int2 cells[4];
    __subscript(int x, int y) -> int2 { get { return cells[y * 2 + x]; } set(cell) { cells[y * 2 + x] = cell; } }
}
struct Pair { int items[2]; __subscript(int at) -> int { ref { return items[1 - at]; } } }
struct Base { int id; int twice() { return id * 2; } }
struct Derived : Base { int extra; }
struct Flags { uint low : 3; int signedPart : 4; bool on : 1; }
struct Money { int cents; }
Money operator+(Money a, Money b) { return { a.cents + b.cents }; }
int idOf(Base base) { return base.id; }
struct Hit { float3 normal; float depth; int id; }
struct Timed : Hit { float time; }
struct Logged { int reads; property int value { [mutating] get { return reads++; } set { reads += newValue; } } }
void setToTen(out int value) { value = 10; }

void test()
{
    Defaults partial = { 5 + zero };
    EXPECT(partial.b == 6 && partial.c == 0 && Defaults().b == 4);
    Holder holder;
    EXPECT(holder.counters[1].value == 100 && Counter(-1).value == 0 && Counter.made == 7);
    holder.counters[zero].doubled += 2;
    EXPECT(holder.counters[0].next() == 101 && holder.counters[0].value == 102);
    Grid grid = { 1, 2, 3, 4, 5, 6, 7, 8 };
    grid[1, zero].yx += int2(10, 20);
    EXPECT(grid.cells[1] == int2(23, 14));
    Pair pair = { 1, 2 };
    pair[zero] += 5;
    EXPECT(pair[0] == 7 && pair.items[1] == 7);
    Derived derived = { 4, 9 };
    EXPECT(derived.twice() == 8 && idOf(derived) == 4 && derived.extra == 9);
    Flags flags = { 9, -3 + zero, true };
    flags.low += 2;
    EXPECT(flags.low == 3 && flags.signedPart == -3 && flags.on && sizeof(Flags) == 4);
    Money money = { 5 };
    money += Money(6);
    EXPECT(money == Money(11) && money != Money(12));
    Hit each = { 2 + zero, 5 }, flat = { 1, 2, 3, 4 };
    EXPECT(all(each.normal == 2) && each.depth == 5 && flat.normal.y == 2 && flat.depth == 4 && Hit(1, 6).depth == 6);
    float2x3 rows = { 1, 2 }, same = { 3 };
    EXPECT(rows[0][2] == 1 && rows[1][0] == 2 && same[1][2] == 3 && __default<Defaults>().b == 4);
    Timed timed = { 2, 5, 6, 7 + zero };
    EXPECT(timed.normal.z == 2 && timed.id == 6 && timed.time == 7);
    Logged logged = { zero };
    setToTen(logged.value);
    EXPECT(logged.reads == 10);
}
