struct Box
{
    int type;
    int fooBar;
    int foo_bar;
}

export int match(Box box, int self) { return box.type + box.fooBar * box.foo_bar + self; }

export String greet(String name) { return "hello, " + name; }

export void halve(inout float value) { value /= 2; }

static int calls = 10;

export int nextTicket() { return calls++; }

export RWStructuredBuffer<uint> squares(Device device, uint count)
{
    let result = device.buffer<uint>(count);
    __GPU_FOREACH(device, uint3(count, 1, 1), LAMBDA(uint3 id) { result[id.x] = id.x * id.x; });
    return result;
}

export uint element(StructuredBuffer<uint> values, uint index) { return values[index]; }

export uint depth(uint levels) { return levels == 0 ? 0 : 1 + depth(levels - 1); }

export int main() { return 2; }

export void store(RWStructuredBuffer<uint> values, uint index, uint value) { values[index] = value; }
