/* The C ABI of slang-runtime.
 *
 * `cargo build --release -p slang-runtime-c` makes the library, which links as -lslang_runtime.
 *
 * A handle that is passed in is null or live, text is UTF-8, and every other pointer is valid for
 * what it describes. A null device or buffer is "not set", which is an error and not a crash.
 * A result is only written if the function succeeds.
 */
#ifndef SLANG_RUNTIME_H
#define SLANG_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SLANG_RUNTIME_VERSION 1

/* As a result: null for success, or else an error that the caller frees. */
typedef struct SlangError SlangError;
typedef struct SlangProgram SlangProgram;
/* A device stays open until the process ends. */
typedef struct SlangDevice SlangDevice;

enum {
    SLANG_ERROR_RANGE,
    SLANG_ERROR_ALLOCATION,
    SLANG_ERROR_LAUNCH,
    SLANG_ERROR_DEVICE,
    SLANG_ERROR_RECURSION,
    SLANG_ERROR_IO,
    SLANG_ERROR_PARSE,
    SLANG_ERROR_PROGRAM,
    SLANG_ERROR_CHECK,
    SLANG_ERROR_ASSERTION
};

/* Borrowed text. It does not end in a zero byte. */
typedef struct SlangStr {
    const char *bytes;
    size_t length;
} SlangStr;

/* A blob of a program, by the name that its manifest has for it. */
typedef struct SlangFile {
    SlangStr name;
    const char *bytes;
    size_t size;
} SlangFile;

/* The elements from `start` up to `end`. */
typedef struct SlangWindow {
    uint32_t start;
    uint32_t end;
} SlangWindow;

/* The visible part of a reference-counted buffer. An element inside a window may be used directly,
 * through `data`, which never moves. For any other, call `buffer_access` first. Any call that takes
 * the buffer may change the windows. */
typedef struct SlangBuffer {
    void *data;
    uint32_t count;
    SlangWindow readable;
    SlangWindow writable;
} SlangBuffer;

enum { SLANG_SHAPE_1D, SLANG_SHAPE_2D, SLANG_SHAPE_3D, SLANG_SHAPE_CUBE, SLANG_SHAPE_BUFFER };
enum { SLANG_UNORM, SLANG_SNORM, SLANG_UINT, SLANG_SINT, SLANG_FLOAT };

/* Each face of a cube is a layer. docs/textures.md has the words of a texture and the bits of a sampler. */
typedef struct SlangTextureInfo {
    uint32_t shape;
    uint32_t encoding, bits, channels;
    uint32_t width, height, depth;
    uint32_t layers, levels, samples;
} SlangTextureInfo;

/* One conversion of `printf`. Plain text is a `%s`. */
typedef struct SlangPiece {
    SlangStr flags;
    int64_t width;     /* negative if there is none */
    int64_t precision; /* negative if there is none */
    char conversion;
    uint64_t bits; /* of an int64_t, uint64_t or double, as suits the conversion */
    SlangStr text;
} SlangPiece;

typedef struct SlangApi {
    SlangError *(*error_new)(uint32_t kind, SlangStr message);
    /* Takes an error and gives it back with a source location, unless it has one. */
    SlangError *(*error_locate)(SlangError *error, SlangStr location);
    uint32_t (*error_kind)(SlangError *error);
    /* The text lasts as long as the error. The location may be empty. */
    SlangStr (*error_message)(SlangError *error);
    SlangStr (*error_location)(SlangError *error);
    void (*error_free)(SlangError *error);

    /* Loads a folder that `cargo slang build` wrote. */
    SlangError *(*program_load)(SlangStr folder, const SlangProgram **program);
    /* The same from memory, which is copied. */
    SlangError *(*program_embed)(SlangStr manifest, const SlangFile *files, size_t count,
                                 const SlangProgram **program);
    SlangError *(*program_kernel)(const SlangProgram *program, SlangStr name, uint32_t *kernel);
    void (*program_free)(const SlangProgram *program);

    /* The name `auto` picks a device that can run `program`, which may be null. */
    SlangError *(*device_open)(const SlangProgram *program, SlangStr name, const SlangDevice **device);
    SlangError *(*device_name)(const SlangDevice *device, SlangStr *name);
    SlangError *(*device_wait)(const SlangDevice *device);

    /* A new buffer is zeroed, and the caller owns one reference to it. */
    SlangError *(*buffer_create)(const SlangDevice *device, size_t stride, uint32_t count,
                                 const SlangBuffer **buffer);
    SlangError *(*buffer_load)(const SlangDevice *device, size_t stride, SlangStr path,
                               const SlangBuffer **buffer);
    SlangError *(*buffer_save)(const SlangBuffer *buffer, SlangStr path);
    SlangError *(*buffer_fill)(const SlangBuffer *buffer, const void *element);
    SlangError *(*buffer_copy)(const SlangBuffer *destination, const SlangBuffer *source);
    /* Checks an index, and waits or copies until that element may be read, or also written. */
    SlangError *(*buffer_access)(const SlangBuffer *buffer, uint32_t index, bool write);
    void (*buffer_retain)(const SlangBuffer *buffer);
    void (*buffer_release)(const SlangBuffer *buffer);

    /* Starts a kernel over a grid of threads. The manifest says what data and buffers it takes. */
    SlangError *(*launch)(const SlangProgram *program, uint32_t kernel, const SlangDevice *device,
                          const uint32_t grid[3], const void *data, size_t data_size,
                          const SlangBuffer *const *buffers, size_t buffer_count);
    /* Waits for all launches, and flushes standard output. */
    SlangError *(*finish)(void);

    SlangError *(*print)(const SlangPiece *pieces, size_t count);
    /* Gives what `print` would write, as UTF-8. It lasts until this thread's next call of `format`. */
    SlangError *(*format)(const SlangPiece *pieces, size_t count, SlangStr *text);
    SlangError *(*parse_int)(SlangStr text, int32_t *number);
    SlangError *(*parse_float)(SlangStr text, float *number);
    /* The program's arguments, without its own name. They last as long as the process. */
    uint32_t (*argument_count)(void);
    SlangError *(*argument)(uint32_t index, SlangStr *text);
    double (*clock_seconds)(void);
    /* The bytes of stack that the calling thread has left. */
    size_t (*stack_remaining)(void);

    /* A texture is a buffer of words, which `launch` and `buffer_release` take like any other. */
    SlangError *(*texture_create)(const SlangDevice *device, const SlangTextureInfo *info,
                                  const SlangBuffer **texture);
    SlangError *(*texture_load_png)(const SlangDevice *device, SlangStr path, const SlangBuffer **texture);
    SlangError *(*texture_save_png)(const SlangBuffer *texture, SlangStr path);
} SlangApi;

/* Pass SLANG_RUNTIME_VERSION. Gives null if the library has another. */
const SlangApi *slang_runtime_api(uint32_t version);

#ifdef __cplusplus
}
#endif

#endif
