import parallel.scan;
import parallel.sort;

export void scan(Device device, RWStructuredBuffer<uint> values) { prefixSum(device, values); }

export void sort(Device device, RWStructuredBuffer<uint> keys, RWStructuredBuffer<uint> values) { sortByKey(device, keys, values); }
