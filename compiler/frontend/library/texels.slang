// Textures as our runtime keeps them, and sampling in software. `slang_abi::texture` has the layout
// of the words and the bits of a sampler.
//
// A texel travels as four words: the bits of `float`s, `int`s or `uint`s, as its format has it. Each
// branch on the format or the sampler goes the same way in all threads.

enum __Encoding { Unorm, Snorm, Uint, Sint, Float }
enum __Addressing { Repeat, Mirror, Clamp, Border }

// What an operation takes besides its handles. The fields are the IR's `Role`s, padded with zeros.
struct __Operands
{
    int3 position;
    int index;
    float4 coordinate;
    float level;
    float3 gradientX;
    float3 gradientY;
    float minLevel;
    float reference;
    int channel;
    int3 offset;
}

// One mip level.
struct __Level
{
    uint3 size;
    uint start;
    uint pitch;
}

// The first word of a row, and a place in that row. They stay apart until the format is known, so
// that a constant stride turns the texels of neighbouring threads into whole registers.
struct __Texel
{
    uint row;
    uint x;
}

[__intrinsic(check_index)] void __checkIndex(uint index, uint length);

struct __Texels
{
    RWStructuredBuffer<uint, CDataLayout> words;
    __Encoding encoding;
    uint bits;
    uint channels;
    uint stride;
    uint3 size;
    uint layers;
    uint levels;
    uint samples;

    __init(RWStructuredBuffer<uint, CDataLayout> all)
    {
        words = all;
        encoding = __Encoding(all[0]);
        bits = all[1];
        channels = all[2];
        stride = all[3];
        size = uint3(all[4], all[5], all[6]);
        layers = all[7];
        levels = all[8];
        samples = all[9];
    }

    bool holdsIntegers() { return encoding == __Encoding.Uint || encoding == __Encoding.Sint; }

    __Level level(uint number)
    {
        return { max(size >> number, uint3(1)), words[16 + number], words[32 + number] };
    }

    // A slice is a layer, a face or a step in depth.
    __Texel address(__Level level, uint x, uint y, uint slice)
    {
        return { level.start + (slice * level.size.y + y) * level.pitch, x };
    }

    // False if there is no such texel. `index` is a sample or else a mip level.
    bool find<let dimensions : int, let multisampled : int>(int3 position, uint index, out __Texel at)
    {
        let found = level(multisampled != 0 ? 0 : index & 15);
        let texel = uint3(dimensions == 1 ? int3(position.x, 0, position.y) : position);
        let limit = uint4(size.x == 0 ? 0 : found.size.x, found.size.y,
                          found.size.z * layers, multisampled != 0 ? samples : levels);
        at = address(found, multisampled != 0 ? texel.x * samples + index : texel.x, texel.y, texel.z);
        __target_switch
        {
        case host:
            __checkIndex(index, limit.w);
            __checkIndex(texel.x, limit.x);
            __checkIndex(texel.y, limit.y);
            __checkIndex(texel.z, limit.z);
            return true;
        default:
            __noteIndex(index, limit.w);
            __noteIndex(texel.x, limit.x);
            __noteIndex(texel.y, limit.y);
            __noteIndex(texel.z, limit.z);
            return all(uint4(texel, index) < limit);
        }
    }

    // What the format lacks reads as 0, 0, 0, 1.
    uint4 completed(uint4 texel)
    {
        return uint4(texel.x, channels > 1 ? texel.y : 0, channels > 2 ? texel.z : 0,
                     channels > 3 ? texel.w : holdsIntegers() ? 1 : asuint(1.0));
    }

    uint4 load<let count : int>(__Texel at)
    {
        let first = at.row + at.x * count;
        return uint4(words[first], count > 1 ? words[first + 1] : 0, count > 2 ? words[first + 2] : 0,
                     count > 2 ? words[first + 3] : 0);
    }

    void store<let count : int>(__Texel at, uint4 texel)
    {
        let first = at.row + at.x * count;
        words[first] = texel.x;
        if (count > 1) words[first + 1] = texel.y;
        if (count > 2) words[first + 2] = texel.z;
        if (count > 2) words[first + 3] = texel.w;
    }

