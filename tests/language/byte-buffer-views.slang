// A buffer of words converts to a byte-address buffer under each layout that leaves no gaps.

//TEST:COMPARE_COMPUTE(filecheck-buffer=CHECK):-cpu -output-using-type
//TEST:COMPARE_COMPUTE(filecheck-buffer=CHECK):-vk -output-using-type
//TEST_INPUT:ubuffer(data=[5 0], stride=4):out,name=words
RWStructuredBuffer<uint> words;

uint first(ByteAddressBuffer bytes) { return bytes.Load(0); }
void doubleFirst(RWByteAddressBuffer bytes) { bytes.Store(4, 2 * first(bytes)); }

[numthreads(1, 1, 1)]
void computeMain() { doubleFirst(words); }
// CHECK: 5
// CHECK-NEXT: 10
