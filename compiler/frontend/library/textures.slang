// Textures, typed buffers and samplers.
//
// Each operation has two bodies. One works on the words in which our runtime keeps a texture
// (texels.slang), and the other is an operation of the IR, for the images of a graphics API. A GPU
// that our runtime drives has both, and filters in hardware where every adapter can.

interface ITexelElement
{
    associatedtype Element : __BuiltinArithmeticType;
    static const int elementCount;
    __init(Element value);
}

extension<T : __BuiltinArithmeticType> T : ITexelElement
{
    typealias Element = T;
    static const int elementCount = 1;
}

extension<T : __BuiltinArithmeticType, let N : int> vector<T, N> : ITexelElement {}

interface __ITextureShape
{
    static const int dimensions;
    static const int planeDimensions;
}

#define SHAPE(Name, all, flat) struct Name : __ITextureShape \
    { static const int dimensions = all; static const int planeDimensions = flat; }

SHAPE(__Shape1D, 1, 1)
SHAPE(__Shape2D, 2, 2)
SHAPE(__Shape3D, 3, 3)
SHAPE(__ShapeCube, 3, 2)
SHAPE(__ShapeBuffer, 1, 1)

[__opaque] struct SamplerState {}
[__opaque] struct SamplerComparisonState {}

[__intrinsic(texture_cast)] To __castHandle<To, From>(From handle);
[__intrinsic(texture_has_words)] bool __hasWords();
// Converts the components, and drops some or adds zeros.
[__intrinsic(texel_resize)] To __resize<To, From>(From value);
[__intrinsic(texel_from_bits)] To __fromBits<To>(uint4 bits);
[__intrinsic(texel_to_bits)] uint4 __toBits<From>(From value);

// A texture of our runtime is always resident, and neither 0 nor ~0 says so.
bool CheckAccessFullyMapped(uint status) { return status == 1; }

// Runs `soft` where there are no samplers, or where `prefersWords` and the texture has words.
#define EITHER(prefersWords, soft, hard)                 \
    __target_switch                                      \
    {                                                    \
    case cpp: case cuda: soft                            \
    default:                                             \
        if (prefersWords) { if (__hasWords()) { soft } } \
        hard                                             \
    }

