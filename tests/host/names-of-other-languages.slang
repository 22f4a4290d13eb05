// Names that C++ or its headers use for something else, on the host and in a kernel.

//TEST:EXECUTABLE(filecheck=CHECK):

struct Array { int errno; int Array; }
struct Flags { bool first; bool second; }
static const int BUFSIZ[2] = { 3, 4 };
static int thread = 1;

// A library's function of the same name suits these arguments better.
int min(bool a, bool b) { return 10 * int(a) + int(b); }
uint size(inout String text) { return 77; }

int _delete(int where, int __restrict__) { return where + __restrict__ * thread++; }

int everything(int i)
{
    Flags NULL = { i == 1, i == 0 };
    Array linux = { BUFSIZ[i], min(NULL.first, NULL.second) };
    return _delete(linux.errno, linux.Array) + _delete(0, 100);
}

void both(inout int first, inout int second) { first = 1; second = 2; }

export int main()
{
    let device = Device.open();
    let results = device.buffer<int>(2);
    __GPU_FOREACH(device, uint3(2, 1, 1), LAMBDA(uint3 threadIdx) {
        Flags NULL = { threadIdx.x == 1, threadIdx.x == 0 };
        Array linux = { BUFSIZ[threadIdx.x], min(NULL.first, NULL.second) };
        results[threadIdx.x] = linux.errno * 100 + linux.Array;
    });
    var text = "four";
    printf("%d %d %d %u\n", results[0], results[1], everything(1), size(text));
    // CHECK: 301 410 214 77
    both(results[0], results[0]);
    printf("%d\n", results[0]);
    // CHECK-NEXT: 2
    return 0;
}
