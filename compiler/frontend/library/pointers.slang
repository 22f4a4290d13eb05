// Pointers. Following one, and casting one, are rules of the checker.

// The checker knows these values.
enum Access { ReadWrite, Read, Immutable }
enum AddressSpace { Device, GroupShared, UserPointer = Device }

[__opaque] struct Ptr<T, Access access = Access.ReadWrite, AddressSpace space = AddressSpace.Device, Layout = DefaultDataLayout>
{
    This operator+(int64_t count) { return __offset(this, count); }
    This operator-(int64_t count) { return __offset(this, -count); }
    int64_t operator-(This other) { return (int64_t(this) - int64_t(other)) / __strideOf<T>(); }
    bool operator==(This other) { return uint64_t(this) == uint64_t(other); }
    bool operator<(This other) { return uint64_t(this) < uint64_t(other); }
    bool operator>(This other) { return other < this; }
    bool operator<=(This other) { return !(other < this); }
    bool operator>=(This other) { return !(this < other); }
    bool operator!() { return uint64_t(this) == 0; }
}

typealias ImmutablePtr<T, AddressSpace space = AddressSpace.Device> = Ptr<T, Access.Immutable, space>;

struct NullPtr
{
    bool operator==<T, Access a, AddressSpace s, L>(Ptr<T, a, s, L> pointer) { return !pointer; }
}

static const NullPtr nullptr = {};

// Unlike `sizeof`, it knows the size of an interface-typed value.
[__intrinsic(stride)] uint __strideOf<T>();

Ptr<T, a, s, L> __offset<T, Access a, AddressSpace s, L>(Ptr<T, a, s, L> start, int64_t count)
{
    return Ptr<T, a, s, L>(uint64_t(start) + uint64_t(count) * __strideOf<T>());
}

[__intrinsic(list_same)] bool __isSameObject<T>(T a, T b);
