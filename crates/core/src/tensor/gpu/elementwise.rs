//! Ops that take each element by itself.

use super::{Pass, wgsl};
use crate::kernels::{Binary, Comparison, Unary};
use crate::tensor::ops::elementwise::layout_for;
use crate::tensor::{Place, Tensor};
use crate::{DType, Result};

impl Pass {
    /// A pass that writes `y`, and the tensor that it fills. That has the broadcast shape of `operands`.
    pub fn making(op: &'static str, operands: &[&Tensor], dtype: DType) -> Result<(Self, Tensor)> {
        let place = Place::shared_by(operands)?;
        let result = place.unfilled(layout_for(operands)?, dtype)?;
        let mut pass = Self::new(op, place, result.shape());
        pass.write("y", &result);
        Ok((pass, result))
    }

    /// `making`, which reads the operands as `a`, `b`, `c` and `d`, in the first of the dtypes.
    fn of(
        op: &'static str,
        operands: &[&Tensor],
        [from, to]: [DType; 2],
    ) -> Result<(Self, Tensor)> {
        let (mut pass, result) = Self::making(op, operands, to)?;
        for (name, operand) in ["a", "b", "c", "d"].into_iter().zip(operands) {
            pass.read_as(name, operand, from);
        }
        pass.in_dtype(from);
        Ok((pass, result))
    }
}

/// An expression of `a`, `b`, `c` and `d`. `dtypes` are theirs and the result's.
pub fn map(
    op: &'static str,
    operands: &[&Tensor],
    dtypes: [DType; 2],
    value: &str,
) -> Result<Tensor> {
    let (pass, result) = Pass::of(op, operands, dtypes)?;
    pass.run(&format!("y = {value};")).map(|()| result)
}

/// Broadcasts `source` over `part`, which nothing else may see.
pub fn copy(source: &Tensor, part: &Tensor) -> Result<()> {
    let source = if source.count() == 1 && source.device().is_cpu() {
        source.reshape(&[])?
    } else {
        source.detach()
    };
    let mut pass = Pass::new("copying", Place::shared_by(&[part, &source])?, part.shape());
    pass.write("y", part).read_as("x", &source, part.dtype);
    pass.run("y = x;")
}

pub fn convert(x: &Tensor, dtype: DType) -> Result<Tensor> {
    if x.dtype.is_half() && dtype == DType::Float32 {
        return Ok(Tensor { dtype, ..x.detach() });
    }
    map("cast", &[x], [dtype; 2], "a")
}

pub fn binary(op: Binary, operands: [&Tensor; 2], dtype: DType) -> Result<Tensor> {
    let (mut pass, result) = Pass::of(op.name(), &operands, [dtype; 2])?;
    let body = pass.kernel.binary(op, dtype);
    pass.run(&body).map(|()| result)
}

/// As `Tensor::combine`.
pub fn combine(
    op: Binary,
    operands: [&Tensor; 3],
    weights: [f64; 3],
    dtype: DType,
) -> Result<Tensor> {
    let (mut pass, result) = Pass::of("combine", &operands, [dtype; 2])?;
    for (name, weight) in ["of_a", "of_b", "of_c"].into_iter().zip(weights) {
        pass.read(name, &Tensor::full(&[], weight, dtype)?);
    }
    let [a, b, sum] = ["a * of_a", "b * of_b", "y + c * of_c"].map(|it| wgsl::wrapped(it, dtype));
    let sets_y = pass.kernel.binary(op, dtype);
    pass.run(&format!(
        "let both = vec2({a}, {b}); {{ let a = both.x; let b = both.y; {sets_y} }} y = {sum};"
    ))
    .map(|()| result)
}

pub fn compare(comparison: Comparison, operands: [&Tensor; 2], dtype: DType) -> Result<Tensor> {
    let holds = wgsl::comparison(comparison, "a", "b", dtype);
    map("comparing", &operands, [dtype, DType::Bool], &format!("u32({holds})"))
}

pub fn unary(op: Unary, x: &Tensor, dtype: DType) -> Result<Tensor> {
    let (mut pass, result) = Pass::of(op.name(), &[x], [dtype; 2])?;
    let [value, _] = pass.kernel.unary(op, dtype);
    pass.run(&format!("let x = a; y = {value};")).map(|()| result)
}

/// As `Tensor::through`. The result is arranged as `kept` is.
pub fn through(op: Unary, gradient: &Tensor, kept: &Tensor) -> Result<Tensor> {
    let (mut pass, result) = Pass::of(op.name(), &[kept, gradient], [kept.dtype; 2])?;
    let [_, slope] = pass.kernel.unary(op, kept.dtype);
    pass.run(&format!("let x = a; let g = b; y = {slope};")).map(|()| result)
}

/// The angle or the size of complex numbers with these parts.
pub fn polar(is_angle: bool, parts: [&Tensor; 2]) -> Result<Tensor> {
    const SIZE: &str = "
        let long = max(abs(a), abs(b)); let ratio = min(abs(a), abs(b)) / long;
        y = select(long * sqrt(1.0 + ratio * ratio), abs(a) + abs(b), long == 0.0 || is_nan(f32(ratio)));
        y = select(y, a + b, is_nan(f32(a)) || is_nan(f32(b)));";
    let (name, dtype) = (if is_angle { "angle" } else { "abs" }, parts[0].dtype);
    let (mut pass, result) = Pass::of(name, &parts, [dtype; 2])?;
    if is_angle {
        pass.kernel.need_functions(name, dtype);
    }
    pass.run(if is_angle { "y = angle(b, a);" } else { SIZE }).map(|()| result)
}
