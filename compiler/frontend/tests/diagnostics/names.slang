struct Light { float intensity; private int secret; }
namespace a { int shared() { return 1; } static const int value = 1; }
namespace b { static const int value = 2; }
using a;
using b;

float f(Light light)
{
    int counter = 0;
    int counter = 1; //~ E0202
    countr++; //~ E0200 did you mean `counter`?
    light.secret = 1; //~ E0204
    return light.intensty + 1; //~ E0203 did you mean `intensity`?
}

int g() { return value; } //~ E0201
Unknown h(int x) { return x; } //~ E0200
int i() { return h(1).anything; }
int i() { return 2; } //~ E0202
struct Ring { Ring next; } //~ E0205
typealias Loop = Loop; //~ E0205
int j() { return Light; } //~ E0307
int k() { return misspelled<float>(); } //~ E0200 cannot find `misspelled`
RayQuery<0> query; //~ E0900 does not support `RayQuery`
T size<T : IFloat>(T x) { return abs(x); } //~ E0301 __BuiltinFloatingPointType
