[numthreads(8, 1, 1)] void narrow() {}
[numthreads(16, 1, 1)] void wide() {}

export void launch()
{
    __GPU_FOREACH(Device.open(), uint3(16, 1, 1), LAMBDA(uint3 id) { narrow(); wide(); }); //~ E0505
}
