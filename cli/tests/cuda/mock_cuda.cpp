// Stands in for NVRTC and for the CUDA driver, so that the `cuda` device runs without a GPU.
//
// Its "PTX" is the CUDA source, which it compiles for the host over cuda_on_host.h. It is strict where
// hardware is forgiving: work runs only when the host waits for it, new memory is not zero, and a
// broken rule aborts. MOCK_CUDA_FAIL=function:status makes one function fail.
#define MOCK_DRIVER
#include "cuda_on_host.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <regex>
#include <string>
#include <thread>
#include <vector>

namespace {

using Address = unsigned long long;
constexpr int SUCCESS = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, INVALID_PTX = 218, NOT_FOUND = 500;
constexpr unsigned MOST_GROUPS[3] = {0x7fffffff, 65535, 65535};

void require(bool holds, const char* rule) {
    if (holds) return;
    fprintf(stderr, "the mock CUDA driver needs that %s\n", rule);
    abort();
}

int injected(const std::string& function) {
    const char* setting = getenv("MOCK_CUDA_FAIL");
    const bool is_chosen = setting && std::string(setting).rfind(function + ":", 0) == 0;
    return is_chosen ? atoi(setting + function.size() + 1) : SUCCESS;
}

// The threads of one block.
struct Block {
    struct Meeting {
        char kind = 0;
        unsigned arrived = 0;
        unsigned long long values[32];
    };

    std::mutex mutex;
    unsigned size = 0, waiting = 0, round = 0;
    bool has_lost_a_thread = false;
    std::condition_variable synced, met[32];
    // For each warp, by mask.
    std::map<unsigned, std::shared_ptr<Meeting>> meetings[32];
    unsigned gone[32] = {};
};

Block* block;
thread_local unsigned thread_index;

void sync_block() {
    std::unique_lock lock(block->mutex);
    const unsigned round = block->round;
    if (++block->waiting == block->size) block->waiting = 0, block->round++, block->synced.notify_all();
    block->synced.wait(lock, [&] { return block->round != round || block->has_lost_a_thread; });
    require(block->round != round, "every thread of a block reaches a barrier");
}

void meet(unsigned mask, char kind, unsigned long long value, unsigned long long values[32]) {
    const unsigned warp = thread_index / 32, lane = thread_index % 32;
    require(mask >> lane & 1, "a lane is in its own mask");
    std::unique_lock lock(block->mutex);
    auto& open = block->meetings[warp][mask];
    if (!open) open = std::make_shared<Block::Meeting>(), open->kind = kind;
    const auto meeting = open;
    require(meeting->kind == kind, "the lanes of a mask make the same call");
    meeting->values[lane] = value;
    if ((meeting->arrived |= 1u << lane) == mask) block->meetings[warp].erase(mask), block->met[warp].notify_all();
    block->met[warp].wait(lock, [&] { return meeting->arrived == mask || (block->gone[warp] & mask); });
    require(meeting->arrived == mask, "every lane of a mask makes the call");
    for (unsigned other = 0; other < 32; other++) values[other] = mask >> other & 1 ? meeting->values[other] : 0xbadbadbadbad;
}

struct Module {
    void* library;
    // Otherwise its threads can run one after another.
    bool threads_meet;
};

struct Function {
    const MockKernel* kernel;
    bool threads_meet;
};

void run_block(const Function& function, MockThread model, void** parameters) {
    const auto [width, height, depth] = model.block_size;
    Block shared;
    block = &shared;
    shared.size = width * height * depth;
    for (unsigned absent = shared.size; absent % 32 != 0; absent++) shared.gone[absent / 32] |= 1u << absent % 32;
    const auto run = [&](unsigned index) {
        MockThread thread = model;
        thread.thread_id = {index % width, index / width % height, index / width / height};
        thread_index = index;
        function.kernel->run(&thread, parameters);
        if (!function.threads_meet) return;
        std::lock_guard lock(shared.mutex);
        shared.gone[index / 32] |= 1u << index % 32, shared.has_lost_a_thread = true;
        shared.met[index / 32].notify_all(), shared.synced.notify_all();
    };
    std::vector<std::thread> threads;
    for (unsigned index = 0; index < shared.size; index++) function.threads_meet ? void(threads.emplace_back(run, index)) : run(index);
    for (auto& thread : threads) thread.join();
}

std::mutex driver;
thread_local void* current_context;
// The work of the one stream that has not run, and how much has.
std::deque<std::function<void()>> queue;
size_t done;
std::map<Address, size_t> device_memory, pinned_memory;

void run_until(size_t end) {
    for (; done < end; done++) queue.front()(), queue.pop_front();
}

void require_inside(const std::map<Address, size_t>& memory, Address start, size_t size) {
    auto found = memory.upper_bound(start);
    require(found != memory.begin() && (--found, start + size <= found->first + found->second),
            "a copy stays inside pinned memory and device memory");
}

int allocate(std::map<Address, size_t>& memory, Address* address, size_t size) {
    if (size == 0) return INVALID_VALUE;
    void* bytes;
    if (size > 1u << 30 || posix_memalign(&bytes, 256, size) != 0) return OUT_OF_MEMORY;
    memory[*address = Address(memset(bytes, 0xcd, size))] = size;
    return SUCCESS;
}

int release(std::map<Address, size_t>& memory, Address address) {
    require(queue.empty() && memory.erase(address), "memory is freed once, after the work that may use it");
    free((void*)address);
    return SUCCESS;
}

int enqueue(std::function<void()> work) {
    queue.push_back(std::move(work));
    return SUCCESS;
}

} // namespace

