// Every form of input that the test runner reads, in the layouts of two back ends.

//TEST:COMPARE_COMPUTE(filecheck-buffer=CHECK):-cpu -output-using-type -entry gather -xslang -DSCALE=2
//TEST:COMPARE_COMPUTE_EX(filecheck-buffer=CHECK):-vk -compute -output-using-type -entry gather -xslang -DSCALE=2

struct Pair { int low; float high; }
struct Bundle { int tag; float3 place; StructuredBuffer<int> items; }

//TEST_INPUT:ubuffer(data=[0x10 -1 7u], stride=4, count=4):name words
StructuredBuffer<int> words;
//TEST_INPUT:cbuffer(data=[3 1.5e1]):name=pair
ConstantBuffer<Pair> pair;
//TEST_INPUT: set bundle = new Bundle { 4, { 0.0, 0.0, 5.0 }, ubuffer(data=[6], stride=4) };
ParameterBlock<Bundle> bundle;
//TEST_INPUT: set named = { high: -8.0 }
//TEST_INPUT: set named.low = 9
uniform Pair named;
//TEST_INPUT: set pairs = new StructuredBuffer<Pair>[{1, 2.0}, {11, 12.0}]
StructuredBuffer<Pair> pairs;
//TEST_INPUT:ubuffer(data=[77]):out,name=untouched
RWStructuredBuffer<uint> untouched;
uniform int notGiven;

//TEST_INPUT:uniform(data=[13]):name=extra
//TEST_INPUT: set results = out ubuffer(stride=4, count=6)
[numthreads(1, 1, 1)]
void gather(uniform int extra, uniform RWStructuredBuffer<int> results)
{
    results[0] = words[0] + words[1] + words[2] + words[3] + int(words.getCount());
    results[1] = pair.low * int(pair.high);
    results[2] = bundle.tag * 100 + int(bundle.place.z) * 10 + bundle.items[0];
    results[3] = named.low * int(named.high);
    results[4] = pairs[1].low * int(pairs[1].high);
    results[5] = extra * SCALE + notGiven;
}

// CHECK: type: uint32_t
// CHECK-NEXT: {{^77$}}
// CHECK-NEXT: type: int32_t
// CHECK-NEXT: {{^26$}}
// CHECK-NEXT: {{^45$}}
// CHECK-NEXT: {{^456$}}
// CHECK-NEXT: {{^-72$}}
// CHECK-NEXT: {{^132$}}
// CHECK-NEXT: {{^26$}}
