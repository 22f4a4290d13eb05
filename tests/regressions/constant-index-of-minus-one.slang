// A constant index that no buffer reaches reads zero and writes nothing, as any other past the end does.
//TEST:EXECUTABLE(filecheck=CHECK):

struct Pair { uint low; uint high; }

export int main()
{
    let device = Device.open();
    let pairs = device.buffer<Pair>(2), words = device.buffer<uint>(2);
    pairs.fill(Pair(3, 4));
    __GPU_FOREACH(device, uint3(1, 1, 1), LAMBDA(uint3 id) {
        words[uint(-1)] = 5;
        InterlockedAdd(words[uint(-1)], 6u);
        pairs[id.x] = pairs[uint(-1)];
    });
    printf("%u %u %u %u\n", words[0], words[1], pairs[0].high, pairs[1].high);
    // CHECK: 0 0 0 4
    return 0;
}
