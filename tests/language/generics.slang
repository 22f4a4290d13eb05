// Constraints, associated types, value arguments and extensions.

//TEST:COMPARE_COMPUTE(filecheck-buffer=CHECK):-output-using-type
//TEST_INPUT:ubuffer(data=[0 0], stride=4):out,name=outputBuffer
// CHECK: {{^7$}}
// CHECK-NEXT: {{^0$}}

#include "expect.slangh"

interface IContainer
{
    associatedtype Item : IArithmetic;
    static const int capacity;
    Item at(int index);
    Item total() { var sum = Item(0); for (int i = 0; i < capacity; i++) sum += at(i); return sum; }
}
struct Fixed<T : IArithmetic, let N : int> : IContainer
{
    typealias Item = T;
    static const int capacity = N;
    T items[N];
    T at(int index) { return items[index]; }
}
struct Ones : IContainer
{
    typealias Item = int;
    static const int capacity = 3;
    int at(uint index) { return 1; }
    override int total() { return -3; }
}
Fixed<T, N + 1> append<T : IArithmetic, let N : int>(Fixed<T, N> front, T last)
{
    Fixed<T, 1 + N> result;
    for (int i = 0; i < N; i++) result.items[i] = front.items[i];
    result.items[N] = last;
    return result;
}
C.Item[C.capacity] reversed<C : IContainer>(C container)
{
    C.Item result[C.capacity];
    for (int i = 0; i < C.capacity; i++) result[i] = container.at(C.capacity - 1 - i);
    return result;
}
int sumOfInts<C : IContainer>(C container) where C.Item == int { return container.total() * 2; }
extension<C : IContainer> C { C.Item first() { return at(0); } }
interface INamed { property int tag { get; } }
struct Tagged : INamed { int tag; }
extension float2 : INamed { property int tag { get { return int(y); } } }
int tagOr<T>(T value) where optional T : INamed { if (T is INamed) return value.tag; return -1; }
int factorial<let N : int>() { if (N <= 1) return 1; return N * factorial<N - 1>(); }
struct Row<let N : int> { int items[N]; }
Row<2 * N + 2> widened<let N : int>(Row<N> row) { Row<(N + 1) + (1 + N)> wide; return wide; }
Row<A * B - A> fewer<let A : uint, let B : uint>() { Row<(B - 1) * A> row; return row; }
vector<T, N> filled<T, let N : int>(T value) { return vector<T, N>(value); }

void test()
{
    Fixed<float2, 2> pairs = { { float2(1, 2), float2(3, 4 + zero) } };
    let three = append(pairs, float2(10));
    EXPECT(three.total() == float2(14, 16) && three.capacity == 3);
    EXPECT(reversed(three)[1] == float2(3, 4));
    EXPECT(sumOfInts(Ones()) == -6 && Ones().first() == 1);
    EXPECT(tagOr(Tagged(4)) == 4 && tagOr(float2(0, 5)) == 5 && tagOr(true) == -1);
    EXPECT(factorial<5>() == 120);
    EXPECT(widened(fewer<2, 4>()).items.getCount() == 14);
    EXPECT(filled<int, 3>(7 + zero) == 7);
}
