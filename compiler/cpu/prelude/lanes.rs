// Operations on registers that every instruction set can fall back on.
//
// Offsets count scalars, and wrap like any `u32`. A lane outside the mask touches no memory, and reads 0.
type Vu8 = [u8; W];
type Vu16 = [u16; W];
const ALL: u32 = (1 << W) - 1;

fn to_array_ANY(a: V) -> [T; W] { transmute(a) }
fn from_array_ANY(a: [T; W]) -> V { transmute(a) }
fn to_array_bool(m: Vbool) -> [bool; W] {
    let words = to_array_u32(v_select_u32(m, v_splat_u32(!0), v_splat_u32(0)));
    let (mut lanes, mut i) = ([false; W], 0);
    while i < W {
        lanes[i] = (words[i] as i32) < 0;
        i += 1;
    }
    lanes
}
fn from_array_bool(lanes: [bool; W]) -> Vbool {
    let (mut words, mut i) = ([0; W], 0);
    while i < W {
        words[i] = lanes[i] as u32;
        i += 1;
    }
    v_ne_u32(from_array_u32(words), v_splat_u32(0))
}

fn v_splat_ANY(a: T) -> V { from_array_T([a; W]) }
fn v_ramp_u32(first: u32, stride: u32) -> Vu32 {
    let numbers = [0u32, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
    v_add_u32(v_splat_u32(first), v_mul_u32(numbers.as_ptr().cast::<Vu32>().read_unaligned(), v_splat_u32(stride)))
}
// Whether the lanes of the mask are those of a ramp from the first lane.
fn v_is_ramp_u32(a: Vu32, stride: u32, m: Vbool) -> bool { !v_any_bool(v_and_bool(m, v_ne_u32(a, v_ramp_u32(to_array_u32(a)[0], stride)))) }
fn v_any_bool(m: Vbool) -> bool { v_bits_bool(m) != 0 }
fn v_ne_bool(a: Vbool, b: Vbool) -> Vbool { v_xor_bool(a, b) }
fn v_eq_bool(a: Vbool, b: Vbool) -> Vbool { v_not_bool(v_xor_bool(a, b)) }
fn v_select_bool(m: Vbool, a: Vbool, b: Vbool) -> Vbool { v_or_bool(v_and_bool(m, a), v_and_bool(v_not_bool(m), b)) }
fn v_to_bits_f32(a: Vf32) -> Vu32 { transmute(a) }
fn v_from_bits_f32(a: Vu32) -> Vf32 { transmute(a) }
fn v_to_bits_f64(a: Vf64) -> Vu64 { transmute(a) }
fn v_from_bits_f64(a: Vu64) -> Vf64 { transmute(a) }

fn v_reduce_OP_ANY(a: V) -> T {
    let (mut lanes, mut count) = (to_array_T(a), W / 2);
    while count > 0 {
        let mut i = 0;
        while i < count {
            *lanes.get_unchecked_mut(i) = OP_ANY(*lanes.get_unchecked(i), *lanes.get_unchecked(i + count));
            i += 1;
        }
        count /= 2;
    }
    lanes[0]
}

fn v_load_ANY(p: *mut u8) -> V { p.cast::<V>().read_unaligned() }
fn v_store_ANY(p: *mut u8, a: V) { p.cast::<V>().write_unaligned(a) }
fn v_load_strided_ANY(p: *mut u8, stride: u32) -> V {
    let (mut lanes, mut i) = ([0 as T; W], 0);
    while i < W {
        lanes[i] = load_T(advance_T(p, i as u32 * stride));
        i += 1;
    }
    from_array_T(lanes)
}
// One word of each of `W` whole elements.
fn v_load_field_WORD(p: *mut u8, stride: u32, position: u32) -> V { v_load_strided_T(advance_T(p, position), stride) }
fn v_load_masked_ANY(p: *mut u8, first: u32, m: Vbool) -> V {
    if v_bits_bool(m) == ALL { v_load_T(advance_T(p, first)) } else { v_gather_lanes_T(p, v_ramp_u32(first, 1), m) }
}
fn v_load_strided_masked_ANY(p: *mut u8, first: u32, stride: u32, m: Vbool) -> V {
    if v_bits_bool(m) == ALL { v_load_strided_T(advance_T(p, first), stride) } else { v_gather_T(p, 0, v_ramp_u32(first, stride), m) }
}
// The first `readable` scalars may be read, whatever the mask.
fn v_gather_ANY(p: *mut u8, readable: u32, offsets: Vu32, m: Vbool) -> V { v_gather_lanes_T(p, offsets, m) }
fn v_gather_lanes_ANY(p: *mut u8, offsets: Vu32, m: Vbool) -> V {
    let (mut lanes, mut bits, offsets) = ([0 as T; W], v_bits_bool(m), to_array_u32(offsets));
    while bits != 0 {
        let i = bits.trailing_zeros() as usize % W;
        lanes[i] = load_T(advance_T(p, offsets[i]));
        bits &= bits - 1;
    }
    from_array_T(lanes)
}

// Each lane's offset is in one of `count` whole registers, which start at `first`.
#[inline(always)] fn v_load_rows_ANY(p: *mut u8, first: u32, count: u32, offsets: Vu32, m: Vbool) -> V {
    let (rows, mut found, mut i) = (v_sub_u32(offsets, v_ramp_u32(first, 1)), v_splat_T(0 as T), 0);
    while i < count {
        let start = i * W as u32;
        found = v_select_T(v_eq_u32(rows, v_splat_u32(start)), v_load_T(advance_T(p, first + start)), found);
        i += 1;
    }
    v_select_T(m, found, v_splat_T(0 as T))
}
#[inline(always)] fn v_store_rows_ANY(p: *mut u8, first: u32, count: u32, offsets: Vu32, a: V, m: Vbool) {
    let (rows, mut i) = (v_select_u32(m, v_sub_u32(offsets, v_ramp_u32(first, 1)), v_splat_u32(!0)), 0);
    while i < count {
        let start = i * W as u32;
        let row = advance_T(p, first + start);
        v_store_T(row, v_select_T(v_eq_u32(rows, v_splat_u32(start)), a, v_load_T(row)));
        i += 1;
    }
}

