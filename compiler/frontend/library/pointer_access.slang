// The other ways to read and write through a pointer.

enum MemoryScope { CrossDevice, Device, Workgroup, Subgroup, Invocation, QueueFamily, ShaderCall }

// The targets that have pointers keep their memory coherent across a barrier or an atomic operation.
T loadCoherent<int alignment, MemoryScope scope, T, Access a, AddressSpace s, L>(Ptr<T, a, s, L> pointer) { return *pointer; }
void storeCoherent<int alignment, MemoryScope scope, T, AddressSpace s, L>(Ptr<T, Access.ReadWrite, s, L> pointer, T value) { *pointer = value; }

T loadAligned<int alignment, T, Access a, AddressSpace s, L>(Ptr<T, a, s, L> pointer) { return *pointer; }
T loadAligned<T, Access a, AddressSpace s, L>(Ptr<T, a, s, L> pointer) { return *pointer; }
void storeAligned<int alignment, T, AddressSpace s, L>(Ptr<T, Access.ReadWrite, s, L> pointer, T value) { *pointer = value; }
void storeAligned<T, AddressSpace s, L>(Ptr<T, Access.ReadWrite, s, L> pointer, T value) { *pointer = value; }

struct ConstBufferPointer<T, int alignment = 16>
{
    T* __start;

    __init(uint64_t address) { __start = (T*)address; }
    __init(T* pointer) { __start = pointer; }

    static This fromUInt(uint64_t address) { return This(address); }
    uint64_t toUInt() { return uint64_t(__start); }
    bool isValid() { return __start != nullptr; }
    T get() { return *__start; }
    __subscript(int index) -> T { get { return __start[index]; } }
}
