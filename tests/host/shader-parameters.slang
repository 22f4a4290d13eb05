// Each launch copies the shader parameters as they are then. An unset buffer is a launch error.

//TEST:EXECUTABLE(filecheck=CHECK):

uniform int amount;
RWStructuredBuffer<int> totals;
RWStructuredBuffer<int> forgotten;

export int main()
{
    let device = Device.open();
    totals = device.buffer<int>(3);
    for (int i = 0; i < 3; i++)
    {
        amount = 10 * (i + 1);
        __GPU_FOREACH(device, uint3(1, 1, 1), LAMBDA(uint3 id) { totals[i] = amount; });
    }
    amount = 0;
    printf("%d %d %d\n", totals[0], totals[1], totals[2]);

    __GPU_FOREACH(device, uint3(1, 1, 1), LAMBDA(uint3 id) { forgotten[0] = 1; });
    printf("not reached\n");
    return 0;
}

// CHECK: result code = 1
// CHECK: the buffer `forgotten` is not set
// CHECK-NEXT: shader-parameters.slang:21:
// CHECK: standard output
// CHECK-NEXT: 10 20 30
// CHECK-NEXT: }