fn v_store_masked_ANY(p: *mut u8, first: u32, a: V, m: Vbool) {
    if v_bits_bool(m) == ALL { v_store_T(advance_T(p, first), a) } else { v_scatter_T(p, v_ramp_u32(first, 1), a, m) }
}
fn v_store_strided_ANY(p: *mut u8, first: u32, stride: u32, a: V, m: Vbool) {
    if v_bits_bool(m) != ALL {
        return v_scatter_T(p, v_ramp_u32(first, stride), a, m);
    }
    let (p, lanes, mut i) = (advance_T(p, first), to_array_T(a), 0);
    while i < W {
        store_T(advance_T(p, i as u32 * stride), lanes[i]);
        i += 1;
    }
}
// The words of `W` elements, at the positions whose bits are set in `present`.
#[inline(always)] fn v_store_fields_u32(p: *mut u8, first: u32, stride: u32, present: u32, m: Vbool, a: Vu32, b: Vu32, c: Vu32, d: Vu32, e: Vu32, f: Vu32, g: Vu32, h: Vu32) {
    let rows = [a, b, c, d, e, f, g, h];
    if v_bits_bool(m) != ALL || !matches!((stride, present), (2, 3) | (4, 15) | (8, 255)) {
        return v_store_some_fields_u32(p, first, stride, present, m, rows);
    }
    let (mut all, mut i) = ([a; 16], 0);
    *all.as_mut_ptr().cast() = rows;
    let rows = interleave_u32(all, stride as usize);
    while i < stride as usize {
        v_store_u32(advance_u32(p, first).add(i * W * 4), *rows.get_unchecked(i));
        i += 1;
    }
}
#[inline(always)] fn v_store_some_fields_u32(p: *mut u8, first: u32, stride: u32, present: u32, m: Vbool, rows: [Vu32; 8]) {
    let mut i = 0;
    while i < 8 {
        if present >> i & 1 != 0 {
            v_store_strided_u32(p, first.wrapping_add(i as u32), stride, rows[i], m);
        }
        i += 1;
    }
}
// All lanes name one scalar.
fn v_store_last_ANY(p: *mut u8, offset: u32, a: V, m: Vbool) {
    let bits = v_bits_bool(m);
    if bits != 0 {
        store_T(advance_T(p, offset), to_array_T(a)[bits.ilog2() as usize % W]);
    }
}
fn v_scatter_ANY(p: *mut u8, offsets: Vu32, a: V, m: Vbool) {
    let (lanes, mut bits, offsets) = (to_array_T(a), v_bits_bool(m), to_array_u32(offsets));
    while bits != 0 {
        let i = bits.trailing_zeros() as usize % W;
        store_T(advance_T(p, offsets[i]), lanes[i]);
        bits &= bits - 1;
    }
}

