//! Expands the transcendental functions into arithmetic, which then vectorizes like any other.
//!
//! Precondition:  every value is a scalar, and none of these functions is on `f16`.
//! Postcondition: no primitive of `Domain::Transcendental` is left.
//!
//! The polynomials are minimax fits of the relative error, over the range that each comment gives.
//! Nothing relies on `Fma` rounding once, since the portable instruction set rounds twice.

use std::cell::RefCell;
use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, LN_2, LOG2_E, PI};

use rustc_hash::FxHashMap;
use slang_diagnostics::{Code, Diagnostic, Span};
use slang_ir::Scalar::{F32, F64, I32, I64, U32, U64};
use slang_ir::{Arg, Builder, Domain, FuncId, Function, Literal, Module, Op, Prim, TypeId};
use slang_passes::rewrite::expand;
use slang_passes::{Inline, Inliner};

use super::formula::Term;

const SIGN: u64 = 1 << 31;
/// Adding it to a small `f32` rounds that to an integer, which is then in the low bits of the sum.
const ROUNDER: f64 = 12_582_912.0;
/// The leading part of ln 2, so short that its product with an exponent is exact.
const LN_2_HEAD: f64 = 0.693_359_375;

pub(super) fn expand_math(module: &mut Module, kernel: FuncId) -> Result<(), Diagnostic> {
    let mut functions = FxHashMap::default();
    let mut refusal = None;
    expand(module, kernel, |builder, mut inst| {
        if let Op::Prim(prim, operands) = &inst.op
            && prim.domain() == Domain::Transcendental
        {
            if builder.type_of(operands[0]) != TypeId::F32 {
                let message = format!("a CPU kernel has no `{}` for `double`", prim.name());
                refusal = Some(Diagnostic::error(Code::Unsupported, message).at(inst.span));
            } else if *prim == Prim::Pow && builder.function.literal(operands[1]) == Some(Literal::f32(2.0)) {
                return Some(builder.prim(Prim::Mul, &[operands[0]; 2]));
            } else {
                let callee = *functions.entry(*prim).or_insert_with(|| define(builder.module, *prim));
                inst.op = Op::Call { callee, args: operands.iter().copied().map(Arg::Value).collect() };
            }
        }
        builder.append(inst);
        None
    });
    refusal.map_or_else(|| Inliner::new(Inline::Everything).inline_calls(module, kernel), Err)
}

fn define(module: &mut Module, prim: Prim) -> FuncId {
    let mut function = Function { builtin: true, ..Function::new(prim.name(), TypeId::F32, Span::NONE) };
    let params: Vec<_> = (0..prim.arity()).map(|_| function.new_param("x", TypeId::F32)).collect();
    let cell = RefCell::new(Builder::new(module, function));
    let [x, y] = [params[0], params[params.len() - 1]].map(|value| Term { builder: &cell, value });
    let result = match prim {
        Prim::Exp => exp(x, 0),
        Prim::Exp2 => exp2(x),
        Prim::Log => log(x, |exponent, rest| exponent.fma(LN_2_HEAD, exponent.fma(LN_2 - LN_2_HEAD, rest))),
        Prim::Log2 => log(x, |exponent, rest| rest.fma(LOG2_E, exponent)),
        Prim::Pow => pow(x, y),
        Prim::Sin => with_sign_of(x, sine(x, 0)),
        Prim::Cos => sine(x, 1),
        Prim::Tan => with_sign_of(x, tan(x)),
        Prim::Asin => asin(x),
        Prim::Acos => acos(x),
        Prim::Atan => with_sign_of(x, angle(x.abs(), x.number(1.0))),
        Prim::Atan2 => atan2(x, y),
        Prim::Sinh => sinh(x),
        Prim::Cosh => hyperbolic(x, 0.25),
        Prim::Tanh => tanh(x),
        _ => unreachable!("`{}` is not transcendental", prim.name()),
    };
    let result = result.value;
    let mut builder = cell.into_inner();
    builder.effect(Op::Return(Some(result)));
    let function = builder.finish();
    module.functions.push(function)
}

/// Flips the sign of `value` where the top bit of `bits` is set.
fn flip<'a, 'm>(value: Term<'a, 'm>, bits: Term<'a, 'm>) -> Term<'a, 'm> {
    (value.bitcast(U32) ^ (bits & SIGN)).bitcast(F32)
}

