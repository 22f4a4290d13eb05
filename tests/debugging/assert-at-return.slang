// A failure that nothing waits for ends the program, after all that its kernel printed.

//TEST:EXECUTABLE(filecheck=CHECK):

export int main()
{
    __GPU_FOREACH(Device.open(), uint3(3, 1, 1), LAMBDA(uint3 id)
    {
        printf("thread %u\n", id.x);
        assert(id.x < 2, "only \"two\" {threads}, 100%d");
    });
    return 0;
}

// CHECK: result code = 1
// CHECK: error: assertion failed: only "two" {threads}, 100%d
// CHECK-NEXT: assert-at-return.slang:10:
// CHECK: thread (2, 0, 0)
// CHECK: standard output = {
// CHECK-NEXT: thread 0
// CHECK-NEXT: thread 1
// CHECK-NEXT: thread 2