    uint4 read(__Texel at)
    {
        var texel = stride == 1 ? load<1>(at) : stride == 2 ? load<2>(at) : load<4>(at);
        if (bits == 32) return completed(texel);

        if (bits == 8) texel = texel.x >> uint4(0, 8, 16, 24) & 0xFF;
        else texel = texel.xxyy >> uint4(0, 16, 0, 16) & 0xFFFF;
        if (encoding == __Encoding.Unorm) texel = asuint(float4(int4(texel)) * (bits == 8 ? 1.0 / 255 : 1.0 / 65535));
        else if (encoding == __Encoding.Float) texel = asuint(f16tof32(texel));
        else if (encoding != __Encoding.Uint)
        {
            let number = int4(texel << 32 - bits) >> int(32 - bits);
            let scaled = max(float4(number) / (bits == 8 ? 127.0 : 32767.0), float4(-1));
            texel = encoding == __Encoding.Sint ? uint4(number) : asuint(scaled);
        }
        return completed(texel);
    }

    void write(__Texel at, uint4 given)
    {
        var texel = completed(given);
        if (bits < 32)
        {
            let most = (1u << bits) - 1;
            let top = int(most >> 1);
            if (encoding == __Encoding.Unorm) texel = uint4(round(saturate(asfloat(texel)) * float(most)));
            else if (encoding == __Encoding.Float) texel = f32tof16(asfloat(texel));
            else if (encoding == __Encoding.Uint) texel = min(texel, uint4(most));
            else if (encoding == __Encoding.Sint) texel = uint4(clamp(int4(texel), int4(~top), int4(top)));
            else texel = uint4(int4(round(clamp(asfloat(texel), float4(-1), float4(1)) * float(top))));
            texel &= most;
            if (bits == 8) texel.x |= texel.y << 8 | texel.z << 16 | texel.w << 24;
            else texel.xy = texel.xz | texel.yw << 16;
        }
        if (stride == 1) store<1>(at, texel);
        else if (stride == 2) store<2>(at, texel);
        else store<4>(at, texel);
    }
}

// The face of a cube that a direction points at, in the order +X, -X, +Y, -Y, +Z, -Z.
uint __cubeFace(float3 direction)
{
    let size = abs(direction);
    if (size.z >= size.x && size.z >= size.y) return direction.z < 0 ? 5 : 4;
    if (size.y >= size.x) return direction.y < 0 ? 3 : 2;
    return direction.x < 0 ? 1 : 0;
}

// A vector as a face sees it: to the right, downwards and outwards.
float3 __toFace(uint face, float3 v)
{
    let side = (face & 1) != 0 ? -1.0 : 1.0;
    return face < 2 ? float3(-side * v.z, -v.y, side * v.x)
         : face < 4 ? float3(v.x, side * v.z, side * v.y)
                    : float3(side * v.x, -v.y, side * v.z);
}

float3 __fromFace(uint face, float3 v)
{
    let side = (face & 1) != 0 ? -1.0 : 1.0;
    return face < 2 ? float3(side * v.z, -v.y, -side * v.x)
         : face < 4 ? float3(v.x, side * v.z, side * v.y)
                    : float3(side * v.x, -v.y, side * v.z);
}

// Where a direction meets a face, from 0 to 1.
float2 __onFace(uint face, float3 direction)
{
    let seen = __toFace(face, direction);
    return seen.z > 0 ? seen.xy / seen.z * 0.5 + 0.5 : float2(0.5);
}

// The texel that stands for `texel` in a row of `size`, or -1 for the border. Floats spare a division.
int __wrap(__Addressing mode, float texel, float size)
{
    if (mode == __Addressing.Border) return texel >= 0 && texel < size ? int(texel) : -1;
    var wrapped = texel;
    if (mode != __Addressing.Clamp)
    {
        let period = mode == __Addressing.Mirror ? 2 * size : size;
        wrapped -= floor((texel + 0.5) * (1 / period)) * period;
        wrapped = min(wrapped, 2 * size - 1 - wrapped);
    }
    return int(min(max(wrapped, 0.0), size - 1));
}

// The texels around a point in one level: along each axis, the one below and the one above.
struct __Footprint
{
    __Level level;
    int3 below;
    int3 above;
    float3 fraction;
}

struct __Filter<let sides : int, let isCube : int, let isArray : int, let compares : int>
{
    __Texels texels;
    uint state;
    __Operands given;
    // From 0 to 1 in the texture, or in the face.
    float3 point;
    uint face;
    uint firstSlice;

    __init(__Texels texels, uint state, __Operands given)
    {
        this.texels = texels;
        this.state = state;
        this.given = given;
        face = isCube != 0 ? __cubeFace(given.coordinate.xyz) : 0;
        point = isCube != 0 ? float3(__onFace(face, given.coordinate.xyz), 0) : given.coordinate.xyz;
        let faces = isCube != 0 ? 6u : 1u;
        let layer = isArray != 0 ? min(uint(round(given.coordinate[(sides + isCube) & 3])), texels.layers / faces - 1) : 0;
        firstSlice = layer * faces;
    }

