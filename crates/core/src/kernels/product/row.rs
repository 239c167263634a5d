//! One row times a matrix: the call for every frame. Reading the weights is most of its cost, so
//! it reads them in order, and not at all behind an input of zero.

use pulp::{Simd, WithSimd};

use super::nonzero::{self, Bits};
use super::tile::{self, MAX_DEPTH};
use super::vectors::{load, relu, store};
use super::{Matrix, Panels, Product, Start};
use crate::kernels::Unary;

/// Sums in flight: enough to keep the multipliers busy.
const VECTORS: usize = 8;
/// Rows read side by side: few enough for the prefetcher to follow.
const STREAMS: usize = 12;

/// `inputs` times the product's right side, which must have vector rows.
pub struct Row<'a> {
    pub inputs: &'a [f32],
    pub product: &'a Product<'a>,
    pub out: &'a mut [f32],
}

impl WithSimd for Row<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { inputs, product, out } = self;
        let (right, size) = (&product.right, [inputs.len(), out.len()]);
        assert!(right.has_vector_rows(S::F32_LANES) && right.size() == size);
        let has_relu = product.activation == Some(Unary::Relu);
        if let Some(panels) = product.panels.filter(|_| Panels::would_help_row(inputs, right)) {
            by_panels(simd, inputs, panels, product, out);
        } else if out.len() <= VECTORS * S::F32_LANES {
            let terms = Terms { inputs, chosen: Chosen::Found(product.skips_zeros), right };
            terms.add(simd, product.start, has_relu, out);
            if has_relu {
                return;
            }
        } else {
            by_streams(simd, inputs, product, out);
        }
        product.activate(out);
    }
}

/// A bit for each of up to 64 inputs whose term is to be added.
#[inline(always)]
fn wanted<S: Simd>(simd: S, values: &[f32], skips_zeros: bool) -> Bits {
    Bits(if skips_zeros { nonzero::mask(simd, values) } else { u64::MAX >> (64 - values.len()) })
}

/// For rows too wide for the registers.
#[inline(always)]
fn by_streams<S: Simd>(simd: S, inputs: &[f32], product: &Product, out: &mut [f32]) {
    product.start.write(out, out.len());
    let mut indices = [0; MAX_DEPTH];
    for (part, values) in inputs.chunks(MAX_DEPTH).enumerate() {
        let mut count = 0;
        for (block, values) in values.chunks(64).enumerate() {
            for index in wanted(simd, values, product.skips_zeros) {
                indices[count % MAX_DEPTH] = (part * MAX_DEPTH + block * 64 + index) as u32;
                count += 1;
            }
        }
        for indices in indices[..count].chunks(STREAMS) {
            let terms = Terms { inputs, chosen: Chosen::Listed(indices), right: &product.right };
            terms.add(simd, Start::Output, false, out);
        }
    }
}

/// For weights that overflow the second-level cache. Every other call takes the panels backwards,
/// and so starts with those that the last call left there.
#[inline(always)]
fn by_panels<S: Simd>(
    simd: S,
    inputs: &[f32],
    panels: &Panels,
    product: &Product,
    out: &mut [f32],
) {
    let Product { start, skips_zeros, .. } = *product;
    let (lanes, width) = (S::F32_LANES, tile::width::<S>());
    let (span, is_backwards) = (VECTORS * lanes, panels.turn_around());
    let spans = out.len().div_ceil(span);
    for turn in 0..spans {
        let first = span * if is_backwards { spans - 1 - turn } else { turn };
        let (used, weights) = (span.min(out.len() - first), panels.part(0, first));
        assert!(weights.covers::<S>(inputs.len(), used) && weights.row_stride == width);
        let (out, mut staged) = (&mut out[first..][..used], [simd.splat_f32s(0.0); VECTORS]);
        start.skip_columns(first).write(out, used);
        bytemuck::cast_slice_mut(&mut staged)[..used].copy_from_slice(out);
        let (mut sums, mut first_row) = (staged, [weights.data.as_ptr(); VECTORS]);
        // Vectors past the last column read the first one again, and are thrown away.
        for (vector, pointer) in first_row.iter_mut().enumerate().take(used.div_ceil(lanes)) {
            *pointer = weights.vector::<S>(vector);
        }
        for (term, input) in inputs.iter().enumerate() {
            if *input != 0.0 || !skips_zeros {
                for (sum, first) in sums.iter_mut().zip(first_row) {
                    // SAFETY: `covers` checked these vectors in all rows.
                    let [weight] = unsafe { load(simd, first.add(term * width), lanes) };
                    *sum = simd.mul_add_e_f32s(simd.splat_f32s(*input), weight, *sum);
                }
            }
        }
        staged = sums;
        out.copy_from_slice(&bytemuck::cast_slice(&staged)[..used]);
    }
}

