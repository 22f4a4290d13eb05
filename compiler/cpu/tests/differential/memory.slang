// No two threads write one element, unless the order cannot matter. Buffers start as random bytes.
#define KERNEL(name, x, y, z, T) [shader("compute")] [numthreads(x, y, z)] \
    void name(uniform uint n, uniform StructuredBuffer<T> input, uniform RWStructuredBuffer<T> output, uint3 id : SV_DispatchThreadID)

KERNEL(shifted, 64, 1, 1, uint) { output[id.x - 3] = input[id.x - 5] + input[id.x + n]; output[id.x + 300] = input[id.x - 1]; }
KERNEL(reversed, 64, 1, 1, uint) { output[n - id.x] = input[150 - id.x] ^ input[id.x / 2] ^ input[id.x & 48]; }
KERNEL(gathered, 64, 1, 1, uint) { output[id.x * 7 % 211] = input[input[id.x] % 900] + input[id.x * n]; }
KERNEL(runs_of_words, 64, 1, 1, uint) { for (uint k = 0; k < 8; k++) output[id.x * 8 + k] = input[id.x * 8 + 7 - k] + k; }
KERNEL(parts_of_runs, 64, 1, 1, uint) { let a = input[id.x * 3 + n + 4]; output[id.x * 4 + 5] = a; output[id.x * 4 + 6] = ~a; output[id.x * 4 - 1] = input[id.x * 5 + 1]; }
KERNEL(pairs, 64, 1, 1, uint2) { output[id.x] = input[id.x].yx; }
KERNEL(triples, 64, 1, 1, uint3) { if (id.x != n) output[id.x] = input[id.x + 1].zxy; }
KERNEL(quads, 64, 1, 1, uint4) { output[id.x * 2] = input[id.x].wzyx; output[id.x * 2 + 1].yw = input[id.x * 2].xz; }
KERNEL(whole_quads, 64, 1, 1, float4) { output[id.x - 2] = input[id.x].wxzy; }
KERNEL(some_of_quads, 64, 1, 1, uint4) { if (input[id.x].y % 3 != 0) output[id.x - 5].zx = input[id.x].wy; }
KERNEL(stores_in_order, 64, 1, 1, uint4)
{
    output[id.x].xy = input[id.x].zw;
    output[id.x][input[id.x].x % 4] = 7;
    output[id.x].y = n;
    output[id.x].z = output[id.x + n / 1000].y + 1;
}
struct Words<let N : int> { uint words[N]; }
#define ROTATE(name, N) KERNEL(name, 64, 1, 1, Words<N>) { \
    let old = input[id.x]; [ForceUnroll] for (int i = 0; i < N; i++) output[id.x].words[i] = old.words[(i + 1) % N]; }
ROTATE(fives, 5)
ROTATE(sevens, 7)
ROTATE(eights, 8)
KERNEL(bytes, 64, 1, 1, uint8_t) { output[id.x - 1] = input[id.x] + input[id.x * 3] + input[input[id.x]]; }
KERNEL(shorts, 64, 1, 1, int16_t2) { if (input[id.x].x > 0) output[id.x] = input[id.x - 2].yx >> 3; }
KERNEL(longs, 64, 1, 1, uint64_t) { output[id.x] = input[id.x] * input[n] + input[uint(input[id.x] % 300)]; }
KERNEL(flags, 64, 1, 1, bool) { output[id.x] = id.x % 3 == 0 != (id.x < n); }
KERNEL(one_writer, 64, 1, 1, uint) { if (id.x == n) output[0] = input[id.x]; if (id.x > 1000) output[1] = 5; if (id.x > 9) output[2] = n; }

KERNEL(stencil, 8, 8, 1, uint)
{
    uint sum = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -2; dx <= 2; dx++)
        {
            int2 at = clamp(int2(id.xy) + int2(dx, dy), int2(0), int2(int(n) - 1, 8));
            sum = sum * 3 + input[at.y * n + at.x];
        }
    output[id.y * 52 + id.x] = sum;
}

KERNEL(flattened, 64, 1, 1, uint)
{
    int centred = int(id.x) - 64;
    output[id.x] = input[id.x / n * 3 + id.x % n] + input[centred % 64 + 64] + input[centred / 64 + 1] + centred / 7 + centred % 10;
}

