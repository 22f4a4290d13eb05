// The names of geometry, tessellation, mesh and ray tracing shaders, which we do not compile. With these,
// the rest of a file that has such a shader still checks. Nothing has a body, so reaching it is an error.

#define STREAM(name) struct name<T> { void Append(T vertex); void RestartStrip(); }
STREAM(PointStream) STREAM(LineStream) STREAM(TriangleStream)

#define ELEMENTS(name) struct name<T, let count : int> { __subscript(uint index) -> T { get; [nonmutating] set; } }
ELEMENTS(InputPatch) ELEMENTS(OutputPatch) ELEMENTS(OutputVertices) ELEMENTS(OutputIndices) ELEMENTS(OutputPrimitives)

void SetMeshOutputCounts(uint vertices, uint primitives);
void DispatchMesh<T>(uint x, uint y, uint z, T payload);

// Its field takes a binding, so the other parameters keep theirs.
struct RaytracingAccelerationStructure { StructuredBuffer<uint> __binding; }
struct RayDesc { float3 Origin; float TMin; float3 Direction; float TMax; }
struct BuiltInTriangleIntersectionAttributes { float2 barycentrics; }

typedef uint RAY_FLAG;
static const uint RAY_FLAG_NONE = 0, RAY_FLAG_FORCE_OPAQUE = 1, RAY_FLAG_FORCE_NON_OPAQUE = 2,
    RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH = 4, RAY_FLAG_SKIP_CLOSEST_HIT_SHADER = 8,
    RAY_FLAG_CULL_BACK_FACING_TRIANGLES = 16, RAY_FLAG_CULL_FRONT_FACING_TRIANGLES = 32, RAY_FLAG_CULL_OPAQUE = 64,
    RAY_FLAG_CULL_NON_OPAQUE = 128, RAY_FLAG_SKIP_TRIANGLES = 256, RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES = 512;

void TraceRay<T>(RaytracingAccelerationStructure scene, uint flags, uint mask, uint hitGroup, uint hitGroupStride,
    uint miss, RayDesc ray, inout T payload);
void CallShader<T>(uint index, inout T data);
bool ReportHit<T>(float t, uint kind, T attributes);
void IgnoreHit();
void AcceptHitAndEndSearch();
uint3 DispatchRaysIndex();
uint3 DispatchRaysDimensions();
float3 WorldRayOrigin();
float3 WorldRayDirection();
float3 ObjectRayOrigin();
float3 ObjectRayDirection();
float RayTMin();
float RayTCurrent();
uint RayFlags();
uint InstanceIndex();
uint InstanceID();
uint GeometryIndex();
uint PrimitiveIndex();
uint HitKind();
float3x4 ObjectToWorld3x4();
float4x3 ObjectToWorld4x3();
float3x4 WorldToObject3x4();
float4x3 WorldToObject4x3();
