// The first failure comes back with its line and thread, at the first access to what depends on it.

//TEST:EXECUTABLE(filecheck=CHECK):

float root(float x)
{
    assert(x >= 0);
    return sqrt(x);
}

export int main()
{
    let device = Device.open();
    let values = device.buffer<float>(200);
    let doubled = device.buffer<float>(200);
    values.fill(4);
    defer printf("cleaned up\n");
    __GPU_FOREACH(device, uint3(100, 2, 1), LAMBDA(uint3 id) { values[id.y * 100 + id.x] = root(values[id.y * 100 + id.x]); });
    printf("%g\n", values[0]);

    values[177] = -1;
    __GPU_FOREACH(device, uint3(100, 2, 1), LAMBDA(uint3 id) { values[id.y * 100 + id.x] = root(values[id.y * 100 + id.x]); });
    __GPU_FOREACH(device, uint3(200, 1, 1), LAMBDA(uint3 id) { assert(id.x != 0, "a later failure"); });
    __GPU_FOREACH(device, uint3(200, 1, 1), LAMBDA(uint3 id) { doubled[id.x] = 2 * values[199 - id.x]; });
    printf("launched\n");
    printf("not reached: %g\n", doubled[0]);
    return 0;
}

// CHECK: result code = 1
// CHECK: error: assertion failed: x >= 0
// CHECK-NEXT: assert-in-kernel.slang:7:12
// CHECK: thread (77, 1, 0)
// CHECK: standard output = {
// CHECK-NEXT: 2
// CHECK-NEXT: launched
// CHECK-NEXT: cleaned up
