//! 2-d convolution as a matrix product whose left side reads the image's patches in place, and the
//! transposed convolution, in which its forward pass and its derivative change places.
//!
//! Results are stored with channels last, so the product's columns are the output channels.

use super::patches::{Patches, Sweep};
use crate::kernels::{DType, Unary};
use crate::tensor::graph::wanted;
use crate::tensor::{Place, Tensor};
use crate::{Result, bail};

/// From `[batch, channels, height, width]` to channels last, and back.
pub const CHANNELS_LAST: [usize; 4] = [0, 2, 3, 1];
pub const CHANNELS_FIRST: [usize; 4] = [0, 3, 1, 2];
/// From `[out, in, height, width]` to the order of the product's rows and columns, and back.
const KERNEL_STORED: [usize; 4] = [2, 3, 1, 0];
const KERNEL_SHOWN: [usize; 4] = [3, 2, 0, 1];

/// The gradient of the `stored` filters, from each position's `amounts` of them.
fn of_filters(patches: &Patches, amounts: &Tensor, stored: &Tensor) -> Result<Tensor> {
    Ok(patches.weighted_by(amounts, stored.shape())?.permuted(&KERNEL_SHOWN))
}

impl Tensor {
    /// `[out, in, size, size]` or `[out, in, size]` weights, stored as `convolve` reads them.
    pub fn stored_as_kernel(&self) -> Result<Self> {
        match self.rank() {
            3 => self.unsqueeze(2)?.stored_as_kernel()?.squeeze(2),
            _ => Ok(self.permuted(&KERNEL_STORED).row_major()?.permuted(&KERNEL_SHOWN)),
        }
    }

    /// The height and the width, if this is an image with so many channels or a batch of those.
    pub(crate) fn image_size(&self, channels: usize) -> Result<[usize; 2]> {
        match *self.shape() {
            [given, height, width] | [_, given, height, width] if given == channels => {
                Ok([height, width])
            }
            ref shape => bail!(
                "got an input of shape {shape:?}, but the layer takes [{channels}, height, width] \
                 or a batch of those"
            ),
        }
    }

    /// Takes `[batch, channels, height, width]`, or one image. `activation` must derive from its result.
    pub fn convolve(
        &self,
        [weight, bias]: [&Self; 2],
        stride: usize,
        padding: [usize; 2],
        activation: Option<Unary>,
    ) -> Result<Self> {
        let [outputs, channels, tall, wide] = [0, 1, 2, 3].map(|axis| weight.shape()[axis]);
        self.image_size(channels)?;
        if self.rank() == 3 {
            return self
                .unsqueeze(0)?
                .convolve([weight, bias], stride, padding, activation)?
                .squeeze(0);
        }
        let sweep = Sweep::new(self.shape(), [tall, wide], stride, padding)?;
        Place::of(&[self, weight, bias])?;
        let patches = sweep.patches(self)?;
        let stored = weight.detach().permuted(&KERNEL_STORED).row_major()?;
        let result = patches.filtered(&stored, Some(bias), activation)?;
        Ok(result.permuted(&CHANNELS_FIRST).record("conv2d", [self, weight, bias], |_| {
            let activated = activation.map(|op| (op, result));
            move |gradient, needed| {
                let mut gradient = { gradient }.permuted(&CHANNELS_LAST).row_major()?;
                if let Some((op, result)) = &activated {
                    gradient = gradient.through(*op, result)?;
                }
                Ok([
                    wanted(needed[0], || sweep.spread(&gradient, &stored, None))?,
                    wanted(needed[1], || of_filters(&patches, &gradient, &stored))?,
                    wanted(needed[2], || gradient.column_sums(outputs))?,
                ])
            }
        }))
    }

    /// Makes images of `size`, which `convolve` would shrink to the size of these. `weight` is
    /// `[in, out, height, width]`.
    pub(crate) fn convolve_transposed(
        &self,
        [weight, bias]: [&Self; 2],
        stride: usize,
        padding: [usize; 2],
        size: [usize; 2],
    ) -> Result<Self> {
        if self.rank() == 3 {
            let batch = self.unsqueeze(0)?;
            return batch.convolve_transposed([weight, bias], stride, padding, size)?.squeeze(0);
        }
        let [outputs, tall, wide] = [1, 2, 3].map(|axis| weight.shape()[axis]);
        let shape = [self.shape()[0], outputs, size[0], size[1]];
        let sweep = Sweep::new(&shape, [tall, wide], stride, padding)?;
        Place::of(&[self, weight, bias])?;
        let amounts = self.detach().permuted(&CHANNELS_LAST).row_major_as(DType::Float32)?;
        let stored = weight.detach().permuted(&KERNEL_STORED).row_major()?;
        let result = sweep.spread(&amounts, &stored, Some(bias))?;
        Ok(result.record("conv_transpose2d", [self, weight, bias], |_| {
            move |gradient, needed| {
                let patches = sweep.patches(&gradient)?;
                let of_input =
                    || Ok(patches.filtered(&stored, None, None)?.permuted(&CHANNELS_FIRST));
                let of_bias =
                    || gradient.permuted(&CHANNELS_LAST).row_major()?.column_sums(outputs);
                Ok([
                    wanted(needed[0], of_input)?,
                    wanted(needed[1], || of_filters(&patches, &amounts, &stored))?,
                    wanted(needed[2], of_bias)?,
                ])
            }
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tensor::gradient_check::check_f32;

    #[test]
    fn derivatives_match_finite_differences() {
        for (stride, padding, activation) in
            [(1, [0, 0], None), (2, [1, 1], Some(Unary::Sigmoid)), (4, [0, 2], None)]
        {
            let convolve =
                |x: &[Tensor]| x[0].convolve([&x[1], &x[2]], stride, padding, activation);
            check_f32(&[&[2, 2, 5, 6], &[3, 2, 3, 3], &[3]], convolve);
            check_f32(&[&[2, 5, 6], &[3, 2, 1, 4], &[3]], convolve);
        }
    }

    #[test]
    fn transposed_derivatives_match_finite_differences() {
        for (stride, padding, size) in [(1, 0, [4, 5]), (2, 1, [4, 6]), (4, 0, [7, 11])] {
            let grow =
                |x: &[Tensor]| x[0].convolve_transposed([&x[1], &x[2]], stride, [padding; 2], size);
            check_f32(&[&[2, 2, 2, 3], &[2, 3, 3, 3], &[3]], grow);
        }
    }
}
