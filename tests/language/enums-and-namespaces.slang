// Enums, namespaces and aliases.

//TEST:COMPARE_COMPUTE(filecheck-buffer=CHECK):-output-using-type
//TEST_INPUT:ubuffer(data=[0 0], stride=4):out,name=outputBuffer
// CHECK: {{^4$}}
// CHECK-NEXT: {{^0$}}

#include "expect.slangh"

[Flags] enum Access : uint { Read, Write, Run }
enum Level { Low = -1, Middle, High = Middle + 10 }
[UnscopedEnum] enum Axis { X, Y }
extension Level { int doubled() { return int(this) * 2; } }
namespace outer.inner { int value() { return 1; } static const int size = 3; }
namespace outer { int value() { return inner::value() + 1; } }
namespace other { typealias Row<T> = T[outer.inner.size]; }
using namespace other;

void test()
{
    Access access = Access.Read | Access.Run;
    access ^= Access(1 + zero);
    EXPECT(uint(access) == 4 && (access & Access.Write) == Access(0));
    EXPECT(Level.High.doubled() == 20 && Level(zero) == Level.Middle && Level.Low < Level.Middle);
    EXPECT(int2(5, 6)[Y] == 6);
    Row<int> row;
    EXPECT(outer.value() == 2 && row.getCount() == 3);
}
