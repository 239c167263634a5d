//! Comparisons, logic, and choosing by their results.

use super::Reduction;
use super::elementwise::{map, promoted};
use crate::kernels::{
    Binary, Comparison, DType, Element, Truth, Unary, reduce, vectorized, zip_into,
};
use crate::tensor::graph::wanted;
use crate::tensor::{Place, Tensor, gpu};
use crate::{Result, with_element, with_real};

#[derive(Clone, Copy)]
pub enum Logical {
    And,
    Or,
    Xor,
}

impl Tensor {
    pub fn compare(&self, comparison: Comparison, other: &Self) -> Result<Self> {
        let mut dtype = promoted(&[self, other]);
        if dtype.is_complex() {
            return self.complex_compare(comparison, other);
        }
        // A number past the range of the other side's dtype must not wrap.
        for single in [self, other].into_iter().filter(|it| it.rank() == 0) {
            if dtype.is_integer() && single.dtype != dtype && !single.is_known_to_fit(dtype)? {
                dtype = dtype.promote(single.dtype);
            }
        }
        if !(self.is_on_host() && other.is_on_host()) {
            return gpu::compare(comparison, [self, other], dtype);
        }
        with_element!(dtype, T => {
            map([self, other], &|operands, out| comparison.apply::<T>(operands, out))
        })
    }

    fn is_known_to_fit(&self, dtype: DType) -> Result<bool> {
        let [least, most] = dtype.range();
        Ok(self.is_on_host() && (least..=most).contains(&(self.item()? as i128)))
    }

    pub fn logical(&self, op: Logical, other: &Self) -> Result<Self> {
        let (a, b) = (self.converted(DType::Bool)?, other.converted(DType::Bool)?);
        match op {
            Logical::And => a.binary(Binary::Minimum, &b),
            Logical::Or => a.binary(Binary::Maximum, &b),
            Logical::Xor => a.compare(Comparison::NotEqual, &b),
        }
    }

    pub fn logical_not(&self) -> Result<Self> {
        self.compare(Comparison::Equal, &self.number(Truth::default())?)
    }

    pub fn is_nan(&self) -> Result<Self> {
        self.compare(Comparison::NotEqual, self)
    }

    pub fn is_inf(&self) -> Result<Self> {
        if self.dtype.is_complex() {
            return self.real()?.is_inf()?.logical(Logical::Or, &self.imag()?.is_inf()?);
        }
        self.detach().unary(Unary::Abs)?.compare(Comparison::Equal, &self.number(f64::INFINITY)?)
    }

    pub fn any(&self) -> Result<bool> {
        self.holds_anywhere(true)
    }

    pub fn all(&self) -> Result<bool> {
        Ok(!self.holds_anywhere(false)?)
    }

    fn holds_anywhere(&self, wanted: bool) -> Result<bool> {
        let mut truths = self.converted(DType::Bool)?;
        if !truths.is_on_host() && truths.count() > 0 {
            let extreme = if wanted { Reduction::Max } else { Reduction::Min };
            truths = truths.reduce(extreme, &[], false)?;
        }
        Ok(truths.on_host()?.dense()?.values::<Truth>().contains(&wanted.into()))
    }

    pub fn is_finite_everywhere(&self) -> Result<bool> {
        if !self.has_float_kernels() {
            return Ok(!self.dtype.has_fractions()
                || !self.is_nan()?.logical(Logical::Or, &self.is_inf()?)?.any()?);
        }
        Ok(self.buffer().is_known_finite()
            || with_real!(self.dtype, T => reduce::all_finite::<T>(self.as_dense()?.values())))
    }

    /// Whether `|self − other| ≤ absolute + relative·|other|` everywhere. An infinity is close to
    /// itself only.
    pub fn all_close(&self, other: &Self, relative: f64, absolute: f64) -> Result<bool> {
        Place::of(&[self, other])?;
        let (own, other) = (self.on_host()?.detach(), other.on_host()?.detach());
        if own.dtype.is_complex() || other.dtype.is_complex() {
            let room = other.unary(Unary::Abs)?.scale(relative)?.shift(absolute)?;
            let is_near =
                own.sub(&other)?.unary(Unary::Abs)?.compare(Comparison::LessOrEqual, &room)?;
            let is_near = is_near.logical(Logical::And, &other.is_inf()?.logical_not()?)?;
            return is_near.logical(Logical::Or, &own.compare(Comparison::Equal, &other)?)?.all();
        }
        let is_close = move |a: f64, b: f64| {
            Truth::from(a == b || (b.is_finite() && (a - b).abs() <= absolute + relative * b.abs()))
        };
        map([&own, &other], &|operands, out| zip_into(operands, out, is_close))?.all()
    }

    /// `a` where `condition` is not zero, and `b` elsewhere.
    pub fn select(condition: &Self, a: &Self, b: &Self) -> Result<Self> {
        let (condition, dtype) = (condition.converted(DType::Bool)?, promoted(&[a, b]));
        if dtype.is_complex() {
            let ([a, b], [c, d]) = (a.cast(dtype)?.parts(), b.cast(dtype)?.parts());
            let select = |a, b| Self::select(&condition, a, b);
            return Self::complex(&select(&a, &c)?, &select(&b, &d)?);
        }
        let operands = [&condition, a, b];
        let result = match Place::of(&operands)? {
            Some(_) => gpu::map("where", &operands, [dtype; 2], "select(b, c, a == T(0))"),
            None => with_element!(dtype, T => map(operands, &choose::<T>)),
        }?;
        Ok(result.record("where", [a, b], |_| {
            move |gradient, needed| {
                let zero = gradient.number(0.0)?;
                Ok([
                    wanted(needed[0], || Self::select(&condition, &gradient, &zero))?,
                    wanted(needed[1], || Self::select(&condition, &zero, &gradient))?,
                ])
            }
        }))
    }
}

fn choose<T: Element>([conditions, a, b]: [&[T]; 3], out: &mut [T]) {
    vectorized::<T, _>(
        #[inline(always)]
        move || {
            for (((out, &condition), &a), &b) in out.iter_mut().zip(conditions).zip(a).zip(b) {
                *out = if condition == T::default() { b } else { a };
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn select_sends_the_gradient_to_the_chosen_side() {
        let condition = Tensor::from_slice(&[1_i64, 0], &[2, 1]).unwrap();
        let select = |x: &[Tensor]| Tensor::select(&condition, &x[0], &x[1]);
        crate::tensor::gradient_check::check(&[&[3], &[2, 3]], select);
    }
}
