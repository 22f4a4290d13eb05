// Vectors and matrices as linear algebra. A matrix is its rows.

#define V vector<T, N>
#define NUMBER T : __BuiltinArithmeticType
#define FLOAT T : __BuiltinFloatingPointType
#define EACH(i, count) [ForceUnroll] for (int i = 0; i < count; i++)

T dot<NUMBER>(T a, T b) { return a * b; }

/// The sum of the products of the components.
T dot<NUMBER, let N : int>(V a, V b)
{
    T sum = a[0] * b[0];
    EACH(i, N - 1) sum += a[i + 1] * b[i + 1];
    return sum;
}

/// Perpendicular to both, and as long as the area of their parallelogram.
vector<T, 3> cross<NUMBER>(vector<T, 3> a, vector<T, 3> b) { return a.yzx * b.zxy - a.zxy * b.yzx; }

T length<FLOAT>(T x) { return abs(x); }
/// `sqrt(dot(v, v))`
T length<FLOAT, let N : int>(V v) { return sqrt(dot(v, v)); }
T distance<FLOAT>(T a, T b) { return abs(a - b); }
/// `length(a - b)`
T distance<FLOAT, let N : int>(V a, V b) { return length(a - b); }
T normalize<FLOAT>(T x) { return x / abs(x); }
/// `v` with a length of 1. A zero vector gives NaN.
V normalize<FLOAT, let N : int>(V v) { return v * rsqrt(dot(v, v)); }
T reflect<FLOAT>(T incident, T normal) { return incident - 2 * normal * incident * normal; }
/// `incident` mirrored at a surface. `normal` must have a length of 1.
V reflect<FLOAT, let N : int>(V incident, V normal) { return incident - 2 * dot(normal, incident) * normal; }
V faceforward<FLOAT, let N : int>(V n, V incident, V reference) { return dot(reference, incident) < 0 ? n : -n; }

/// `incident` bent at a surface, or zero if it is wholly reflected. `ratio` is that of the refractive indices.
V refract<FLOAT, let N : int>(V incident, V normal, T ratio)
{
    let cosine = dot(normal, incident);
    let k = 1 - ratio * ratio * (1 - cosine * cosine);
    return k < 0 ? V(0) : ratio * incident - (ratio * cosine + sqrt(k)) * normal;
}

T refract<FLOAT>(T incident, T normal, T ratio) { return refract(vector<T, 1>(incident), vector<T, 1>(normal), ratio).x; }

vector<T, 4> dst<FLOAT>(vector<T, 4> a, vector<T, 4> b) { return vector<T, 4>(1, a.y * b.y, a.z, b.w); }

float4 lit(float diffuse, float specular, float shininess)
{
    return float4(1, max(diffuse, 0.0), diffuse < 0 || specular < 0 ? 0.0 : pow(specular, shininess), 1);
}

T mul<NUMBER>(T a, T b) { return a * b; }
V mul<NUMBER, let N : int>(T a, V b) { return a * b; }
V mul<NUMBER, let N : int>(V a, T b) { return a * b; }
T mul<NUMBER, let N : int>(V a, V b) { return dot(a, b); }
matrix<T, R, C> mul<NUMBER, let R : int, let C : int>(T a, matrix<T, R, C> b) { return a * b; }
matrix<T, R, C> mul<NUMBER, let R : int, let C : int>(matrix<T, R, C> a, T b) { return a * b; }

/// A row vector times a matrix.
vector<T, C> mul<NUMBER, let R : int, let C : int>(vector<T, R> row, matrix<T, R, C> m)
{
    var result = row[0] * m[0];
    EACH(r, R - 1) result += row[r + 1] * m[r + 1];
    return result;
}

/// A matrix times a column vector.
vector<T, R> mul<NUMBER, let R : int, let C : int>(matrix<T, R, C> m, vector<T, C> column)
{
    vector<T, R> result;
    EACH(r, R) result[r] = dot(m[r], column);
    return result;
}

/// The matrix product. `a * b` multiplies element by element instead.
matrix<T, R, C> mul<NUMBER, let R : int, let N : int, let C : int>(matrix<T, R, N> a, matrix<T, N, C> b)
{
    matrix<T, R, C> result;
    EACH(r, R) result[r] = mul(a[r], b);
    return result;
}

/// The matrix whose rows are the columns of `m`.
matrix<T, C, R> transpose<T : __BuiltinType, let R : int, let C : int>(matrix<T, R, C> m)
{
    matrix<T, C, R> result;
    EACH(r, R) EACH(c, C) result[c][r] = m[r][c];
    return result;
}

// By the minors along the first row.
T determinant<NUMBER, let N : int>(matrix<T, N, N> m)
{
    if (N == 1) return m[0][0];
    T sum = 0;
    EACH(skipped, N)
    {
        matrix<T, N - 1, N - 1> minor;
        EACH(r, N - 1) EACH(c, N - 1) minor[r][c] = m[r + 1][c < skipped ? c : c + 1];
        let term = m[0][skipped] * determinant(minor);
        sum += skipped % 2 == 0 ? term : -term;
    }
    return sum;
}
