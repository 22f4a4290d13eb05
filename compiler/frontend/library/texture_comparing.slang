// Comparisons with a texture of depths, filtered.

#define METHODS                                                                                                        \
    CLAMPED(float, SampleCmp, compare, COMPARING, (float value,), __point(location, offset, 0, clamp, value))          \
    CLAMPED(float, SampleCmpBias, compare, COMPARING, (float value, float bias,),                                      \
            __point(location, offset, bias, clamp, value))                                                             \
    MOVED(float, SampleCmpLevel, compare_level, COMPARING, (float value, float level,),                                \
          __point(location, offset, level, 0, value))                                                                  \
    MOVED(float, SampleCmpLevelZero, compare_level, COMPARING, (float value,), __point(location, offset, 0, 0, value)) \
    CLAMPED(float, SampleCmpGrad, compare_gradient, COMPARING, (float value, GRADIENT x, GRADIENT y,),                 \
            __slope(location, x, y, offset, clamp, value))
