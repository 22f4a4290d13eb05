// Sums that wait to be added to a buffer. `src/vectorize/sums.rs` says when they may.
//
// They are a write-back cache. A line is `W` words of the buffer, and each has one slot that can hold it.

#[repr(C, align(64))]
struct Sums {
    slots: [[u32; W]; SLOTS],
    // One more than the number of the slot's line, or 0 if it has none.
    tags: [u32; SLOTS],
    // The first `count` are the slots that have one.
    taken: [u32; SLOTS],
    count: u32,
    may_wait: bool,
    buffer: *mut u8,
}
const SLOTS: usize = 4096;

fn open_sums_u32(sums: *mut u8, buffer: *mut u8, words: u32, may_wait: bool) {
    let sums = sums.cast::<Sums>();
    ((*sums).count, (*sums).may_wait, (*sums).buffer) = (0, may_wait, buffer);
    (&raw mut (*sums).tags).cast::<u32>().write_bytes(0, SLOTS.min(words as usize / W + 1));
}

// What leaves any number as it is. A word that still holds it is not written back.
fn nothing_u32() -> u32 { 0 }
fn nothing_f32() -> f32 { -0.0 }

fn v_commit_u32(p: *mut u8, first: u32, a: Vu32) {
    v_atomic_add_u32(p, v_ramp_u32(first, 1), a, a, v_ne_u32(a, v_splat_u32(0)));
}
fn v_commit_f32(p: *mut u8, first: u32, a: Vf32) {
    v_adjacent_add_f32(p, first, a, v_ne_u32(v_to_bits_f32(a), v_splat_u32(1 << 31)));
}

fn write_back_WORD(sums: *mut Sums, slot: usize) {
    let first = ((*sums).tags[slot % SLOTS] - 1) * W as u32;
    v_commit_T((*sums).buffer, first, transmute((*sums).slots[slot % SLOTS]));
}

fn settle_WORD(sums: *mut u8) {
    if (*sums.cast::<Sums>()).count != 0 {
        empty_T(sums.cast());
    }
}

#[inline(never)] fn empty_WORD(sums: *mut Sums) {
    let mut i = 0;
    while i < (*sums).count as usize {
        let slot = (*sums).taken[i % SLOTS] as usize % SLOTS;
        write_back_T(sums, slot);
        (*sums).tags[slot] = 0;
        i += 1;
    }
    (*sums).count = 0;
}

#[cold] #[inline(never)] fn claim_WORD(sums: *mut Sums, slot: usize, line: u32) {
    if (*sums).tags[slot % SLOTS] != 0 {
        write_back_T(sums, slot);
    } else {
        (*sums).taken[(*sums).count as usize % SLOTS] = slot as u32;
        (*sums).count += 1;
    }
    (*sums).tags[slot % SLOTS] = line + 1;
    (*sums).slots[slot % SLOTS] = transmute(v_splat_T(nothing_T()));
}

// The sum for one word of the buffer. The high bits count too, or rows of some lengths would share a slot.
#[inline(always)] fn sum_WORD(sums: *mut Sums, offset: u32) -> *mut u8 {
    let line = offset / W as u32;
    let slot = (line as usize + line as usize / SLOTS) % SLOTS;
    if (*sums).tags[slot] != line + 1 {
        claim_T(sums, slot, line);
    }
    advance_T(sums.cast(), (slot * W) as u32 + offset % W as u32)
}

// A lane outside the mask adds nothing.
#[inline(never)] fn v_defer_WORD(sums: *mut u8, offsets: Vu32, a: V, m: Vbool) {
    add_lanes_T(sums.cast(), offsets, a, m);
    if !(*sums.cast::<Sums>()).may_wait {
        settle_T(sums);
    }
}

#[inline(always)] fn add_lanes_WORD(sums: *mut Sums, offsets: Vu32, a: V, m: Vbool) {
    let (lanes, terms, mut bits) = (to_array_u32(offsets), to_array_T(a), v_bits_bool(m));
    let first = lanes[0];
    if bits & 1 != 0 && v_is_ramp_u32(offsets, 0, m) {
        let total = v_reduce_add_T(a);
        update_add_T(sum_T(sums, first), total, total);
        return;
    }
    if bits == ALL && v_is_ramp_u32(offsets, 1, m) {
        let (start, last) = (sum_T(sums, first), sum_T(sums, lanes[W - 1]));
        if last == advance_T(start, W as u32 - 1) {
            return v_store_T(start, v_add_T(v_load_T(start), a));
        }
    }
    while bits != 0 {
        let i = bits.trailing_zeros() as usize % W;
        update_add_T(sum_T(sums, lanes[i]), terms[i], terms[i]);
        bits &= bits - 1;
    }
}
