// Registers as arrays, which rustc vectorizes for whatever the target has. A mask lane is 0 or all ones.
type Vbool = [u32; W];
type Vu32 = [u32; W];
type Vf32 = [f32; W];
type Vu64 = [u64; W];
type Vf64 = [f64; W];

fn to_array_bool(m: Vbool) -> [bool; W] { [(m[0] as i32) < 0, (m[1] as i32) < 0, (m[2] as i32) < 0, (m[3] as i32) < 0] }
fn from_array_bool(m: [bool; W]) -> Vbool { v_neg_u32([m[0] as u32, m[1] as u32, m[2] as u32, m[3] as u32]) }
// A repeat would be a loop, which LLVM is slow to unroll in a long function.
fn v_splat_ANY(a: T) -> V { from_array_T([a, a, a, a]) }
fn v_bits_bool(m: Vbool) -> u32 { m[0] & 1 | m[1] & 2 | m[2] & 4 | m[3] & 8 }
fn v_not_bool(a: Vbool) -> Vbool { v_not_u32(a) }
fn v_and_bool(a: Vbool, b: Vbool) -> Vbool { v_and_u32(a, b) }
fn v_or_bool(a: Vbool, b: Vbool) -> Vbool { v_or_u32(a, b) }
fn v_xor_bool(a: Vbool, b: Vbool) -> Vbool { v_xor_u32(a, b) }
fn v_zip_u32(a: Vu32, b: Vu32) -> [Vu32; 2] { [[a[0], b[0], a[1], b[1]], [a[2], b[2], a[3], b[3]]] }
fn v_select_WORD(m: Vbool, a: V, b: V) -> V {
    transmute(v_or_u32(v_and_u32(m, transmute(a)), v_and_u32(v_not_u32(m), transmute(b))))
}

// `core` has no square root. The compiler knows C's by name, and uses the instruction for it.
fn sqrt_f32(a: f32) -> f32 {
    unsafe extern "C" { fn sqrtf(a: f32) -> f32; }
    if a < 0.0 { f32::NAN } else { sqrtf(a.abs()).copysign(a) }
}
fn sqrt_f64(a: f64) -> f64 {
    unsafe extern "C" { fn sqrt(a: f64) -> f64; }
    if a < 0.0 { f64::NAN } else { sqrt(a.abs()).copysign(a) }
}

fn prefetch_u8(p: *mut u8) {}
fn v_store_direct_WORD(p: *mut u8, a: V) { v_store_T(p, a) }
fn finish_stores_u32() {}
