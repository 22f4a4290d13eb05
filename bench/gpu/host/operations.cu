// The operations of operations.slang, by hand. Host memory is not pinned, as a buffer's is not.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

constexpr unsigned SMALL = 256, LARGE = 1 << 24;

__global__ void step_values(unsigned* values, unsigned threads, unsigned step) {
    unsigned i = blockIdx.x * 256 + threadIdx.x;
    if (i < threads) values[i] = values[i] * 3 + step;
}

__global__ void fill(unsigned* values, unsigned value) { values[blockIdx.x * 256 + threadIdx.x] = value; }

void advance(unsigned* values, unsigned threads, unsigned step) { step_values<<<(threads + 255) / 256, 256>>>(values, threads, step); }

unsigned* zeros(unsigned count) {
    unsigned* values;
    cudaMallocAsync(&values, count * 4, 0);
    cudaMemsetAsync(values, 0, count * 4);
    return values;
}

void advance_new(unsigned count, unsigned step) {
    unsigned* values = zeros(count);
    advance(values, count, step);
    cudaFreeAsync(values, 0);
}

template <class Work> void time(const char* name, unsigned count, Work work) {
    double least = 1e9;
    for (int round = 0; round < 7; round++) {
        auto started = std::chrono::steady_clock::now();
        for (unsigned step = 0; step < count; step++) work(step);
        cudaDeviceSynchronize();
        least = std::min(least, std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count());
    }
    printf("%s|%.2f\n", name, least * 1e6 / count);
}

int main() {
    unsigned *small = zeros(SMALL), *large = zeros(LARGE), *other = zeros(LARGE), word;
    std::vector<unsigned> host(LARGE);
    time("a small launch", 1000, [&](unsigned step) { advance(small, SMALL, step); });
    time("a small launch and a wait", 200, [&](unsigned step) { advance(small, SMALL, step); cudaDeviceSynchronize(); });
    time("a write, a small launch and a read", 200, [&](unsigned step) {
        cudaMemcpy(small, &step, 4, cudaMemcpyDefault);
        advance(small, SMALL, step);
        cudaMemcpy(&word, small + 1, 4, cudaMemcpyDefault);
    });
    time("a small launch on a new buffer", 200, [&](unsigned step) { advance_new(SMALL, step); });
    time("a launch over 64 MiB", 20, [&](unsigned step) { advance(large, LARGE, step); });
    time("a launch over a new buffer of 64 MiB", 20, [&](unsigned step) { advance_new(LARGE, step); });
    time("a fill of 64 MiB and a launch", 5, [&](unsigned step) { fill<<<LARGE / 256, 256>>>(large, step + 1); advance(large, LARGE, step); });
    time("a launch and a copy of 64 MiB", 5, [&](unsigned step) {
        advance(large, LARGE, step);
        cudaMemcpyAsync(other, large, LARGE * 4, cudaMemcpyDefault);
        advance(other, 1, step);
    });
    time("a launch over 64 MiB, and a read of one word", 5, [&](unsigned step) {
        advance(large, LARGE, step);
        cudaMemcpy(&word, large + 7, 4, cudaMemcpyDefault);
    });
    time("a launch over 64 MiB, a change of each word on the host", 3, [&](unsigned step) {
        cudaMemcpy(large, host.data(), LARGE * 4, cudaMemcpyDefault);
        advance(large, LARGE, step);
        cudaMemcpy(host.data(), large, LARGE * 4, cudaMemcpyDefault);
        for (unsigned& value : host) value += 1;
    });
    return cudaDeviceSynchronize() != cudaSuccess;
}
