// A fault inside the library is reported at the user's call.

//TEST:EXECUTABLE(filecheck=CHECK):

export int main()
{
    let device = Device.open();
    let three = device.buffer<int>(3);
    three.copyFrom(device.buffer<int>(4));
    return 0;
}

// CHECK: result code = 1
// CHECK: cannot copy 4 elements of 4 bytes into a buffer of 3
// CHECK-NEXT: fault-in-library.slang:9:
