// Eight lanes. A mask lane is 0 or all ones.
type Vbool = __m256i;
type Vu32 = __m256i;
type Vf32 = __m256;
type Vu64 = [__m256i; 2];
type Vf64 = [__m256d; 2];

fn v_splat_bool(a: bool) -> Vbool { v_splat_u32(neg_u32(a as u32)) }
fn v_bits_bool(m: Vbool) -> u32 { _mm256_movemask_ps(transmute(m)) as u32 }
fn v_not_bool(a: Vbool) -> Vbool { v_not_u32(a) }
fn v_and_bool(a: Vbool, b: Vbool) -> Vbool { v_and_u32(a, b) }
fn v_or_bool(a: Vbool, b: Vbool) -> Vbool { v_or_u32(a, b) }
fn v_xor_bool(a: Vbool, b: Vbool) -> Vbool { v_xor_u32(a, b) }
fn v_select_WORD(m: Vbool, a: V, b: V) -> V { transmute(_mm256_blendv_ps(transmute(b), transmute(a), transmute(m))) }
fn v_select_f64(m: Vbool, a: Vf64, b: Vf64) -> Vf64 {
    let halves: [__m128i; 2] = transmute(m);
    let wide: Vf64 = transmute([_mm256_cvtepi32_epi64(halves[0]), _mm256_cvtepi32_epi64(halves[1])]);
    [_mm256_blendv_pd(b[0], a[0], wide[0]), _mm256_blendv_pd(b[1], a[1], wide[1])]
}
fn v_select_u64(m: Vbool, a: Vu64, b: Vu64) -> Vu64 { transmute(v_select_f64(m, transmute(a), transmute(b))) }

fn v_eq_u32(a: Vu32, b: Vu32) -> Vbool { _mm256_cmpeq_epi32(a, b) }
fn v_ne_u32(a: Vu32, b: Vu32) -> Vbool { v_not_u32(v_eq_u32(a, b)) }
fn v_lt_u32(a: Vu32, b: Vu32) -> Vbool { v_lt_i32(v_xor_u32(a, v_splat_u32(1 << 31)), v_xor_u32(b, v_splat_u32(1 << 31))) }
fn v_le_u32(a: Vu32, b: Vu32) -> Vbool { v_not_u32(v_lt_u32(b, a)) }
fn v_lt_i32(a: Vu32, b: Vu32) -> Vbool { _mm256_cmpgt_epi32(b, a) }
fn v_le_i32(a: Vu32, b: Vu32) -> Vbool { v_not_u32(v_lt_i32(b, a)) }
fn v_splat_u32(a: u32) -> Vu32 { _mm256_set1_epi32(a as i32) }
fn v_add_u32(a: Vu32, b: Vu32) -> Vu32 { _mm256_add_epi32(a, b) }
fn v_sub_u32(a: Vu32, b: Vu32) -> Vu32 { _mm256_sub_epi32(a, b) }
fn v_mul_u32(a: Vu32, b: Vu32) -> Vu32 { _mm256_mullo_epi32(a, b) }
fn v_and_u32(a: Vu32, b: Vu32) -> Vu32 { _mm256_and_si256(a, b) }
fn v_or_u32(a: Vu32, b: Vu32) -> Vu32 { _mm256_or_si256(a, b) }
fn v_xor_u32(a: Vu32, b: Vu32) -> Vu32 { _mm256_xor_si256(a, b) }
fn v_min_u32(a: Vu32, b: Vu32) -> Vu32 { _mm256_min_epu32(a, b) }
fn v_max_u32(a: Vu32, b: Vu32) -> Vu32 { _mm256_max_epu32(a, b) }
fn v_min_i32(a: Vu32, b: Vu32) -> Vu32 { _mm256_min_epi32(a, b) }
fn v_max_i32(a: Vu32, b: Vu32) -> Vu32 { _mm256_max_epi32(a, b) }
fn v_shl_u32(a: Vu32, b: Vu32) -> Vu32 { _mm256_sllv_epi32(a, v_count_u32(b)) }
fn v_shr_u32(a: Vu32, b: Vu32) -> Vu32 { _mm256_srlv_epi32(a, v_count_u32(b)) }
fn v_shr_i32(a: Vu32, b: Vu32) -> Vu32 { _mm256_srav_epi32(a, v_count_u32(b)) }
fn v_abs_i32(a: Vu32) -> Vu32 { _mm256_abs_epi32(a) }

