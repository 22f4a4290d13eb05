module flat;

__exported import shapes.shape;

public struct Disc : IShape
{
    public float2 center;
    public float radius;

    public float distanceTo(float2 point) { return length(point - center) - radius; }
}

/// What lies within `width` of the edge of another shape.
public struct Outline<S : IShape> : IShape
{
    public S shape;
    public float width;

    public float distanceTo(float2 point) { return abs(shape.distanceTo(point)) - width; }
}
