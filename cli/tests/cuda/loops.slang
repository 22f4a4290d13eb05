// Loops that take one test in place of their range checks, from both sides of that test.

//TEST:EXECUTABLE(filecheck=CHECK):

#include "compare.slangh"

// The words at both ends are only read.
void sweep(RWStructuredBuffer<uint> words, uint x)
{
    uint sum = 1;
    let count = words.getCount(), end = count + x % 8 - 3;
    for (uint i = count - 2; i < end; i++) sum = sum * 3 + words[i];
    for (int i = 0; i <= int(x % 4); i++) sum = sum * 3 + words[count - 3 + i];
    for (uint i = 0; i < 3; i++) sum = sum * 3 + words[x * 0x10000000u + i * 0x80000000u + count - 1];
    for (int i = -2; i < int(x % 3); i++) sum = sum * 3 + words[i];
    for (int i = -2; i < 3; i++) sum = sum * 3 + words[clamp(int(count) - 1 + i, 0, int(count + x % 3) - 2)];
    for (uint i = 0; i < x % 4; i++) words[count + i] = 1;
    words[16 + x] = sum;
}

export int main()
{
    COMPARE("sweep", 64, uint3(32, 1, 1), {
        for (uint i = 0; i < 16; i++) results[i] = results[63 - i] = i + 1;
        sweep(results, id.x);
    })
    // CHECK: sweep: 0 differ, 64 set
    return 0;
}
