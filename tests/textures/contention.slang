// No thread's atomic update of a texel is lost. The texture is the output.

//TEST:COMPARE_COMPUTE(filecheck-buffer=CHECK):-output-using-type -compute-dispatch 8,1,1
//TEST_INPUT:RWTexture1D(size=2, format=R32Sint, content=zero):out,name=totals
RWTexture1D<int> totals;
// CHECK: {{^130816$}}
// CHECK-NEXT: {{^-511$}}

[numthreads(64, 1, 1)]
void computeMain(uint id : SV_DispatchThreadID)
{
    int old;
    InterlockedAdd(totals[0], int(id), old);
    InterlockedMin(totals[1], -int(id));
}