    // How many texels of the finest level a step of `gradient` crosses.
    float span(float3 gradient)
    {
        if (isCube == 0) return length(gradient * float3(texels.size));
        let seen = __toFace(face, given.coordinate.xyz);
        let step = __toFace(face, gradient);
        return length(step.xy * seen.z - seen.xy * step.z) / (seen.z * seen.z) * 0.5 * float(texels.size.x);
    }

    float gradientLevel() { return max(log2(max(span(given.gradientX), span(given.gradientY))), given.minLevel); }

    void reach(inout __Footprint around, int axis, bool isLinear)
    {
        let size = float(around.level.size[axis]);
        let scaled = point[axis] * size - (isLinear ? 0.5 : 0.0);
        let below = floor(scaled) + float(given.offset[axis]);
        let mode = __Addressing(state >> 4 + 2 * axis & 3);
        around.fraction[axis] = isLinear ? scaled - floor(scaled) : 0.0;
        around.below[axis] = isCube != 0 ? int(min(below, size - 1)) : __wrap(mode, below, size);
        around.above[axis] = isCube != 0 ? around.below[axis] + 1 : __wrap(mode, below + 1, size);
    }

    __Footprint footprint(uint level, bool isLinear)
    {
        __Footprint around = {};
        around.level = texels.level(level);
        reach(around, 0, isLinear);
        if (sides > 1) reach(around, 1, isLinear);
        if (sides > 2) reach(around, 2, isLinear);
        return around;
    }

    uint4 fetch(__Footprint around, bool3 isAbove)
    {
        var at = select(isAbove, around.above, around.below);
        if (isCube != 0)
        {
            at.z = face;
            // Past the edge of a face lies the first row of its neighbour.
            let side = around.level.size.x;
            if (any(uint2(at.xy) >= side))
            {
                let direction = __fromFace(face, float3((float2(at.xy) + 0.5) / float(side) * 2 - 1, 1));
                at.z = __cubeFace(direction);
                at.xy = min(uint2(__onFace(at.z, direction) * float(side)), uint2(side - 1));
            }
        }
        uint4 texel = 0;
        if ((at.x | at.y | at.z) >= 0) texel = texels.read(texels.address(around.level, at.x, at.y, firstSlice + at.z));
        if (compares == 0) return texel;
        let depth = asfloat(texel.x);
        let order = given.reference < depth ? 1u : given.reference == depth ? 2u : 4u;
        return (state >> 10 & order) != 0 ? asuint(1.0) : 0;
    }

    uint4 sample(float level)
    {
        let filters = texels.holdsIntegers() ? 0 : state;
        let isLinear = (filters & (level > 0 ? 4 : 2)) != 0;
        let blends = (filters & 8) != 0 && texels.levels > 1;
        let clamped = min(max(level, 0.0), float(texels.levels - 1));
        let finer = blends ? floor(clamped) : ceil(clamped - 0.5);
        let taps = (filters & 6) != 0 ? 1u << sides : 1u;

        float4 sum = 0;
        float total = 0;
        uint4 last = 0;
        for (uint step = 0; step < (blends ? 2 : 1); step++)
        {
            let share = !blends ? 1.0 : step == 0 ? 1 - (clamped - finer) : clamped - finer;
            if (share <= 0) continue;
            let around = footprint(uint(finer) + step, isLinear);
            for (uint tap = 0; tap < taps; tap++)
            {
                let isAbove = (tap & uint3(1, 2, 4)) != 0;
                let weights = select(isAbove, around.fraction, 1 - around.fraction);
                let weight = share * weights.x * weights.y * weights.z;
                last = fetch(around, isAbove);
                // An infinity that has no weight must not become a NaN.
                sum += weight * (weight > 0 ? asfloat(last) : float4(0));
                total += weight;
            }
        }
        // The weights are rounded, and the division keeps white at exactly 1.
        return texels.holdsIntegers() ? last : asuint(sum / total);
    }

    // Counterclockwise from the lower left.
    uint4 gather()
    {
        let around = footprint(0, true);
        uint4 found = 0;
        for (uint tap = 0; tap < 4; tap++)
        {
            let texel = fetch(around, bool3(tap == 1 || tap == 2, tap < 2, false));
            found = uint4(found.yzw, texel[given.channel]);
        }
        return found;
    }
}
