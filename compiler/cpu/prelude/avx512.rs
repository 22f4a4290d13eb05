// Sixteen lanes, with a bit for each in a mask.
type Vbool = __mmask16;
type Vu32 = __m512i;
type Vf32 = __m512;
type Vu64 = [__m512i; 2];
type Vf64 = [__m512d; 2];

fn v_splat_bool(a: bool) -> Vbool { if a { !0 } else { 0 } }
fn v_bits_bool(m: Vbool) -> u32 { m as u32 }
fn v_not_bool(a: Vbool) -> Vbool { !a }
fn v_and_bool(a: Vbool, b: Vbool) -> Vbool { a & b }
fn v_or_bool(a: Vbool, b: Vbool) -> Vbool { a | b }
fn v_xor_bool(a: Vbool, b: Vbool) -> Vbool { a ^ b }
fn v_select_u32(m: Vbool, a: Vu32, b: Vu32) -> Vu32 { _mm512_mask_blend_epi32(m, b, a) }
fn v_select_f32(m: Vbool, a: Vf32, b: Vf32) -> Vf32 { _mm512_mask_blend_ps(m, b, a) }
fn v_select_f64(m: Vbool, a: Vf64, b: Vf64) -> Vf64 {
    [_mm512_mask_blend_pd(m as u8, b[0], a[0]), _mm512_mask_blend_pd((m >> 8) as u8, b[1], a[1])]
}
fn v_select_u64(m: Vbool, a: Vu64, b: Vu64) -> Vu64 { transmute(v_select_f64(m, transmute(a), transmute(b))) }

fn v_eq_u32(a: Vu32, b: Vu32) -> Vbool { _mm512_cmpeq_epi32_mask(a, b) }
fn v_ne_u32(a: Vu32, b: Vu32) -> Vbool { _mm512_cmpneq_epi32_mask(a, b) }
fn v_lt_u32(a: Vu32, b: Vu32) -> Vbool { _mm512_cmplt_epu32_mask(a, b) }
fn v_le_u32(a: Vu32, b: Vu32) -> Vbool { _mm512_cmple_epu32_mask(a, b) }
fn v_lt_i32(a: Vu32, b: Vu32) -> Vbool { _mm512_cmplt_epi32_mask(a, b) }
fn v_le_i32(a: Vu32, b: Vu32) -> Vbool { _mm512_cmple_epi32_mask(a, b) }
fn v_splat_u32(a: u32) -> Vu32 { _mm512_set1_epi32(a as i32) }
fn v_add_u32(a: Vu32, b: Vu32) -> Vu32 { _mm512_add_epi32(a, b) }
fn v_sub_u32(a: Vu32, b: Vu32) -> Vu32 { _mm512_sub_epi32(a, b) }
fn v_mul_u32(a: Vu32, b: Vu32) -> Vu32 { _mm512_mullo_epi32(a, b) }
fn v_and_u32(a: Vu32, b: Vu32) -> Vu32 { _mm512_and_si512(a, b) }
fn v_or_u32(a: Vu32, b: Vu32) -> Vu32 { _mm512_or_si512(a, b) }
fn v_xor_u32(a: Vu32, b: Vu32) -> Vu32 { _mm512_xor_si512(a, b) }
fn v_min_u32(a: Vu32, b: Vu32) -> Vu32 { _mm512_min_epu32(a, b) }
fn v_max_u32(a: Vu32, b: Vu32) -> Vu32 { _mm512_max_epu32(a, b) }
fn v_min_i32(a: Vu32, b: Vu32) -> Vu32 { _mm512_min_epi32(a, b) }
fn v_max_i32(a: Vu32, b: Vu32) -> Vu32 { _mm512_max_epi32(a, b) }
fn v_shl_u32(a: Vu32, b: Vu32) -> Vu32 { _mm512_sllv_epi32(a, v_count_u32(b)) }
fn v_shr_u32(a: Vu32, b: Vu32) -> Vu32 { _mm512_srlv_epi32(a, v_count_u32(b)) }
fn v_shr_i32(a: Vu32, b: Vu32) -> Vu32 { _mm512_srav_epi32(a, v_count_u32(b)) }
fn v_abs_i32(a: Vu32) -> Vu32 { _mm512_abs_epi32(a) }

