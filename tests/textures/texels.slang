// Texels by position: out of range, samples, layers and atomics.

//TEST:COMPARE_COMPUTE(filecheck-buffer=CHECK):-output-using-type
//TEST_INPUT:ubuffer(data=[0 0], stride=4):out,name=outputBuffer
// CHECK: {{^7$}}
// CHECK-NEXT: {{^0$}}

#include "../language/expect.slangh"

//TEST_INPUT:RWTexture2D(size=2, format=R32Sint, mipMaps=1, data=[1 2 3 4]):name=counts
RWTexture2D<int> counts;
//TEST_INPUT:RWTexture1D(size=2, arrayLength=2, format=R32Float, content=zero):name=rows
RWTexture1DArray<float> rows;
//TEST_INPUT:Texture2D(size=2, sampleCount=two, format=R32Uint, data=[1 2 3 4 5 6 7 8]):name=samples
Texture2DMS<uint> samples;

void test()
{
    let two = 2 + zero;
    counts[uint2(two, 0)] = 9;
    counts[int2(-1, 1)] = 9;
    EXPECT(counts[uint2(two, 0)] == 0 && counts[uint2(0, two)] == 0 && counts.Load(int2(-two, 0)) == 0);
    EXPECT(counts[uint2(0, 1)] == 3 && counts[uint2(1, 0)] == 2);
    rows[uint2(1, 1)] = 2.5;
    rows[uint2(1, two)] = 9;
    EXPECT(rows[uint2(1, 1)] == 2.5 && rows[uint2(1, 0)] == 0 && rows[uint2(1, two)] == 0);
    EXPECT(samples.Load(int2(1, 1), 0) == 7 && samples.sample[1][uint2(0, 1)] == 6 && samples.Load(int2(0), two) == 0);

    int old;
    InterlockedMin(counts[uint2(0, 0)], -5, old);
    EXPECT(old == 1 && counts[uint2(0, 0)] == -5);
    InterlockedCompareExchange(counts[uint2(1, 1)], 4, 40, old);
    InterlockedCompareStore(counts[uint2(1, 1)], 4, 50);
    EXPECT(old == 4 && counts[uint2(1, 1)] == 40);
    InterlockedAdd(counts[uint2(two, two)], 1, old);
    EXPECT(old == 0 && rows.InterlockedAddF32(uint2(1, 1), 0.25) == 2.5 && rows[uint2(1, 1)] == 2.75);
}
