// The cases where C++ and CUDA leave a result undefined, or differ from each other.

//TEST:EXECUTABLE(filecheck=CHECK):

#include "compare.slangh"

static const float edges[12] = {
    0.0, -0.75, 2.5, 6e-8, 3e-5, 65519.0, -65520.0, 3e9, -1e30, asfloat(0x7f800000), asfloat(0xff800000), asfloat(0x7fc00000)
};

uint bitsOf(half x) { return x != x ? 1 : asuint(float(x)); }

void convert(RWStructuredBuffer<uint> results, uint i)
{
    let x = edges[i];
    let at = i * 4;
    results[at] = uint(int(x)) * 3 + uint(x) * 5 + uint(int8_t(x)) * 7 + uint(uint16_t(x)) * 11 + 1;
    results[at + 1] = uint(int64_t(x) >> 20) * 3 + uint(uint64_t(double(x)) >> 20) * 5 + uint(int(double(x))) + 1;
    results[at + 2] = bitsOf(half(x)) + bitsOf(half(double(x) * 1.0001)) + bitsOf(half(x) * half(1.5)) + 1;
    let n = int.minValue + int(i) - 3, d = int(i % 3) - 1;
    results[at + 3] = uint(n / d) + uint(n % d) + uint(abs(n)) * 3 + uint(n << (i * 7)) + uint(int16_t(n) * int16_t(-n)) + 1;
}

export int main()
{
    COMPARE("convert", 48, uint3(12, 1, 1), convert(results, id.x))
    // CHECK: convert: 0 differ, 48 set
    return 0;
}