fn v_splat_f32(a: f32) -> Vf32 { _mm512_set1_ps(a) }
fn v_add_f32(a: Vf32, b: Vf32) -> Vf32 { _mm512_add_ps(a, b) }
fn v_sub_f32(a: Vf32, b: Vf32) -> Vf32 { _mm512_sub_ps(a, b) }
fn v_mul_f32(a: Vf32, b: Vf32) -> Vf32 { _mm512_mul_ps(a, b) }
fn v_div_f32(a: Vf32, b: Vf32) -> Vf32 { _mm512_div_ps(a, b) }
fn v_lesser_f32(a: Vf32, b: Vf32) -> Vf32 { _mm512_min_ps(a, b) }
fn v_greater_f32(a: Vf32, b: Vf32) -> Vf32 { _mm512_max_ps(a, b) }
fn v_fma_f32(a: Vf32, b: Vf32, c: Vf32) -> Vf32 { _mm512_fmadd_ps(a, b, c) }
fn v_sqrt_f32(a: Vf32) -> Vf32 { _mm512_sqrt_ps(a) }
fn v_round_f32(a: Vf32) -> Vf32 { _mm512_roundscale_ps::<{ _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC }>(a) }
fn v_floor_f32(a: Vf32) -> Vf32 { _mm512_roundscale_ps::<{ _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC }>(a) }
fn v_ceil_f32(a: Vf32) -> Vf32 { _mm512_roundscale_ps::<{ _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC }>(a) }
fn v_trunc_f32(a: Vf32) -> Vf32 { _mm512_roundscale_ps::<{ _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC }>(a) }
fn v_eq_f32(a: Vf32, b: Vf32) -> Vbool { _mm512_cmp_ps_mask::<_CMP_EQ_OQ>(a, b) }
fn v_ne_f32(a: Vf32, b: Vf32) -> Vbool { _mm512_cmp_ps_mask::<_CMP_NEQ_UQ>(a, b) }
fn v_lt_f32(a: Vf32, b: Vf32) -> Vbool { _mm512_cmp_ps_mask::<_CMP_LT_OQ>(a, b) }
fn v_le_f32(a: Vf32, b: Vf32) -> Vbool { _mm512_cmp_ps_mask::<_CMP_LE_OQ>(a, b) }
fn v_truncate_f32(a: Vf32) -> Vu32 { _mm512_cvttps_epi32(a) }
fn v_convert_i32_f32(a: Vu32) -> Vf32 { _mm512_cvtepi32_ps(a) }
fn v_convert_f16_f32(a: Vu16) -> Vf32 { _mm512_cvtph_ps(transmute(a)) }
fn v_convert_f32_f16(a: Vf32) -> Vu16 { transmute(_mm512_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(a)) }

