// Recursion works, and endless recursion is a fault and not a crash.

//TEST:EXECUTABLE(filecheck=CHECK):

bool isEven(uint n) { return n == 0 ? true : isOdd(n - 1); }
bool isOdd(uint n) { return n == 0 ? false : isEven(n - 1); }

int endless(int n) { return endless(n + 1); }

export int main()
{
    printf("%d %d\n", int(isEven(5000)), int(isOdd(5000)));
    return endless(0);
}

// CHECK: result code = 1
// CHECK: calls are nested
// CHECK-NEXT: fault-recursion.slang:8:
// CHECK: standard output
// CHECK-NEXT: 1 0
