//! 2-d pooling, with channels last so that it vectorizes across them.

use std::iter::zip;

use super::Reduction;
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

/// Adds an equal share of each pixel of images of the shape `whole` to its window, or the other way
/// round. `source` and `shape` have their channels last.
fn shared_out<const IS_BACKWARDS: bool>(
    source: &Tensor,
    shape: &[usize],
    whole: [usize; 4],
    size: usize,
) -> Result<Tensor> {
    let mut sums = Tensor::zeros(shape, DType::Float32)?;
    let (values, out) = (source.values::<f32>(), sums.values_mut::<f32>()?);
    let (channels, share) = (whole[3], (size as f32).powi(2).recip());
    vectorized::<f32, _>(
        #[inline(always)]
        || {
            each_pixel(
                &whole,
                size,
                #[inline(always)]
                |window, pixel| {
                    let (to, from) = if IS_BACKWARDS { (pixel, window) } else { (window, pixel) };
                    for (sum, value) in zip(&mut out[to..to + channels], &values[from..]) {
                        *sum += value * share;
                    }
                },
            )
        },
    );
    Ok(sums.permuted(&CHANNELS_FIRST))
}

impl Tensor {
    fn check_poolable(&self, size: usize) -> Result<()> {
        let shape = self.shape();
        ensure!(
            matches!(*shape, [_, height, width] | [_, _, height, width] if height.min(width) >= size),
            "got an input of shape {shape:?}, but the layer takes [channels, height, width] \
             or a batch of those, at least {size}×{size}"
        );
        Ok(())
    }

    /// `[batch, channels, rows, columns, size × size]`, for pooling by ordinary ops.
    fn windows(&self, size: usize) -> Result<Self> {
        let [batch, channels, height, width] = [0, 1, 2, 3].map(|axis| self.shape()[axis]);
        let (rows, columns, images) = (height / size, width / size, self.as_dtype(DType::Float32)?);
        let whole = match (rows * size, columns * size) == (height, width) {
            true => images.into_owned(),
            false => images.narrow(2, 0, rows * size)?.narrow(3, 0, columns * size)?,
        };
        let split = whole.reshape(&[batch, channels, rows, size, columns, size])?;
        split.swap_axes(3, 4)?.reshape(&[batch, channels, rows, columns, size * size])
    }

    /// Like `max_pool`, with the mean of each window.
    pub fn average_pool(&self, size: usize) -> Result<Self> {
        self.check_poolable(size)?;
        let shape = self.shape();
        if shape.len() == 3 {
            return self.unsqueeze(0)?.average_pool(size)?.squeeze(0);
        }
        if !self.is_on_host() {
            return self.windows(size)?.reduce(Reduction::Mean, &[-1], false);
        }
        let images = self.detach().permuted(&CHANNELS_LAST).flat::<f32>()?;
        let whole = [0, 1, 2, 3].map(|axis| images.shape()[axis]);
        let pooled_shape = [whole[0], whole[1] / size, whole[2] / size, whole[3]];
        let pooled = shared_out::<false>(&images, &pooled_shape, whole, size)?;
        Ok(pooled.record_unary("avg_pool2d", self, |_| {
            move |gradient| {
                let gradient = { gradient }.permuted(&CHANNELS_LAST).row_major()?;
                shared_out::<true>(&gradient, &whole, whole, size)
            }
        }))
    }

    /// The largest value in each `size`×`size` window of `[batch, channels, height, width]`, or
    /// of one image, in f32. Rows and columns left over are dropped.
    pub fn max_pool(&self, size: usize) -> Result<Self> {
        self.check_poolable(size)?;
        let shape = self.shape();
        if shape.len() == 3 {
            return self.unsqueeze(0)?.max_pool(size)?.squeeze(0);
        }
        if !self.is_on_host() {
            let windows = self.windows(size)?;
            return windows.gather(-1, &windows.arg_extreme(true, -1)?.unsqueeze(-1)?)?.squeeze(-1);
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
    use crate::tensor::gradient_check::check_f32;

    #[test]
    fn derivatives_match_finite_differences() {
        check_f32(&[&[2, 2, 4, 5]], |x| x[0].max_pool(2));
        check_f32(&[&[2, 2, 4, 5]], |x| x[0].average_pool(2));
    }
}