#[derive(Clone, Copy)]
enum Chosen<'a> {
    Listed(&'a [u32]),
    /// All inputs or, if set, those that are not zero.
    Found(bool),
}

/// Some of the right side's rows, each times its input.
#[derive(Clone, Copy)]
struct Terms<'a> {
    inputs: &'a [f32],
    chosen: Chosen<'a>,
    right: &'a Matrix<'a>,
}

impl Terms<'_> {
    #[inline(always)]
    fn add<S: Simd>(self, simd: S, start: Start, has_relu: bool, out: &mut [f32]) {
        let width = VECTORS * S::F32_LANES;
        for (block, out) in out.chunks_mut(width).enumerate() {
            let (column, start) = (block * width, start.skip_columns(block * width));
            match out.len().div_ceil(S::F32_LANES) {
                1 => self.add_block::<S, 1>(simd, column, start, has_relu, out),
                2 => self.add_block::<S, 2>(simd, column, start, has_relu, out),
                3 => self.add_block::<S, 3>(simd, column, start, has_relu, out),
                4 => self.add_block::<S, 4>(simd, column, start, has_relu, out),
                5 => self.add_block::<S, 5>(simd, column, start, has_relu, out),
                6 => self.add_block::<S, 6>(simd, column, start, has_relu, out),
                7 => self.add_block::<S, 7>(simd, column, start, has_relu, out),
                _ => self.add_block::<S, VECTORS>(simd, column, start, has_relu, out),
            }
        }
    }

    #[inline(always)]
    fn add_block<S: Simd, const V: usize>(
        self,
        simd: S,
        column: usize,
        start: Start,
        has_relu: bool,
        out: &mut [f32],
    ) {
        let last_lanes = out.len() - (V - 1) * S::F32_LANES;
        // SAFETY: `out` and the bias are sliced to `V` vectors less the unused lanes. Every index
        // is below the number of inputs and rows, and `Row` checked that rows are whole vectors.
        unsafe {
            let mut sums = match start {
                Start::Zero => [simd.splat_f32s(0.0); V],
                Start::Bias(bias) => load(simd, bias[..out.len()].as_ptr(), last_lanes),
                Start::Output => load(simd, out.as_ptr(), last_lanes),
            };
            let (first, stride) = (self.right.data.as_ptr().add(column), self.right.row_stride);
            macro_rules! add_term {
                ($index:expr) => {
                    let input = simd.splat_f32s(*self.inputs.get_unchecked($index));
                    let weights = load::<S, V>(simd, first.add($index * stride), S::F32_LANES);
                    for (sum, weight) in sums.iter_mut().zip(weights) {
                        *sum = simd.mul_add_e_f32s(input, weight, *sum);
                    }
                };
            }
            match self.chosen {
                Chosen::Listed(indices) => {
                    for &index in indices {
                        add_term!(index as usize);
                    }
                }
                Chosen::Found(skips_zeros) => {
                    for (block, values) in self.inputs.chunks(64).enumerate() {
                        for index in wanted(simd, values, skips_zeros) {
                            add_term!(block * 64 + index);
                        }
                    }
                }
            }
            if has_relu {
                relu(simd, &mut sums);
            }
            store(simd, out.as_mut_ptr(), last_lanes, sums);
        }
    }
}
