// Imported, so it is no program of its own.

public struct Particle
{
    public bool alive;
    public double mass;
    public float3 position;
}
