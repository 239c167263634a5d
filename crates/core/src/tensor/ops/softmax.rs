//! Softmax and its logarithm, shifted so that no logit can overflow.

use super::Reduction;
use crate::kernels::{Unary, reduce};
use crate::tensor::{Tensor, gpu};
use crate::{Result, with_real};

impl Tensor {
    pub fn softmax(&self, axis: i64) -> Result<Self> {
        if self.dtype.is_half() {
            return self.widened(self.dtype)?.softmax(axis)?.cast(self.dtype);
        }
        Ok(self.normalized(axis, false)?.record_unary("softmax", self, |result| {
            let probabilities = result.detach();
            move |gradient| {
                let expected =
                    gradient.mul(&probabilities)?.reduce(Reduction::Sum, &[axis], true)?;
                gradient.sub(&expected)?.mul(&probabilities)
            }
        }))
    }

    pub fn log_softmax(&self, axis: i64) -> Result<Self> {
        if self.dtype.is_half() {
            return self.widened(self.dtype)?.log_softmax(axis)?.cast(self.dtype);
        }
        Ok(self.normalized(axis, true)?.record_unary("log_softmax", self, |result| {
            let logarithms = result.detach();
            move |gradient| {
                let total = gradient.reduce(Reduction::Sum, &[axis], true)?;
                gradient.sub(&logarithms.unary(Unary::Exp)?.mul(&total)?)
            }
        }))
    }

    fn normalized(&self, axis: i64, logarithmic: bool) -> Result<Self> {
        let logits = self.converted(self.dtype.or_float().real())?;
        if !logits.is_on_host() {
            return gpu::softmax(&logits, logits.axis(axis)?, logarithmic);
        }
        let logits = logits.swap_axes(axis, -1)?.row_major()?;
        let width = logits.shape().last().copied().unwrap_or(1);
        let rows = with_real!(logits.dtype, T => Self::build::<T>(logits.shape(), |out| {
            reduce::softmax_rows(logits.values(), out, width, logarithmic);
            Ok(())
        }))?;
        rows.swap_axes(axis, -1)
    }
}

#[cfg(test)]
mod tests {
    use crate::tensor::gradient_check::check;

    #[test]
    fn derivatives_match_finite_differences() {
        for axis in [0, -1] {
            check(&[&[3, 40]], |x| x[0].softmax(axis));
            check(&[&[3, 40]], |x| x[0].log_softmax(axis));
        }
    }
}
