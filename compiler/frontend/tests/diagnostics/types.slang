StructuredBuffer<int> source;
int pick(int a, float b) { return 1; }
int pick(float a, int b) { return 2; }
void set(out int a) { a = 1; }
struct S { int x; void change() { x = 1; } } //~ E0303 mark it `[mutating]`

void f(float3 v, int n)
{
    float2 small = v; //~ E0300 convert it explicitly
    pick(1, 2); //~ E0302
    pick(v); //~ E0301
    set(n + 1); //~ E0303 writes its parameter `a`
    source[0] = 1; //~ E0303 RWStructuredBuffer
    v.xx = 1; //~ E0303 repeats
    v = v | v; //~ E0305
    int a[n]; //~ E0304
    int b[2] = { 1, 2, 3 }; //~ E0306 too many
    v[3] = 0; //~ E0310
    break; //~ E0308
    switch (n) { case 1: case 1: break; } //~ E0202
    printf("%d %d", n); //~ E0311
    printf("%d", 1.5); //~ E0311
    defer return; //~ E0308
}
