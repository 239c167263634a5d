//! Arithmetic on two tensors, element by element.

use super::elementwise::{CHUNK, map, promoted};
use crate::kernels::{Binary, Comparison, DType, Number, Truth, Unary, update, update_with};
use crate::tensor::graph::wanted;
use crate::tensor::{Place, Tensor, gpu};
use crate::{Result, bail, with_number, with_real};

impl Tensor {
    pub fn binary(&self, op: Binary, other: &Self) -> Result<Self> {
        let result = match (op, promoted(&[self, other])) {
            (Binary::Sub, DType::Bool) => {
                bail!("got two BOOL tensors; use logical_xor, or cast one")
            }
            (_, dtype) if dtype.is_complex() => return self.complex_binary(op, other, dtype),
            (_, dtype) if dtype.is_half() => {
                return self.widened(dtype)?.binary(op, &other.widened(dtype)?)?.cast(dtype);
            }
            (Binary::Div, dtype) => self.binary_as(dtype.or_float(), op, other)?,
            (_, DType::Bool) => self.binary_as(DType::UInt8, op, other)?.converted(DType::Bool)?,
            (_, dtype) => self.binary_as(dtype, op, other)?,
        };
        Ok(result.record(op.name(), [self, other], |_| {
            let is_linear = matches!(op, Binary::Add | Binary::Sub);
            let operands = (!is_linear).then(|| [self.detach(), other.detach()]);
            move |gradient, needed| match &operands {
                Some(operands) => nonlinear_gradients(op, operands, &gradient, needed),
                None => {
                    let sign = |g: &Self| if op == Binary::Sub { g.neg() } else { Ok(g.clone()) };
                    let of_other = wanted(needed[1], || sign(&gradient))?;
                    Ok([Some(gradient), of_other])
                }
            }
        }))
    }

    fn binary_as(&self, dtype: DType, op: Binary, other: &Self) -> Result<Self> {
        if !(self.is_on_host() && other.is_on_host()) {
            return gpu::binary(op, [self, other], dtype);
        }
        with_number!(dtype, T => map([self, other], &|operands, out| op.apply::<T>(operands, out)))
    }

    pub fn add(&self, other: &Self) -> Result<Self> {
        self.binary(Binary::Add, other)
    }

    pub fn sub(&self, other: &Self) -> Result<Self> {
        self.binary(Binary::Sub, other)
    }

    pub fn mul(&self, other: &Self) -> Result<Self> {
        self.binary(Binary::Mul, other)
    }

    pub fn div(&self, other: &Self) -> Result<Self> {
        self.binary(Binary::Div, other)
    }

    pub fn neg(&self) -> Result<Self> {
        self.unary(Unary::Neg)
    }

    pub fn square(&self) -> Result<Self> {
        self.unary(Unary::Square)
    }

    pub fn scale(&self, factor: f64) -> Result<Self> {
        if !self.has_float_kernels() {
            return self.mul(&self.number(factor)?);
        }
        let derivative = move |gradient: Self| gradient.scaled(factor);
        Ok(self.scaled(factor)?.record_unary(Binary::Mul.name(), self, |_| derivative))
    }

    /// Whether it is a slice of `f32` or of `f64`.
    #[inline]
    pub(crate) fn has_float_kernels(&self) -> bool {
        self.is_on_host() && matches!(self.dtype, DType::Float32 | DType::Float64)
    }

    /// `scale` for a tensor that `has_float_kernels`, recording nothing.
    pub(crate) fn scaled(&self, factor: f64) -> Result<Self> {
        with_real!(self.dtype, T => map([self], &|[values]: [&[T]; 1], out: &mut [T]| {
            out.iter_mut().zip(values).for_each(|(out, value)| *out = value * factor as T);
        }))
    }

    pub fn shift(&self, addend: f64) -> Result<Self> {
        self.add(&self.number(addend)?)
    }

    /// Adds a float tensor of the same shape and dtype. Records nothing.
    pub(crate) fn add_in_place(&mut self, other: &Self) -> Result<()> {
        if !self.has_float_kernels() {
            return self.detach().add(&other.converted(self.dtype)?).map(|sum| *self = sum);
        }
        with_real!(self.dtype, T => {
            self.values_mut::<T>()?;
            let other = other.converted(self.dtype)?.arranged_like(self)?;
            update_with::<T>(self.values_mut()?, other.values(), T::plus);
        });
        Ok(())
    }

