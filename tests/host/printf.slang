// Formats as C prints them, and text that would mean something to Rust.

//TEST:EXECUTABLE(filecheck=CHECK):

export int main()
{
    printf("[%5d] [%-5d] [%05d] [%+d] [%u] [%x] [%#X] [%o] [%c]\n", 42, 42, -42, 7, 4000000000u, 255, 255, 8, 65);
    // CHECK: [{{ +}}42] [42 ] [-0042] [+7] [4000000000] [ff] [0XFF] [10] [A]
    printf("%f %.2f %e %g %g %.0f\n", 1.5, 0.125, 1234.5, 0.00001, 100000.0, 2.5);
    // CHECK-NEXT: 1.500000 0.12 1.234500e+03 1e-05 100000 2
    printf("%lld %llu\n", int64_t(-1) << 40, ~uint64_t(0));
    // CHECK-NEXT: -1099511627776 18446744073709551615
    printf("%s|%.2s|100%%\n", "{braces} \"quotes\" \\", "abc");
    // CHECK-NEXT: {braces} "quotes" \|ab|100%
    format("unused %d", 1);
    let name = format("frame%03d.png", 7), both = format("%s+%s", name, format("%.1f", float2(1, 2)));
    printf("%s %u [%s] %d\n", both, name.length, format(""), format("%d", -12).toInt());
    // CHECK-NEXT: {{^}}frame007.png+1.0, 2.0 12 [] -12
    return 0;
}
