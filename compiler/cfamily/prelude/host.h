#include <stdio.h>

#include <exception>
#include <initializer_list>
#include <string>
#include <utility>

#ifndef SLANG_RUNTIME_H
#include <slang_runtime.h>
#endif

namespace slang {

#ifdef SLANG_GIVEN_API
static const SlangApi* given_api;
static const SlangApi& api() { return *given_api; }
#else
inline const SlangApi& api() {
    static const SlangApi* const table = slang_runtime_api(SLANG_RUNTIME_VERSION);
    if (!table) {
        fputs("error: slang_runtime.h and the slang_runtime library differ in version\n", stderr);
        std::terminate();
    }
    return *table;
}
#endif

using String = std::string;

inline SlangStr lend(const String& text) { return {text.data(), text.size()}; }
inline SlangStr lend(const char* text) { return {text, strlen(text)}; }
inline String keep(SlangStr text) { return text.length ? String(text.bytes, text.length) : String(); }

// What a fault of host code or of a kernel is thrown as.
struct Fault : std::exception {
    uint kind;       // a SLANG_ERROR_ constant
    String message;
    String location; // `path:line:column`, or empty

    Fault(uint kind, String message, String location = "")
        : kind(kind), message(std::move(message)), location(std::move(location)) {}

    const char* what() const noexcept override { return message.c_str(); }

    // The caller owns the result.
    SlangError* to_error() const {
        SlangError* const error = api().error_new(kind, lend(message));
        return location.empty() ? error : api().error_locate(error, lend(location));
    }
};

[[noreturn]] inline void raise(SlangError* error, const char* where) {
    Fault fault(api().error_kind(error), keep(api().error_message(error)), keep(api().error_location(error)));
    api().error_free(error);
    if (fault.location.empty()) fault.location = where;
    throw fault;
}

// Throws an error of the runtime, if there is one.
inline void check(SlangError* error, const char* where = "") {
    if (error) raise(error, where);
}

// Calls a function of the runtime whose last parameter receives a `T`.
template <class T, class Function, class... Arguments> T get(const char* where, Function function, Arguments... arguments) {
    T result;
    check(function(arguments..., &result), where);
    return result;
}

[[noreturn]] inline void out_of_range(uint index, uint length, const char* where) {
    throw Fault(SLANG_ERROR_RANGE, "index " + std::to_string(index) + " is out of range for a length of " + std::to_string(length), where);
}

inline void check_index(uint index, uint length, const char* where) {
    if (index >= length) out_of_range(index, length, where);
}

inline void fail(uint kind, const String& message, const char* where) { throw Fault(kind, message, where); }

inline uint8_t* non_null(uint64_t pointer, const char* where) {
    if (pointer == 0) throw Fault(SLANG_ERROR_RANGE, "the pointer is null", where);
    return reinterpret_cast<uint8_t*>(pointer);
}

inline String concat(const String& first, const String& second, const char* where) {
    if (first.size() + second.size() > 256 << 20)
        throw Fault(SLANG_ERROR_ALLOCATION, "the string is longer than the limit of 256 MiB", where);
    return first + second;
}

// Faults unless there is room for a call that takes `bytes`. Its destructor keeps the call from becoming a jump.
struct StackRoom {
    volatile bool is_held = true;

