// Host code and kernels agree on where bytes lie, also where a type chooses its own layout.

//TEST:EXECUTABLE(filecheck=CHECK):

struct Mixed
{
    float3 direction;
    bool flag;
    column_major float2x3 columns;
    float2x3 rows;
}

struct Settings
{
    float weights[3];
    float3 offset;
}

ConstantBuffer<Settings> settings;

export int main()
{
    let device = Device.open();
    let mixed = device.buffer<Mixed>(2);
    let results = device.buffer<float>(6);

    Mixed value = { float3(1, 2, 3), true, float2x3(1, 2, 3, 4, 5, 6), float2x3(7, 8, 9, 10, 11, 12) };
    mixed.fill(value);
    mixed[1].columns[1] = float3(40, 50, 60);
    mixed[1].columns[0][2] = 30;
    settings.weights[2] = 0.5;
    settings.offset = float3(100, 200, 300);

    __GPU_FOREACH(device, uint3(1, 1, 1), LAMBDA(uint3 id) {
        results[0] = mixed[1].direction.z + (mixed[1].flag ? 10 : 0);
        results[1] = mixed[1].columns[0][1] + mixed[1].columns[0][2];
        results[2] = mixed[1].columns[1][0];
        results[3] = mixed[1].rows[1][0];
        results[4] = value.columns[1][0] + value.rows[0][2];
        results[5] = settings.weights[2] * settings.offset.y;
        mixed[0].columns[1][2] = -1;
    });
    for (uint i = 0; i < 6; i++)
        printf("%g ", results[i]);
    // CHECK: 13 32 40 10 13 100

    let back = mixed[0];
    printf("\n%g %g %g\n", back.columns[1][2], back.columns[1][1], mixed[1].columns[1].y);
    // CHECK-NEXT: -1 5 50
    return 0;
}
