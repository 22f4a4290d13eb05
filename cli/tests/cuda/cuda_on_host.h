// What printed CUDA uses of the language, for a host compiler. mock_cuda.cpp runs the threads.
#include <math.h>
#include <stddef.h>
#include <string.h>

struct Dimensions {
    unsigned x, y, z;
};

// One thread of a launch.
struct MockThread {
    Dimensions thread_id, block_id, block_size, grid_size;
    void (*sync_block)();
    // Waits for the lanes of `mask`, which must make the same kind of call, and gives the value of each.
    void (*meet)(unsigned mask, char kind, unsigned long long value, unsigned long long values[32]);
};

struct MockKernel {
    void (*run)(const MockThread* thread, void** parameters);
    size_t parameter_count;
    const size_t* parameter_sizes;
};

#ifndef MOCK_DRIVER
#define __device__
#define __global__
#define __shared__
#define __noinline__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(threads)
#define __align__(bytes) __attribute__((aligned(bytes)))

static thread_local const MockThread* mock_thread;
#define threadIdx (mock_thread->thread_id)
#define blockIdx (mock_thread->block_id)
#define blockDim (mock_thread->block_size)
#define gridDim (mock_thread->grid_size)

inline void __syncthreads() { mock_thread->sync_block(); }
inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence_block() { __threadfence(); }

template <class T> T __shfl_sync(unsigned mask, T value, unsigned lane) {
    unsigned long long values[32];
    unsigned long long bits = 0;
    memcpy(&bits, &value, sizeof value);
    mock_thread->meet(mask, 's', bits, values);
    memcpy(&value, &values[lane % 32], sizeof value);
    return value;
}

// The benchmark ports use these too.
template <class T> T __shfl_down_sync(unsigned mask, T value, unsigned distance) {
    const unsigned lane = threadIdx.x % 32;
    return __shfl_sync(mask, value, lane + distance < 32 ? lane + distance : lane);
}
template <class T> T min(T a, T b) { return b < a ? b : a; }
template <class T> T max(T a, T b) { return b > a ? b : a; }
struct alignas(16) float4 {
    float x, y, z, w;
};

inline unsigned __ballot_sync(unsigned mask, int vote) {
    unsigned long long values[32];
    mock_thread->meet(mask, 'b', vote != 0, values);
    unsigned votes = 0;
    for (unsigned lane = 0; lane < 32; lane++) votes |= unsigned(values[lane] == 1) << lane;
    return votes;
}

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline unsigned __brev(unsigned x) {
    unsigned reversed = 0;
    for (int bit = 0; bit < 32; bit++) reversed |= (x >> bit & 1) << (31 - bit);
    return reversed;
}

inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float __fmul_rn(float a, float b) { return a * b; }
inline double __dmul_rn(double a, double b) { return a * b; }
inline int __float2int_rz(float x) { return x != x ? 0 : int(fmin(fmax(double(x), -0x1p31), 0x1p31 - 1)); }
inline unsigned __float2uint_rz(float x) { return unsigned(fmin(fmax(double(x), 0.0), 0x1p32 - 1)); }

#define MOCK_ATOMIC(name, next)                                                                         \
    template <class T, class U> T name(T* place, U given, U second = U()) {                             \
        const T value = given;                                                                          \
        T old = *place, changed;                                                                        \
        do changed = next;                                                                              \
        while (!__atomic_compare_exchange(place, &old, &changed, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)); \
        return old;                                                                                     \
    }
MOCK_ATOMIC(atomicAdd, old + value)
MOCK_ATOMIC(atomicMin, value < old ? value : old)
MOCK_ATOMIC(atomicMax, value > old ? value : old)
MOCK_ATOMIC(atomicAnd, old & value)
MOCK_ATOMIC(atomicOr, old | value)
MOCK_ATOMIC(atomicXor, old ^ value)
MOCK_ATOMIC(atomicExch, value)
MOCK_ATOMIC(atomicCAS, old == value ? T(second) : old)

// Every module has kernels of the same names, which the loader must not merge.
namespace {
template <auto kernel> struct MockEntry;
template <class... Parameters, void (*kernel)(Parameters...)> struct MockEntry<kernel> {
    static constexpr size_t sizes[] = {sizeof(Parameters)...};

    // Braces evaluate their arguments in order.
    struct Call {
        Call(const Parameters&... arguments) { kernel(arguments...); }
    };

    static void run(const MockThread* thread, void** parameters) {
        mock_thread = thread;
        Call{*static_cast<Parameters*>(*parameters++)...};
    }

    static constexpr MockKernel description = {run, sizeof...(Parameters), sizes};
};
} // namespace

#define MOCK_ENTRY(name) extern "C" const MockKernel mock_##name = MockEntry<name>::description;
#endif
