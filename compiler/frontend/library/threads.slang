// Groups of threads.

[__intrinsic(barrier)] void __barrier<bool shared, bool buffers, bool waits>();

void GroupMemoryBarrier() { __barrier<true, false, false>(); }
void DeviceMemoryBarrier() { __barrier<false, true, false>(); }
void AllMemoryBarrier() { __barrier<true, true, false>(); }
/// Waits for all threads of the group, and shows them each other's writes to `groupshared` memory.
void GroupMemoryBarrierWithGroupSync() { __barrier<true, false, true>(); }
/// Waits for all threads of the group, and shows them each other's writes to buffers and textures.
void DeviceMemoryBarrierWithGroupSync() { __barrier<false, true, true>(); }
/// Waits for all threads of the group, and shows them each other's writes.
void AllMemoryBarrierWithGroupSync() { __barrier<true, true, true>(); }

[__intrinsic(group_size)] uint3 __groupSize();
[__intrinsic(group_index)] uint __groupIndex();
[__intrinsic(group_count)] uint3 WorkgroupCount();

int3 WorkgroupSize() { return __groupSize(); }

T workgroupUniformLoad<T>(inout T source)
{
    GroupMemoryBarrierWithGroupSync();
    let value = source;
    GroupMemoryBarrierWithGroupSync();
    return value;
}

// No debugger can attach to a kernel here.
void debugBreak() {}

// It does nothing, except on the `check` device, which reports an index that is out of range.
void __noteIndex(uint index, uint length) {}
