// C++ parses the readings and prints the report. Slang does the arithmetic between.

struct Summary
{
    float total;
    uint rejected;
}

// io.cpp defines these.
__extern_cpp uint parseReadings(String text, RWStructuredBuffer<float> readings);
__extern_cpp void report(String title, Summary summary);

static uint rejected = 0;

// And it calls this one.
export __extern_cpp bool isPlausible(float reading)
{
    if (reading < 0) rejected++;
    return reading >= 0;
}

export float sumOfSquares(String text)
{
    rejected = 0;
    let device = Device.open();
    let readings = device.buffer<float>(4);
    let count = parseReadings(text, readings);
    __GPU_FOREACH(device, uint3(count, 1, 1), LAMBDA(uint3 id) { readings[id.x] *= readings[id.x]; });

    float total = 0;
    for (uint i = 0; i < count; i++) total += readings[i];
    report("squares", Summary(total, rejected));
    return total;
}
