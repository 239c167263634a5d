//! A batch on its way through small layers, turned so that each lane of a vector is one sample.
//! Then no lane idles, however few or odd a layer's outputs are.

use pulp::{Simd, WithSimd};

use super::Matrix;
use super::vectors::{load, relu, store};
use crate::Result;
use crate::kernels::isa::dispatch;
use crate::kernels::{Buffer, Unary, transpose};

/// AVX2's, the one instruction set on which this way was timed against the others.
pub(super) const LANES: usize = 8;
const VECTORS: usize = 2;
const STRIP: usize = VECTORS * LANES;
/// Up to this many terms, tiles overlap in the processor, and narrow ones lose less between them.
const SHALLOW: usize = 16;

/// The samples are cut into strips, and each strip is stored feature by feature.
pub struct Across {
    /// Two halves, which take turns to hold the values.
    buffer: Buffer,
    half: usize,
    is_in_second_half: bool,
    samples: usize,
    features: usize,
}

impl Across {
    /// Samples that go through a layer together.
    pub const STRIP: usize = STRIP;

    /// For a batch that `Estimate` favours. `widest` is the most outputs of any layer to come.
    pub fn new(batch: &[f32], [samples, features]: [usize; 2], widest: usize) -> Result<Self> {
        let half = features.max(widest) * samples.next_multiple_of(STRIP);
        let mut buffer = Buffer::for_floats(2 * half)?;
        for (start, count) in strips(samples, features) {
            let strip = &mut buffer.slice_mut()[start..][..features * STRIP];
            if count < STRIP {
                // What the buffer held before might be denormal, which is slow.
                strip.fill(0.0);
            }
            transpose(&batch[start..], features, [count, features], strip, STRIP);
        }
        Ok(Self { buffer, half, is_in_second_half: false, samples, features })
    }

    /// Replaces the values with `activation(bias + values × weights)`. Each row of the weights
    /// must be contiguous, as a dense layer stores them.
    pub fn apply(&mut self, weights: &Matrix, bias: &[f32], activation: Option<Unary>) {
        let ([inputs, outputs], strips) = (weights.size(), self.samples.div_ceil(STRIP));
        assert!(inputs == self.features && weights.column_stride == 1);
        let (first, second) = self.buffer.slice_mut::<f32>().split_at_mut(self.half);
        let (from, to) = if self.is_in_second_half { (second, first) } else { (first, second) };
        let to = &mut to[..strips * STRIP * outputs];
        let (bias, has_relu) = (&bias[..outputs], activation == Some(Unary::Relu));
        dispatch(Pass { layer: Layer { weights: *weights, bias, has_relu }, from, to, strips });
        if let Some(activation) = activation.filter(|_| !has_relu) {
            activation.apply(to);
        }
        self.features = outputs;
        self.is_in_second_half ^= true;
    }

    /// Fills `out`, sample by sample.
    pub fn write(&self, out: &mut [f32]) {
        let Self { samples, features, .. } = *self;
        let values = &self.buffer.slice()[usize::from(self.is_in_second_half) * self.half..];
        for (start, count) in strips(samples, features) {
            transpose(&values[start..], STRIP, [features, count], &mut out[start..], features);
        }
    }
}

/// Where each strip starts, whichever way it is stored, and its number of samples.
#[inline]
fn strips(samples: usize, features: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..samples).step_by(STRIP).map(move |first| (first * features, STRIP.min(samples - first)))
}

/// All strips through one layer.
struct Pass<'a> {
    layer: Layer<'a>,
    from: &'a [f32],
    to: &'a mut [f32],
    strips: usize,
}

impl WithSimd for Pass<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        assert!(S::F32_LANES == LANES);
        let Self { layer, from, to, strips } = self;
        let [inputs, outputs] = layer.weights.size();
        for strip in 0..strips {
            let from = &from[strip * STRIP * inputs..][..STRIP * inputs];
            let (to, mut done) = (&mut to[strip * STRIP * outputs..], 0);
            // One or two outputs are slow, so the last seven or eight make two tiles of about four.
            while inputs > SHALLOW && matches!(outputs - done, 6 | 9..) {
                done += layer.tile::<S, 6>(simd, from, to, done);
            }
            while matches!(outputs - done, 4 | 6..) {
                done += layer.tile::<S, 4>(simd, from, to, done);
            }
            match outputs - done {
                0 => 0,
                1 => layer.tile::<S, 1>(simd, from, to, done),
                2 => layer.tile::<S, 2>(simd, from, to, done),
                3 => layer.tile::<S, 3>(simd, from, to, done),
                _ => layer.tile::<S, 5>(simd, from, to, done),
            };
        }
    }
}

#[derive(Clone, Copy)]
struct Layer<'a> {
    weights: Matrix<'a>,
    /// One for each of the weights' columns.
    bias: &'a [f32],
    has_relu: bool,
}

impl Layer<'_> {
    /// Finds `N` outputs of one strip, from `first` on. Returns `N`.
    #[inline(always)]
    fn tile<S: Simd, const N: usize>(
        self,
        simd: S,
        from: &[f32],
        to: &mut [f32],
        first: usize,
    ) -> usize {
        let Matrix { data, rows, row_stride, .. } = self.weights;
        let (features, to) = (&from.as_chunks::<STRIP>().0[..rows], &mut to[first * STRIP..]);
        let mut sums = [[simd.splat_f32s(0.0); VECTORS]; N];
        for (sums, bias) in sums.iter_mut().zip(&self.bias[first..][..N]) {
            *sums = [simd.splat_f32s(*bias); VECTORS];
        }
        let mut weights = data.as_ptr().wrapping_add(first);
        // SAFETY: `Pass` checked that a strip is `VECTORS` vectors wide. There is a feature for each
        // of the weights' rows, and slicing the bias showed that they have these `N` columns.
        unsafe {
            macro_rules! add_term {
                ($feature:expr) => {
                    let factors = load::<S, VECTORS>(simd, $feature.as_ptr(), LANES);
                    for (index, sums) in sums.iter_mut().enumerate() {
                        let weight = simd.splat_f32s(*weights.add(index));
                        for (sum, factor) in sums.iter_mut().zip(factors) {
                            *sum = simd.mul_add_e_f32s(factor, weight, *sum);
                        }
                    }
                    weights = weights.wrapping_add(row_stride);
                };
            }
            let (fours, rest) = features.as_chunks::<4>();
            for four in fours {
                for feature in four {
                    add_term!(feature);
                }
            }
            for feature in rest {
                add_term!(feature);
            }
            if self.has_relu {
                for sums in &mut sums {
                    relu(simd, sums);
                }
            }
            for (to, sums) in to.as_chunks_mut::<STRIP>().0[..N].iter_mut().zip(sums) {
                store(simd, to.as_mut_ptr(), LANES, sums);
            }
        }
        N
    }
}
