// Pointers that are known only at run time, in host code and in a CPU kernel whose lanes differ.

//TEST:EXECUTABLE(filecheck=CHECK):

struct Node { int value; Node* next; }

static int total = 100;

int sum(Node* node)
{
    int result = 0;
    for (; node != nullptr; node = node->next) result += node->value;
    return result;
}

int walk(uint seed)
{
    Node nodes[4];
    for (uint i = 0; i < 4; i++) nodes[i] = { int(seed + i), i < seed % 4 ? &nodes[i + 1] : nullptr };
    uint word = 0x04030201;
    uint8_t* bytes = (uint8_t*)&word;
    bytes[seed % 4] = 9;
    return sum(&nodes[0]) * 100 + int(word >> 8 & 0xFF);
}

void addTo(int* target, int amount) { total += 1; *target += amount; printf("%d\n", total); }

[require(cpu)] [numthreads(8, 1, 1)]
void tally(uniform RWStructuredBuffer<int> results, uint3 id : SV_DispatchThreadID)
{
    results[id.x] = walk(id.x);
    int* counter = id.x % 3 == 0 ? &results[40] : &results[41];
    InterlockedAdd(*counter, 1);
}

export int main()
{
    printf("%d %d\n", walk(1), walk(6));
    // CHECK: 309 2102
    addTo(&total, 10);
    // CHECK-NEXT: 111

    let device = Device.open("cpu");
    let results = device.buffer<int>(42);
    __GPU_FOREACH(device, uint3(40, 1, 1), LAMBDA(uint3 id) { tally(results, id); });
    int* first = &results[0];
    printf("%d %d %d %d %d\n", first[1], first[6], first[39], results[40], results[41]);
    // CHECK-NEXT: 309 2102 16202 14 26
    return 0;
}