#define CALL std::lock_guard lock(driver); if (int status = injected(__func__)) return status
#define IN_CONTEXT CALL; require(current_context, "the calling thread has a context")

extern "C" {

int nvrtcCreateProgram(std::string** program, const char* source, const char*, int, void*, void*) { *program = new std::string(source); return SUCCESS; }
int nvrtcCompileProgram(std::string*, int, void*) { return SUCCESS; }
int nvrtcGetPTXSize(std::string* program, size_t* size) { *size = program->size() + 1; return SUCCESS; }
int nvrtcGetPTX(std::string* program, char* text) { strcpy(text, program->c_str()); return SUCCESS; }
int nvrtcGetCUBINSize(std::string* program, size_t* size) { return nvrtcGetPTXSize(program, size); }
int nvrtcGetCUBIN(std::string* program, char* text) { return nvrtcGetPTX(program, text); }
int nvrtcVersion(int* major, int* minor) { *major = *minor = 0; return SUCCESS; }
int nvrtcDestroyProgram(std::string** program) { delete *program; return SUCCESS; }

int cuInit(unsigned) { CALL; return SUCCESS; }
int cuGetErrorString(int, const char** text) { *text = "the mock failed"; return SUCCESS; }
int cuDeviceGet(int* device, int ordinal) { CALL; *device = ordinal; return SUCCESS; }
int cuDeviceGetName(char* name, int length, int) { CALL; snprintf(name, length, "Mock GPU"); return SUCCESS; }

int cuDeviceGetAttribute(int* value, int attribute, int) {
    CALL;
    const std::map<int, int> known = {{5, MOST_GROUPS[0]}, {6, MOST_GROUPS[1]}, {7, MOST_GROUPS[2]}, {75, 9}, {76, 0}};
    *value = known.at(attribute);
    return SUCCESS;
}

int cuDevicePrimaryCtxRetain(void** context, int) { CALL; *context = &driver; return SUCCESS; }
int cuDevicePrimaryCtxRelease_v2(int) { CALL; return SUCCESS; }
int cuCtxGetCurrent(void** context) { CALL; *context = current_context; return SUCCESS; }
int cuCtxSetCurrent(void* context) { CALL; current_context = context; return SUCCESS; }

int cuStreamCreateWithPriority(void** stream, unsigned, int) { IN_CONTEXT; *stream = &queue; return SUCCESS; }
int cuStreamDestroy_v2(void*) { IN_CONTEXT; return SUCCESS; }
int cuStreamSynchronize(void*) {
    { std::lock_guard lock(driver); run_until(done + queue.size()); }
    IN_CONTEXT;
    return SUCCESS;
}

// An event is how much work comes before it.
int cuEventCreate(size_t** event, unsigned) { IN_CONTEXT; *event = new size_t(0); return SUCCESS; }
int cuEventRecord(size_t* event, void*) { IN_CONTEXT; *event = done + queue.size(); return SUCCESS; }
int cuEventSynchronize(size_t* event) { IN_CONTEXT; run_until(*event); return SUCCESS; }
int cuEventElapsedTime(float* milliseconds, size_t* start, size_t* end) { IN_CONTEXT; *milliseconds = *end - *start; return SUCCESS; }
int cuEventDestroy_v2(size_t* event) { IN_CONTEXT; delete event; return SUCCESS; }

int cuMemAlloc_v2(Address* address, size_t size) { IN_CONTEXT; return allocate(device_memory, address, size); }
int cuMemAllocHost_v2(Address* address, size_t size) { IN_CONTEXT; return allocate(pinned_memory, address, size); }
int cuMemFree_v2(Address address) { IN_CONTEXT; return release(device_memory, address); }
int cuMemFreeHost(Address address) { IN_CONTEXT; return release(pinned_memory, address); }

int cuDeviceGetMemPool(void** pool, int) { CALL; *pool = &device_memory; return SUCCESS; }
int cuMemPoolGetAttribute(void*, int, size_t* value) { CALL; *value = 0; return SUCCESS; }
int cuMemPoolSetAttribute(void*, int, size_t*) { CALL; return SUCCESS; }
int cuMemAllocAsync(Address* address, size_t size, void*) { IN_CONTEXT; return allocate(device_memory, address, size); }

int cuMemFreeAsync(Address address, void*) {
    IN_CONTEXT;
    require(device_memory.erase(address), "memory is freed once");
    return enqueue([=] { free((void*)address); });
}

int cuMemsetD32Async(Address address, unsigned word, size_t count, void*) {
    IN_CONTEXT;
    require_inside(device_memory, address, count * 4);
    return enqueue([=] { std::fill_n((unsigned*)address, count, word); });
}

int cuMemcpyDtoDAsync_v2(Address to, Address from, size_t size, void*) {
    IN_CONTEXT;
    require_inside(device_memory, to, size), require_inside(device_memory, from, size);
    return enqueue([=] { memcpy((void*)to, (void*)from, size); });
}

int cuMemsetD8Async(Address address, unsigned char byte, size_t size, void*) {
    IN_CONTEXT;
    require_inside(device_memory, address, size);
    return enqueue([=] { memset((void*)address, byte, size); });
}

int cuMemcpyHtoDAsync_v2(Address to, Address from, size_t size, void*) {
    IN_CONTEXT;
    require_inside(device_memory, to, size), require_inside(pinned_memory, from, size);
    return enqueue([=] { memcpy((void*)to, (void*)from, size); });
}

int cuMemcpyDtoHAsync_v2(Address to, Address from, size_t size, void*) {
    IN_CONTEXT;
    require_inside(pinned_memory, to, size), require_inside(device_memory, from, size);
    return enqueue([=] { memcpy((void*)to, (void*)from, size); });
}

int cuModuleLoadDataEx(Module** module, const char* image, unsigned, void*, void*) {
    IN_CONTEXT;
    std::string source = image;
    const auto has = [&](const char* text) { return source.find(text) != std::string::npos; };
    const bool threads_meet = has("__syncthreads") || has("_sync(");
    std::string entries;
    const std::regex head(R"(namespace (kernels_\w+) \{|__global__ void __launch_bounds__\(\d+\)\s+(\w+))");
    for (std::sregex_iterator found(source.begin(), source.end(), head), end; found != end; ++found)
        entries += found->length(1) ? "using namespace " + found->str(1) + ";\n" : "MOCK_ENTRY(" + found->str(2) + ")\n";
    source += entries;

    // The shell sees the paths only as variables.
    std::string path = std::string(getenv("MOCK_CUDA_FOLDER")) + "/kernel-XXXXXX";
    close(mkstemp(path.data()));
    setenv("MOCK_CUDA_KERNEL", path.c_str(), true);
    FILE* compiler = popen("c++ -std=c++17 -w -shared -fPIC -ffp-contract=off -include \"$MOCK_CUDA_HEADER\" -o \"$MOCK_CUDA_KERNEL\" -x c++ -", "w");
    fputs(source.c_str(), compiler);
    void* library = pclose(compiler) == 0 ? dlopen(path.c_str(), RTLD_NOW) : nullptr;
    *module = new Module{library, threads_meet};
    return library ? SUCCESS : INVALID_PTX;
}

int cuModuleGetFunction(Function** function, Module* module, const char* name) {
    IN_CONTEXT;
    const void* kernel = dlsym(module->library, (std::string("mock_") + name).c_str());
    if (getenv("MOCK_CUDA_TRACE")) fprintf(stderr, "function %s\n", name);
    *function = new Function{static_cast<const MockKernel*>(kernel), module->threads_meet};
    return kernel ? SUCCESS : NOT_FOUND;
}

int cuModuleUnload(Module* module) {
    IN_CONTEXT;
    require(queue.empty(), "a module is unloaded after its launches");
    delete module;
    return SUCCESS;
}

int cuLaunchKernel(Function* function, unsigned x, unsigned y, unsigned z, unsigned width, unsigned height, unsigned depth,
                   unsigned, void* stream, char** given, void*) {
    IN_CONTEXT;
    if (getenv("MOCK_CUDA_TRACE") && stream != &queue) fprintf(stderr, "stream %p\n", stream);
    if (x - 1 >= MOST_GROUPS[0] || y - 1 >= MOST_GROUPS[1] || z - 1 >= MOST_GROUPS[2] || width * height * depth - 1 >= 1024)
        return INVALID_VALUE;
    // The allocator aligns each to 16 bytes.
    std::vector<std::vector<char>> copies;
    size_t total = 0;
    for (size_t index = 0; index < function->kernel->parameter_count; index++) {
        copies.emplace_back(given[index], given[index] + function->kernel->parameter_sizes[index]);
        total += copies.back().size();
    }
    require(total <= 4096, "parameters take at most 4096 bytes");
    return enqueue([=]() mutable {
        std::vector<void*> parameters;
        for (auto& copy : copies) parameters.push_back(copy.data());
        for (unsigned index = 0; index < x * y * z; index++) {
            const Dimensions id = {index % x, index / x % y, index / x / y};
            run_block(*function, {{}, id, {width, height, depth}, {x, y, z}, sync_block, meet}, parameters.data());
        }
    });
}

} // extern "C"
