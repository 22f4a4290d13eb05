// Atomics of 16 and 64 bits on a byte-address buffer, from many threads. One past the end is dropped.

//TEST:EXECUTABLE(filecheck=CHECK):

[require(cpu)] [numthreads(64, 1, 1)]
void count(uniform RWByteAddressBuffer bytes, uint3 id : SV_DispatchThreadID)
{
    half old;
    bytes.InterlockedAdd64(0, uint64_t(0x80000000));
    bytes.InterlockedAddF16(8 + id.x % 2 * 2, half(1 + id.x % 2), old);
    bytes.InterlockedMaxU64(8, ~0ull);
}

export int main()
{
    let device = Device.open("cpu");
    let words = device.buffer<uint>(3);
    RWByteAddressBuffer bytes = words;
    __GPU_FOREACH(device, uint3(1001, 1, 1), LAMBDA(uint3 id) { count(bytes, id); });
    printf("%x %u %g %g\n", words[0], words[1], f16tof32(words[2]), f16tof32(words[2] >> 16));
    // CHECK: 80000000 500 501 1000
    return 0;
}