    StackRoom(size_t bytes, const char* where) {
        constexpr size_t kept_for_the_runtime = 256 << 10;
        if (api().stack_remaining() <= bytes + kept_for_the_runtime)
            throw Fault(SLANG_ERROR_RECURSION, "the stack is full: calls are nested too deeply, or locals are too large", where);
    }
    ~StackRoom() { is_held = false; }
};

// Runs when its scope ends. If a fault ends that, the first fault is the one that goes on.
template <class Run> struct Finally {
    Run run;
    const int faults = std::uncaught_exceptions();

    ~Finally() noexcept(false) {
        try {
            run();
        } catch (const Fault&) {
            if (std::uncaught_exceptions() == faults) throw;
        }
    }
};
template <class Run> Finally(Run) -> Finally<Run>;

// Runs an exported function and waits for its launches, whose faults are its own.
template <class Run> auto finish(Run run) {
    const Finally wait{[] { check(api().finish()); }};
    return run();
}

// Gives what `run` throws as an error of the runtime.
template <class Run> SlangError* catch_fault(Run run) noexcept {
    try {
        run();
        return nullptr;
    } catch (const Fault& fault) {
        return fault.to_error();
    } catch (const std::exception& error) {
        return Fault(SLANG_ERROR_PROGRAM, String("C++ code threw an exception: ") + error.what()).to_error();
    } catch (...) {
        return Fault(SLANG_ERROR_PROGRAM, "C++ code threw an exception").to_error();
    }
}

inline const SlangProgram* embed(const char* manifest, std::initializer_list<SlangFile> files) {
    return get<const SlangProgram*>("", api().program_embed, lend(manifest), files.begin(), files.size());
}

// A pointer that a call between Rust and C++ passes. A temporary lasts as long as the call.
template <class T> void* wire(const T& value) { return const_cast<T*>(&value); }

inline void call_rust(SlangError* (*function)(void* const*), std::initializer_list<void*> values) {
    check(function(values.begin()));
}

// Runs `main`, and reports a fault as `cargo slang run` does.
template <class Run> int run_main(Run run) {
    try {
        return run();
    } catch (const Fault& fault) {
        // Any lines after the first are notes, which follow the location.
        String text = fault.message + "\n";
        if (!fault.location.empty()) text.insert(text.find('\n'), "\n --> " + fault.location);
        fprintf(stderr, "error: %s", text.c_str());
        return 1;
    }
}

inline void print(std::initializer_list<SlangPiece> pieces, const char* where) {
    check(api().print(pieces.begin(), pieces.size()), where);
}

inline String format(std::initializer_list<SlangPiece> pieces, const char* where) {
    return keep(get<SlangStr>(where, api().format, pieces.begin(), pieces.size()));
}

inline SlangPiece piece(const String& text, const char* flags = "", int64_t width = -1, int64_t precision = -1) {
    return {lend(flags), width, precision, 's', 0, lend(text)};
}

template <class T> SlangPiece piece(char conversion, T number, const char* flags = "", int64_t width = -1, int64_t precision = -1) {
    return {lend(flags), width, precision, conversion, bit_cast<uint64_t>(number), lend("")};
}

// Copies name the same memory. One that was never assigned is unset.
template <class T> class Handle {
    const SlangBuffer* head = nullptr;

    T& element(SlangWindow SlangBuffer::*window, uint index, const char* where) const {
        if (!head || index < (head->*window).start || index >= (head->*window).end)
            check(api().buffer_access(head, index, window == &SlangBuffer::writable), where);
        return static_cast<T*>(head->data)[index];
    }

public:
    Handle() = default;
    // Takes over a reference.
    explicit Handle(const SlangBuffer* head) : head(head) {}
    Handle(const Handle& other) : head(other.head) { if (head) api().buffer_retain(head); }
    Handle(Handle&& other) noexcept : head(std::exchange(other.head, nullptr)) {}
    Handle& operator=(Handle other) noexcept { std::swap(head, other.head); return *this; }
    ~Handle() { if (head) api().buffer_release(head); }

    static Handle share(const SlangBuffer* head) { return api().buffer_retain(head), Handle(head); }

    const SlangBuffer* raw() const { return head; }
    uint count() const { return head ? head->count : 0; }

    // These wait or copy if they must. The reference is good until the next launch.
    const T& read(uint index, const char* where = "") const { return element(&SlangBuffer::readable, index, where); }
    T& write(uint index, const char* where = "") const { return element(&SlangBuffer::writable, index, where); }

    // An element from which a pointer can read and write the whole buffer.
    T& expose(uint index, const char* where = "") const {
        write(0, where), write(count() - 1, where);
        return static_cast<T*>(head->data)[index];
    }

    void fill(const T& value, const char* where = "") const { check(api().buffer_fill(head, &value), where); }
    void save(const String& path, const char* where = "") const { check(api().buffer_save(head, lend(path)), where); }
    void save_png(const String& path, const char* where = "") const { check(api().texture_save_png(head, lend(path)), where); }
    template <class U> void copy_from(const Handle<U>& source, const char* where = "") const {
        check(api().buffer_copy(head, source.raw()), where);
    }
};

template <class T> constexpr size_t stride = sizeof(T);
template <uint Size, uint Align> constexpr size_t stride<Bytes<Size, Align>> = Size;

struct Device {
    const SlangDevice* raw = nullptr;

    static Device open(const SlangProgram* program, const String& name, const char* where = "") {
        return {get<const SlangDevice*>(where, api().device_open, program, lend(name))};
    }

    String name(const char* where = "") const { return keep(get<SlangStr>(where, api().device_name, raw)); }
    void wait(const char* where = "") const { check(api().device_wait(raw), where); }

    // It starts as zeros.
    template <class T> Handle<T> buffer(uint count, const char* where = "") const {
        return Handle<T>(get<const SlangBuffer*>(where, api().buffer_create, raw, stride<T>, count));
    }

    template <class T> Handle<T> load_buffer(const String& path, const char* where = "") const {
        return Handle<T>(get<const SlangBuffer*>(where, api().buffer_load, raw, stride<T>, lend(path)));
    }

    // `info` is a `SlangTextureInfo`, or its words.
    template <class Info> Handle<uint> texture(const Info& info, const char* where = "") const {
        static_assert(sizeof info == sizeof(SlangTextureInfo));
        const auto copy = bit_cast<SlangTextureInfo>(info);
        return Handle<uint>(get<const SlangBuffer*>(where, api().texture_create, raw, &copy));
    }

    Handle<uint> load_png(const String& path, const char* where = "") const {
        return Handle<uint>(get<const SlangBuffer*>(where, api().texture_load_png, raw, lend(path)));
    }

    void launch(const SlangProgram* program, uint kernel, Array<uint, 3> grid, const uint8_t* data, size_t size,
                std::initializer_list<const SlangBuffer*> buffers, const char* where) const {
        check(api().launch(program, kernel, raw, grid.items, data, size, buffers.begin(), buffers.size()), where);
    }
};

} // namespace slang
