//! Whether a batch gets through a row of dense layers sooner `Across` than product by product.

use pulp::{Simd, WithSimd};

use super::across::LANES;
use super::panels::SMALL_MATRIX;
use super::{Across, Matrix, sparse};
use crate::kernels::isa::dispatch;

/// Turning a value on its way in or out takes as long as this many multiplications.
const TURNING: usize = 6;

#[derive(Default)]
pub struct Estimate {
    first_layer: Option<[usize; 2]>,
    outputs: usize,
    /// Multiplications for one sample.
    needed: usize,
    /// The same with those of idle lanes, as products do them.
    with_idle_lanes: usize,
    is_ruled_out: bool,
}

impl Estimate {
    /// Adds the next layer.
    pub fn add(&mut self, size @ [inputs, outputs]: [usize; 2], follows_relu: bool) {
        self.first_layer.get_or_insert(size);
        self.outputs = outputs;
        self.needed += inputs * outputs;
        self.with_idle_lanes += inputs * outputs.next_multiple_of(LANES);
        let skips_zeros = follows_relu && sparse::fits(LANES, inputs, outputs);
        // A single output is a dot product, whose terms are added in another order.
        self.is_ruled_out |= inputs * outputs > SMALL_MATRIX || skips_zeros || outputs == 1;
    }

    #[inline]
    pub fn favours_across(&self, batch: &[f32], rows: usize) -> bool {
        let Some([inputs, first_outputs]) = self.first_layer else { return false };
        if rows < Across::STRIP || self.is_ruled_out {
            return false;
        }
        let each = self.needed + TURNING * (inputs + self.outputs);
        let across = rows.next_multiple_of(Across::STRIP) as u64 * each as u64;
        across < rows as u64 * self.with_idle_lanes as u64
            && dispatch(Suits { batch: Matrix::new(batch, rows, inputs), first_outputs })
    }
}

/// Whether the vectors are of the right width, and the batch has too few zeros to skip.
struct Suits<'a> {
    batch: Matrix<'a>,
    first_outputs: usize,
}

impl WithSimd for Suits<'_> {
    type Output = bool;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> bool {
        S::F32_LANES == LANES && !sparse::pays(simd, &self.batch, self.first_outputs)
    }
}
