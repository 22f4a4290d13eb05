/// Multiplies each value by `factor`.
[shader("compute")]
[numthreads(64, 1, 1)]
void scale(uniform RWStructuredBuffer<float> values, uniform float factor, uint3 id : SV_DispatchThreadID)
{
    values[id.x] *= factor;
}

/// Host code can launch kernels too. `cargo slang run src/kernels.slang` runs this without Rust's `main`.
export int main()
{
    let device = Device.open();
    let squares = device.buffer<uint>(1000);
    __GPU_FOREACH(device, uint3(1000, 1, 1), LAMBDA(uint3 id) { squares[id.x] = id.x * id.x; });
    printf("from Slang: %u\n", squares[999]);
    return 0;
}