fn v_atomic_OP_ANY(p: *mut u8, offsets: Vu32, a: V, expected: V, m: Vbool) -> V {
    let (offsets, a, expected) = (to_array_u32(offsets), to_array_T(a), to_array_T(expected));
    let (mut olds, mut bits) = ([0 as T; W], v_bits_bool(m));
    while bits != 0 {
        let i = bits.trailing_zeros() as usize % W;
        olds[i] = atomic_OP_ANY(advance_T(p, offsets[i]), a[i], expected[i]);
        bits &= bits - 1;
    }
    from_array_T(olds)
}
fn reserve_u32(p: *mut u8, offset: u32, count: u32, c: bool) -> u32 {
    if c { atomic_add_u32(advance_u32(p, offset), count, count) } else { 0 }
}
// `start`, and then the running sums of `a`.
fn v_places_u32(mut start: u32, a: Vu32) -> Vu32 {
    let (mut places, mut i) = (to_array_u32(a), 0);
    while i < W {
        (places[i], start) = (start, start.wrapping_add(places[i]));
        i += 1;
    }
    from_array_u32(places)
}
#[inline(always)] fn v_update_OP_ANY(p: *mut u8, offsets: Vu32, a: V, expected: V, m: Vbool) -> V {
    if v_bits_bool(m) != ALL {
        return v_partly_OP_ANY(p, offsets, a, expected, m);
    }
    let (offsets, a, expected) = (to_array_u32(offsets), to_array_T(a), to_array_T(expected));
    let (mut olds, mut i) = ([0 as T; W], 0);
    while i < W {
        // Taking a lane from memory costs less than taking it from a register.
        let offset = (&raw const offsets[i]).read_volatile();
        olds[i] = update_OP_ANY(advance_T(p, offset), a[i], expected[i]);
        i += 1;
    }
    from_array_T(olds)
}
#[inline(never)] fn v_partly_OP_ANY(p: *mut u8, offsets: Vu32, a: V, expected: V, m: Vbool) -> V {
    let (offsets, a, expected) = (to_array_u32(offsets), to_array_T(a), to_array_T(expected));
    let (mut olds, mut bits) = ([0 as T; W], v_bits_bool(m));
    while bits != 0 {
        let i = bits.trailing_zeros() as usize % W;
        olds[i] = update_OP_ANY(advance_T(p, offsets[i]), a[i], expected[i]);
        bits &= bits - 1;
    }
    from_array_T(olds)
}

