interface IValue { int get() { return 0; } }
struct Plain : IValue { int get() { return 1; } } //~ E0206 needs `override`
extension IValue {} //~ E0206
const float gain = 2.0; //~ E0206 write `static const`
groupshared int shared_total = 1; //~ E0206
struct Hidden {}
public Hidden reveal() { return {}; } //~ E0204
void scale<let F : float>() {} //~ E0206
[numthreads(1, 1, 1)] void kernel(float3 id : SV_DispatchThreadID) {} //~ E0208
[numthreads(1, 1, 1)] void other(uint id : SV_Nonsense) {} //~ E0208
enum Fault { Any }
void risky() throws Fault {}
void careless() { risky(); } //~ E0308 needs `try`
void uncaught() { try risky(); } //~ E0308 nothing catches
