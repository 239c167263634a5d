//! f32 functions without branches or calls, accurate to a few units in the last place.

use std::f32::consts::{FRAC_1_SQRT_2, LOG2_E};
use std::f64::consts as wide;

use super::{Arithmetic, Number, reduce, update, vectorized_with, zip_into};

/// Adding this rounds to a whole number and leaves it in the low bits.
const ROUNDER: f32 = 12_582_912.0;
const WIDE_ROUNDER: f64 = 6_755_399_441_055_744.0;
/// ln 2 in two parts; the first has so few bits that its multiples are exact.
const LN_2: (f32, f32) = (355.0 / 512.0, -2.121_944_4e-4);
/// (eʳ − 1 − r) / r² for |r| ≤ ln 2 / 2, fitted at Chebyshev nodes. Lowest power first.
const EXP_TAIL: [f32; 5] = [0.5, 0.166_665_76, 0.041_666_463, 0.008_363_198, 0.001_393_367_7];

#[inline(always)]
fn polynomial<T: Number, const N: usize>(x: T, coefficients: [T; N]) -> T {
    let mut sum = coefficients[N - 1];
    for power in (0..N - 1).rev() {
        sum = sum * x + coefficients[power];
    }
    sum
}

/// Keeps NaN.
#[inline(always)]
fn clamp<T: PartialOrd>(x: T, low: T, high: T) -> T {
    let x = if x < low { low } else { x };
    if x > high { high } else { x }
}

/// Gives 0 in place of denormal results, which are slow.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    const SMALLEST: f32 = -87.3;
    let clamped = clamp(x, SMALLEST, 89.0);
    let shifted = clamped * LOG2_E + ROUNDER;
    let whole = shifted - ROUNDER;
    let rest = clamped - whole * LN_2.0 - whole * LN_2.1;
    let power = shifted.to_bits().wrapping_sub(ROUNDER.to_bits()) as i32;
    let two_to = |power: i32| f32::from_bits((power.wrapping_add(127) as u32) << 23);
    let mantissa = 1.0 + (rest + rest * rest * polynomial(rest, EXP_TAIL));
    let result = mantissa * two_to(power >> 1) * two_to(power - (power >> 1));
    if x < SMALLEST { 0.0 } else { result }
}

#[inline(always)]
pub fn exp_m1(x: f32) -> f32 {
    let (near_zero, elsewhere) = (x + x * x * polynomial(x, EXP_TAIL), exp(x) - 1.0);
    if x.abs() < 0.34 { near_zero } else { elsewhere }
}

/// Splits a positive x into a power of two and a mantissa between √½ and √2.
#[inline(always)]
fn split(x: f32) -> (f32, f32) {
    let is_denormal = x < f32::MIN_POSITIVE;
    let bits = (x * if is_denormal { 16_777_216.0 } else { 1.0 }).to_bits();
    let power = bits.wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i32 >> 23;
    let mantissa = f32::from_bits(bits.wrapping_sub((power as u32) << 23));
    (power as f32 - if is_denormal { 24.0 } else { 0.0 }, mantissa)
}

#[inline(always)]
pub fn ln(x: f32) -> f32 {
    let (power, mantissa) = split(x);
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let series = s * polynomial(s * s, [2.0, 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0]);
    let regular = power * LN_2.0 + (series + power * LN_2.1);
    let regular = if x == f32::INFINITY { x } else { regular };
    let irregular = if x == 0.0 { f32::NEG_INFINITY } else { f32::NAN };
    if x > 0.0 { regular } else { irregular }
}

/// √x for a normal x, with no division. Halving the exponent guesses 1/√x to within 4 %.
#[inline(always)]
pub fn root(arithmetic: Arithmetic, x: f32) -> f32 {
    /// 1 / √(1 + e) for |e| ≤ 0.07, fitted at Chebyshev nodes. Highest power first.
    const CORRECTION: [f32; 5] = [0.273_796_92, -0.313_938_38, 0.375_001_82, -0.499_998_33, 1.0];
    let inverse = f32::from_bits(0x5F37_5A86_u32.wrapping_sub(x.to_bits() >> 1));
    let guess = x * inverse;
    let error = arithmetic.multiply_add(guess, inverse, -1.0);
    let mut correction = CORRECTION[0];
    for coefficient in &CORRECTION[1..] {
        correction = arithmetic.multiply_add(correction, error, *coefficient);
    }
    guess * correction
}

