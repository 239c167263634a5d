//! The patches of a convolution as a matrix that reads the images in place, and the way back.

use super::convolution::{CHANNELS_FIRST, CHANNELS_LAST};
use crate::kernels::product::{Gathered, Product, Start};
use crate::kernels::{Buffer, DType, Unary, vectorized};
use crate::tensor::layout::Layout;
use crate::tensor::{Tensor, element_count, gpu};
use crate::{Result, ensure};

/// How a kernel moves over a batch of images. Pairs are a height and a width.
#[derive(Clone, Copy)]
pub struct Sweep {
    /// `[batch, height, width, channels]`, with the padding.
    padded: [usize; 4],
    kernel: [usize; 2],
    stride: usize,
    padding: [usize; 2],
}

/// Where the patches lie in a padded batch of images.
pub struct Patches {
    sweep: Sweep,
    /// `[batch, height, width, channels]`.
    images: Tensor,
    /// On the CPU: the offset of each patch, and of each value within one.
    tables: Option<[Buffer; 2]>,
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

impl Sweep {
    /// Over images of the shape `[batch, channels, height, width]`.
    pub fn new(
        shape: &[usize],
        kernel: [usize; 2],
        stride: usize,
        padding: [usize; 2],
    ) -> Result<Self> {
        let [batch, channels, height, width] = [0, 1, 2, 3].map(|axis| shape[axis]);
        let padded = |side: usize, padding: usize| side.saturating_add(2 * padding);
        let [tall, wide] = [padded(height, padding[0]), padded(width, padding[1])];
        ensure!(
            tall >= kernel[0] && wide >= kernel[1],
            "an image of {height}×{width} with padding {} is smaller than the {}×{} kernel",
            padding[1],
            kernel[0],
            kernel[1]
        );
        Ok(Self { padded: [batch, tall, wide, channels], kernel, stride, padding })
    }

    /// `[batch, height, width]` of the kernel's places.
    pub fn positions(&self) -> [usize; 3] {
        let places = |side: usize| (self.padded[side + 1] - self.kernel[side]) / self.stride + 1;
        [self.padded[0], places(0), places(1)]
    }

    /// The values in a patch.
    fn size(&self) -> usize {
        self.kernel[0] * self.kernel[1] * self.padded[3]
    }

    fn unpadded(&self, padded: &Layout) -> Layout {
        let ([_, tall, wide, _], [above, beside]) = (self.padded, self.padding);
        padded.sliced(1, above, tall - 2 * above, 1).sliced(2, beside, wide - 2 * beside, 1)
    }

    pub fn patches(self, input: &Tensor) -> Result<Patches> {
        let mut images = input.converted(DType::Float32)?.permuted(&CHANNELS_LAST);
        if self.padding != [0, 0] {
            let mut padded = images.full_beside(&self.padded, 0.0)?;
            padded.write_part(&self.unpadded(&padded.layout), &images)?;
            images = padded;
        }
        let table = |(sizes, strides)| offsets(sizes, strides);
        let [corners, within] = self.grids(&images);
        let tables =
            if images.is_on_host() { Some([table(corners)?, table(within)?]) } else { None };
        Ok(Patches { sweep: self, images, tables })
    }

    /// The sizes and the strides of the kernel's places, and of the values within a patch.
    fn grids(&self, images: &Tensor) -> [([usize; 3], [usize; 3]); 2] {
        let (steps, stride) = ([0, 1, 2, 3].map(|axis| images.layout.strides()[axis]), self.stride);
        [
            (
                self.positions(),
                [steps[0], steps[1].wrapping_mul(stride), steps[2].wrapping_mul(stride)],
            ),
            ([self.kernel[0], self.kernel[1], self.padded[3]], [steps[1], steps[2], steps[3]]),
        ]
    }

