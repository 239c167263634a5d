//! A few rows times a transposed matrix, as dot products: the backward pass of a small batch, or
//! a layer with a single output.

use pulp::Simd;

use super::Matrix;
use super::vectors::{load, totals};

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
    let mut columns = [right.data; N];
    for (index, column) in columns.iter_mut().enumerate() {
        *column = &right.data[(first + index) * right.column_stride..][..depth];
    }
    for index in 0..left.rows {
        let row = &left.data[index * left.row_stride..][..depth];
        let mut sums = [simd.splat_f32s(0.0); N];
        macro_rules! add_terms {
            ($at:expr, $count:expr) => {
                // SAFETY: the row and the columns have `depth` values, at least `at + count`.
                unsafe {
                    let [values] = load(simd, row.as_ptr().add($at), $count);
                    for (sum, column) in sums.iter_mut().zip(columns) {
                        let [factors] = load(simd, column.as_ptr().add($at), $count);
                        *sum = simd.mul_add_e_f32s(values, factors, *sum);
                    }
                }
            };
        }
        for vector in 0..depth / lanes {
            add_terms!(vector * lanes, lanes);
        }
        if whole < depth {
            add_terms!(whole, depth % lanes);
        }
        let out = &mut out[index * right.columns + first..][..N];
        for (out, total) in out.iter_mut().zip(totals(simd, sums)) {
            *out += total;
        }
    }
}