fn with_sign_of<'a, 'm>(x: Term<'a, 'm>, value: Term<'a, 'm>) -> Term<'a, 'm> {
    flip(value, x.bitcast(U32))
}

/// Unlike `Min` and `Max`, it keeps a NaN.
fn limit<'a, 'm>(x: Term<'a, 'm>, bound: f64) -> Term<'a, 'm> {
    let x = x.unless(x.above(bound), bound);
    x.unless(x.below(-bound), -bound)
}

/// Multiplies by two to the integer that is in `rounded`, less `halvings`. Taking two steps lets the
/// result overflow, or be subnormal.
fn scale<'a, 'm>(value: Term<'a, 'm>, rounded: Term<'a, 'm>, halvings: u64) -> Term<'a, 'm> {
    let biased_twice = rounded.bitcast(U32) - (u64::from((ROUNDER as f32).to_bits()) - 254 + halvings);
    let first = biased_twice >> 1;
    value * (first << 23).bitcast(F32) * ((biased_twice - first) << 23).bitcast(F32)
}

/// `e^x / 2^halvings`
fn exp<'a, 'm>(x: Term<'a, 'm>, halvings: u64) -> Term<'a, 'm> {
    let x = limit(x, 110.0);
    let rounded = x.fma(LOG2_E, ROUNDER);
    let whole = rounded - ROUNDER;
    // |rest| <= ln(2) / 2
    let rest = whole.fma(LN_2_HEAD - LN_2, whole.fma(-LN_2_HEAD, x));
    let fit = [1.0, 1.0, 0.499_999_94, 0.166_665_2, 0.041_668_393, 0.008_368_781, 0.001_381_446_7];
    scale(rest.polynomial(&fit), rounded, halvings)
}

fn exp2<'a, 'm>(x: Term<'a, 'm>) -> Term<'a, 'm> {
    let x = limit(x, 160.0);
    let rounded = x + ROUNDER;
    // |rest| <= 1 / 2
    let rest = x - (rounded - ROUNDER);
    let fit = [1.0, LN_2, 0.240_226_48, 0.055_503_324, 0.009_618_437, 0.001_339_887_4, 0.000_153_533_62];
    scale(rest.polynomial(&fit), rounded, 0)
}

/// Splits a positive, finite `x` into an exponent and a factor between the square roots of 1/2 and 2.
fn split<'a, 'm>(x: Term<'a, 'm>) -> [Term<'a, 'm>; 2] {
    let is_subnormal = x.below(f64::from(f32::MIN_POSITIVE));
    let bits = x.unless(is_subnormal, x * 16_777_216.0).bitcast(I32);
    let above = bits - u64::from(std::f32::consts::FRAC_1_SQRT_2.to_bits());
    let exponent = (above >> 23).convert(F32);
    [exponent.unless(is_subnormal, exponent - 24.0), (bits - (above & 0xff80_0000)).bitcast(F32)]
}

/// Replaces a logarithm of `x` where that is zero, infinite or NaN.
fn log_edges<'a, 'm>(x: Term<'a, 'm>, logarithm: Term<'a, 'm>) -> Term<'a, 'm> {
    x.unless(x.below(f64::INFINITY), logarithm).unless(x.equals(0.0), f64::NEG_INFINITY)
}

/// `join` takes the exponent, and the natural logarithm of the remaining factor.
fn log<'a, 'm>(
    x: Term<'a, 'm>,
    join: impl FnOnce(Term<'a, 'm>, Term<'a, 'm>) -> Term<'a, 'm>,
) -> Term<'a, 'm> {
    let [exponent, factor] = split(x);
    let f = factor - 1.0;
    let fit = [
        -0.499_999_9,
        0.333_339_5,
        -0.250_017_55,
        0.199_620_72,
        -0.165_705_08,
        0.149_179_74,
        -0.143_075_21,
        0.087_348_41,
    ];
    log_edges(x, join(exponent, (f * f).fma(f.polynomial(&fit), f))).unless(x.below(0.0), f64::NAN)
}