#define READ(name, prefersWords, soft)                                                              \
    [__intrinsic(texture_##name)] R __hard_##name<R, S>(__Operands given, S sampler);               \
    [__intrinsic(texture_resident_##name)] bool __resident_##name<S>(__Operands given, S sampler);  \
    R __##name<R, S>(__Operands given, S sampler)                                                   \
    {                                                                                               \
        EITHER(prefersWords, return __fromBits<R>(soft);, return __hard_##name<R>(given, sampler);) \
    }                                                                                               \
    R __##name<R, S>(__Operands given, S sampler, out uint status)                                  \
    {                                                                                               \
        status = __status_##name(given, sampler);                                                   \
        return __##name<R>(given, sampler);                                                         \
    }                                                                                               \
    uint __status_##name<S>(__Operands given, S sampler)                                            \
    {                                                                                               \
        EITHER(true, return 1;, return uint(__resident_##name(given, sampler));)                    \
    }

// Outside a fragment shader the derivatives are zero, which asks for the finest level.
#define SAMPLES(name, compares, prefersWords)                                                \
    READ(name, prefersWords, __filter<compares>(given, sampler).sample(given.minLevel))      \
    READ(name##_level, prefersWords, __filter<compares>(given, sampler).sample(given.level)) \
    READ(name##_gradient, prefersWords || given.minLevel != 0, __sampleByGradient<compares>(given, sampler))

// `access` is 0 to read, 1 to read and write, and 2 to write.
[__opaque] struct _Texture<T : ITexelElement, Shape : __ITextureShape, let isArray : int, let isMS : int,
                           let sampleCount : int, let access : int, let isShadow : int, let isCombined : int, let format : int>
{
    static const int __isCube = Shape.dimensions - Shape.planeDimensions;
    // WebGPU has no mip levels or layers in one dimension, and cannot fill a depth texture from memory.
    static const bool __isUnusual = Shape.dimensions == 1 || isShadow != 0;

    __Texels __texels() { return __Texels(__castHandle<RWStructuredBuffer<uint, CDataLayout>>(this)); }

    __Filter<Shape.planeDimensions, __isCube, isArray, compares> __filter<let compares : int, S>(__Operands given, S sampler)
    {
        return __Filter<Shape.planeDimensions, __isCube, isArray, compares>(__texels(), __castHandle<uint>(sampler), given);
    }

    uint4 __sampleByGradient<let compares : int, S>(__Operands given, S sampler)
    {
        let filter = __filter<compares>(given, sampler);
        return filter.sample(filter.gradientLevel());
    }

    uint4 __readWords(__Operands given)
    {
        let texels = __texels();
        __Texel at;
        if (texels.find<Shape.dimensions, isMS>(given.position, given.index, at)) return texels.read(at);
        return 0;
    }

    void __writeWords(__Operands given, T value)
    {
        let texels = __texels();
        __Texel at;
        if (texels.find<Shape.dimensions, isMS>(given.position, given.index, at)) texels.write(at, __toBits(value));
    }

    READ(load, true, __readWords(given))
    SAMPLES(sample, 0, __isUnusual || !__isFloat<T.Element>())
    SAMPLES(compare, 1, true)
    READ(gather, __isUnusual || !__isFloat<T.Element>(), __filter<0>(given, sampler).gather())
    READ(gather_compare, true, __filter<1>(given, sampler).gather())

    [__intrinsic(texture_store)] void __hardStore(__Operands given, T value);
    [__intrinsic(texture_size)] uint3 __hardSize(__Operands given);
    [__intrinsic(texture_count)] uint __hardCount();
    [__intrinsic(texture_level_of_detail)] float2 __hardDetail<S>(__Operands given, S sampler);

    void __store(__Operands given, T value) { EITHER(true, __writeWords(given, value); return;, __hardStore(given, value);) }

    uint3 __sizeOfWords(uint level)
    {
        let texels = __texels();
        if (level >= texels.levels || texels.size.x == 0) return 0;
        var size = texels.level(level).size;
        if (isArray != 0) size[Shape.planeDimensions % 3] = texels.layers / (__isCube != 0 ? 6 : 1);
        return size;
    }

    // The sides, and then the layers.
    uint3 __size(uint level) { EITHER(true, return __sizeOfWords(level);, return __hardSize(__texel(0, level));) }

    // The samples, or else the mip levels.
    uint __count() { EITHER(true, return isMS != 0 ? __texels().samples : __texels().levels;, return __hardCount();) }

    float2 __detail<S>(__Operands given, S sampler)
    {
        EITHER(true, return float2(0, float.minValue);, return __hardDetail(given, sampler);)
    }

    __Operands __texel<P>(P position, int index)
    {
        __Operands given = {};
        given.position = __resize<int3>(position);
        given.index = index;
        return given;
    }

    __Operands __point(LOCATION, OFFSET offset, float level = 0, float minLevel = 0, float reference = 0, int channel = 0)
    {
        __Operands given = {};
        given.coordinate = __resize<float4>(location);
        given.offset = __resize<int3>(__isCube != 0 ? OFFSET(0) : offset);
        given.level = level;
        given.minLevel = minLevel;
        given.reference = reference;
        given.channel = channel;
        return given;
    }

    __Operands __slope(LOCATION, GRADIENT x, GRADIENT y, OFFSET offset, float minLevel, float reference = 0)
    {
        var given = __point(location, offset, 0, minLevel, reference);
        given.gradientX = __resize<float3>(x);
        given.gradientY = __resize<float3>(y);
        return given;
    }
}

// Texels by their position.

// What `texture.mips[level]` and `texture.sample[index]` give.
struct __Plane<T : ITexelElement, Shape : __ITextureShape, let isArray : int, let isMS : int, let sampleCount : int,
               let access : int, let isShadow : int, let isCombined : int, let format : int>
{
    _Texture<T, Shape, isArray, isMS, sampleCount, access, isShadow, isCombined, format> texture;
    int index;
}

struct __Planes<T : ITexelElement, Shape : __ITextureShape, let isArray : int, let isMS : int, let sampleCount : int,
                let access : int, let isShadow : int, let isCombined : int, let format : int>
{
    _Texture<T, Shape, isArray, isMS, sampleCount, access, isShadow, isCombined, format> texture;

    __subscript(int index) -> __Plane<T, Shape, isArray, isMS, sampleCount, access, isShadow, isCombined, format>
    {
        get { return { texture, index }; }
    }
}

extension<GENERICS, let isMS : int, let isCombined : int>
__Plane<T, Shape, isArray, isMS, sampleCount, 0, isShadow, isCombined, format>
{
    __subscript(POSITION(uint) at) -> T { get { return texture.__load<T>(texture.__texel(at, index), 0); } }
}

// A storage image of a graphics API has one level, so only our runtime has these.
extension<GENERICS, let isMS : int> __Plane<T, Shape, isArray, isMS, sampleCount, 1, isShadow, 0, format>
{
    __subscript(POSITION(uint) at) -> T
    {
        get
        {
            if (isMS != 0) return texture.__load<T>(texture.__texel(at, index), 0);
            return __fromBits<T>(texture.__readWords(texture.__texel(at, index)));
        }

        [nonmutating] set
        {
            if (isMS != 0) texture.__store(texture.__texel(at, index), newValue);
            else texture.__writeWords(texture.__texel(at, index), newValue);
        }
    }
}

#define LOAD(parameters, optional, required, operands)                           \
    T Load(UNPACK parameters UNPACK optional) { return __load<T>(operands, 0); } \
    T Load(UNPACK parameters UNPACK required, out uint status) { return __load<T>(operands, 0, status); }

#define MOVED_LOAD(parameters, position, index)                        \
    LOAD(parameters, (, OFFSET offset = OFFSET(0)), (, OFFSET offset), \
         __texel(__resize<int3>(position) + __resize<int3>(offset), index))

extension<GENERICS, let access : int, let isCombined : int>
_Texture<T, Shape, isArray, 0, sampleCount, access, isShadow, isCombined, format>
{
    property mips : __Planes<T, Shape, isArray, 0, sampleCount, access, isShadow, isCombined, format> { get { return { this }; } }
}

extension<GENERICS, let access : int, let isCombined : int>
_Texture<T, Shape, isArray, 1, sampleCount, access, isShadow, isCombined, format>
{
    property sample : __Planes<T, Shape, isArray, 1, sampleCount, access, isShadow, isCombined, format> { get { return { this }; } }
    MOVED_LOAD((POSITION(int) at, int index), at, index)
}

extension<GENERICS, let isMS : int, let isCombined : int>
_Texture<T, Shape, isArray, isMS, sampleCount, 0, isShadow, isCombined, format>
{
    __subscript(POSITION(uint) at) -> T { get { return __load<T>(__texel(at, 0), 0); } }
    MOVED_LOAD((vector<int, Shape.dimensions + isArray + 1> at), __resize<POSITION(int)>(at), at[Shape.dimensions + isArray])
}

extension<GENERICS, let isCombined : int>
_Texture<T, Shape, isArray, 1, sampleCount, 0, isShadow, isCombined, format>
{
    __subscript(POSITION(uint) at, int index) -> T { get { return __load<T>(__texel(at, index), 0); } }
}

extension<T : ITexelElement> Buffer<T>
{
    LOAD((int at), (), (), __texel(at, 0))
}

#define WRITABLE(parameters, index)                                  \
    __subscript(UNPACK parameters) -> T                              \
    {                                                                \
        get { return __load<T>(__texel(at, index), 0); }             \
        [nonmutating] set { __store(__texel(at, index), newValue); } \
    }

extension<GENERICS, let isMS : int> _Texture<T, Shape, isArray, isMS, sampleCount, 1, isShadow, 0, format>
{
    WRITABLE((POSITION(uint) at), 0)
    LOAD((POSITION(int) at), (), (), __texel(at, 0))
    void Store(POSITION(uint) at, T value) { __store(__texel(at, 0), value); }
}

extension<GENERICS> _Texture<T, Shape, isArray, 1, sampleCount, 1, isShadow, 0, format>
{
    WRITABLE((POSITION(uint) at, int index), index)
}

extension<GENERICS> _Texture<T, Shape, isArray, 0, sampleCount, 2, isShadow, 0, format>
{
    void Store(POSITION(uint) at, T value) { __store(__texel(at, 0), value); }
}

// Our runtime makes textures that can be read and written, and they pass for either.
#define NARROWED(access) extension<GENERICS> _Texture<T, Shape, isArray, 0, sampleCount, access, isShadow, 0, format> \
    {                                                                                                                 \
        __implicit_conversion [__intrinsic(texture_cast)]                                                             \
        __init(_Texture<T, Shape, isArray, 0, sampleCount, 1, isShadow, 0, format> texture);                          \
    }

NARROWED(0)
NARROWED(2)

// `GetDimensions` takes variables of any numeric type.

#define NUMBER __BuiltinArithmeticType
#define SIZED(Shape, isArray, isMS, generics, parameters, assignments)                                                                \
    extension<T : ITexelElement, let sampleCount : int, let access : int, let isShadow : int, let isCombined : int, let format : int> \
    _Texture<T, Shape, isArray, isMS, sampleCount, access, isShadow, isCombined, format>                                              \
    {                                                                                                                                 \
        void GetDimensions<UNPACK generics>(UNPACK parameters) { let size = __size(0); assignments }                                  \
        void GetDimensions<UNPACK generics, L : NUMBER>(uint level, UNPACK parameters, out L levels)                                  \
        {                                                                                                                             \
            let size = __size(level);                                                                                                 \
            assignments                                                                                                               \
            levels = L(isMS != 0 ? 1 : __count());                                                                                    \
        }                                                                                                                             \
    }

#define ONE(Shape) SIZED(Shape, 0, 0, (X : NUMBER), (out X x), x = X(size.x);)
#define TWO(Shape, isArray) \
    SIZED(Shape, isArray, 0, (X : NUMBER, Y : NUMBER), (out X x, out Y y), x = X(size.x); y = Y(size.y);)
#define THREE(Shape, isArray, isMS)                                                                \
    SIZED(Shape, isArray, isMS, (X : NUMBER, Y : NUMBER, Z : NUMBER), (out X x, out Y y, out Z z), \
          x = X(size.x); y = Y(size.y); z = Z(isMS != 0 ? __count() : size.z);)

ONE(__Shape1D) ONE(__ShapeBuffer)
TWO(__Shape1D, 1) TWO(__Shape2D, 0) TWO(__ShapeCube, 0)
THREE(__Shape2D, 1, 0) THREE(__Shape3D, 0, 0) THREE(__ShapeCube, 1, 0) THREE(__Shape2D, 0, 1)
SIZED(__Shape2D, 1, 1, (X : NUMBER, Y : NUMBER, Z : NUMBER, S : NUMBER), (out X x, out Y y, out Z z, out S samples),
      x = X(size.x); y = Y(size.y); z = Z(size.z); samples = S(__count());)

// The names.

#define NAMED(Name, Shape, isArray, isMS, access, isCombined)                                     \
    typealias Name<T : ITexelElement = float4, let sampleCount : int = 0, let format : int = 0> = \
        _Texture<T, Shape, isArray, isMS, sampleCount, access, 0, isCombined, format>;

#define FAMILY(Suffix, Shape, isArray, isMS)                                               \
    NAMED(Texture##Suffix, Shape, isArray, isMS, 0, 0)                                     \
    NAMED(Sampler##Suffix, Shape, isArray, isMS, 0, 1)                                     \
    typealias DepthTexture##Suffix = _Texture<float, Shape, isArray, isMS, 0, 0, 1, 0, 0>; \
    typealias Sampler##Suffix##Shadow = _Texture<float, Shape, isArray, isMS, 0, 0, 1, 1, 0>;

#define STORAGE(Suffix, Shape, isArray, isMS)            \
    FAMILY(Suffix, Shape, isArray, isMS)                 \
    NAMED(RWTexture##Suffix, Shape, isArray, isMS, 1, 0) \
    NAMED(WTexture##Suffix, Shape, isArray, isMS, 2, 0)

STORAGE(1D, __Shape1D, 0, 0)
STORAGE(1DArray, __Shape1D, 1, 0)
STORAGE(2D, __Shape2D, 0, 0)
STORAGE(2DArray, __Shape2D, 1, 0)
STORAGE(2DMS, __Shape2D, 0, 1)
STORAGE(2DMSArray, __Shape2D, 1, 1)
STORAGE(3D, __Shape3D, 0, 0)
FAMILY(Cube, __ShapeCube, 0, 0)
FAMILY(CubeArray, __ShapeCube, 1, 0)
NAMED(Buffer, __ShapeBuffer, 0, 0, 0, 0)
NAMED(RWBuffer, __ShapeBuffer, 0, 0, 1, 0)
