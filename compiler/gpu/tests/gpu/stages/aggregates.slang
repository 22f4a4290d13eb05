#include "common.slangh"

struct Inner { float a; float2 b; }
struct Between
{
    Inner inner : INNER;
    float list[2] : LIST;
    float2x3 grid : GRID;
    float4 position : SV_Position;
}

// The columns of the matrix are the second and third attributes.
[shader("vertex")]
void vs(float4 position : POSITION, float4x2 rest : REST, out Between b)
{
    b.inner = { 1, float2(2, 3) };
    b.list = { 4, rest[1][0] };
    b.grid = float2x3(10, 11, 12, 20, 21, 22);
    b.position = position;
}

[shader("fragment")]
void fs(Between b, out float4 color : SV_Target)
{
    let at = uint2(b.position.xy);
    color = float4(b.inner.a + b.inner.b.y, b.list[at.x % 2], b.grid[at.y % 2][at.x % 3], 0);
}
