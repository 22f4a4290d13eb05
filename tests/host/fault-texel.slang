// In host code, a texel out of range is a fault, even where the next row would hold it.

//TEST:EXECUTABLE(filecheck=CHECK):

export int main()
{
    let image = Device.open().texture2D<float>(4, 4);
    image[uint2(4, 0)] = 1;
    return 0;
}

// CHECK: result code = 1
// CHECK: index 4 is out of range
// CHECK-NEXT: fault-texel.slang:8:
