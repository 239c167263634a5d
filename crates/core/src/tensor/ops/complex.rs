//! Complex numbers, as ops on their real and imaginary parts. Gradients so follow PyTorch's
//! convention: the slope by the real part, plus i times the slope by the imaginary part.

use super::Logical;
use super::elementwise::{layout_for, map, promoted};
use crate::kernels::{Binary, Comparison, DType, Unary, zip_into};
use crate::tensor::layout::Layout;
use crate::tensor::{Dims, Place, Tensor, gpu};
use crate::{Result, bail, ensure, with_real};

/// Where the real or the imaginary parts are, counted in floats.
fn part_of(layout: &Layout, which: usize) -> Layout {
    let strides: Dims = layout.strides().iter().map(|stride| 2 * stride).collect();
    Layout::new(
        layout.shape(),
        &strides,
        if layout.count() > 0 { 2 * layout.offset + which } else { 0 },
    )
}

impl Tensor {
    pub fn complex(real: &Self, imaginary: &Self) -> Result<Self> {
        let (operands, given) = ([real, imaginary], promoted(&[real, imaginary]));
        ensure!(!given.is_complex(), "got a tensor of dtype {given}; both parts must be real");
        let (layout, dtype) = (layout_for(&operands)?, given.complex());
        let mut result = Place::shared_by(&operands)?.unfilled(layout.clone(), dtype)?;
        result.dtype = dtype.real();
        for (which, part) in operands.into_iter().enumerate() {
            result.write_part(&part_of(&layout, which), &part.converted(dtype.real())?)?;
        }
        result.dtype = dtype;
        Ok(result
            .record("complex", operands, |_| |gradient: Self, _| Ok(gradient.parts().map(Some))))
    }

    /// Views of a complex tensor's real and imaginary parts.
    pub(crate) fn parts(&self) -> [Self; 2] {
        [0, 1].map(|which| {
            let view =
                Self { dtype: self.dtype.real(), ..self.with_layout(part_of(&self.layout, which)) };
            view.record_unary(["real", "imag"][which], self, |_| {
                move |gradient| match (which, gradient.number(0.0)?) {
                    (0, zero) => Self::complex(&gradient, &zero),
                    (_, zero) => Self::complex(&zero, &gradient),
                }
            })
        })
    }

    pub fn real(&self) -> Result<Self> {
        let [real, _] =
            if self.dtype.is_complex() { self.parts() } else { return Ok(self.clone()) };
        Ok(real)
    }

    pub fn imag(&self) -> Result<Self> {
        let [_, imaginary] =
            if self.dtype.is_complex() { self.parts() } else { return self.zeros_like() };
        Ok(imaginary)
    }

    pub fn conj(&self) -> Result<Self> {
        match self.dtype.is_complex() {
            true => Self::complex(&self.real()?, &self.imag()?.neg()?),
            false => Ok(self.clone()),
        }
    }

    /// From −π to π. That of a negative real number is π.
    pub fn angle(&self) -> Result<Self> {
        let angle = self.cast(self.dtype.complex())?.polar(true)?;
        angle.cast(self.dtype.real().or_float())
    }

    /// The angle or the size of each complex number. At zero, neither has a slope.
    fn polar(&self, is_angle: bool) -> Result<Self> {
        let (name, [a, b]) = (if is_angle { "angle" } else { "abs" }, self.detach().parts());
        let result = match self.is_on_host() {
            true => with_real!(a.dtype, T => map([&b, &a], &|operands, out| {
                zip_into(operands, out, if is_angle { T::atan2 } else { T::hypot });
            })),
            false => gpu::polar(is_angle, [&a, &b]),
        }?;
        Ok(result.record_unary(name, self, |_| {
            let own = self.detach();
            move |gradient| {
                let size = own.polar(false)?;
                let size = size.add(&size.logical_not()?)?;
                let (along, across) =
                    (a.div(&size)?.mul(&gradient)?, b.div(&size)?.mul(&gradient)?);
                match is_angle {
                    true => Self::complex(&across.div(&size)?.neg()?, &along.div(&size)?),
                    false => Self::complex(&along, &across),
                }
            }
        }))
    }

    /// Applies a linear function of `f32` or `f64` tensors to any tensor that can be a gradient.
    pub(super) fn part_by_part(&self, linear: impl Fn(&Self) -> Result<Self>) -> Result<Self> {
        match self.dtype.is_complex() {
            true => Self::complex(&linear(&self.real()?)?, &linear(&self.imag()?)?),
            false => linear(&*self.as_dtype(self.dtype.wide())?),
        }
    }

    pub(super) fn convert_complex(&self, dtype: DType) -> Result<Self> {
        if dtype == DType::Bool {
            return self.real()?.logical(Logical::Or, &self.imag()?);
        }
        if !dtype.is_complex() {
            return Err(self.dtype.is_not(""));
        }
        let imaginary = if self.dtype.is_complex() { self.imag()? } else { Self::scalar(0.0_f32)? };
        Self::complex(&self.real()?.converted(dtype.real())?, &imaginary.converted(dtype.real())?)
    }

    pub(super) fn complex_compare(&self, comparison: Comparison, other: &Self) -> Result<Self> {
        let join = match comparison {
            Comparison::Equal => Logical::And,
            Comparison::NotEqual => Logical::Or,
            _ => bail!("complex numbers have no order; compare their real(), imag() or abs()"),
        };
        let dtype = promoted(&[self, other]);
        let ([a, b], [c, d]) = (self.converted(dtype)?.parts(), other.converted(dtype)?.parts());
        a.compare(comparison, &c)?.logical(join, &b.compare(comparison, &d)?)
    }