fn v_splat_f64(a: f64) -> Vf64 { [_mm512_set1_pd(a); 2] }
fn v_add_f64(a: Vf64, b: Vf64) -> Vf64 { [_mm512_add_pd(a[0], b[0]), _mm512_add_pd(a[1], b[1])] }
fn v_sub_f64(a: Vf64, b: Vf64) -> Vf64 { [_mm512_sub_pd(a[0], b[0]), _mm512_sub_pd(a[1], b[1])] }
fn v_mul_f64(a: Vf64, b: Vf64) -> Vf64 { [_mm512_mul_pd(a[0], b[0]), _mm512_mul_pd(a[1], b[1])] }
fn v_div_f64(a: Vf64, b: Vf64) -> Vf64 { [_mm512_div_pd(a[0], b[0]), _mm512_div_pd(a[1], b[1])] }
fn v_fma_f64(a: Vf64, b: Vf64, c: Vf64) -> Vf64 { [_mm512_fmadd_pd(a[0], b[0], c[0]), _mm512_fmadd_pd(a[1], b[1], c[1])] }
fn v_sqrt_f64(a: Vf64) -> Vf64 { [_mm512_sqrt_pd(a[0]), _mm512_sqrt_pd(a[1])] }
fn v_convert_f32_f64(a: Vf32) -> Vf64 { let halves: [__m256; 2] = transmute(a); [_mm512_cvtps_pd(halves[0]), _mm512_cvtps_pd(halves[1])] }
fn v_convert_i32_f64(a: Vu32) -> Vf64 { let halves: [__m256i; 2] = transmute(a); [_mm512_cvtepi32_pd(halves[0]), _mm512_cvtepi32_pd(halves[1])] }
fn v_convert_u32_f64(a: Vu32) -> Vf64 { let halves: [__m256i; 2] = transmute(a); [_mm512_cvtepu32_pd(halves[0]), _mm512_cvtepu32_pd(halves[1])] }
fn v_convert_f64_f32(a: Vf64) -> Vf32 { transmute([_mm512_cvtpd_ps(a[0]), _mm512_cvtpd_ps(a[1])]) }
// A quotient of 32-bit integers is exact enough in `f64` to truncate.
fn v_div_i32(a: Vu32, b: Vu32) -> Vu32 {
    let quotient = v_div_f64(v_convert_i32_f64(a), v_convert_i32_f64(v_divisor_u32(b)));
    transmute([_mm512_cvttpd_epi32(quotient[0]), _mm512_cvttpd_epi32(quotient[1])])
}
fn v_div_u32(a: Vu32, b: Vu32) -> Vu32 {
    let quotient = v_div_f64(v_convert_u32_f64(a), v_convert_u32_f64(v_divisor_u32(b)));
    transmute([_mm512_cvttpd_epu32(quotient[0]), _mm512_cvttpd_epu32(quotient[1])])
}
fn v_mul_high_u32(a: Vu32, b: Vu32) -> Vu32 {
    let odd = _mm512_mul_epu32(_mm512_srli_epi64::<32>(a), _mm512_srli_epi64::<32>(b));
    _mm512_mask_blend_epi32(0xaaaa, _mm512_srli_epi64::<32>(_mm512_mul_epu32(a, b)), odd)
}
fn v_leading_zeros_u32(a: Vu32) -> Vu32 { _mm512_lzcnt_epi32(a) }
fn v_convert_u32_f32(a: Vu32) -> Vf32 { _mm512_cvtepu32_ps(a) }
// The instruction gives the greatest integer for all that is out of range.
fn v_convert_f32_u32(a: Vf32) -> Vu32 { _mm512_cvttps_epu32(v_greater_f32(a, v_splat_f32(0.0))) }
// One Newton step on a 14-bit estimate. For zero and infinity the error is NaN, and the estimate is right.
fn v_rsqrt_f32(a: Vf32) -> Vf32 {
    let estimate = _mm512_rsqrt14_ps(a);
    let error = _mm512_fnmadd_ps(v_mul_f32(a, estimate), estimate, v_splat_f32(1.0));
    let half = transmute(v_sub_u32(transmute(estimate), v_splat_u32(1 << 23)));
    v_select_f32(v_eq_f32(error, error), v_fma_f32(half, error, estimate), estimate)
}

fn v_shuffle_u32(a: Vu32, lanes: Vu32) -> Vu32 { _mm512_permutexvar_epi32(lanes, a) }
fn v_zip_u32(a: Vu32, b: Vu32) -> [Vu32; 2] {
    let low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    [_mm512_permutex2var_epi32(a, low, b), _mm512_permutex2var_epi32(a, v_add_u32(low, v_splat_u32(8)), b)]
}

// No region has 2^31 words, so a first offset that has wrapped is a small negative number.
fn v_load_masked_WORD(p: *mut u8, first: u32, m: Vbool) -> V {
    transmute(_mm512_maskz_loadu_epi32(m, p.cast::<i32>().wrapping_offset(first as i32 as isize)))
}
fn v_store_masked_WORD(p: *mut u8, first: u32, a: V, m: Vbool) {
    _mm512_mask_storeu_epi32(p.cast::<i32>().wrapping_offset(first as i32 as isize), m, transmute(a))
}
fn v_store_direct_WORD(p: *mut u8, a: V) { _mm512_stream_si512(p.cast(), transmute(a)) }

