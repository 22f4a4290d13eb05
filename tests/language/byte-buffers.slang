// Typed loads and stores at byte offsets, and atomics.

//TEST:COMPARE_COMPUTE(filecheck-buffer=CHECK):-output-using-type
//TEST_INPUT:ubuffer(data=[0 0], stride=4):out,name=outputBuffer
// CHECK: {{^5$}}
// CHECK-NEXT: {{^0$}}

#include "expect.slangh"

//TEST_INPUT:ubuffer(data=[0x04030201 0x08070605 0 0 0 0], stride=4):name=bytes
RWByteAddressBuffer bytes;
//TEST_INPUT:ubuffer(data=[5], stride=4):name=counters
RWStructuredBuffer<Atomic<int>> counters;

struct Record { uint8_t tag; uint16_t code; float weight; }

void test()
{
    EXPECT(bytes.Load<uint16_t>(2) == 0x0403 && bytes.Load<uint8_t3>(3) == uint8_t3(4, 5, 6));
    bytes.Store<uint8_t2>(3, uint8_t2(0xAA, 0xBB));
    EXPECT(bytes.Load2(0) == uint2(0xAA030201, 0x080706BB));
    bytes.Store(8, Record(1, 2, 0.5));
    EXPECT(bytes.Load2(8) == uint2(0x00020001, asuint(0.5)));
    float old;
    bytes.InterlockedAddF32(12, 2.0, old);
    EXPECT(old == 0.5 && bytes.Load<Record>(8).weight == 2.5);
    EXPECT(counters[0]++ == 5 && (counters[0] -= 2) == 4 && counters[0].compareExchange(4, 9) == 4 && counters[0].load() == 9);
}