fn v_splat_f32(a: f32) -> Vf32 { _mm256_set1_ps(a) }
fn v_add_f32(a: Vf32, b: Vf32) -> Vf32 { _mm256_add_ps(a, b) }
fn v_sub_f32(a: Vf32, b: Vf32) -> Vf32 { _mm256_sub_ps(a, b) }
fn v_mul_f32(a: Vf32, b: Vf32) -> Vf32 { _mm256_mul_ps(a, b) }
fn v_div_f32(a: Vf32, b: Vf32) -> Vf32 { _mm256_div_ps(a, b) }
fn v_lesser_f32(a: Vf32, b: Vf32) -> Vf32 { _mm256_min_ps(a, b) }
fn v_greater_f32(a: Vf32, b: Vf32) -> Vf32 { _mm256_max_ps(a, b) }
fn v_fma_f32(a: Vf32, b: Vf32, c: Vf32) -> Vf32 { _mm256_fmadd_ps(a, b, c) }
fn v_sqrt_f32(a: Vf32) -> Vf32 { _mm256_sqrt_ps(a) }
fn v_round_f32(a: Vf32) -> Vf32 { _mm256_round_ps::<{ _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC }>(a) }
fn v_floor_f32(a: Vf32) -> Vf32 { _mm256_round_ps::<{ _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC }>(a) }
fn v_ceil_f32(a: Vf32) -> Vf32 { _mm256_round_ps::<{ _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC }>(a) }
fn v_trunc_f32(a: Vf32) -> Vf32 { _mm256_round_ps::<{ _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC }>(a) }
fn v_eq_f32(a: Vf32, b: Vf32) -> Vbool { transmute(_mm256_cmp_ps::<_CMP_EQ_OQ>(a, b)) }
fn v_ne_f32(a: Vf32, b: Vf32) -> Vbool { transmute(_mm256_cmp_ps::<_CMP_NEQ_UQ>(a, b)) }
fn v_lt_f32(a: Vf32, b: Vf32) -> Vbool { transmute(_mm256_cmp_ps::<_CMP_LT_OQ>(a, b)) }
fn v_le_f32(a: Vf32, b: Vf32) -> Vbool { transmute(_mm256_cmp_ps::<_CMP_LE_OQ>(a, b)) }
fn v_truncate_f32(a: Vf32) -> Vu32 { _mm256_cvttps_epi32(a) }
fn v_convert_i32_f32(a: Vu32) -> Vf32 { _mm256_cvtepi32_ps(a) }
fn v_convert_f16_f32(a: Vu16) -> Vf32 { _mm256_cvtph_ps(transmute(a)) }
fn v_convert_f32_f16(a: Vf32) -> Vu16 { transmute(_mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(a)) }

