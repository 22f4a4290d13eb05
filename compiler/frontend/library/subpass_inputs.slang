// What an earlier subpass has left at this fragment's own pixel. Only Vulkan has these.

struct SubpassInput<T : ITexelElement = float4>
{
    Texture2D<T> __attachment;
    T SubpassLoad() { return __attachment.Load(int3(0)); }
}

struct SubpassInputMS<T : ITexelElement = float4>
{
    Texture2DMS<T> __attachment;
    T SubpassLoad(int sample) { return __attachment.Load(int2(0), sample); }
}