// A window has a register for each of the next `W` steps of a stream, then a register of offsets that
// will be wanted later, and then the buffer's address. It is aligned like a register.
fn v_stream_WORD(window: *mut u8, step: u32) -> V {
    let later = window.cast::<Vu32>().add(W);
    prefetch_u8(advance_u32(*later.add(1).cast(), *later.cast::<u32>().add(step as usize)));
    *window.cast::<V>().add(step as usize)
}
#[inline(never)] fn fill_window_u32(p: *mut u8, length: u32, firsts: Vu32, registers: u32, window: *mut u8) {
    let (window, lanes) = (window.cast::<Vu32>(), to_array_u32(firsts));
    // After short stretches comes the next chunk's memory, and in long ones more of the same.
    let span = lanes[W - 1].wrapping_sub(lanes[0]);
    let ahead = if span <= 128 * W as u32 { span * W as u32 / (W as u32 - 1) * registers } else { 2 * W as u32 };
    *window.add(W) = v_add_u32(firsts, v_splat_u32(ahead));
    *window.add(W + 1).cast() = p;
    let (mut rows, mut i) = ([firsts; 16], 0);
    if v_any_bool(v_le_u32(v_splat_u32(length.saturating_sub(W as u32 - 1)), firsts)) {
        while i < W {
            let indices = v_add_u32(firsts, v_splat_u32(i as u32));
            *window.add(i) = v_gather_u32(p, 0, indices, v_lt_u32(indices, v_splat_u32(length)));
            i += 1;
        }
        return;
    }
    while i < W {
        rows[i] = v_load_u32(advance_u32(p, (&raw const lanes[i]).read_volatile()));
        i += 1;
    }
    *window.cast() = *interleave_u32(rows, W).as_ptr().cast::<[Vu32; W]>();
}
// Gives the first lane of each of `count` rows, then the second of each, and so on. With `W` rows that
// transposes. It zips the two halves once for each bit of the count, which is a power of two.
#[inline(always)] fn interleave_u32(mut rows: [Vu32; 16], count: usize) -> [Vu32; 16] {
    rows = zip_rows_u32(rows, count);
    if count >= 4 {
        rows = zip_rows_u32(rows, count);
    }
    if count >= 8 {
        rows = zip_rows_u32(rows, count);
    }
    if count >= 16 { zip_rows_u32(rows, count) } else { rows }
}
#[inline(always)] fn zip_rows_u32(rows: [Vu32; 16], count: usize) -> [Vu32; 16] {
    let (mut zipped, mut i) = (rows, 0);
    while i < 8 {
        if i < count / 2 {
            [zipped[2 * i], zipped[2 * i + 1]] = v_zip_u32(rows[i], rows[(i + count / 2) % 16]);
        }
        i += 1;
    }
    zipped
}

fn address_u64(p: *mut u8) -> u64 { p.expose_provenance() as u64 }
fn pointer_u64(address: u64) -> *mut u8 { core::ptr::with_exposed_provenance_mut(address as usize) }
fn v_peek_ANY(addresses: Vu64, m: Vbool) -> V {
    let (mut lanes, mut bits, addresses) = ([0 as T; W], v_bits_bool(m), to_array_u64(addresses));
    while bits != 0 {
        let i = bits.trailing_zeros() as usize % W;
        lanes[i] = load_T(pointer_u64(addresses[i]));
        bits &= bits - 1;
    }
    from_array_T(lanes)
}
fn v_poke_ANY(addresses: Vu64, a: V, m: Vbool) -> V {
    let (lanes, mut bits, addresses) = (to_array_T(a), v_bits_bool(m), to_array_u64(addresses));
    while bits != 0 {
        let i = bits.trailing_zeros() as usize % W;
        store_T(pointer_u64(addresses[i]), lanes[i]);
        bits &= bits - 1;
    }
    a
}
fn v_indirect_OP_ANY(addresses: Vu64, a: V, expected: V, m: Vbool) -> V {
    let (addresses, a, expected) = (to_array_u64(addresses), to_array_T(a), to_array_T(expected));
    let (mut olds, mut bits) = ([0 as T; W], v_bits_bool(m));
    while bits != 0 {
        let i = bits.trailing_zeros() as usize % W;
        olds[i] = atomic_OP_ANY(pointer_u64(addresses[i]), a[i], expected[i]);
        bits &= bits - 1;
    }
    from_array_T(olds)
}
