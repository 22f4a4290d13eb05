// A fault returns through every frame, and each `defer` sees what was written before it.

//TEST:EXECUTABLE(filecheck=CHECK):

void visit(RWStructuredBuffer<int> values, inout int visited)
{
    for (uint i = 0;; i++)
    {
        defer printf("round %u\n", i);
        visited++;
        values[i] = 1;
    }
}

export int main()
{
    int visited = 0;
    defer printf("visited %d\n", visited);
    visit(Device.open().buffer<int>(1), visited);
    printf("not reached\n");
    return 0;
}

// CHECK: result code = 1
// CHECK: index 1 is out of range
// CHECK-NEXT: fault-runs-defer.slang:11:
// CHECK: standard output
// CHECK-NEXT: round 0
// CHECK-NEXT: round 1
// CHECK-NEXT: visited 2
// CHECK-NEXT: }
