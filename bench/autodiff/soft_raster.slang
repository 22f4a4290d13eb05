// The gradient of a pixel's error by the corners and colours of soft triangles, blended back to front.

static const int TRIANGLES = 16;

struct Triangle : IDifferentiable
{
    float2 a, b, c;
    float3 colour;
}

[Differentiable]
float edgeDistance(float2 from, float2 to, no_diff float2 pixel)
{
    let along = normalize(to - from);
    let offset = pixel - from;
    return along.x * offset.y - along.y * offset.x;
}

[Differentiable]
float coverage(Triangle shape, no_diff float2 pixel)
{
    let distances = float3(
        edgeDistance(shape.a, shape.b, pixel), edgeDistance(shape.b, shape.c, pixel), edgeDistance(shape.c, shape.a, pixel));
    let inside = max(min(distances.x, min(distances.y, distances.z)), -max(distances.x, max(distances.y, distances.z)));
    return 1 / (1 + exp(-20 * inside));
}

[Differentiable]
float pixelError(Triangle shapes[TRIANGLES], no_diff float2 pixel)
{
    float3 colour = float3(0.5);
    [MaxIters(TRIANGLES)]
    for (int at = 0; at < TRIANGLES; at++)
        colour = lerp(colour, shapes[at].colour, 0.8 * coverage(shapes[at], pixel));
    let error = colour - float3(pixel, 0.2);
    return dot(error, error);
}

[shader("compute")]
[numthreads(16, 4, 1)]
void softRaster(
    uniform StructuredBuffer<float4> scene,
    uniform RWStructuredBuffer<float> result,
    uniform uint size,
    uint3 id : SV_DispatchThreadID)
{
    Triangle shapes[TRIANGLES];
    for (int at = 0; at < TRIANGLES; at++)
        shapes[at] = { scene[3 * at].xy, scene[3 * at].zw, scene[3 * at + 1].xy, scene[3 * at + 2].xyz };
    var pair = diffPair(shapes);
    bwd_diff(pixelError)(pair, (float2(id.xy) + 0.5) / size, 1.0);

    float sum = 0;
    for (int at = 0; at < TRIANGLES; at++)
    {
        let d = pair.d[at];
        sum += dot(d.a, d.a) + dot(d.b, d.b) + dot(d.c, d.c) + dot(d.colour, d.colour);
    }
    result[id.y * size + id.x] = sum;
}
