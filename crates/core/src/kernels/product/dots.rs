//! A few rows times a transposed matrix, as dot products: the backward pass of a small batch, or
//! a layer with a single output.

use pulp::Simd;

use super::Matrix;
use super::tile::load;

const COLUMNS_AT_ONCE: usize = 8;

/// Adds to `out`. The left side's rows and the right side's columns must be contiguous.
#[inline(always)]
pub fn add<S: Simd>(simd: S, left: &Matrix, right: &Matrix, out: &mut [f32]) {
    let grouped = right.columns / COLUMNS_AT_ONCE * COLUMNS_AT_ONCE;
    for column in (0..grouped).step_by(COLUMNS_AT_ONCE) {
        add_columns::<S, COLUMNS_AT_ONCE>(simd, left, right, column, out);
    }
    for column in grouped..right.columns {
        add_columns::<S, 1>(simd, left, right, column, out);
    }
}

#[inline(always)]
fn add_columns<S: Simd, const N: usize>(
    simd: S,
    left: &Matrix,
    right: &Matrix,
    first: usize,
    out: &mut [f32],
) {
    let (depth, lanes) = (left.columns, S::F32_LANES);
    let whole = depth / lanes * lanes;
    let columns: [&[f32]; N] =
        std::array::from_fn(|index| &right.data[(first + index) * right.column_stride..][..depth]);
    for index in 0..left.rows {
        let row = &left.data[index * left.row_stride..][..depth];
        let mut totals = [0.0; N];
        if whole > 0 {
            let mut sums = [simd.splat_f32s(0.0); N];
            for at in (0..whole).step_by(lanes) {
                // SAFETY: the row and the columns have `depth` values, at least `at + lanes`.
                let vector = |values: &[f32]| unsafe {
                    load::<S, 1>(simd, values.as_ptr().add(at), lanes)[0]
                };
                for (sum, column) in sums.iter_mut().zip(columns) {
                    *sum = simd.mul_add_e_f32s(vector(row), vector(column), *sum);
                }
            }
            for (total, sum) in totals.iter_mut().zip(sums) {
                *total = simd.reduce_sum_f32s(sum);
            }
        }
        for at in whole..depth {
            for (total, column) in totals.iter_mut().zip(columns) {
                *total += row[at] * column[at];
            }
        }
        for (out, total) in out[index * right.columns + first..].iter_mut().zip(totals) {
            *out += total;
        }
    }
}