    /// Makes a patch of each position's `amounts` of the `stored` filters, and adds it to the images
    /// where it lies. They start as zeros, or as one `bias` for each channel.
    pub fn spread(
        &self,
        amounts: &Tensor,
        stored: &Tensor,
        bias: Option<&Tensor>,
    ) -> Result<Tensor> {
        let ([batch, rows, columns], [_, tall, wide, channels]) = (self.positions(), self.padded);
        let (filters, size) = (stored.shape()[3], self.size());
        if !amounts.is_on_host() {
            let sums = gpu::spread(amounts, stored, bias, self.stride, self.padded)?;
            return Ok(sums.with_layout(self.unpadded(&sums.layout)).permuted(&CHANNELS_FIRST));
        }
        let mut sums = match bias {
            Some(bias) => bias.copy_as(Layout::row_major(&self.padded)?)?,
            None => Tensor::zeros(&self.padded, DType::Float32)?,
        };
        let (run, image_row) = (self.kernel[1] * channels, wide * channels);
        let weight = stored.reshape(&[size, filters])?.transpose()?.row_major()?;
        let images = sums.values_mut::<f32>()?.chunks_exact_mut(tall * image_row);
        for (sample, image) in (0..batch).zip(images) {
            let of_sample = amounts.narrow(0, sample, 1)?;
            let product = Product::new(of_sample.rows(filters), weight.rows(size));
            let patches = Tensor::product(&[rows, columns, size], product)?;
            let mut runs = patches.values::<f32>().chunks_exact(run);
            vectorized::<f32, _>(
                #[inline(always)]
                || {
                    for row in 0..rows {
                        for column in 0..columns {
                            let corner = (row * image_row + column * channels) * self.stride;
                            for (line, terms) in (0..self.kernel[0]).zip(&mut runs) {
                                let sums = &mut image[corner + line * image_row..][..run];
                                sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
                            }
                        }
                    }
                },
            );
        }
        Ok(sums.with_layout(self.unpadded(&sums.layout)).permuted(&CHANNELS_FIRST))
    }
}

impl Patches {
    /// One row per position.
    fn matrix<'a>(&'a self, [corners, within]: &'a [Buffer; 2]) -> Gathered<'a> {
        let corners = &corners.slice()[..self.sweep.positions().iter().product()];
        Gathered::new(self.images.storage(), corners, &within.slice()[..self.sweep.size()])
    }

    fn remote_matrix(&self) -> gpu::Matrix<'_> {
        let [corners, within] = self.sweep.grids(&self.images).map(|(a, b)| a.into_iter().zip(b));
        gpu::Matrix::gathered(&self.images, corners, within)
    }

    /// Each position's product with each of the `stored` filters, with channels last.
    pub fn filtered(
        &self,
        stored: &Tensor,
        bias: Option<&Tensor>,
        activation: Option<Unary>,
    ) -> Result<Tensor> {
        let ([batch, rows, columns], filters) = (self.sweep.positions(), stored.shape()[3]);
        let shape = [batch, rows, columns, filters];
        let Some(tables) = &self.tables else {
            let product =
                gpu::Product::new(self.remote_matrix(), gpu::Matrix::rows(stored, filters));
            return gpu::Product { bias, activation, ..product }.make(&shape);
        };
        let mut product = Product::new(self.matrix(tables), stored.rows(filters));
        if let Some(bias) = bias {
            product = product.plus(Start::Bias(bias.values()));
        }
        Tensor::product(&shape, product.then(activation))
    }

    /// For each filter, the sum of the patches, each times its position's amount of that filter.
    pub fn weighted_by(&self, amounts: &Tensor, shape: &[usize]) -> Result<Tensor> {
        let Some(tables) = &self.tables else {
            let amounts = gpu::Matrix::rows(amounts, shape[3]);
            return gpu::Product::new(self.remote_matrix().transposed(), amounts).make(shape);
        };
        Tensor::product(
            shape,
            Product::new(self.matrix(tables).transposed(), amounts.rows(shape[3])),
        )
    }
}
