//! A product whose left side is mostly zeros, as after a ReLU. Each row adds only the terms that
//! it has, from a block of the right side that fits the first-level cache. A term costs a little
//! more than in a tile, but there are half as many.

use pulp::{Simd, WithSimd};

use super::blocked::{parts, turn};
use super::nonzero::{self, Bits};
use super::panels::{Panels, SMALL_MATRIX};
use super::tile::{self, Right};
use super::vectors::{load, relu, store};
use super::{Matrix, Product, Start};
use crate::Result;
use crate::kernels::{Unary, has_large_caches};

/// Sums in flight, in vectors: from enough to hide a multiply-add's latency to all that fit.
const MIN_VECTORS: usize = 6;
const MAX_VECTORS: usize = 12;
/// Fewer rows do not repay packing the right side, and fewer terms do not repay a pass.
const MIN_ROWS: usize = 16;
const MIN_DEPTH: usize = 32;
/// Rows whose results stay in the second-level cache.
const GROUP_ROWS: usize = 256;
/// Floats that stay in a large first-level cache.
const LARGE_BLOCK: usize = 8192;
/// The largest share of values that are not zero at which this beats tiles.
const MAX_PERCENT: usize = 65;

/// Whether a right side of this size is large enough for it.
#[inline(always)]
pub fn fits(lanes: usize, depth: usize, columns: usize) -> bool {
    lanes > 1 && depth >= MIN_DEPTH && columns > MIN_VECTORS * lanes
}

/// Judges by a sample of the left side. A wrong guess costs time, and changes no result.
#[inline(always)]
pub fn pays<S: Simd>(simd: S, left: &Matrix, columns: usize) -> bool {
    let fits = left.rows >= MIN_ROWS && fits(S::F32_LANES, left.columns, columns);
    let lines = if left.column_stride == 1 { *left } else { left.transposed() };
    if !fits || lines.column_stride != 1 {
        return false;
    }
    let (length, mut found) = (lines.columns.min(64), 0);
    for sample in 0..4 {
        let first =
            sample * lines.rows / 4 * lines.row_stride + sample * (lines.columns - length) / 3;
        found += nonzero::mask(simd, &lines.data[first..][..length]).count_ones() as usize;
    }
    found * 100 <= 4 * length * MAX_PERCENT
}

#[inline(always)]
pub fn multiply<S: Simd>(simd: S, left: &Matrix, product: &Product, out: &mut [f32]) -> Result<()> {
    let (right, lanes, width) = (product.right, S::F32_LANES, tile::width::<S>());
    let (depth, columns) = (right.rows, right.columns);
    let is_in_place = right.has_vector_rows(lanes)
        && right.row_stride <= MAX_VECTORS * lanes
        && right.row_stride.is_multiple_of(lanes);
    let panels = columns.div_ceil(width);
    let spans = panels.div_ceil(MAX_VECTORS * lanes / width);
    let block_floats = if has_large_caches() { LARGE_BLOCK } else { SMALL_MATRIX };
    let block_depth = (block_floats / (panels.div_ceil(spans) * width) / 8 * 8).min(64);
    let mut masks = [0; GROUP_ROWS];

    for group in parts(left.rows, GROUP_ROWS, 8) {
        let out = &mut out[group.start * columns..group.end * columns];
        for terms in parts(depth, block_depth, 8) {
            let (mut inputs, turned);
            inputs = left.part(group.clone(), terms.clone());
            if inputs.column_stride != 1 {
                turned = turn(&inputs)?;
                inputs = Matrix::new(turned.slice(), inputs.rows, inputs.columns);
            }
            let masks = &mut masks[..inputs.rows];
            for (row, mask) in masks.iter_mut().enumerate() {
                *mask = nonzero::mask(simd, &inputs.data[row * inputs.row_stride..][..terms.len()]);
            }
            let start = if terms.start == 0 { product.start } else { Start::Output };
            let has_relu = terms.end == depth && product.activation == Some(Unary::Relu);
            let block = right.part(terms.clone(), 0..columns);
            for span in 0..spans {
                let first = span * panels / spans * width;
                let used = columns.min((span + 1) * panels / spans * width) - first;
                let (block, mut packed) = (block.part(0..block.rows, first..first + used), None);
                let weights = match product.panels {
                    Some(panels) => panels.part(terms.start, first),
                    None if is_in_place => Right::in_place(&block, width),
                    None => packed.insert(Panels::new(&block)?).part(0, 0),
                };
                let (start, out) = (start.skip_columns(first), &mut out[first..]);
                let pass = Pass { inputs, masks, weights, used, start, has_relu, out, columns };
                match used.div_ceil(lanes) {
                    5 => Wide::<5>(pass).run(simd),
                    6 => Wide::<6>(pass).run(simd),
                    7 => Wide::<7>(pass).run(simd),
                    8 => Wide::<8>(pass).run(simd),
                    9 => Wide::<9>(pass).run(simd),
                    10 => Wide::<10>(pass).run(simd),
                    11 => Wide::<11>(pass).run(simd),
                    _ => Wide::<MAX_VECTORS>(pass).run(simd),
                }
            }
        }
        if product.activation != Some(Unary::Relu) {
            product.activate(out);
        }
    }
    Ok(())
}

/// One block of terms, for some of the columns.
struct Pass<'a> {
    inputs: Matrix<'a>,
    masks: &'a [u64],
    weights: Right<'a>,
    /// The columns that it covers.
    used: usize,
    start: Start<'a>,
    has_relu: bool,
    out: &'a mut [f32],
    /// Of the whole output.
    columns: usize,
}

/// A pass that is `V` vectors wide.
struct Wide<'a, const V: usize>(Pass<'a>);

impl<const V: usize> Wide<'_, V> {
    /// A function of its own, so that each width gets all of the registers.
    #[inline(never)]
    fn run<S: Simd>(self, simd: S) {
        simd.vectorize(self);
    }
}

impl<const V: usize> WithSimd for Wide<'_, V> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Pass { inputs, masks, weights, used, start, has_relu, out, columns } = self.0;
        let lanes = S::F32_LANES;
        assert!(used.div_ceil(lanes) == V && weights.covers::<S>(inputs.columns, used));
        let first_row: [*const f32; V] = std::array::from_fn(|index| weights.vector::<S>(index));
        let last_lanes = used - (V - 1) * lanes;
        for (row, &mask) in masks.iter().enumerate() {
            let inputs = &inputs.data[row * inputs.row_stride..][..inputs.columns];
            let out = &mut out[row * columns..][..used];
            // SAFETY: `out` and the bias are sliced to `V` vectors less the unused lanes. The mask
            // has a bit for each of these inputs only, and the weights' rows are whole vectors.
            unsafe {
                let mut sums = match start {
                    Start::Zero => [simd.splat_f32s(0.0); V],
                    Start::Bias(bias) => load(simd, bias[..used].as_ptr(), last_lanes),
                    Start::Output => load(simd, out.as_ptr(), last_lanes),
                };
                for term in Bits(mask) {
                    let input = simd.splat_f32s(*inputs.get_unchecked(term));
                    for (sum, first) in sums.iter_mut().zip(first_row) {
                        let [weight] = load(simd, first.add(term * weights.row_stride), lanes);
                        *sum = simd.mul_add_e_f32s(input, weight, *sum);
                    }
                }
                if has_relu {
                    relu(simd, &mut sums);
                }
                store(simd, out.as_mut_ptr(), last_lanes, sums);
            }
        }
    }
}
