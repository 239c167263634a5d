//! A column times a row: the weights' gradient for one sample.

use pulp::Simd;

use super::Matrix;
use super::vectors::{load, store};

#[inline(always)]
pub fn multiply<S: Simd>(simd: S, column: &Matrix, row: &[f32], out: &mut [f32]) {
    let (vectors, rest) = S::as_simd_f32s(row);
    let mut last = simd.splat_f32s(0.0);
    if !rest.is_empty() {
        // SAFETY: these are the values of `rest`.
        [last] = unsafe { load(simd, rest.as_ptr(), rest.len()) };
    }
    for (index, out) in out.chunks_exact_mut(row.len()).enumerate() {
        let factor = simd.splat_f32s(column.data[index * column.row_stride]);
        let (whole, rest) = S::as_mut_simd_f32s(out);
        for (out, vector) in whole.iter_mut().zip(vectors) {
            *out = simd.mul_f32s(factor, *vector);
        }
        if !rest.is_empty() {
            // SAFETY: these are the values of `rest`.
            unsafe { store(simd, rest.as_mut_ptr(), rest.len(), [simd.mul_f32s(factor, last)]) };
        }
    }
}
