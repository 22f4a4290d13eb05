// The four texels that a linear filter would read.

typealias __Four<T : ITexelElement> = vector<T.Element, 4>;

// With four offsets, each texel is the upper left one of a gather of its own.
#define GATHER(Result, Name, name, Sampler, parameters, reference, channel)                             \
    MOVED(Result, Name, name, Sampler, parameters, __point(location, offset, 0, 0, reference, channel)) \
    Result Name(Sampler() LOCATION, UNPACK parameters OFFSET a, OFFSET b, OFFSET c, OFFSET d)           \
    {                                                                                                   \
        return Result(__##name<Result>(__point(location, a, 0, 0, reference, channel), SAMPLER).w,      \
                      __##name<Result>(__point(location, b, 0, 0, reference, channel), SAMPLER).w,      \
                      __##name<Result>(__point(location, c, 0, 0, reference, channel), SAMPLER).w,      \
                      __##name<Result>(__point(location, d, 0, 0, reference, channel), SAMPLER).w);     \
    }

#define GATHERS(Name, channel) \
    GATHER(__Four<T>, Gather##Name, gather, PLAIN, (), 0, channel)

#define METHODS                                                                       \
    GATHERS(, 0) GATHERS(Red, 0) GATHERS(Green, 1) GATHERS(Blue, 2) GATHERS(Alpha, 3) \
    GATHER(float4, GatherCmp, gather_compare, COMPARING, (float value,), value, 0)    \
    GATHER(float4, GatherCmpRed, gather_compare, COMPARING, (float value,), value, 0)
