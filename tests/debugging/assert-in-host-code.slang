// In host code an assertion is a fault at once.

//TEST:EXECUTABLE(filecheck=CHECK):

export int main()
{
    assert(Args.count == 0);
    assert(Args.count
           == 7);
    printf("not reached\n");
    return 0;
}

// CHECK: result code = 1
// CHECK: error: assertion failed: Args.count == 7
// CHECK-NEXT: assert-in-host-code.slang:8:12
// CHECK-NOT: not reached