// Reads whole registers, of which the last ends at the last lane.
fn v_load_strided_WORD(p: *mut u8, stride: u32) -> V {
    let (mut lanes, mut part) = (v_splat_u32(0), 0);
    while part < stride {
        let start = min_u32(part * 16, stride * 15 - 15);
        let positions = v_ramp_u32(start.wrapping_neg(), stride);
        lanes = _mm512_mask_permutexvar_epi32(lanes, v_lt_u32(positions, v_splat_u32(16)), positions, v_load_u32(advance_u32(p, start)));
        part += 1;
    }
    transmute(lanes)
}
#[inline(always)] fn v_load_field_WORD(p: *mut u8, stride: u32, position: u32) -> V {
    let (mut rows, mut i) = ([v_splat_u32(0); 8], 0);
    while i < 8 {
        if i < stride as usize {
            rows[i] = v_load_u32(p.add(i * 64));
        }
        i += 1;
    }
    let ([a, b, c, d, e, f, g, h], positions) = (rows, v_ramp_u32(position, stride));
    transmute(match stride {
        4 => v_quarter_u32(a, b, c, d, position),
        8 => v_halve_u32(v_quarter_u32(a, b, c, d, position), v_quarter_u32(e, f, g, h, position), position >> 2),
        _ => {
            let first = v_pick_from_u32(_mm512_permutex2var_epi32(a, positions, b), 32, positions, c, d);
            v_pick_from_u32(v_pick_from_u32(first, 64, positions, e, f), 96, positions, g, h)
        }
    })
}
// Every second word of two registers, and every fourth of four.
fn v_halve_u32(a: Vu32, b: Vu32, position: u32) -> Vu32 { _mm512_permutex2var_epi32(a, v_ramp_u32(position & 1, 2), b) }
fn v_quarter_u32(a: Vu32, b: Vu32, c: Vu32, d: Vu32, position: u32) -> Vu32 {
    v_halve_u32(v_halve_u32(a, b, position), v_halve_u32(c, d, position), position >> 1)
}
// The lanes whose positions are `start` or more take theirs from `a` and `b`.
fn v_pick_from_u32(lanes: Vu32, start: u32, positions: Vu32, a: Vu32, b: Vu32) -> Vu32 {
    v_select_u32(v_lt_u32(positions, v_splat_u32(start)), lanes, _mm512_permutex2var_epi32(a, positions, b))
}
#[inline(always)] fn v_store_strided_WORD(p: *mut u8, first: u32, stride: u32, a: V, m: Vbool) {
    v_store_some_fields_u32(p, first, stride, 1, m, [transmute(a); 8])
}
#[inline(always)] fn v_store_some_fields_u32(p: *mut u8, first: u32, stride: u32, present: u32, m: Vbool, rows: [Vu32; 8]) {
    let mut part = 0;
    while part < stride {
        // Exact for the positions and strides that occur, and made of what folds to a constant.
        let positions = v_ramp_u32(part * 16, 1);
        let sources = v_shr_u32(v_mul_u32(positions, v_splat_u32(div_u32(65535, stride) + 1)), v_splat_u32(16));
        let fields = v_sub_u32(positions, v_mul_u32(sources, v_splat_u32(stride)));
        let (mut words, mut hit, mut i) = (rows[0], 0, 0);
        while i < 8 {
            if present >> i & 1 != 0 {
                let own = v_eq_u32(fields, v_splat_u32(i as u32));
                (words, hit) = (_mm512_mask_permutexvar_epi32(words, own, sources, rows[i]), hit | own);
            }
            i += 1;
        }
        if m != !0 {
            hit &= _mm512_movepi32_mask(_mm512_permutexvar_epi32(sources, _mm512_movm_epi32(m)));
        }
        v_store_masked_u32(p, first.wrapping_add(part * 16), words, hit);
        part += 1;
    }
}
// Lanes that lie close after the first take one load and a shuffle.
fn v_gather_WORD(p: *mut u8, readable: u32, offsets: Vu32, m: Vbool) -> V {
    let first = _mm512_cvtsi512_si32(offsets) as u32;
    let distances = v_sub_u32(offsets, v_splat_u32(first));
    if m & v_le_u32(v_splat_u32(16), distances) == 0 && first as u64 + 16 <= readable as u64 {
        return transmute(_mm512_maskz_permutexvar_epi32(m, distances, v_load_u32(advance_u32(p, first))));
    }
    transmute(_mm512_mask_i32gather_epi32::<4>(v_splat_u32(0), m, offsets, p.cast()))
}
fn v_scatter_WORD(p: *mut u8, offsets: Vu32, a: V, m: Vbool) { _mm512_mask_i32scatter_epi32::<4>(p.cast(), m, offsets, transmute(a)) }
