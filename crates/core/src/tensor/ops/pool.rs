//! 2-d max pooling, with channels last so that it vectorizes across them.

use std::iter::zip;

use super::convolution::{CHANNELS_FIRST, CHANNELS_LAST};
use crate::kernels::{DType, Element, vectorized};
use crate::tensor::Tensor;
use crate::{Result, ensure};

/// Calls `visit` with the offsets of each output pixel and of each pixel in its window, in order.
#[inline(always)]
fn each_pixel(input: &[usize], size: usize, mut visit: impl FnMut(usize, usize)) {
    let [batch, height, width, channels] = [0, 1, 2, 3].map(|axis| input[axis]);
    let (rows, columns) = (height / size, width / size);
    for image in 0..batch {
        for y in 0..rows * size {
            let out_row = (image * rows + y / size) * columns;
            for x in 0..size {
                let first = (image * height + y) * width + x;
                for column in 0..columns {
                    visit((out_row + column) * channels, (first + column * size) * channels);
                }
            }
        }
    }
}

impl Tensor {
    /// The largest value in each `size`×`size` window of `[batch, channels, height, width]`, or
    /// of one image, in f32. Rows and columns left over are dropped.
    pub fn max_pool(&self, size: usize) -> Result<Self> {
        let shape = self.shape();
        ensure!(
            matches!(*shape, [_, height, width] | [_, _, height, width] if height.min(width) >= size),
            "got an input of shape {shape:?}, but the layer takes [channels, height, width] \
             or a batch of those, at least {size}×{size}"
        );
        if shape.len() == 3 {
            return self.unsqueeze(0)?.max_pool(size)?.squeeze(0);
        }
        let images = self.detach().permuted(&CHANNELS_LAST).flat::<f32>()?;
        let channels = shape[1];
        let pooled_shape = [shape[0], shape[2] / size, shape[3] / size, channels];
        let pooled = Self::build(&pooled_shape, |out: &mut [f32]| {
            let values = images.values::<f32>();
            out.fill(f32::NEG_INFINITY);
            vectorized::<f32, _>(
                #[inline(always)]
                || {
                    each_pixel(
                        images.shape(),
                        size,
                        #[inline(always)]
                        |to, from| {
                            for (best, value) in zip(&mut out[to..to + channels], &values[from..]) {
                                *best = best.larger(*value);
                            }
                        },
                    )
                },
            );
            Ok(())
        })?;
        Ok(pooled.permuted(&CHANNELS_FIRST).record_unary("max_pool2d", self, |_| {
            move |gradient| {
                let mut gradient = { gradient }.permuted(&CHANNELS_LAST).row_major()?;
                let mut spread = Self::zeros(images.shape(), DType::Float32)?;
                let (unclaimed, out) = (gradient.values_mut::<f32>()?, spread.values_mut::<f32>()?);
                let (values, best) = (images.values::<f32>(), pooled.values::<f32>());
                // The first of equal values takes it all, as in PyTorch.
                vectorized::<f32, _>(
                    #[inline(always)]
                    || {
                        each_pixel(
                            images.shape(),
                            size,
                            #[inline(always)]
                            |to, from| {
                                let pixel = zip(&mut out[from..from + channels], &values[from..]);
                                let window = zip(&mut unclaimed[to..], &best[to..]);
                                for ((out, value), (left, best)) in zip(pixel, window) {
                                    (*out, *left) =
                                        if value == best { (*left, 0.0) } else { (0.0, *left) };
                                }
                            },
                        )
                    },
                );
                Ok(spread.permuted(&CHANNELS_FIRST))
            }
        }))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_derivative_matches_finite_differences() {
        crate::tensor::gradient_check::check_f32(&[&[2, 2, 4, 5]], |x| x[0].max_pool(2));
    }
}
