//! One row times a matrix: the call for every frame. Reading the weights is most of its cost, so
//! it reads them in order, and not at all behind an input of zero.

use pulp::Simd;

use super::nonzero::{self, Bits};
use super::tile::{CONSECUTIVE, MAX_DEPTH, load, relu, store};
use super::{Matrix, Product, Start};
use crate::kernels::Unary;

/// Sums in flight: enough to keep the multipliers busy.
const VECTORS: usize = 8;
/// Rows read side by side: few enough for the prefetcher to follow.
const STREAMS: usize = 12;

/// The right side must have vector rows.
#[inline(always)]
pub fn multiply<S: Simd>(simd: S, inputs: &[f32], product: &Product, out: &mut [f32]) {
    let (right, depth) = (product.right, inputs.len());
    assert!(
        right.has_vector_rows(S::F32_LANES) && (right.rows, right.columns) == (depth, out.len())
    );
    let has_relu = product.activation == Some(Unary::Relu);
    if out.len() <= VECTORS * S::F32_LANES && depth <= MAX_DEPTH {
        let terms = Terms { inputs, indices: &CONSECUTIVE[..depth], right };
        terms.add(simd, product.start, has_relu, out);
    } else {
        product.start.write(out, right.columns);
        let mut indices = [0; MAX_DEPTH];
        for (part, values) in inputs.chunks(MAX_DEPTH).enumerate() {
            let mut count = 0;
            for (block, values) in values.chunks(64).enumerate() {
                let all = u64::MAX >> (64 - values.len());
                for index in
                    Bits(if product.skips_zeros { nonzero::mask(simd, values) } else { all })
                {
                    indices[count % MAX_DEPTH] = (part * MAX_DEPTH + block * 64 + index) as u32;
                    count += 1;
                }
            }
            for indices in indices[..count].chunks(STREAMS) {
                Terms { inputs, indices, right }.add(simd, Start::Output, false, out);
            }
        }
        return product.activate(out);
    }
    if !has_relu {
        product.activate(out);
    }
}

/// The rows at `indices`, each times its input.
#[derive(Clone, Copy)]
struct Terms<'a> {
    inputs: &'a [f32],
    indices: &'a [u32],
    right: Matrix<'a>,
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
        // is below the number of inputs and rows, and `multiply` checked that rows are whole vectors.
        unsafe {
            let mut sums = match start {
                Start::Zero => [simd.splat_f32s(0.0); V],
                Start::Bias(bias) => load(simd, bias[..out.len()].as_ptr(), last_lanes),
                Start::Output => load(simd, out.as_ptr(), last_lanes),
            };
            let first = self.right.data.as_ptr().add(column);
            for &index in self.indices {
                let input = simd.splat_f32s(*self.inputs.get_unchecked(index as usize));
                let row = first.add(index as usize * self.right.row_stride);
                for (sum, weight) in sums.iter_mut().zip(load::<S, V>(simd, row, S::F32_LANES)) {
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
