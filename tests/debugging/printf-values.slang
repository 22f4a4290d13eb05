// A kernel prints what host code would, and needs no 64-bit type for smaller values.

//TEST:EXECUTABLE(filecheck=CHECK):

void show(int i, uint u, float f)
{
    printf("[%5d] [%-5d] [%+d] [%u] [%x] [%#X] [%c]\n", i, -i, i, u, -i, u >> 24, i + 23);
    printf("%f %.2e %g %g %d\n", f, f * 1000, float3(f, -f, f - 1.25), i, i > 0);
    printf("%d %u %u\n", int8_t(i * 5), uint16_t(u), uint64_t(i));
    printf("%s|%-4s|100%% {braces} \"quotes\" \\ é\n", "text", "ab");
}

export int main()
{
    let device = Device.open();
    let numbers = device.buffer<int>(1);
    numbers[0] = 42;
    show(42, 4000000000u, 1.5);
    __GPU_FOREACH(device, uint3(1, 1, 1), LAMBDA(uint3 id) { show(numbers[0], 3999999958u + numbers[0], (numbers[0] - 39) * 0.5); });
    return 0;
}

// CHECK: [{{ +}}42] [-42 ] [+42] [4000000000] [ffffffd6] [0XEE] [A]
// CHECK-NEXT: 1.500000 1.50e+03 1.5, -1.5, 0.25 42 1
// CHECK-NEXT: -46 10240 42
// CHECK-NEXT: text|ab |100% {braces} "quotes" \ é
// CHECK-NEXT: [{{ +}}42] [-42 ] [+42] [4000000000] [ffffffd6] [0XEE] [A]
// CHECK-NEXT: 1.500000 1.50e+03 1.5, -1.5, 0.25 42 1
// CHECK-NEXT: -46 10240 42
// CHECK-NEXT: text|ab |100% {braces} "quotes" \ é
