// Imports, includes, visibility and link-time definitions.

//TEST:COMPARE_COMPUTE(filecheck-buffer=CHECK):-output-using-type
//TEST_INPUT:ubuffer(data=[0 0], stride=4):out,name=outputBuffer
// CHECK: {{^3$}}
// CHECK-NEXT: {{^0$}}

#include "../expect.slangh"

import geometry;

export static const int kScale = 3;
export struct Chosen : IWeight = Heavy;
struct Heavy : IWeight { static int weight() { return 50; } }
int hidden() { return 1; }

void test()
{
    EXPECT(area(Square(2 + zero)) == 12);
    EXPECT(shapes.sides() == 4 && hidden() == 1);
    EXPECT(chosenWeight() == 50);
}