/// Works in `f64`, so that a power which is an `f32` comes out exactly. Special cases are C's.
fn pow<'a, 'm>(x: Term<'a, 'm>, y: Term<'a, 'm>) -> Term<'a, 'm> {
    let size = x.abs();
    let [exponent, factor] = split(size);
    let factor = factor.convert(F64);
    let s = (factor - 1.0) / (factor + 1.0);
    let series = [1.0, 3.0, 5.0, 7.0, 9.0, 11.0, 13.0].map(|odd| 2.0 * LOG2_E / odd);
    let power = s.fma((s * s).polynomial(&series), log_edges(size, exponent).convert(F64)) * y.convert(F64);

    let coarse = power.convert(F32);
    let rounded = limit(coarse, 160.0) + ROUNDER;
    let rest = (power - (rounded - ROUNDER).convert(F64)) * LN_2;
    let series =
        [1.0, 1.0, 2.0, 6.0, 24.0, 120.0, 720.0, 5040.0, 40320.0].map(|factorial: f64| factorial.recip());
    let result =
        scale(rest.polynomial(&series).convert(F32).unless(coarse.abs().above(160.0), 1.0), rounded, 0);

    let is_fraction = |value: Term<'a, 'm>| value.unary(Prim::Trunc).differs(value);
    let signed =
        result.unless(is_fraction(y * 0.5) & is_fraction(y).unary(Prim::Not), with_sign_of(x, result));
    let is_one = y.equals(0.0) | x.equals(1.0) | (size.equals(1.0) & y.abs().equals(f64::INFINITY));
    signed.unless(x.below(0.0) & size.below(f64::INFINITY) & is_fraction(y), f64::NAN).unless(is_one, 1.0)
}

/// The quadrant of `|x|`, and the sine and cosine of its distance from that multiple of pi / 2.
fn quadrant<'a, 'm>(x: Term<'a, 'm>) -> [Term<'a, 'm>; 3] {
    let size = x.abs();
    let rounded = size.fma(FRAC_2_PI, ROUNDER);
    let whole = rounded - ROUNDER;
    // Parts of pi / 2. All but the last have 11 bits, so their products are exact up to the limit below.
    let parts = [1.570_312_5, 4.837_512_969_970_703e-4, 7.549_533_620_476_723e-8, 2.563_344e-12];
    let rest = parts.into_iter().fold(size, |rest, part: f64| whole.fma(-part, rest));
    let [quadrant, r] =
        Term::unless_rarely([rounded.bitcast(U32), rest], size.above(8192.0), || reduce_large(size));
    // |r| <= pi / 4
    let z = r * r;
    let sine = (z * r).fma(z.polynomial(&[-0.166_666_54, 0.008_332_131, -0.000_195_108_4]), r);
    [quadrant, sine, z.polynomial(&[1.0, -0.5, 0.041_666_616, -0.001_388_659, 2.437_507_1e-5])]
}

/// Multiplies the significand by the 64 bits of 2 / pi that decide the quadrant and what follows it.
fn reduce_large<'a, 'm>(size: Term<'a, 'm>) -> [Term<'a, 'm>; 2] {
    const BITS: [u64; 4] = [0, 0xa2f9_836e_4e44_1529, 0xfc27_57d1_f534_ddc0, 0xdb62_9599_3c43_9041];
    let bits = size.bitcast(U32);
    let position = (bits >> 23) - 88;
    let shift = position.convert(U64);
    let [high, low] = [0, 1].map(|next| {
        shift
            .number(BITS[next])
            .unless(position.above(63), BITS[next + 1])
            .unless(position.above(127), BITS[next + 2])
    });
    let window = (high << shift) | ((low >> 1) >> (shift ^ 63));
    let product = window * ((bits & 0x7f_ffff) | 0x80_0000).convert(U64);
    let fraction = (product << 2).bitcast(I64).convert(F32);
    // The second term is NaN for an infinity.
    [((product + (1 << 61)) >> 62).convert(U32), fraction.fma(FRAC_PI_2 * 0.5f64.powi(64), size * 0.0)]
}

/// The sine of `|x|` plus some quarter turns.
fn sine<'a, 'm>(x: Term<'a, 'm>, quarter_turns: u64) -> Term<'a, 'm> {
    let [quadrant, sine, cosine] = quadrant(x);
    let quadrant = quadrant + quarter_turns;
    flip(sine.unless((quadrant & 1).differs(0), cosine), quadrant << 30)
}

