// A sampler that nothing has set is a launch error.

//TEST:EXECUTABLE(filecheck=CHECK):

SamplerState filter;

export int main()
{
    let device = Device.open();
    let image = device.texture2D<float>(1, 1);
    let found = device.buffer<float>(1);
    __GPU_FOREACH(device, uint3(1, 1, 1), LAMBDA(uint3 id) { found[0] = image.SampleLevel(filter, 0, 0); });
    return 0;
}

// CHECK: result code = 1
// CHECK: the sampler `filter` is not set
