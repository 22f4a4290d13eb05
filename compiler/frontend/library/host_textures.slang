// Making textures and samplers in host code. The numbers are those of `slang_abi::texture`.

enum Filter { Nearest, Linear }
enum AddressMode { Repeat, Mirror, Clamp, Border }
enum Comparison { Never, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual, Always }

extension Device
{
    [__intrinsic(texture_create)] Made __texture<Made>(uint description[10]);
    /// A texture with the pixels of a file. Nothing converts from sRGB.
    [__intrinsic(texture_load_png)] RWTexture2D<float4> loadPng(String path);

    // Its format holds a `T` as it is.
    Made __textureOf<Made, T : ITexelElement>(uint shape, uint3 size, uint layers, uint levels)
    {
        let encoding = __isFloat<T.Element>() ? __Encoding.Float : __isSignedInt<T.Element>() ? __Encoding.Sint : __Encoding.Uint;
        let bits = 8 * sizeof(T.Element);
        return __texture<Made>({ shape, uint(encoding), bits, T.elementCount, size.x, size.y, size.z, layers, levels, 1 });
    }

    RWTexture1D<T> texture1D<T : ITexelElement>(uint width, uint mipLevels = 1)
    {
        return __textureOf<RWTexture1D<T>, T>(0, uint3(width, 1, 1), 1, mipLevels);
    }

    /// A texture of zeros, whose format is that of `T`.
    RWTexture2D<T> texture2D<T : ITexelElement>(uint width, uint height, uint mipLevels = 1)
    {
        return __textureOf<RWTexture2D<T>, T>(1, uint3(width, height, 1), 1, mipLevels);
    }

    RWTexture2DArray<T> texture2DArray<T : ITexelElement>(uint width, uint height, uint layers, uint mipLevels = 1)
    {
        return __textureOf<RWTexture2DArray<T>, T>(1, uint3(width, height, 1), layers, mipLevels);
    }

    RWTexture3D<T> texture3D<T : ITexelElement>(uint width, uint height, uint depth, uint mipLevels = 1)
    {
        return __textureOf<RWTexture3D<T>, T>(2, uint3(width, height, depth), 1, mipLevels);
    }

    /// A cube of the six square layers of `faces`, which are copied.
    TextureCube<T> textureCube<T : ITexelElement>(RWTexture2DArray<T> faces)
    {
        let texels = faces.__texels();
        let cube = __textureOf<TextureCube<T>, T>(3, texels.size, texels.layers, texels.levels);
        cube.__texels().words.copyFrom(texels.words);
        return cube;
    }

    RWBuffer<T> typedBuffer<T : ITexelElement>(uint count)
    {
        return __textureOf<RWBuffer<T>, T>(4, uint3(count, 1, 1), 1, 1);
    }

    SamplerState sampler(Filter magnify, Filter minify, Filter mip, AddressMode u, AddressMode v, AddressMode w)
    {
        let filters = uint(magnify) << 1 | uint(minify) << 2 | uint(mip) << 3;
        return __castHandle<SamplerState>(1 | filters | uint(u) << 4 | uint(v) << 6 | uint(w) << 8);
    }

    /// A sampler with one filter, and one rule for all edges.
    SamplerState sampler(Filter filter = Filter.Linear, AddressMode address = AddressMode.Repeat)
    {
        return sampler(filter, filter, filter, address, address, address);
    }

    SamplerComparisonState sampler(Filter filter, AddressMode address, Comparison comparison)
    {
        return __castHandle<SamplerComparisonState>(__castHandle<uint>(sampler(filter, address)) | uint(comparison) << 10);
    }
}

extension<T : ITexelElement, let access : int> _Texture<T, __Shape2D, 0, 0, 0, access, 0, 0, 0>
{
    [__intrinsic(texture_save_png)] void __savePng(String path);

    /// Writes a PNG file. Values are clamped to the range from 0 to 1.
    void savePng(String path) { __savePng(path); }
}
