#include "common.slangh"

enum Side { Left = 3, Right = 4 }

struct Between
{
    float4 position : SV_Position;
    nointerpolation float own : A;
    int negative : B;
    bool truth : C;
    Side side : D;
}

[shader("vertex")]
Between vs(Vertex v) { return { v.position, v.own.x, -int(v.own.x), v.own.x < 15, Side.Right }; }

[shader("fragment")]
float4 fs(Between b) : SV_Target { return float4(b.own, b.negative, b.truth, int(b.side)); }