    /// Of two complex tensors, by a product of real ones.
    pub(super) fn complex_product(
        &self,
        other: &Self,
        times: fn(&Self, &Self) -> Result<Self>,
    ) -> Result<Self> {
        let ([a, b], [c, d]) = (self.parts(), other.parts());
        Self::complex(&times(&a, &c)?.sub(&times(&b, &d)?)?, &times(&a, &d)?.add(&times(&b, &c)?)?)
    }

    pub(super) fn complex_binary(&self, op: Binary, other: &Self, dtype: DType) -> Result<Self> {
        let (own, theirs) = (self.cast(dtype)?, other.cast(dtype)?);
        let ([a, b], [c, d]) = (own.parts(), theirs.parts());
        match op {
            Binary::Add | Binary::Sub => Self::complex(&a.binary(op, &c)?, &b.binary(op, &d)?),
            Binary::Mul | Binary::Div if !other.dtype.is_complex() => {
                Self::complex(&a.binary(op, &c)?, &b.binary(op, &c)?)
            }
            Binary::Mul => own.complex_product(&theirs, Self::mul),
            Binary::Div => {
                // Squaring the divisor could overflow.
                let size = theirs.polar(false)?;
                own.div(&size)?.mul(&theirs.conj()?.div(&size)?)
            }
            Binary::Pow => {
                let is_zero = own.logical_not()?;
                let power =
                    own.add(&is_zero)?.unary(Unary::Log)?.mul(&theirs)?.unary(Unary::Exp)?;
                Self::select(&is_zero, &theirs.logical_not()?, &power)
            }
            Binary::Minimum | Binary::Maximum => Err(dtype.is_not("")),
        }
    }

    pub(super) fn complex_unary(&self, op: Unary) -> Result<Self> {
        let [a, b] = self.parts();
        let turned = |size: Self, angle: &Self| {
            Self::complex(
                &size.mul(&angle.unary(Unary::Cos)?)?,
                &size.mul(&angle.unary(Unary::Sin)?)?,
            )
        };
        // cosh b and sinh b.
        let hyperbolic = || -> Result<_> {
            let (up, down) =
                (b.unary(Unary::Exp)?.scale(0.5)?, b.neg()?.unary(Unary::Exp)?.scale(0.5)?);
            Ok((up.add(&down)?, up.sub(&down)?))
        };
        match op {
            Unary::Neg => Self::complex(&a.neg()?, &b.neg()?),
            Unary::Abs => self.polar(false),
            Unary::Square => self.mul(self),
            Unary::Sqrt => turned(self.polar(false)?.unary(op)?, &self.polar(true)?.scale(0.5)?),
            Unary::Exp => turned(a.unary(op)?, &b),
            Unary::Log => Self::complex(&self.polar(false)?.unary(op)?, &self.polar(true)?),
            Unary::Sin | Unary::Cos => {
                let ((cosh, sinh), sin, cos) =
                    (hyperbolic()?, a.unary(Unary::Sin)?, a.unary(Unary::Cos)?);
                let (value, slope) = if op == Unary::Sin { (sin, cos) } else { (cos, sin.neg()?) };
                Self::complex(&value.mul(&cosh)?, &slope.mul(&sinh)?)
            }
            Unary::Tanh => {
                // (tanh a + i tan b) / (1 + i tanh a tan b), times cos b above and below.
                let (tanh, sin, cos) = (a.unary(op)?, b.unary(Unary::Sin)?, b.unary(Unary::Cos)?);
                Self::complex(&tanh.mul(&cos)?, &sin)?.div(&Self::complex(&cos, &tanh.mul(&sin)?)?)
            }
            Unary::Sigmoid => self.scale(0.5)?.unary(Unary::Tanh)?.shift(1.0)?.scale(0.5),
            _ => Err(self.dtype.is_not("")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Unary::*;
    use super::*;
    use crate::tensor::Reduction;
    use crate::tensor::gradient_check::check;

    fn check_of(op: impl Fn(&Tensor, &Tensor) -> Result<Tensor>) {
        check(&[&[3, 3], &[3], &[3, 1], &[3, 3]], |x| {
            let result = op(&Tensor::complex(&x[0], &x[1])?, &Tensor::complex(&x[2], &x[3])?)?;
            Tensor::stack(&[result.real()?, result.imag()?], 0)
        });
    }

    #[test]
    fn derivatives_match_finite_differences() {
        for op in [Binary::Add, Binary::Sub, Binary::Mul, Binary::Div, Binary::Pow] {
            check_of(|a, b| a.binary(op, b));
        }
        for op in [Neg, Abs, Square, Sqrt, Exp, Log, Sin, Cos, Tanh, Sigmoid] {
            check_of(|a, b| a.unary(op)?.add(&b.angle()?));
        }
        check_of(|a, b| a.conj()?.matmul(b)?.index_select(1, &Tensor::vector(&[2_i64, 2])?));
        check_of(|a, b| a.reduce(Reduction::Std, &[0], false)?.mul(&b.mean_all()?));
        check_of(|a, b| a.fourier(0, false)?.mul(&b.real()?.fourier(1, true)?)?.add(b));
    }
}