#[inline(always)]
pub fn erfc(x: f32) -> f32 {
    /// erfc(x) · e^(x²) / t with t = 2 / (2 + x), for x up to 10, fitted at Chebyshev nodes.
    #[rustfmt::skip]
    const SCALED: [f32; 10] = [
        0.282_057_5, 0.283_016_1, 0.237_126_17, 0.233_553_81, -0.124_120_47,
        0.474_055_65, -0.738_853_63, 0.484_317_3, -0.148_302_78, 0.017_150_356,
    ];
    let t = 2.0 / (2.0 + x.abs());
    let tail = t * polynomial(t, SCALED) * exp(-x * x);
    if x < 0.0 { 2.0 - tail } else { tail }
}

#[inline(always)]
pub fn tanh(arithmetic: Arithmetic, x: f32) -> f32 {
    tanh_of_each(arithmetic, [x])[0]
}

/// x times a minimax ratio of two quartics in x², divided out to save two multiplications.
/// Each step is taken for all values before the next, since one value's steps wait for each other.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "four arrays move in step")]
fn tanh_of_each<const N: usize>(arithmetic: Arithmetic, mut x: [f32; N]) -> [f32; N] {
    const QUOTIENT: f32 = 0.017_180_825;
    const REMAINDER: [f32; 4] = [1_261_601.8, 161_484.8, 3_918.671_9, 19.236_712];
    /// Its highest coefficient, 1, is left out.
    const DIVISOR: [f32; 4] = [1_283_656.0, 599_672.9, 33_226.613, 422.132_54];
    // The first x whose result rounds to 1: none passes it, and the tails are exact.
    let limit = if arithmetic.can_fuse { 7.926_138_4 } else { 7.816_904 };
    let (mut square, mut above, mut below) = ([0.0; N], [REMAINDER[3]; N], [0.0; N]);
    for i in 0..N {
        x[i] = clamp(x[i], -limit, limit);
        square[i] = x[i] * x[i];
        below[i] = square[i] + DIVISOR[3];
    }
    for power in (0..3).rev() {
        for i in 0..N {
            above[i] = arithmetic.multiply_add(above[i], square[i], REMAINDER[power]);
            below[i] = arithmetic.multiply_add(below[i], square[i], DIVISOR[power]);
        }
    }
    for i in 0..N {
        x[i] *= QUOTIENT + above[i] / below[i];
    }
    x
}

pub fn tanhs(values: &mut [f32]) {
    vectorized_with::<f32, _>(
        #[inline(always)]
        move |arithmetic| {
            let (chunks, rest) = values.as_chunks_mut::<32>();
            for chunk in chunks {
                *chunk = tanh_of_each(arithmetic, *chunk);
            }
            for x in rest {
                *x = tanh(arithmetic, *x);
            }
        },
    );
}

pub fn sines(values: &mut [f32]) {
    shifted_sines(values, 0.0, f32::sin);
}

pub fn cosines(values: &mut [f32]) {
    shifted_sines(values, 0.5, f32::cos);
}

/// sin(x + shift · π), in f64, whose π is precise enough up to a million.
fn shifted_sines(values: &mut [f32], shift: f64, for_huge_angles: fn(f32) -> f32) {
    #[rustfmt::skip]
    const TAYLOR: [f64; 7] = [
        1.0, -1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0, -1.0 / 39_916_800.0,
        1.0 / 6_227_020_800.0,
    ];
    if reduce::any(values, |x| x.abs() > 1e6) {
        return values.iter_mut().for_each(|x| *x = for_huge_angles(*x));
    }
    update(
        values,
        #[inline(always)]
        move |x| {
            let shifted = f64::from(x) * wide::FRAC_1_PI + shift + WIDE_ROUNDER;
            let rest = f64::from(x) - (shifted - WIDE_ROUNDER - shift) * wide::PI;
            let sine = rest * polynomial(rest * rest, TAYLOR);
            f64::from_bits(sine.to_bits() ^ (shifted.to_bits() << 63)) as f32
        },
    );
}

/// Works in f64, so that results which f32 can hold, such as 2¹⁰, are exact.
#[inline(always)]
fn regular_power(base: f32, exponent: f32) -> f32 {
    const LN: [f64; 7] = [2.0, 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0, 2.0 / 11.0, 2.0 / 13.0];
    #[rustfmt::skip]
    const EXP: [f64; 10] = [
        1.0, 1.0, 0.5, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0, 1.0 / 5040.0,
        1.0 / 40_320.0, 1.0 / 362_880.0,
    ];
    let (power, mantissa) = split(base.abs());
    let s = (f64::from(mantissa) - 1.0) / (f64::from(mantissa) + 1.0);
    let log2 = f64::from(power) + s * polynomial(s * s, LN) * wide::LOG2_E;
    let scaled = clamp(log2 * f64::from(exponent), -200.0, 200.0);
    let shifted = scaled + WIDE_ROUNDER;
    let whole_part = f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52);
    let fraction = (scaled - (shifted - WIDE_ROUNDER)) * wide::LN_2;
    let size = (polynomial(fraction, EXP) * whole_part) as f32;
    let signed = if (exponent * 0.5).floor() * 2.0 == exponent { size } else { -size };
    let of_negative = if exponent.floor() == exponent { signed } else { f32::NAN };
    if base > 0.0 { size } else { of_negative }
}

