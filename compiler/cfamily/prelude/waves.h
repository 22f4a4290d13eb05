namespace slang {

// `lanes` names the threads that are active. Each of them makes the same call.

constexpr uint all_lanes = 0xffffffff;

SLANG_INLINE uint first_lane(uint lanes) { return __ffs(lanes) - 1; }

template <class T> SLANG_INLINE T wave_read(uint lanes, T value, uint lane) {
    Wrapping<T> bits = 0;
    memcpy(&bits, &value, sizeof value);
    bits = __shfl_sync(lanes, bits, lane);
    memcpy(&value, &bits, sizeof value);
    return value;
}

// Goes on from `total` with the value of each lane of `rest` that is below `end`.
template <class T, class Combine>
SLANG_INLINE T wave_fold(uint lanes, T value, T total, uint rest, uint end, Combine combine) {
    for (; rest != 0; rest &= rest - 1) {
        const T other = wave_read(lanes, value, first_lane(rest));
        if (first_lane(rest) < end) total = combine(total, other);
    }
    return total;
}

template <class T, class Combine> SLANG_INLINE T wave_reduce(uint lanes, uint lane, T value, Combine combine) {
    if (lanes != all_lanes)
        return wave_fold(lanes, value, wave_read(lanes, value, first_lane(lanes)), lanes & (lanes - 1), 32, combine);
    for (uint distance = 16; distance > 0; distance /= 2)
        value = combine(value, wave_read(all_lanes, value, lane ^ distance));
    return value;
}

template <class T, class Combine>
SLANG_INLINE T wave_prefix(uint lanes, uint lane, T value, T identity, Combine combine) {
    if (lanes != all_lanes) return wave_fold(lanes, value, identity, lanes, lane, combine);
    for (uint distance = 1; distance < 32; distance *= 2) {
        const T lower = wave_read(all_lanes, value, lane - distance);
        if (lane >= distance) value = combine(lower, value);
    }
    value = wave_read(all_lanes, value, lane - 1);
    return lane == 0 ? identity : value;
}

// The lanes of this thread's warp that exist and are inside the grid. The whole warp calls it.
SLANG_INLINE uint starting_lanes(const Thread& thread, bool is_inside) {
    const uint left = thread.group_size[0] * thread.group_size[1] * thread.group_size[2] - thread.group_index / 32 * 32;
    return __ballot_sync(left < 32 ? (1u << left) - 1 : all_lanes, is_inside);
}

} // namespace slang
