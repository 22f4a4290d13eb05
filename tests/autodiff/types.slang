// Derivatives through each kind of type and call.

//TEST:CHECK_GRADIENTS:-entry throughInterface
//TEST:CHECK_GRADIENTS:-entry throughContainers
//TEST:CHECK_GRADIENTS:-entry throughTransposedRule
//TEST:CHECK_GRADIENTS:-entry slopeOfSlope

interface IShape : IDifferentiable
{
    [Differentiable] float area(float scale);
}

struct Disc : IShape
{
    int tag;
    float radius;
    [Differentiable] float area(float scale) { return radius * radius * scale; }
}

struct Box : IShape
{
    float2 sides;
    [Differentiable] float area(float scale) { return sides.x * sides.y * scale * scale; }
}

[Differentiable]
float throughInterface(float x, float y, bool isRound)
{
    IShape shapes[2] = { Disc(7, x), Box(float2(x, sin(y))) };
    IShape chosen = shapes[isRound ? 0 : 1];
    return chosen.area(y) * chosen.area(x) + shapes[1].area(2);
}

struct Weighted<T : IDifferentiable> : IDifferentiable
{
    T value;
    no_diff float weight;

    property T contents { [Differentiable] get { return value; } [Differentiable] set { value = newValue; } }
}

[Differentiable]
float throughContainers(Weighted<float2> given, Tuple<float, float3> both, float many[12], int at)
{
    Optional<float> maybe = none;
    if (at > 2) maybe = both._0 * many[at];
    let twice = (float x) => x * both._1.z;
    given.contents = given.contents.yx * given.weight;
    many[at + 1] *= many[at];
    float sum = 0;
    for (int row = 0; row < 4; row++)
        for (int column = 0; column <= row; column++) sum += many[row * 2 + column] * sin(sum + 1);
    if (let found = maybe) sum += twice(found);
    return sum * given.value.x;
}

DifferentialPair<float> softplusForward(DifferentialPair<float> x) { return diffPair(softplus(x.p), x.d / (1 + exp(-x.p))); }

[ForwardDerivative(softplusForward)]
float softplus(float x) { return log(1 + exp(x)); }

[Differentiable]
float throughTransposedRule(float x, float y) { return softplus(x * y) * y; }

[Differentiable]
float slopeOfSlope(float x, float y) { return fwd_diff(throughInterface)(diffPair(x, 1.0), diffPair(y, x), true).d; }
