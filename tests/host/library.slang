// Strings, the clock, `half`s, and the whole-buffer operations between launches.

//TEST:EXECUTABLE(filecheck=CHECK):

// By way of a `double`, a result is rounded only once.
bool isNearest(half found, double exact)
{
    let wanted = half(exact);
    return isnan(wanted) ? isnan(found) : asuint16(found) == asuint16(wanted);
}

// `half`s of all sizes meet numbers that give ties, subnormals, zeros of both signs, overflows and NaNs.
uint wrongHalves()
{
    half others[] = { 1.5, -0.00048828125, 16, 0.1, -65504, 6e-8, 0 };
    uint wrong = 0;
    for (uint i = 0; i < 65536 * 7; i += 5)
    {
        let x = asfloat16(uint16_t(i));
        let y = others[i >> 16];
        let product = half(double(x) * y);
        let pair = half2(x, y) * half2(y, x) - x;
        wrong += isNearest(x + y, double(x) + y) && isNearest(x / y, double(x) / y) ? 0 : 1;
        wrong += isNearest(pair.y, double(product) - x) && isNearest(sqrt(x), sqrt(double(x))) ? 0 : 1;
        wrong += isNearest(dot(half2(x, 1), half2(y, x)), double(product) + x) ? 0 : 1;
    }
    return wrong;
}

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

    printf("%u wrong halves\n", wrongHalves());
    // CHECK-NEXT: 0 wrong halves
    return 0;
}
