//! The Fourier transform: Stockham's passes for a power of two, and Bluestein's convolution otherwise.

use std::f64::consts::PI;

use super::Pass;
use crate::Result;
use crate::tensor::Tensor;

/// e^(iπ·turn) for each of `count` half turns, worked out in 64 bits and put beside `rows`.
fn waves(rows: &Tensor, count: usize, turn: impl Fn(usize) -> f64) -> Result<Tensor> {
    let part = |of: fn(f64) -> f64| Tensor::from_fn(&[count], |at| of(PI * turn(at)));
    Tensor::complex(&part(f64::cos)?, &part(f64::sin)?)?.converted(rows.dtype)?.beside(rows)
}

/// Along the last axis of a row-major tensor. Neither direction divides.
pub fn fourier(rows: &Tensor, is_inverse: bool) -> Result<Tensor> {
    let (length, sign) = (rows.shape()[rows.rank() - 1], if is_inverse { 1.0 } else { -1.0 });
    if length.is_power_of_two() {
        return in_halves(rows, length, sign)?.reshape(rows.shape());
    }
    let (lines, size) = (rows.count() / length, (2 * length - 1).next_power_of_two());
    let turn = |at: usize| sign * ((at as u64).pow(2) % (2 * length as u64)) as f64 / length as f64;
    let chirp = waves(rows, length, turn)?;
    let weighted = rows.reshape(&[lines, length])?.mul(&chirp)?;
    let padded = Tensor::concat(&[weighted, rows.full_beside(&[lines, size - length], 0.0)?], 1)?;
    let filter = waves(rows, size, |at| -turn(at.min(size - at)))?;
    let product = fourier(&padded, false)?.mul(&fourier(&filter, false)?)?;
    let sums = fourier(&product.row_major()?, true)?.narrow(1, 0, length)?;
    sums.mul(&chirp)?.scale((size as f64).recip())?.reshape(rows.shape())
}

fn in_halves(rows: &Tensor, length: usize, sign: f64) -> Result<Tensor> {
    let (lines, half) = (rows.count() / length, length / 2);
    let twiddles = waves(rows, half, |at| sign * at as f64 / half as f64)?;
    (0..length.ilog2()).map(|stage| 1 << stage).try_fold(rows.detach(), |earlier, span| {
        let groups = half / span;
        let from = earlier.reshape(&[lines, 2, groups, span])?.swap_axes(1, 2)?;
        let to = rows.place().blank(&[lines, groups, 2, span], rows.dtype)?;
        let mut pass = Pass::new("fft", rows.place(), &[lines, groups, 1, span]);
        pass.write("sum", &to.narrow(2, 0, 1)?).write("difference", &to.narrow(2, 1, 1)?);
        pass.read("a", &from.narrow(2, 0, 1)?).read("b", &from.narrow(2, 1, 1)?);
        pass.read("twiddle", &twiddles.slice(0, 0, half as i64, groups as i64)?);
        pass.run("let turned = b * twiddle.x + vec2(-b.y, b.x) * twiddle.y; sum = a + turned; difference = a - turned;")?;
        Ok(to)
    })
}
