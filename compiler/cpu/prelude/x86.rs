// What AVX2 and AVX-512 have in common. A 64-bit value takes a pair of registers.
use core::arch::x86_64::*;

fn sqrt_f32(a: f32) -> f32 { _mm_cvtss_f32(_mm_sqrt_ss(_mm_set_ss(a))) }
fn sqrt_f64(a: f64) -> f64 { _mm_cvtsd_f64(_mm_sqrt_pd(_mm_set_sd(a))) }
fn fma_f32(a: f32, b: f32, c: f32) -> f32 { _mm_cvtss_f32(_mm_fmadd_ss(_mm_set_ss(a), _mm_set_ss(b), _mm_set_ss(c))) }
fn fma_f64(a: f64, b: f64, c: f64) -> f64 { _mm_cvtsd_f64(_mm_fmadd_sd(_mm_set_sd(a), _mm_set_sd(b), _mm_set_sd(c))) }
fn convert_f16_f32(a: u16) -> f32 { _mm_cvtss_f32(_mm_cvtph_ps(_mm_cvtsi32_si128(a as i32))) }
fn convert_f32_f16(a: f32) -> u16 { _mm_cvtsi128_si32(_mm_cvtps_ph::<0>(_mm_set_ss(a))) as u16 }

fn prefetch_u8(p: *mut u8) { _mm_prefetch::<_MM_HINT_T0>(p.cast()) }

// Nothing else orders a direct store, which goes past the caches, for other processors.
fn finish_stores_u32() { _mm_sfence() }

fn v_reduce_OP_WORD(mut a: V) -> T {
    let mut count = W as u32 / 2;
    while count > 0 {
        a = v_OP_ANY(a, transmute(v_shuffle_u32(transmute(a), v_xor_u32(v_ramp_u32(0, 1), v_splat_u32(count)))));
        count /= 2;
    }
    to_array_T(a)[0]
}

fn v_places_u32(start: u32, a: Vu32) -> Vu32 {
    let (mut sums, mut distance, lanes) = (a, 1, v_ramp_u32(0, 1));
    while distance < W as u32 {
        let earlier = v_shuffle_u32(sums, v_sub_u32(lanes, v_splat_u32(distance)));
        sums = v_add_u32(sums, v_select_u32(v_lt_u32(lanes, v_splat_u32(distance)), v_splat_u32(0), earlier));
        distance *= 2;
    }
    v_add_u32(v_sub_u32(sums, a), v_splat_u32(start))
}

fn v_neg_u32(a: Vu32) -> Vu32 { v_sub_u32(v_splat_u32(0), a) }
fn v_not_u32(a: Vu32) -> Vu32 { v_xor_u32(a, v_splat_u32(!0)) }
fn v_rem_u32(a: Vu32, b: Vu32) -> Vu32 { v_sub_u32(a, v_mul_u32(v_div_u32(a, b), v_divisor_u32(b))) }
fn v_rem_i32(a: Vu32, b: Vu32) -> Vu32 { v_sub_u32(a, v_mul_u32(v_div_i32(a, b), v_divisor_u32(b))) }
// Dividing by one gives what dividing by zero should.
fn v_divisor_u32(b: Vu32) -> Vu32 { v_max_u32(b, v_splat_u32(1)) }
fn v_count_u32(b: Vu32) -> Vu32 { v_and_u32(b, v_splat_u32(31)) }
fn v_abs_f32(a: Vf32) -> Vf32 { transmute(v_and_u32(transmute(a), v_splat_u32(!0 >> 1))) }
fn v_neg_FLOAT(a: V) -> V { v_sub_T(v_splat_T(-0.0), a) }
fn v_gt_ANY(a: V, b: V) -> Vbool { v_lt_ANY(b, a) }
fn v_ge_ANY(a: V, b: V) -> Vbool { v_le_ANY(b, a) }
fn v_rsqrt_FLOAT(a: V) -> V { v_div_T(v_splat_T(1.0), v_sqrt_T(a)) }

// The instructions give their second operand if either is NaN.
fn v_min_f32(a: Vf32, b: Vf32) -> Vf32 { v_select_f32(v_eq_f32(b, b), v_lesser_f32(a, b), a) }
fn v_max_f32(a: Vf32, b: Vf32) -> Vf32 { v_select_f32(v_eq_f32(b, b), v_greater_f32(a, b), a) }

// The instruction gives the least integer for all that is out of range.
fn v_convert_f32_i32(a: Vf32) -> Vu32 {
    let saturated = v_select_u32(v_ge_f32(a, v_splat_f32(2147483648.0)), v_splat_u32(!0 >> 1), v_truncate_f32(a));
    v_select_u32(v_eq_f32(a, a), saturated, v_splat_u32(0))
}