#[allow(clippy::redundant_closure, reason = "only a closure can be forced inline")]
pub fn powers([bases, exponents]: [&[f32]; 2], out: &mut [f32]) {
    zip_into(
        [bases, exponents],
        out,
        #[inline(always)]
        |base, exponent| regular_power(base, exponent),
    );
    let is_irregular = |x: f32| (x == 0.0) | !x.is_finite();
    if reduce::any(bases, is_irregular) || !reduce::all_finite(exponents) {
        for ((out, &base), &exponent) in out.iter_mut().zip(bases).zip(exponents) {
            if is_irregular(base) || !exponent.is_finite() {
                *out = base.powf(exponent);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::Isa;

    /// Every binade of both signs, a fine sweep near zero, and the special values.
    fn samples() -> Vec<f32> {
        let binades = (0..u32::MAX).step_by(400_009).map(f32::from_bits).filter(|x| !x.is_nan());
        let sweep = (-12_000..12_000).map(|step| step as f32 / 1000.0);
        binades.chain(sweep).chain([f32::INFINITY, f32::NEG_INFINITY, f32::NAN]).collect()
    }

    fn assert_near(name: &str, x: f32, actual: f32, exact: f64, relative: f32, floor: f32) {
        let exact = exact as f32;
        let is_near = exact.is_finite() && (actual - exact).abs() <= relative * exact.abs() + floor;
        let is_same = actual == exact || (actual.is_nan() && exact.is_nan());
        assert!(is_near || is_same, "{name}({x:e}) is {exact:e}, not {actual:e}");
    }

    #[test]
    fn scalar_functions_match_libm() {
        for x in samples() {
            let wide = f64::from(x);
            assert_near("exp", x, exp(x), wide.exp(), 3e-7, 2e-38);
            assert_near("exp_m1", x, exp_m1(x), wide.exp_m1(), 5e-7, 0.0);
            assert_near("ln", x, ln(x), wide.ln(), 3e-7, 0.0);
            assert_near("erfc", x, erfc(x), libm::erfc(wide), 1e-6, 1e-9);
            if x >= f32::MIN_POSITIVE || x.is_nan() {
                assert_near("root", x, root(Arithmetic::PLAIN, x), wide.sqrt(), 2.5e-7, 0.0);
            }
        }
    }

    #[test]
    fn sliced_functions_match_libm_on_every_path() {
        type Case = (&'static str, fn(&mut [f32]), fn(f64) -> f64, f32);
        let cases: [Case; 3] = [
            ("tanh", tanhs, f64::tanh, 0.0),
            ("sin", sines, f64::sin, 1e-9),
            ("cos", cosines, f64::cos, 1e-9),
        ];
        Isa::on_each(|| {
            for (name, sliced, exact, floor) in cases {
                let mut results = samples();
                results.chunks_mut(37).for_each(sliced);
                for (x, result) in samples().into_iter().zip(results) {
                    assert_near(name, x, result, exact(x.into()), 5e-7, floor);
                }
            }
            let mut tails = [-1e9, 20.0];
            tanhs(&mut tails);
            assert_eq!(tails, [-1.0, 1.0]);
            let floats = 6.0_f32.to_bits()..8.5_f32.to_bits();
            let mut nearly_one: Vec<_> = floats.map(f32::from_bits).collect();
            tanhs(&mut nearly_one);
            assert!(nearly_one.iter().all(|value| *value <= 1.0));
        });
    }

    #[test]
    fn powers_match_libm_on_every_path() {
        let bases = samples();
        let mut results = bases.clone();
        Isa::on_each(|| {
            for exponent in [0.0, 1.0, 2.0, 3.0, -1.0, 0.5, -2.7, 31.0, f32::INFINITY, f32::NAN] {
                powers([&bases, &vec![exponent; bases.len()]], &mut results);
                for (&base, &result) in bases.iter().zip(&results) {
                    let exact = f64::from(base).powf(exponent.into());
                    assert_near(&format!("pow {exponent}"), base, result, exact, 1.2e-7, 2e-45);
                }
            }
        });
    }
}
