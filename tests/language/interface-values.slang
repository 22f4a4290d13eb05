// Values whose type is found at run time.

//TEST:COMPARE_COMPUTE(filecheck-buffer=CHECK):-output-using-type
//TEST_INPUT:ubuffer(data=[0 0], stride=4):out,name=outputBuffer
// CHECK: {{^6$}}
// CHECK-NEXT: {{^0$}}

#include "expect.slangh"

interface IMeasure { float size(); }
interface IShape
{
    associatedtype Measure : IMeasure;
    Measure measure();
    [mutating] void grow(float by);
    static int corners();
}
struct Length : IMeasure { float value; float size() { return value; } }
struct Area : IMeasure { float2 sides; float size() { return sides.x * sides.y; } }
struct Line : IShape
{
    float length;
    typealias Measure = Length;
    Length measure() { return { length }; }
    [mutating] void grow(float by) { length += by; }
    static int corners() { return 2; }
}
struct Box : IShape
{
    float2 sides;
    typealias Measure = Area;
    Area measure() { return { sides }; }
    [mutating] void grow(float by) { sides += by; }
    static int corners() { return 4; }
}
struct Stored : IMeasure { RWStructuredBuffer<int> source; float size() { return source[1] + 9; } }
int cornersOf<S : IShape>(S shape) { return S.corners(); }
IShape make(int kind) { if (kind == 0) return Line(2); return Box(float2(2, 3)); }

void test()
{
    IShape shapes[2] = { make(zero), make(zero + 1) };
    for (int i = 0; i < 2; i++) shapes[i].grow(1);
    EXPECT(shapes[0].measure().size() == 3 && shapes[1].measure().size() == 12);
    EXPECT(cornersOf(shapes[zero]) == 2 && shapes[1].corners() == 4);
    EXPECT(shapes[0] is Line && !(shapes[0] is Box) && (shapes[0] as Box) == none);
    if (let box = shapes[1] as Box) EXPECT(box.sides == float2(3, 4));
    IMeasure measure = shapes[1].measure();
    if (zero == 0) measure = Stored(outputBuffer);
    EXPECT(measure.size() == 9);
    EXPECT(createDynamicObject<IShape>(zero + 1, float2(5, 6)).measure().size() == 30);
}