fn tan<'a, 'm>(x: Term<'a, 'm>) -> Term<'a, 'm> {
    let [quadrant, sine, cosine] = quadrant(x);
    let is_odd = (quadrant & 1).differs(0);
    flip(sine.unless(is_odd, cosine) / cosine.unless(is_odd, sine), quadrant << 31)
}

/// Whether `|x|` is above 1/2, and the arcsine of `|x|` if not, else of `sqrt((1 - |x|) / 2)`.
fn half_arcsine<'a, 'm>(x: Term<'a, 'm>) -> [Term<'a, 'm>; 2] {
    let is_large = x.abs().above(0.5);
    let z = (x * x).unless(is_large, x.abs().fma(-0.5, 0.5));
    let s = x.abs().unless(is_large, z.unary(Prim::Sqrt));
    // z <= 1 / 4
    let fit = [0.166_667_54, 0.074_952_416, 0.045_477_1, 0.024_147_6, 0.042_218_566];
    [is_large, (z * s).fma(z.polynomial(&fit), s)]
}

fn asin<'a, 'm>(x: Term<'a, 'm>) -> Term<'a, 'm> {
    let [is_large, angle] = half_arcsine(x);
    with_sign_of(x, angle.unless(is_large, angle.fma(-2.0, FRAC_PI_2)))
}

fn acos<'a, 'm>(x: Term<'a, 'm>) -> Term<'a, 'm> {
    let [is_large, angle] = half_arcsine(x);
    let angle = with_sign_of(x, angle);
    (x.number(FRAC_PI_2) - angle).unless(is_large, angle.fma(2.0, x.number(0.0).unless(x.below(0.0), PI)))
}

/// The angle of a point whose coordinates are not negative.
fn angle<'a, 'm>(y: Term<'a, 'm>, x: Term<'a, 'm>) -> Term<'a, 'm> {
    let is_steep = y.above(x);
    let t = y.unless(is_steep, x) / x.unless(is_steep, y);
    // z <= 1
    let z = t * t;
    let fit = [
        -0.333_331_53,
        0.199_937_73,
        -0.142_110_56,
        0.106_660_046,
        -0.075_522_14,
        0.043_211_85,
        -0.016_367_923,
        0.002_920_691,
    ];
    let angle = (z * t).fma(z.polynomial(&fit), t);
    angle.unless(is_steep, t.number(FRAC_PI_2) - angle)
}

fn atan2<'a, 'm>(y: Term<'a, 'm>, x: Term<'a, 'm>) -> Term<'a, 'm> {
    // Two zeros or two infinities have no quotient.
    let diagonal = x.number(PI / 4.0).unless(y.equals(0.0), 0.0);
    let angle = angle(y.abs(), x.abs()).unless(y.abs().equals(x.abs()), diagonal);
    with_sign_of(y, angle.unless(x.bitcast(I32).below(0), x.number(PI) - angle))
}

/// `cosh(x)` for a `quarter` of 1/4, and `sinh(|x|)` for one of -1/4.
fn hyperbolic<'a, 'm>(x: Term<'a, 'm>, quarter: f64) -> Term<'a, 'm> {
    let half = exp(x.abs(), 1);
    half + x.number(quarter) / half
}

fn sinh<'a, 'm>(x: Term<'a, 'm>) -> Term<'a, 'm> {
    let (size, z) = (x.abs(), x * x);
    let small = (z * size).fma(z.polynomial(&[0.166_667_18, 0.008_330_211, 0.000_203_774_05]), size);
    with_sign_of(x, hyperbolic(x, -0.25).unless(size.below(1.0), small))
}

fn tanh<'a, 'm>(x: Term<'a, 'm>) -> Term<'a, 'm> {
    let (size, z) = (x.abs(), x * x);
    let fit = [-0.333_332_84, 0.133_314_91, -0.053_743_497, 0.020_650_588, -0.005_717_045];
    let large = x.number(1.0) - x.number(2.0) / (exp(size * 2.0, 0) + 1.0);
    with_sign_of(x, large.unless(size.below(0.625), (z * size).fma(z.polynomial(&fit), size)))
}
