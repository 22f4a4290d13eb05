// Names that are Rust's keywords, that generated code uses, or that collide in Rust's style.

//TEST:EXECUTABLE(filecheck=CHECK):

struct Self { int fn; int _; }
struct Globals { int impl; }
struct Ok { int fooBar; int foo_bar; }

static int globals = 1;
static const int GLOBALS[2] = { 2, 3 };

int program(int stack) { return stack == 0 ? globals++ : program(stack - 1); }
int doThing() { return 10; }
int do_thing() { return 20; }

[shader("compute")]
[numthreads(1, 1, 1)]
void loop(uniform RWStructuredBuffer<int> data, uniform int device, uniform int grid)
{
    data[0] = device * grid;
}

export int main()
{
    Self match = { 1, 2 };
    Globals rt = { 3 };
    Ok Err = { 4, 5 };
    int DoThing = doThing() + do_thing();
    int value = program(2) + program(0);
    int v1 = GLOBALS[globals - 2];
    printf("%d %d %d %d %d %d %d %d\n", match.fn, match._, rt.impl, Err.fooBar, Err.foo_bar, DoThing, value, v1);
    // CHECK: 1 2 3 4 5 30 3 3

    let unsafe = Device.open();
    let crate = unsafe.buffer<int>(1);
    __GPU_FOREACH(unsafe, uint3(1, 1, 1), LAMBDA(uint3 id) { loop(crate, 6, 7); });
    printf("%d\n", crate[0]);
    // CHECK-NEXT: 42
    return 0;
}
