//! The right side of a product, copied into the order in which tiles read it.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pulp::{Simd, WithSimd};

use super::vectors::prefetch;
use super::{Matrix, tile};
use crate::Result;
use crate::kernels::isa::dispatch;
use crate::kernels::{Buffer, transpose};

/// Up to this many floats stay in the first-level cache however they are laid out.
pub const SMALL_MATRIX: usize = 6144;
/// Floats that overflow a small second-level cache, but of which a large one holds a good share.
const LARGE_MATRICES: RangeInclusive<usize> = 160 << 10..=1 << 20;

/// Strips as wide as a tile, one after another, each row by row.
pub struct Panels {
    buffer: Buffer,
    width: usize,
    source: [usize; 5],
    is_backwards: AtomicBool,
}

fn identity(matrix: &Matrix) -> [usize; 5] {
    let Matrix { data, rows, columns, row_stride, column_stride } = *matrix;
    [data.as_ptr().addr(), rows, columns, row_stride, column_stride]
}

impl Panels {
    /// Whether keeping `right` packed speeds up products with `rows` rows.
    #[inline]
    pub fn would_help(rows: usize, right: &Matrix) -> bool {
        rows > 1 && right.rows * right.columns > SMALL_MATRIX
    }

    /// Whether it speeds up a single row. Behind many zeros, weights are better skipped in place.
    #[inline]
    pub(super) fn would_help_row(inputs: &[f32], right: &Matrix) -> bool {
        let zeros = || inputs.iter().filter(|input| **input == 0.0).count();
        LARGE_MATRICES.contains(&(right.rows * right.columns)) && zeros() <= inputs.len() / 8
    }

    /// Whether `left` is a single row that it speeds up.
    #[inline]
    pub fn would_help_one(left: &Matrix, right: &Matrix) -> bool {
        (left.rows, left.column_stride) == (1, 1)
            && Self::would_help_row(&left.data[..left.columns], right)
    }

    pub fn new(matrix: &Matrix) -> Result<Self> {
        dispatch(Pack(matrix))
    }

    pub(super) fn are_of(&self, matrix: &Matrix) -> bool {
        self.source == identity(matrix)
    }

    /// True and false by turns.
    pub(super) fn turn_around(&self) -> bool {
        self.is_backwards.fetch_not(Relaxed)
    }

    /// The panel that starts at `column`, which is empty past the last.
    pub(super) fn panel(&self, column: usize) -> &[f32] {
        let [_, rows, columns, ..] = self.source;
        if column < columns {
            &self.buffer.slice()[column * rows..][..rows * self.width]
        } else {
            &[]
        }
    }

    /// The part from `row` and `column` on; the column must start a panel.
    pub(super) fn part(&self, row: usize, column: usize) -> tile::Right<'_> {
        let panel_stride = self.source[1] * self.width;
        let data = &self.buffer.slice()[column / self.width * panel_stride + row * self.width..];
        tile::Right { data, panel_stride, row_stride: self.width }
    }
}

struct Pack<'a>(&'a Matrix<'a>);

impl WithSimd for Pack<'_> {
    type Output = Result<Panels>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Result<Panels> {
        /// Read together, so that each write fills several cache lines in a row.
        const ROWS_AT_ONCE: usize = 8;
        let Matrix { data, rows, columns, row_stride, column_stride } = *self.0;
        let width = const { tile::width::<S>() };
        let count = rows * columns.next_multiple_of(width);
        let mut buffer = Buffer::for_floats(count)?;
        let out = &mut buffer.slice_mut::<f32>()[..count];

        let copied = if column_stride == 1 { columns / width } else { 0 };
        for first in (0..rows).step_by(ROWS_AT_ONCE) {
            for panel in 0..copied {
                for row in first..rows.min(first + ROWS_AT_ONCE) {
                    let from = &data[row * row_stride + panel * width..][..width];
                    for line in (0..width).step_by(tile::LINE) {
                        prefetch(from.as_ptr().wrapping_add(ROWS_AT_ONCE * row_stride + line));
                    }
                    out[(panel * rows + row) * width..][..width].copy_from_slice(from);
                }
            }
        }
        for (panel, out) in out.chunks_exact_mut(rows * width).enumerate().skip(copied) {
            pack(
                &self.0.part(0..rows, panel * width..columns.min((panel + 1) * width)),
                width,
                out,
            );
        }
        Ok(Panels { buffer, width, source: identity(self.0), is_backwards: false.into() })
    }
}

/// Copies a matrix into rows of `width`, padded with zeros.
#[inline(always)]
fn pack(matrix: &Matrix, width: usize, out: &mut [f32]) {
    let Matrix { data, rows, columns, row_stride, column_stride } = *matrix;
    let out = &mut out[..rows * width];
    if columns < width {
        out.fill(0.0);
    }
    if row_stride == 1 && column_stride != 1 {
        return transpose(data, column_stride, [columns, rows], out, width);
    }
    for (row, out) in out.chunks_exact_mut(width).enumerate() {
        let from = &data[row * row_stride..];
        match column_stride {
            1 => out[..columns].copy_from_slice(&from[..columns]),
            _ => (0..columns).for_each(|column| out[column] = from[column * column_stride]),
        }
    }
}
