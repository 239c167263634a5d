//! Comparisons, logic, and choosing by their results.

use super::elementwise::{map, promoted};
use crate::kernels::{Comparison, DType, Element, Unary, reduce, vectorized, zip_into};
use crate::tensor::Tensor;
use crate::tensor::graph::wanted;
use crate::{Result, with_element, with_real};

#[derive(Clone, Copy)]
pub enum Logical {
    And,
    Or,
    Xor,
}

impl Tensor {
    pub fn compare(&self, comparison: Comparison, other: &Self) -> Result<Self> {
        with_element!(promoted(&[self, other]), T => {
            map([self, other], &|operands, out| comparison.apply::<T>(operands, out))
        })
    }

    pub fn logical(&self, op: Logical, other: &Self) -> Result<Self> {
        map([self, other], &|operands: [&[u8]; 2], out| match op {
            Logical::And => zip_into(operands, out, |a, b| a & b),
            Logical::Or => zip_into(operands, out, |a, b| a | b),
            Logical::Xor => zip_into(operands, out, |a, b| a ^ b),
        })
    }

    pub fn logical_not(&self) -> Result<Self> {
        self.compare(Comparison::Equal, &self.number(0_u8)?)
    }

    pub fn is_nan(&self) -> Result<Self> {
        self.compare(Comparison::NotEqual, self)
    }

    pub fn is_inf(&self) -> Result<Self> {
        self.detach().unary(Unary::Abs)?.compare(Comparison::Equal, &self.number(f64::INFINITY)?)
    }

    pub fn any(&self) -> Result<bool> {
        Ok(self.converted(DType::Bool)?.dense()?.values::<u8>().contains(&1))
    }

    pub fn all(&self) -> Result<bool> {
        Ok(!self.converted(DType::Bool)?.dense()?.values::<u8>().contains(&0))
    }

    pub fn is_finite_everywhere(&self) -> Result<bool> {
        let is_known = !self.dtype.is_float() || self.buffer.is_known_finite();
        Ok(is_known
            || with_real!(self.dtype, T => reduce::all_finite::<T>(self.as_dense()?.values())))
    }

    /// Whether `|self − other| ≤ absolute + relative·|other|` everywhere. An infinity is close to
    /// itself only.
    pub fn all_close(&self, other: &Self, relative: f64, absolute: f64) -> Result<bool> {
        let is_close = move |a: f64, b: f64| {
            u8::from(a == b || (b.is_finite() && (a - b).abs() <= absolute + relative * b.abs()))
        };
        map([self, other], &|operands, out| zip_into(operands, out, is_close))?.all()
    }

    /// `a` where `condition` is not zero, and `b` elsewhere.
    pub fn select(condition: &Self, a: &Self, b: &Self) -> Result<Self> {
        let condition = condition.converted(DType::Bool)?;
        let result = with_element!(promoted(&[a, b]), T => map([&condition, a, b], &choose::<T>))?;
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
        let condition = Tensor::from_slice(&[1_u8, 0], &[2, 1]).unwrap();
        let select = |x: &[Tensor]| Tensor::select(&condition, &x[0], &x[1]);
        crate::tensor::gradient_check::check(&[&[3], &[2, 3]], select);
    }
}
