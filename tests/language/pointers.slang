// Pointers whose targets the compiler can tell, which work on every device.

//TEST:COMPARE_COMPUTE(filecheck-buffer=CHECK):-output-using-type
//TEST_INPUT:ubuffer(data=[0 0 10 20 30], stride=4):out,name=outputBuffer
// CHECK: {{^6$}}
// CHECK-NEXT: {{^0$}}

#include "expect.slangh"

struct Pair
{
    int first, second;
    [mutating] void swap() { let kept = first; first = second; second = kept; }
}

groupshared int tile[4];

void bump(int* counter) { ++*counter; }
int* addressOf(inout int value) { return &value; }

void test()
{
    int count = zero, *alias = &count, plain = 5;
    bump(alias);
    bump(addressOf(count));
    EXPECT(count == 2 && *alias == 2 && plain == 5);

    Pair pair = { 1, 2 + zero };
    Pair* whole = &pair;
    whole->swap();
    whole.second += 10;
    EXPECT(pair.first == 2 && pair.second == 11);

    int* element = &outputBuffer[3];
    EXPECT(element[-1] == 10 && *(element + 1) == 30 && element[zero + 1] == 30);

    let shared = &tile[1];
    shared[zero + 2] = 7;
    EXPECT(tile[3] == 7);

    int* nothing = nullptr;
    EXPECT(nothing == nullptr && !nothing && nullptr == nothing);
    EXPECT(uint64_t((Pair*)uint64_t(16) + 2) == 32 && (Pair*)uint64_t(32) - (Pair*)uint64_t(8) == 3);
}
