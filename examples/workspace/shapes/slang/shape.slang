module shape;

public interface IShape
{
    /// Negative inside.
    float distanceTo(float2 point);
}
