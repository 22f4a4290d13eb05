// Traces light through a few spheres, and writes spheres.png.
//
// cargo slang run examples/path-tracer.slang [-- WIDTH SAMPLES]

static const uint BOUNCES = 8;

// Each launch adds this many samples to each pixel, so that progress can be shown between them.
static const uint SAMPLES_IN_A_PASS = 8;

struct Random
{
    uint state;

    // From 0 up to 1.
    [mutating] float next()
    {
        state = state * 747796405 + 2891336453;
        let word = (state ^ state >> 16) * 0x7FEB352D;
        return float((word ^ word >> 15) >> 8) / (1 << 24);
    }

    [mutating] float3 direction()
    {
        let z = 2 * next() - 1, angle = 6.2831853 * next();
        return float3(float2(cos(angle), sin(angle)) * sqrt(1 - z * z), z);
    }
}

interface IMaterial
{
    // Turns a ray that hits the surface, and gives the share of light that comes back along it.
    float3 scatter(inout float3 direction, float3 normal, inout Random random);
}

struct Matte : IMaterial
{
    float3 colour;

    float3 scatter(inout float3 direction, float3 normal, inout Random random)
    {
        direction = normalize(normal + 0.999 * random.direction());
        return colour;
    }
}

struct Metal : IMaterial
{
    float3 colour;
    float roughness;

    float3 scatter(inout float3 direction, float3 normal, inout Random random)
    {
        direction = normalize(reflect(direction, normal) + roughness * random.direction());
        return dot(direction, normal) > 0 ? colour : float3(0);
    }
}

struct Glass : IMaterial
{
    float index;

    float3 scatter(inout float3 direction, float3 normal, inout Random random)
    {
        let enters = dot(direction, normal) < 0;
        let facing = enters ? normal : -normal;
        let bent = refract(direction, facing, enters ? 1 / index : index);
        // Schlick's estimate of the share that is reflected.
        let grazing = 1 + dot(direction, facing), headOn = (index - 1) * (index - 1) / ((index + 1) * (index + 1));
        let reflects = random.next() < lerp(headOn, 1, grazing * grazing * grazing * grazing * grazing);
        direction = reflects || all(bent == 0) ? reflect(direction, facing) : bent;
        return float3(1);
    }
}

struct Sphere
{
    float3 centre;
    float radius;
    IMaterial material;

    // How far along the ray it is hit. It is negative if it is missed.
    float distanceAlong(float3 origin, float3 direction)
    {
        let offset = centre - origin;
        let along = dot(offset, direction);
        let square = along * along - dot(offset, offset) + radius * radius;
        if (square < 0) return -1;
        let halfChord = sqrt(square);
        return along - halfChord > 0.002 ? along - halfChord : along + halfChord;
    }
}

float3 sky(float3 direction)
{
    let sun = smoothstep(0.9, 0.98, dot(direction, float3(-0.48, 0.8, -0.36)));
    return lerp(float3(0.7, 0.7, 0.7), float3(0.25, 0.4, 0.8), saturate(direction.y * 2)) + sun * float3(6, 5, 4);
}

float3 trace(StructuredBuffer<Sphere> spheres, float3 origin, float3 direction, inout Random random)
{
    float3 share = 1;
    for (uint bounce = 0; bounce < BOUNCES; bounce++)
    {
        float nearest = 1e9;
        uint hit = 0;
        for (uint at = 0; at < spheres.getCount(); at++)
        {
            let distance = spheres[at].distanceAlong(origin, direction);
            if (distance > 0.002 && distance < nearest)
            {
                nearest = distance;
                hit = at;
            }
        }
        if (nearest == 1e9) return share * sky(direction);
        let sphere = spheres[hit];
        origin += nearest * direction;
        share *= sphere.material.scatter(direction, normalize(origin - sphere.centre), random);
    }
    return 0;
}

List<Sphere> scene()
{
    List<Sphere> spheres = {
        Sphere(float3(0, -100, 0), 100, Matte(float3(0.5, 0.5, 0.5))),
        Sphere(float3(-2.1, 0.98, 0), 1, Matte(float3(0.7, 0.2, 0.15))),
        Sphere(float3(0, 1, 0), 1, Glass(1.5)),
        Sphere(float3(2.1, 0.98, 0), 1, Metal(float3(0.85, 0.75, 0.5), 0.05)),
    };
    for (uint at = 0; at < 12; at++)
    {
        let angle = at * 0.5236 + 0.26;
        let centre = float3(3.8 * cos(angle), 0.24, 2.4 * sin(angle)), colour = 0.5 + 0.4 * cos(angle + float3(0, 2, 4));
        if (at % 2 == 0) spheres.add(Sphere(centre, 0.3, Matte(colour)));
        else spheres.add(Sphere(centre, 0.3, Metal(colour, 0.2)));
    }
    return spheres;
}

/// Adds to the light of each pixel the samples from `first` on.
export void addSamples(Device device, RWStructuredBuffer<float3> light, uint2 size, uint first, uint count)
{
    let spheres = device.buffer(scene());
    __GPU_FOREACH(device, uint3(size, 1), LAMBDA(uint3 id) {
        let pixel = id.y * size.x + id.x;
        for (uint sample = first; sample < first + count; sample++)
        {
            var random = Random(pixel * 0x9E3779B9 + sample * 0x85EBCA6B);
            let x = id.x + random.next() - size.x / 2.0, y = id.y + random.next() - size.y / 2.0;
            let direction = normalize(float3(x / size.x, -y / size.x - 0.16, 0.85));
            light[pixel] += trace(spheres, float3(0, 2.2, -8), direction, random);
        }
    });
}

export int main()
{
    let width = Args.count > 0 ? uint(Args.get(0).toInt()) : 800;
    let samples = Args.count > 1 ? uint(Args.get(1).toInt()) : 256;
    let device = Device.open();
    let size = uint2(width, width * 2 / 5);
    let light = device.buffer<float3>(size.x * size.y);
    for (uint done = 0; done < samples; done += SAMPLES_IN_A_PASS)
    {
        let count = min(SAMPLES_IN_A_PASS, samples - done);
        addSamples(device, light, size, done, count);
        device.wait();
        printf("\r%u of %u samples", done + count, samples);
    }

    let picture = device.texture2D<float4>(size.x, size.y);
    __GPU_FOREACH(device, uint3(size, 1), LAMBDA(uint3 id) {
        picture[id.xy] = float4(pow(light[id.y * size.x + id.x] / samples, 1 / 2.2), 1);
    });
    picture.savePng("spheres.png");
    printf("\nwrote spheres.png\n");
    return 0;
}
