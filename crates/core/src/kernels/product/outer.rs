//! A column times a row: the weights' gradient for one sample.

use pulp::Simd;

use super::Matrix;
use super::vectors::{load, store};

#[inline(always)]
pub fn multiply<S: Simd>(simd: S, column: &Matrix, row: &[f32], out: &mut [f32]) {
    match row.len().div_ceil(S::F32_LANES) {
        1 => narrow::<S, 1>(simd, column, row, out),
        2 => narrow::<S, 2>(simd, column, row, out),
        4 => narrow::<S, 4>(simd, column, row, out),
        8 => narrow::<S, 8>(simd, column, row, out),
        _ => any(simd, column, row, out),
    }
}

/// For a row of `V` vectors, which stays in registers.
#[inline(always)]
fn narrow<S: Simd, const V: usize>(simd: S, column: &Matrix, row: &[f32], out: &mut [f32]) {
    let last_lanes = row.len() - (V - 1) * S::F32_LANES;
    // SAFETY: these are the values of `row`.
    let vectors = unsafe { load::<S, V>(simd, row.as_ptr(), last_lanes) };
    for (index, out) in out.chunks_exact_mut(row.len()).enumerate() {
        let factor = simd.splat_f32s(column.data[index * column.row_stride]);
        let mut products = vectors;
        for product in &mut products {
            *product = simd.mul_f32s(factor, *product);
        }
        // SAFETY: `out` is as long as `row`.
        unsafe { store(simd, out.as_mut_ptr(), last_lanes, products) };
    }
}

#[inline(always)]
fn any<S: Simd>(simd: S, column: &Matrix, row: &[f32], out: &mut [f32]) {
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
