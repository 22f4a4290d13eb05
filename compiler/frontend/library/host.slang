// The host library.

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

[__opaque] struct Device
{
    [__intrinsic(device_open)] static Device __open(String name);
    [__intrinsic(device_name)] String __name();
    [__intrinsic(device_wait)] void wait();
    [__intrinsic(buffer_create)] RWStructuredBuffer<T> buffer<T>(uint count);
    [__intrinsic(buffer_load)] RWStructuredBuffer<T> loadBuffer<T>(String path);

    static Device open(String name = "auto") { return __open(name); }

    property String name { get { return __name(); } }

    RWStructuredBuffer<T> buffer<T, let N : int>(T values[N])
    {
        let result = buffer<T>(N);
        for (uint i = 0; i < N; i++) result[i] = values[i];
        return result;
    }
}

struct Args
{
    [__intrinsic(args_count)] static uint __count();
    [__intrinsic(args_get)] static String get(uint index);

    static property uint count { get { return __count(); } }
}

struct Clock
{
    [__intrinsic(clock_seconds)] static double __seconds();

    static double seconds() { return __seconds(); }
}
