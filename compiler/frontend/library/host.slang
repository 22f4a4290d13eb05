// The host library.

/// Text that never changes, with `+` and `==`. It exists only on the host.
[__opaque] struct String
{
    [__intrinsic(string_length)] uint getLength();
    [__intrinsic(string_to_int)] int toInt();
    [__intrinsic(string_to_float)] float toFloat();

    property uint length { get { return getLength(); } }
}

typealias NativeString = String;
typealias string = String;

[__intrinsic(string_concat)] String operator+(String a, String b);
[__intrinsic(string_equal)] bool operator==(String a, String b);

/// A GPU or the CPU, which holds buffers and runs launches.
[__opaque] struct Device
{
    [__intrinsic(device_open)] static Device __open(String name);
    [__intrinsic(device_name)] String __name();
    /// Waits for the device's launches.
    [__intrinsic(device_wait)] void wait();
    /// A buffer of zeros.
    [__intrinsic(buffer_create)] RWStructuredBuffer<T> buffer<T>(uint count);
    /// A buffer with the raw bytes of a file.
    [__intrinsic(buffer_load)] RWStructuredBuffer<T> loadBuffer<T>(String path);

    /// Opens `"cpu"`, `"wgpu"`, `"cuda"` or `"check"`, or else the default device. One name is one device.
    static Device open(String name = "auto") { return __open(name); }

    property String name { get { return __name(); } }

    /// A buffer with a copy of the array.
    RWStructuredBuffer<T> buffer<T, let N : int>(T values[N])
    {
        let result = buffer<T>(N);
        for (uint i = 0; i < N; i++) result[i] = values[i];
        return result;
    }
}

/// The program's arguments, without its own name.
struct Args
{
    [__intrinsic(args_count)] static uint __count();
    [__intrinsic(args_get)] static String get(uint index);

    static property uint count { get { return __count(); } }
}

struct Clock
{
    [__intrinsic(clock_seconds)] static double __seconds();

    /// From a clock that never goes back.
    static double seconds() { return __seconds(); }
}
