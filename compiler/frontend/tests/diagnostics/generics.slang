// A generic body is checked against its constraints, although nothing instantiates it.

interface IShape { float area(); associatedtype Unit : IInteger; }
struct Dot : IShape { typealias Unit = int; } //~ E0402 float area()
struct Odd : IShape { typealias Unit = float; float area() { return 0; } } //~ E0401
struct Wrapper<T : IShape> { T shape; }

float perimeter<T : IShape>(T shape) { return shape.perimeter(); } //~ E0203
T add<T>(T a, T b) { return a + b; } //~ E0305
float area<T : IShape>(T shape) { return shape.area(); }
T make<T>() { return {}; }

void f()
{
    area(1); //~ E0401 `int` does not conform to `IShape`
    Wrapper<int> wrapper; //~ E0401
    make(); //~ E0400 cannot infer `T`
    Wrapper<Dot, Dot> two; //~ E0400
}
