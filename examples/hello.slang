// cargo slang run examples/hello.slang

export int main()
{
    let device = Device.open();
    let squares = device.buffer<uint>(8);

    // The body is a kernel: it runs on the device, once for each thread of the grid.
    __GPU_FOREACH(device, uint3(8, 1, 1), LAMBDA(uint3 id) { squares[id.x] = id.x * id.x; });

    printf("Hello from %s:", device.name);
    for (uint i = 0; i < squares.getCount(); i++)
        printf(" %u", squares[i]);
    printf("\n");
    return 0;
}
