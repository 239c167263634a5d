//! 2-d convolution as a matrix product whose left side reads the image's patches in place.
//!
//! Results are stored with channels last, so the product's columns are the output channels.

use crate::kernels::product::{Gathered, Product, Start};
use crate::kernels::{Buffer, DType, Unary, vectorized};
use crate::tensor::graph::wanted;
use crate::tensor::layout::Layout;
use crate::tensor::{Tensor, element_count};
use crate::{Result, bail, ensure};

/// From `[batch, channels, height, width]` to channels last, and back.
pub const CHANNELS_LAST: [usize; 4] = [0, 2, 3, 1];
pub const CHANNELS_FIRST: [usize; 4] = [0, 3, 1, 2];
/// From `[out, in, height, width]` to the order of the product's rows and columns, and back.
const KERNEL_STORED: [usize; 4] = [2, 3, 1, 0];
const KERNEL_SHOWN: [usize; 4] = [3, 2, 0, 1];

/// Where a convolution's patches lie in a padded batch of images.
struct Patches {
    /// `[batch, height, width, channels]`.
    images: Tensor,
    /// `[batch, height, width]` of the result.
    positions: [usize; 3],
    kernel: usize,
    stride: usize,
    corners: Buffer,
    within: Buffer,
}

/// Every offset in a 3-d grid, in row-major order.
fn offsets(sizes: [usize; 3], strides: [usize; 3]) -> Result<Buffer> {
    let count = element_count(&sizes)?;
    let mut buffer = Buffer::new(count * size_of::<u32>())?;
    let mut rows = buffer.slice_mut::<u32>()[..count].chunks_exact_mut(sizes[2]);
    for outer in 0..sizes[0] {
        for (middle, row) in (0..sizes[1]).zip(&mut rows) {
            let first = (outer * strides[0] + middle * strides[1]) as u32;
            row.iter_mut().zip(0..).for_each(|(out, at)| *out = first + at * strides[2] as u32);
        }
    }
    Ok(buffer)
}

fn unpadded(padded: &Layout, padding: usize) -> Layout {
    let (height, width) = (padded.shape()[1] - 2 * padding, padded.shape()[2] - 2 * padding);
    padded.sliced(1, padding, height, 1).sliced(2, padding, width, 1)
}

impl Patches {
    fn new(input: &Tensor, kernel: usize, stride: usize, padding: usize) -> Result<Self> {
        let mut images = input.converted(DType::Float32)?.permuted(&CHANNELS_LAST);
        let [batch, height, width, channels] = [0, 1, 2, 3].map(|axis| images.shape()[axis]);
        let [tall, wide] = [height + 2 * padding, width + 2 * padding];
        ensure!(
            tall >= kernel && wide >= kernel,
            "an image of {height}×{width} with padding {padding} is smaller than the {kernel}×{kernel} kernel"
        );
        if padding > 0 {
            let mut padded = Tensor::zeros(&[batch, tall, wide, channels], DType::Float32)?;
            padded.write_part(&unpadded(&padded.layout, padding), &images)?;
            images = padded;
        }
        let steps = [0, 1, 2, 3].map(|axis| images.layout.strides()[axis]);
        let positions = [batch, (tall - kernel) / stride + 1, (wide - kernel) / stride + 1];
        let corners = offsets(positions, [steps[0], steps[1] * stride, steps[2] * stride])?;
        let within = offsets([kernel, kernel, channels], [steps[1], steps[2], steps[3]])?;
        Ok(Self { images, positions, kernel, stride, corners, within })
    }

    fn size(&self) -> usize {
        self.kernel * self.kernel * self.images.shape()[3]
    }

