// Atomics on floats in buffers. No instruction adds them atomically, and a compare-exchange for each lane
// takes as long as a lock that covers all of them. A lock stands for stretches of 1 KiB, and nobody holds two.

fn stretch_u8(p: *mut u8) -> usize { p.addr() >> 10 }
fn lock_u8(p: *mut u8) -> &'static core::sync::atomic::AtomicU32 {
    static LOCKS: [[core::sync::atomic::AtomicU32; 32]; 256] = unsafe { zeroed() };
    let lock = &LOCKS[((stretch_u8(p) as u32).wrapping_mul(0x9e37_79b1) >> 24) as usize][0];
    while lock.swap(1, core::sync::atomic::Ordering::Acquire) != 0 {
        while lock.load(Relaxed) != 0 {
            core::hint::spin_loop();
        }
    }
    lock
}
fn unlock_u8(lock: &core::sync::atomic::AtomicU32) { lock.store(0, core::sync::atomic::Ordering::Release) }

#[inline(never)] fn v_locked_OP_FLOAT(p: *mut u8, offsets: Vu32, a: V, m: Vbool) -> V {
    let (offsets, a) = (to_array_u32(offsets), to_array_T(a));
    let (mut olds, mut bits) = ([0 as T; W], v_bits_bool(m));
    while bits != 0 {
        let first = advance_T(p, offsets[bits.trailing_zeros() as usize % W]);
        let lock = lock_u8(first);
        while bits != 0 {
            let i = bits.trailing_zeros() as usize % W;
            let own = advance_T(p, offsets[i]);
            if stretch_u8(own) != stretch_u8(first) {
                break;
            }
            olds[i] = update_OP_ANY(own, a[i], a[i]);
            bits &= bits - 1;
        }
        unlock_u8(lock);
    }
    from_array_T(olds)
}
// A stride that is known only at run time is often 1.
#[inline(never)] fn v_scattered_OP_FLOAT(p: *mut u8, offsets: Vu32, a: V, m: Vbool) -> V {
    let first = to_array_u32(offsets)[0];
    if v_is_ramp_u32(offsets, 1, m) { v_adjacent_OP_ANY(p, first, a, m) } else { v_locked_OP_ANY(p, offsets, a, m) }
}

#[inline(always)] fn v_adjacent_OP_FLOAT(p: *mut u8, first: u32, a: V, m: Vbool) -> V {
    let start = advance_T(p, first);
    // A first offset that has wrapped does not say where the others lie.
    if (first as i32) < 0 || stretch_u8(start) != stretch_u8(advance_T(start, W as u32 - 1)) {
        return v_locked_OP_ANY(p, v_ramp_u32(first, 1), a, m);
    }
    let lock = lock_u8(start);
    let old = v_load_masked_T(p, first, m);
    v_store_masked_T(p, first, v_next_OP_ANY(old, a, a), m);
    unlock_u8(lock);
    old
}
fn v_next_add_FLOAT(old: V, a: V, expected: V) -> V { v_add_T(old, a) }
fn v_next_exchange_FLOAT(old: V, a: V, expected: V) -> V { a }
fn accumulate_FLOAT(p: *mut u8, offset: u32, a: T, c: bool) {
    if c {
        let lock = lock_u8(advance_T(p, offset));
        update_add_T(advance_T(p, offset), a, a);
        unlock_u8(lock);
    }
}
