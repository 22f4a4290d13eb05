__device__ __forceinline__ float normal_cdf(float x) {
    const float t = 1.0f / fmaf(0.2316419f, fabsf(x), 1.0f);
    float series = fmaf(t, fmaf(t, 1.330274429f, -1.821255978f), 1.781477937f);
    series = t * fmaf(t, fmaf(t, series, -0.356563782f), 0.319381530f);
    const float tail = 0.39894228f * expf(-0.5f * x * x) * series;
    return x > 0.0f ? 1.0f - tail : tail;
}

extern "C" __global__ void __launch_bounds__(256)
black_scholes(const float* __restrict__ spots, const float* __restrict__ strikes, const float* __restrict__ years,
              float* __restrict__ result, float rate, float volatility, unsigned n) {
    const unsigned i = blockIdx.x * 256 + threadIdx.x;
    if (i >= n) return;
    const float spot = spots[i], strike = strikes[i], time = years[i];
    const float spread = volatility * sqrtf(time);
    const float d1 = fmaf(fmaf(0.5f * volatility, volatility, rate), time, logf(spot / strike)) / spread;
    result[i] = spot * normal_cdf(d1) - strike * expf(-rate * time) * normal_cdf(d1 - spread);
}