fn v_splat_f64(a: f64) -> Vf64 { [_mm256_set1_pd(a); 2] }
fn v_add_f64(a: Vf64, b: Vf64) -> Vf64 { [_mm256_add_pd(a[0], b[0]), _mm256_add_pd(a[1], b[1])] }
fn v_sub_f64(a: Vf64, b: Vf64) -> Vf64 { [_mm256_sub_pd(a[0], b[0]), _mm256_sub_pd(a[1], b[1])] }
fn v_mul_f64(a: Vf64, b: Vf64) -> Vf64 { [_mm256_mul_pd(a[0], b[0]), _mm256_mul_pd(a[1], b[1])] }
fn v_div_f64(a: Vf64, b: Vf64) -> Vf64 { [_mm256_div_pd(a[0], b[0]), _mm256_div_pd(a[1], b[1])] }
fn v_fma_f64(a: Vf64, b: Vf64, c: Vf64) -> Vf64 { [_mm256_fmadd_pd(a[0], b[0], c[0]), _mm256_fmadd_pd(a[1], b[1], c[1])] }
fn v_sqrt_f64(a: Vf64) -> Vf64 { [_mm256_sqrt_pd(a[0]), _mm256_sqrt_pd(a[1])] }
fn v_convert_f32_f64(a: Vf32) -> Vf64 { let halves: [__m128; 2] = transmute(a); [_mm256_cvtps_pd(halves[0]), _mm256_cvtps_pd(halves[1])] }
fn v_convert_i32_f64(a: Vu32) -> Vf64 { let halves: [__m128i; 2] = transmute(a); [_mm256_cvtepi32_pd(halves[0]), _mm256_cvtepi32_pd(halves[1])] }
fn v_convert_f64_f32(a: Vf64) -> Vf32 { transmute([_mm256_cvtpd_ps(a[0]), _mm256_cvtpd_ps(a[1])]) }
// A quotient of 32-bit integers is exact enough in `f64` to truncate.
fn v_div_i32(a: Vu32, b: Vu32) -> Vu32 {
    let quotient = v_div_f64(v_convert_i32_f64(a), v_convert_i32_f64(v_divisor_u32(b)));
    transmute([_mm256_cvttpd_epi32(quotient[0]), _mm256_cvttpd_epi32(quotient[1])])
}
// The instructions are all signed, so unsigned values are moved down by 2^31 and back.
fn v_convert_u32_f64(a: Vu32) -> Vf64 { v_add_f64(v_convert_i32_f64(v_xor_u32(a, v_splat_u32(1 << 31))), v_splat_f64(2147483648.0)) }
fn v_div_u32(a: Vu32, b: Vu32) -> Vu32 {
    let quotient = v_div_f64(v_convert_u32_f64(a), v_convert_u32_f64(v_divisor_u32(b)));
    let moved = v_sub_f64([_mm256_floor_pd(quotient[0]), _mm256_floor_pd(quotient[1])], v_splat_f64(2147483648.0));
    v_xor_u32(transmute([_mm256_cvttpd_epi32(moved[0]), _mm256_cvttpd_epi32(moved[1])]), v_splat_u32(1 << 31))
}
fn v_convert_f32_u32(a: Vf32) -> Vu32 {
    let (a, half) = (v_greater_f32(a, v_splat_f32(0.0)), v_splat_f32(2147483648.0));
    let low = v_select_u32(v_lt_f32(a, half), v_splat_u32(0), v_truncate_f32(v_sub_f32(a, half)));
    v_or_u32(v_or_u32(v_truncate_f32(a), low), v_le_f32(v_splat_f32(4294967296.0), a))
}
// Both halves convert exactly, so the sum is the only rounding.
fn v_convert_u32_f32(a: Vu32) -> Vf32 {
    let (high, low) = (_mm256_srli_epi32::<16>(a), v_and_u32(a, v_splat_u32(0xffff)));
    v_fma_f32(v_convert_i32_f32(high), v_splat_f32(65536.0), v_convert_i32_f32(low))
}
fn v_mul_high_u32(a: Vu32, b: Vu32) -> Vu32 {
    let odd = _mm256_mul_epu32(_mm256_srli_epi64::<32>(a), _mm256_srli_epi64::<32>(b));
    _mm256_blend_epi32::<0xaa>(_mm256_srli_epi64::<32>(_mm256_mul_epu32(a, b)), odd)
}

fn v_shuffle_u32(a: Vu32, lanes: Vu32) -> Vu32 { _mm256_permutevar8x32_epi32(a, lanes) }
fn v_zip_u32(a: Vu32, b: Vu32) -> [Vu32; 2] {
    let (low, high) = (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
    [_mm256_permute2x128_si256::<0x20>(low, high), _mm256_permute2x128_si256::<0x31>(low, high)]
}

// No region has 2^31 words, so a first offset that has wrapped is a small negative number.
fn v_load_masked_WORD(p: *mut u8, first: u32, m: Vbool) -> V {
    transmute(_mm256_maskload_epi32(p.cast::<i32>().wrapping_offset(first as i32 as isize), m))
}
fn v_store_direct_WORD(p: *mut u8, a: V) { _mm256_stream_si256(p.cast(), transmute(a)) }
// Some processors are slow at a masked store.
fn v_store_masked_WORD(p: *mut u8, first: u32, a: V, m: Vbool) {
    let p = p.cast::<i32>().wrapping_offset(first as i32 as isize);
    if v_bits_bool(m) == ALL { v_store_T(p.cast(), a) } else { _mm256_maskstore_epi32(p, m, transmute(a)) }
}
// Lanes that lie close after the first take one load and a shuffle.
fn v_gather_WORD(p: *mut u8, readable: u32, offsets: Vu32, m: Vbool) -> V {
    let first = _mm256_cvtsi256_si32(offsets) as u32;
    let distances = v_sub_u32(offsets, v_splat_u32(first));
    if _mm256_testz_si256(distances, v_and_u32(m, v_splat_u32(!7))) != 0 && first as u64 + 8 <= readable as u64 {
        return transmute(v_and_u32(m, _mm256_permutevar8x32_epi32(v_load_u32(advance_u32(p, first)), distances)));
    }
    transmute(_mm256_mask_i32gather_epi32::<4>(v_splat_u32(0), p.cast(), offsets, m))
}
