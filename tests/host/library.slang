// Strings, the clock, and the whole-buffer operations between launches.

//TEST:EXECUTABLE(filecheck=CHECK):

export int main()
{
    String number = "-12";
    String longer = number + ".5";
    printf("%d %g %d %d\n", number.toInt(), longer.toFloat(), number == longer ? 1 : 0, longer == "-12.5" ? 1 : 0);
    // CHECK: -12 -12.5 0 1

    let started = Clock.seconds();
    printf("forwards %d, %u arguments\n", Clock.seconds() >= started ? 1 : 0, Args.count);
    // CHECK-NEXT: forwards 1, 0 arguments

    let device = Device.open();
    let a = device.buffer<int2>(5);
    let b = device.buffer<int2>(5);
    a.fill(int2(3, 4));
    __GPU_FOREACH(device, uint3(5, 1, 1), LAMBDA(uint3 id) { a[id.x].y += int(id.x); });
    b.copyFrom(a);
    a.fill(int2(1, 1));
    b[4].x = 100;
    __GPU_FOREACH(device, uint3(5, 1, 1), LAMBDA(uint3 id) { b[id.x] += a[id.x]; });
    printf("%d %d %d %d\n", b[0].x, b[0].y, b[4].x, b[4].y);
    // CHECK-NEXT: 4 5 101 9

    // A copy of a handle names the same memory, and outlives the variable that it came from.
    var first = device.buffer<int>(1);
    let second = first;
    first[0] = 5;
    first = device.buffer<int>(2);
    printf("%d %d %u\n", first[0], second[0], second.getCount());
    // CHECK-NEXT: 0 5 1
    return 0;
}
