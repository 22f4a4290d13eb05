// Fits soft blobs to a picture by gradient descent, and writes target.png, before.png and after.png.
//
// cargo slang run examples/fit-picture.slang [-- photo.png]

static const uint SIZE = 64;
static const uint BLOBS = 128;
static const int STEPS = 200;

struct Blob : IDifferentiable
{
    float2 centre;
    float2 logSharpness;
    float2 axis;
    float3 colour;
}

[Differentiable]
float3 light(Blob blob, no_diff float2 point)
{
    let axis = normalize(blob.axis);
    let offset = mul(float2x2(axis.x, axis.y, -axis.y, axis.x), point - blob.centre) * exp(blob.logSharpness);
    return blob.colour * exp(-dot(offset, offset));
}

float2 pointOf(uint2 pixel) { return (pixel + 0.5) / SIZE; }

float3 sunset(float2 point)
{
    let sky = lerp(float3(0.2, 0.2, 0.5), float3(1, 0.6, 0.3), point.y / 0.7);
    let lit = lerp(float3(1, 0.95, 0.7), sky, smoothstep(0.13, 0.16, distance(point, float2(0.6, 0.45))));
    return point.y > 0.7 + 0.06 * sin(9 * point.x) ? float3(0.1, 0.25, 0.15) : lit;
}

void draw(Device device, StructuredBuffer<Blob> blobs, RWTexture2D<float4> picture)
{
    __GPU_FOREACH(device, uint3(SIZE, SIZE, 1), LAMBDA(uint3 id) {
        float3 colour = 0;
        for (uint at = 0; at < BLOBS; at++) colour += light(blobs[at], pointOf(id.xy));
        picture[id.xy] = float4(colour, 1);
    });
}

// One step of RMSProp, which suits parameters of different scales.
void descend<let N : int>(inout vector<float, N> value, vector<float, N> slope, inout vector<float, N> squares, float rate)
{
    squares = lerp(squares, slope * slope, 0.1);
    value -= rate * slope * rsqrt(squares + 1e-8);
}

float meanError(RWTexture2D<float4> picture, RWTexture2D<float4> target)
{
    float sum = 0;
    for (uint at = 0; at < SIZE * SIZE; at++)
        sum += distance(picture[uint2(at % SIZE, at / SIZE)].rgb, target[uint2(at % SIZE, at / SIZE)].rgb);
    return sum / (SIZE * SIZE);
}

export int main()
{
    let device = Device.open();
    let target = device.texture2D<float4>(SIZE, SIZE), picture = device.texture2D<float4>(SIZE, SIZE);
    if (Args.count > 0)
    {
        let photo = device.loadPng(Args.get(0));
        let filter = device.sampler(Filter.Linear, AddressMode.Clamp);
        __GPU_FOREACH(device, uint3(SIZE, SIZE, 1), LAMBDA(uint3 id) {
            target[id.xy] = photo.SampleLevel(filter, pointOf(id.xy), 0);
        });
    }
    else
        __GPU_FOREACH(device, uint3(SIZE, SIZE, 1), LAMBDA(uint3 id) { target[id.xy] = float4(sunset(pointOf(id.xy)), 1); });
    target.savePng("target.png");

    let blobs = device.buffer<Blob>(BLOBS), squares = device.buffer<Blob>(BLOBS);
    for (uint at = 0; at < BLOBS; at++)
    {
        let centre = frac(at * float2(0.7549, 0.5698)), axis = float2(cos(at), sin(at));
        blobs[at] = { centre, float2(2.5, 2.6), axis, 0.3 * frac(at * float3(0.31, 0.47, 0.83)) };
    }
    draw(device, blobs, picture);
    picture.savePng("before.png");
    printf("mean error before: %.3f\n", meanError(picture, target));

    for (int step = 0; step < STEPS; step++)
    {
        let rate = 1 - float(step) / STEPS;
        __GPU_FOREACH(device, uint3(BLOBS, 1, 1), LAMBDA(uint3 id) {
            var blob = blobs[id.x], seen = squares[id.x];
            var slope = Blob.dzero();
            for (uint at = 0; at < SIZE * SIZE; at++)
            {
                let pixel = uint2(at % SIZE, at / SIZE);
                var pair = diffPair(blob);
                bwd_diff(light)(pair, pointOf(pixel), picture[pixel].rgb - target[pixel].rgb);
                slope = Blob.dadd(slope, pair.d);
            }
            descend(blob.centre, slope.centre, seen.centre, 0.003 * rate);
            descend(blob.logSharpness, slope.logSharpness, seen.logSharpness, 0.02 * rate);
            descend(blob.axis, slope.axis, seen.axis, 0.05 * rate);
            descend(blob.colour, slope.colour, seen.colour, 0.01 * rate);
            blobs[id.x] = blob;
            squares[id.x] = seen;
        });
        draw(device, blobs, picture);
    }
    picture.savePng("after.png");
    printf("mean error after:  %.3f\n", meanError(picture, target));
    return 0;
}