    /// One row per position.
    fn matrix(&self) -> Gathered<'_> {
        let corners = &self.corners.slice()[..self.positions.iter().product()];
        Gathered::new(self.images.storage(), corners, &self.within.slice()[..self.size()])
    }

    /// The padded images' gradient: each patch's, added where the patch came from.
    fn spread(&self, gradient: &Tensor, weight: &Tensor) -> Result<Tensor> {
        let ([batch, rows, columns], shape) = (self.positions, self.images.shape());
        let (channels, outputs, size) = (shape[3], weight.shape()[3], self.size());
        let (run, image_row) = (self.kernel * channels, shape[2] * channels);
        let weight = weight.reshape(&[size, outputs])?.transpose()?.row_major()?;
        let mut sums = Tensor::zeros(shape, DType::Float32)?;
        let images = sums.values_mut::<f32>()?.chunks_exact_mut(shape[1] * image_row);
        for (sample, image) in (0..batch).zip(images) {
            let of_sample = gradient.narrow(0, sample, 1)?;
            let product = Product::new(of_sample.rows(outputs), weight.rows(size));
            let patches = Tensor::product(&[rows, columns, size], product)?;
            let mut runs = patches.values::<f32>().chunks_exact(run);
            vectorized::<f32, _>(
                #[inline(always)]
                || {
                    for row in 0..rows {
                        for column in 0..columns {
                            let corner = (row * image_row + column * channels) * self.stride;
                            for (line, terms) in (0..self.kernel).zip(&mut runs) {
                                let sums = &mut image[corner + line * image_row..][..run];
                                sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
                            }
                        }
                    }
                },
            );
        }
        Ok(sums)
    }
}

impl Tensor {
    /// `[out, in, size, size]` weights, stored as `convolve` reads them.
    pub fn stored_as_kernel(&self) -> Result<Self> {
        Ok(self.permuted(&KERNEL_STORED).row_major()?.permuted(&KERNEL_SHOWN))
    }

    /// Takes `[batch, channels, height, width]`, or one image. `activation` must derive from its result.
    pub fn convolve(
        &self,
        [weight, bias]: [&Self; 2],
        [stride, padding]: [usize; 2],
        activation: Option<Unary>,
    ) -> Result<Self> {
        let [outputs, channels, kernel] = [0, 1, 2].map(|axis| weight.shape()[axis]);
        match *self.shape() {
            [_, given, _, _] if given == channels => {}
            [given, _, _] if given == channels => {
                let batch = self.unsqueeze(0)?;
                return batch.convolve([weight, bias], [stride, padding], activation)?.squeeze(0);
            }
            ref shape => bail!(
                "got an input of shape {shape:?}, but the layer takes [{channels}, height, width] \
                 or a batch of those"
            ),
        }
        let patches = Patches::new(self, kernel, stride, padding)?;
        let stored = weight.detach().permuted(&KERNEL_STORED).row_major()?;
        let [batch, rows, columns] = patches.positions;
        let product = Product::new(patches.matrix(), stored.rows(outputs));
        let product = product.plus(Start::Bias(bias.values())).then(activation);
        let result = Self::product(&[batch, rows, columns, outputs], product)?;
        Ok(result.permuted(&CHANNELS_FIRST).record("conv2d", [self, weight, bias], |_| {
            let activated = activation.map(|op| (op, result));
            move |gradient, needed| {
                let mut gradient = { gradient }.permuted(&CHANNELS_LAST).row_major()?;
                if let Some((op, result)) = &activated {
                    gradient = gradient.through(*op, result)?;
                }
                let of_input = || {
                    let padded = patches.spread(&gradient, &stored)?;
                    Ok(padded
                        .with_layout(unpadded(&padded.layout, padding))
                        .permuted(&CHANNELS_FIRST))
                };
                let of_weight = || {
                    let product =
                        Product::new(patches.matrix().transposed(), gradient.rows(outputs));
                    Ok(Self::product(stored.shape(), product)?.permuted(&KERNEL_SHOWN))
                };
                Ok([
                    wanted(needed[0], of_input)?,
                    wanted(needed[1], of_weight)?,
                    wanted(needed[2], || gradient.column_sums(outputs))?,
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
        for (geometry, activation) in
            [([1, 0], None), ([2, 1], Some(Unary::Sigmoid)), ([4, 2], None)]
        {
            let convolve = |x: &[Tensor]| x[0].convolve([&x[1], &x[2]], geometry, activation);
            check_f32(&[&[2, 2, 5, 6], &[3, 2, 3, 3], &[3]], convolve);
        }
    }
}