    /// `op(weights[0]·a, weights[1]·b) + weights[2]·c`, in one pass over memory.
    pub fn combine(
        op: Binary,
        [a, b]: [&Self; 2],
        c: Option<&Self>,
        weights: [f64; 3],
    ) -> Result<Self> {
        let nothing = Self::scalar(Truth::default())?;
        let operands = [a, b, c.filter(|_| weights[2] != 0.0).unwrap_or(&nothing)];
        let is_whole = op != Binary::Div && weights.iter().all(|weight| weight.fract() == 0.0);
        let dtype = promoted(&operands);
        let dtype = if is_whole { dtype.or_integer() } else { dtype.or_float() };
        if dtype.is_half() || dtype.is_complex() {
            let [a, b, c] = [0, 1, 2].map(|at| operands[at].cast(dtype)?.scale(weights[at]));
            return a?.binary(op, &b?)?.add(&c?);
        }
        let result = match Place::of(&operands)? {
            Some(_) => gpu::combine(op, operands, weights, dtype),
            None => with_number!(dtype, T => map(operands, &|slices, out| {
                combine_chunk::<T>(op, slices, weights, out);
            })),
        }?;
        Ok(result.record("combine", operands, |_| {
            let (a, b) = (a.detach(), b.detach());
            move |gradient, [needs_a, needs_b, needs_c]| {
                let [mut of_a, mut of_b] = match op {
                    Binary::Add => [Some(gradient.clone()), Some(gradient.clone())],
                    Binary::Sub => [Some(gradient.clone()), wanted(needs_b, || gradient.neg())?],
                    _ => {
                        let scaled = [a.scale(weights[0])?, b.scale(weights[1])?];
                        nonlinear_gradients(op, &scaled, &gradient, [needs_a, needs_b])?
                    }
                };
                of_a = of_a.map(|of_a| of_a.scale(weights[0])).transpose()?;
                of_b = of_b.map(|of_b| of_b.scale(weights[1])).transpose()?;
                Ok([of_a, of_b, wanted(needs_c, || gradient.scale(weights[2]))?])
            }
        }))
    }
}

fn combine_chunk<T: Number>(op: Binary, [a, b, c]: [&[T]; 3], weights: [f64; 3], out: &mut [T]) {
    let mut scaled = [[T::default(); CHUNK]; 2];
    let [left, right] = scaled.each_mut().map(|scaled| &mut scaled[..out.len()]);
    for (scaled, values, weight) in [(&mut *left, a, weights[0]), (&mut *right, b, weights[1])] {
        let weight = T::from_f64(weight);
        scaled.copy_from_slice(values);
        update(scaled, move |value| value.times(weight));
    }
    op.apply([left, right], out);
    let weight = T::from_f64(weights[2]);
    update_with(out, c, move |value, c| value.plus(c.times(weight)));
}

fn nonlinear_gradients(
    op: Binary,
    [a, b]: &[Tensor; 2],
    gradient: &Tensor,
    needed: [bool; 2],
) -> Result<[Option<Tensor>; 2]> {
    let zero = || gradient.number(0.0);
    let unless = |excluded: Tensor, slope: Tensor| {
        gradient.mul(&Tensor::select(&excluded, &zero()?, &slope)?)
    };
    let is_zero = |x: &Tensor| x.compare(Comparison::Equal, &zero()?);
    let share = |own: &Tensor, other: &Tensor| {
        let [low, high] = if op == Binary::Minimum { [own, other] } else { [other, own] };
        if !gradient.is_on_host() {
            let share = "select(select(c, 0.5 * c, a == b), 0.0, a > b)";
            return gpu::map(op.name(), &[low, high, gradient], [gradient.dtype; 2], share);
        }
        with_real!(gradient.dtype, T => map([low, high, gradient], &share_of_lower::<T>))
    };
    let of_a = || match op {
        Binary::Mul => gradient.mul(b),
        Binary::Div => gradient.div(b),
        Binary::Pow => unless(is_zero(b)?, b.mul(&a.binary(op, &b.shift(-1.0)?)?)?),
        _ => share(a, b),
    };
    let of_b = || match op {
        Binary::Mul => gradient.mul(a),
        Binary::Div => gradient.mul(&a.div(b)?.div(b)?)?.neg(),
        Binary::Pow => {
            let is_flat = is_zero(a)?.mul(&b.compare(Comparison::GreaterOrEqual, &zero()?)?)?;
            let log = a.converted(gradient.dtype)?.unary(Unary::Log)?;
            unless(is_flat, a.binary(op, b)?.mul(&log)?)
        }
        _ => share(b, a),
    };
    Ok([wanted(needed[0], of_a)?, wanted(needed[1], of_b)?])
}

/// The gradient, except where `low` is above `high`. Each side of a tie gets half.
fn share_of_lower<T: Number>([low, high, gradient]: [&[T]; 3], out: &mut [T]) {
    for (((out, low), high), gradient) in out.iter_mut().zip(low).zip(high).zip(gradient) {
        let part = if low == high { gradient.times(T::from_f64(0.5)) } else { *gradient };
        *out = if low > high { T::default() } else { part };
    }
}

#[cfg(test)]
mod tests {
    use super::Binary::*;
    use super::*;
    use crate::tensor::gradient_check::{check, check_with};

    #[test]
    fn derivatives_match_finite_differences() {
        for op in [Add, Sub, Mul, Div, Minimum, Maximum] {
            check(&[&[2, 1, 3], &[4, 1]], |x| x[0].binary(op, &x[1]));
            check(&[&[3, 200], &[]], |x| x[0].binary(op, &x[1]));
            check(&[&[2, 3], &[1, 3], &[2, 1]], |x| {
                Tensor::combine(op, [&x[0], &x[1]], Some(&x[2]), [1.5, -2.0, 0.5])
            });
        }
        check_with(DType::Float64, false, &[&[2, 3], &[3]], |x| x[0].binary(Pow, &x[1]));
    }
}
