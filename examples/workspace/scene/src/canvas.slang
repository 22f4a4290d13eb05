import shapes.flat;

/// The pixels along each side of the picture.
extern static const uint kSide;

enum Pixel : uint { Blank, Ink }

/// Inks the pixels inside a shape.
[shader("compute")]
[numthreads(8, 8, 1)]
void draw<S : IShape>(uniform S shape, uniform RWStructuredBuffer<Pixel> picture, uint2 id : SV_DispatchThreadID)
{
    if (shape.distanceTo(float2(id)) < 0)
        picture[id.y * kSide + id.x] = Pixel.Ink;
}
