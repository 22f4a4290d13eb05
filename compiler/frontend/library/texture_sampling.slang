// Filtered reads of a texture.

__Operands __flat<C>(C coordinate)
{
    __Operands given = {};
    given.coordinate = __resize<float4>(coordinate);
    return given;
}

#define DETAIL(Sampler)                                                                                         \
    float CalculateLevelOfDetail(Sampler() GRADIENT location) { return __detail(__flat(location), SAMPLER).x; } \
    float CalculateLevelOfDetailUnclamped(Sampler() GRADIENT location) { return __detail(__flat(location), SAMPLER).y; }

#define METHODS                                                                                                       \
    CLAMPED(T, Sample, sample, PLAIN, (), __point(location, offset, 0, clamp))                                        \
    CLAMPED(T, SampleBias, sample, PLAIN, (float bias,), __point(location, offset, bias, clamp))                      \
    MOVED(T, SampleLevel, sample_level, PLAIN, (float level,), __point(location, offset, level))                      \
    MOVED(T, SampleLevelZero, sample_level, PLAIN, (), __point(location, offset))                                     \
    CLAMPED(T, SampleGrad, sample_gradient, PLAIN, (GRADIENT x, GRADIENT y,), __slope(location, x, y, offset, clamp)) \
    DETAIL(PLAIN)

extension<GENERICS> _Texture<T, Shape, isArray, 0, sampleCount, 0, isShadow, 0, format>
{
#define COMPARING() SamplerComparisonState sampler,
#define SAMPLER sampler
    DETAIL(COMPARING)
#undef COMPARING
#undef SAMPLER
}
