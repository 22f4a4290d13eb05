// What only an instance can show.

void small<T>() { static_assert(sizeof(T) <= 4, "too large"); } //~ E0312 required from here

[numthreads(64, 32, 1)] void crowded() {} //~ E0505

export void captures()
{
    small<double>();
}

export int main()
{
    let device = Device.open();
    String name = "a";
    __GPU_FOREACH(device, uint3(1), LAMBDA(uint3 id) { let copy = name; }); //~ E0501 exists only on the host
    return 0;
}