KERNEL(transposed, 4, 4, 2, uint) { output[(id.x * 9 + id.y) + id.z * 468] = input[id.y * n + id.x] + id.z; }

[shader("compute")] [numthreads(6, 4, 2)]
void numbering(uniform RWStructuredBuffer<uint3> output, uint3 id : SV_DispatchThreadID, uint3 group : SV_GroupID,
    uint3 local : SV_GroupThreadID, uint index : SV_GroupIndex)
{
    output[id.z * 468 + id.y * 52 + id.x] = group * 10000 + local * 100 + index + WaveGetLaneIndex() * 1000000;
}

static const uint PRIMES[6] = { 2, 3, 5, 7, 11, 13 };
static uint calls = 4;
struct Stack { uint count; uint16_t tags[70]; uint64_t items[70]; }

void push(inout Stack stack, uint value)
{
    stack.tags[stack.count] = uint16_t(calls++);
    stack.items[stack.count++] = value;
}

KERNEL(local_arrays, 64, 1, 1, uint)
{
    Stack stack = {};
    for (uint i = 0; i < input[id.x] % 9; i++)
        push(stack, PRIMES[(i + id.x) % 7]);
    Stack copy = stack;
    stack.items[1] = 99;
    output[id.x] = uint(copy.items[id.x % 3] + stack.items[n % 3] + copy.items[n]) + copy.tags[2] + calls;
}

[shader("compute")] [numthreads(64, 1, 1)]
void chosen(uniform uint n, uniform uint weights[100], uniform StructuredBuffer<uint> inputs[2], uniform RWStructuredBuffer<uint> even,
    uniform RWStructuredBuffer<uint> odd, uint3 id : SV_DispatchThreadID)
{
    var output = even;
    if (id.x % 2 == 1)
        output = odd;
    output[id.x] = inputs[id.x / 3 % 2][id.x] + weights[id.x] + weights[n];
}

KERNEL(atomics, 64, 1, 1, int)
{
    int value = input[id.x], old;
    InterlockedAdd(output[0], value);
    if (id.x < n)
        InterlockedMin(output[1], value);
    InterlockedMax(output[2 + id.x % 3], value);
    InterlockedXor(output[5 + uint(value) % 4], value);
    InterlockedOr(output[10], 1 << id.x % 7);
    InterlockedAnd(output[n + 600], ~(1 << id.x % 5));
    InterlockedExchange(output[id.x + 20], value % 2, old);
    InterlockedCompareExchange(output[id.x + 20], 1, old, old);
    output[id.x + 300] = old;
}

KERNEL(row_sums, 64, 1, 1, uint)
{
    uint sum = 0, first = id.x * 5 - 7;
    for (uint k = first; k != first + n + id.x % 4; k++)
        sum = sum * 3 + input[k] + input[k + input[id.x] % 9] + input[k + sum % 2];
    for (uint k = first, trip = 0; trip < n; trip++)
    {
        sum += input[k];
        if (sum % 3 != 0)
            k++;
    }
    output[id.x] = sum;
}
KERNEL(small_arrays, 64, 1, 1, uint) { uint16_t low[3] = {}; uint64_t wide[5] = {}; low[input[id.x] % 4] = 7; wide[id.x % 6] = input[id.x]; output[id.x] = low[id.x % 3] + uint(wide[input[id.x] % 5]); }

KERNEL(waiting_sums, 64, 1, 1, uint)
{
    InterlockedAdd(output[input[id.x] % 100], input[id.x]);
    if (id.x % 5 != 0) InterlockedAdd(output[n % 100], 1);
    InterlockedAdd(output[id.x * (n / 52) + 101], 3);
    InterlockedAdd(output[id.x + 500], n);
    output[id.x + 500] *= 3;
}

// The stride is 1 in one of the launches.
[shader("compute")] [numthreads(8, 8, 1)]
void strided_rows(uniform uint n, uniform uint stride, uniform StructuredBuffer<uint> input, uniform RWStructuredBuffer<uint> output,
    uint3 id : SV_DispatchThreadID)
{
    uint sum = 0;
    for (uint k = 0; k < n; k++)
    {
        if (stride == 1) sum = sum * 3 + input[select(id.x < 40 && k < 37, id.x * n / 4 + k, ~0u)] + input[id.y * n + k];
        else sum = sum * 5 + input[id.x + k * (stride % 7)];
    }
    output[id.y * 52 + id.x] = sum;
}
