//! Brings each channel to a mean of 0 and a variance of 1, then scales and shifts it. Channels are
//! stored last, as a convolution leaves them.

use std::iter::zip;

use crate::kernels::{Unary, vectorized};
use crate::tensor::graph::wanted;
use crate::tensor::{Dims, Place, Tensor, gpu};
use crate::{DType, Result};

impl Tensor {
    /// `(self - offset) × factor + shift` for a row-major tensor, with one of each per column.
    fn columns_mapped(&self, by: [&Self; 3]) -> Result<Self> {
        if !self.is_on_host() {
            let operands = [self, by[0], by[1], by[2]];
            return gpu::map("batch_norm", &operands, [DType::Float32; 2], "(a - b) * c + d");
        }
        let [offsets, factors, shifts] = by.map(Self::values::<f32>);
        Self::build(self.shape(), |out: &mut [f32]| {
            let rows =
                zip(out.chunks_mut(offsets.len()), self.values::<f32>().chunks(offsets.len()));
            vectorized::<f32, _>(
                #[inline(always)]
                || {
                    for (out, row) in rows {
                        let columns = zip(offsets, zip(factors, shifts));
                        for ((out, value), (offset, (factor, shift))) in zip(zip(out, row), columns)
                        {
                            *out = (value - offset) * factor + shift;
                        }
                    }
                },
            );
            Ok(())
        })
    }

    /// Normalizes the channels along `axis`, in f32, by a `known` mean and variance or else by their
    /// own. Returns the mean and the variance too.
    pub fn batch_norm(
        &self,
        axis: usize,
        [weight, bias]: [&Self; 2],
        known: Option<[&Self; 2]>,
        eps: f64,
    ) -> Result<(Self, [Self; 2])> {
        let (rank, channels) = (self.rank(), weight.count());
        let to_last: Dims = (0..rank).filter(|other| *other != axis).chain([axis]).collect();
        let back: Dims = (0..axis).chain([rank - 1]).chain(axis..rank - 1).collect();
        Place::of(&[self, weight, bias])?;
        let x = self.detach().permuted(&to_last).row_major_as(DType::Float32)?;
        let share = channels as f64 / x.count() as f64;
        let centred = |x: &Self, mean: &Self| {
            let zeros = mean.zeros_like()?;
            x.columns_mapped([mean, &zeros.shift(1.0)?, &zeros])
        };
        let [mean, variance] = match known {
            Some(known) => known.map(Self::detach),
            None => {
                let mean = x.column_sums(channels)?.scale(share)?;
                let variance = centred(&x, &mean)?.square()?.column_sums(channels)?.scale(share)?;
                [mean, variance]
            }
        };
        let spread = variance.shift(eps)?.unary(Unary::Sqrt)?;
        let factor = weight.detach().div(&spread)?;
        let result = x.columns_mapped([&mean, &factor, bias])?.permuted(&back);
        let (statistics, is_measured) = ([mean.clone(), variance], known.is_none());
        let result = result.record("batch_norm", [self, weight, bias], |_| {
            move |gradient, needed| {
                let gradient = { gradient }.permuted(&to_last).row_major()?;
                let of_bias = gradient.column_sums(channels)?;
                let of_weight =
                    centred(&x, &mean)?.mul(&gradient)?.column_sums(channels)?.div(&spread)?;
                let of_input = || {
                    let zeros = mean.zeros_like()?;
                    if !is_measured {
                        return Ok(gradient
                            .columns_mapped([&zeros, &factor, &zeros])?
                            .permuted(&back));
                    }
                    // Each value has also moved the mean and the variance.
                    let mut sums =
                        gradient.columns_mapped([&of_bias.scale(share)?, &factor, &zeros])?;
                    let slope = of_weight.mul(&factor)?.div(&spread)?.scale(-share)?;
                    sums.add_in_place(&x.columns_mapped([&mean, &slope, &zeros])?)?;
                    Ok(sums.permuted(&back))
                };
                Ok([wanted(needed[0], of_input)?, Some(of_weight), Some(of_bias)])
            }
        });
        Ok((result, statistics))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tensor::gradient_check::check_f32;

    #[test]
    fn derivatives_match_finite_differences() -> Result<()> {
        let known = [Tensor::vector(&[0.5_f32, -1.0, 0.0])?, Tensor::vector(&[0.5_f32, 2.0, 1.0])?];
        for known in [None, Some(known.each_ref())] {
            for (shape, axis) in [(&[5, 3][..], 1), (&[2, 3, 2, 4], 1), (&[3, 6], 0)] {
                let normalize =
                    |x: &[Tensor]| Ok(x[0].batch_norm(axis, [&x[1], &x[2]], known, 0.01)?.0);
                check_f32(&[shape, &[3], &[3]], normalize);
            }
        }
        Ok(())
    }
}
