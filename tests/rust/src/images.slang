[shader("compute")]
[numthreads(8, 8, 1)]
void resize(uniform Texture2D source, uniform SamplerState filter, uniform RWTexture2D<float4> target, uint2 id : SV_DispatchThreadID)
{
    float2 size;
    target.GetDimensions(size.x, size.y);
    target[id] = source.SampleLevel(filter, (id + 0.5) / size, 0);
}

export RWTexture2D<uint> numbered(Device device, uint width, uint height)
{
    let result = device.texture2D<uint>(width, height);
    __GPU_FOREACH(device, uint3(width, height, 1), LAMBDA(uint3 id) { result[id.xy] = 10 * id.y + id.x; });
    return result;
}

export float red(Texture2D image, SamplerState filter, float u) { return image.SampleLevel(filter, float2(u, 0.5), 0).r; }
