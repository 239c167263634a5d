//! Cuts a product into parts that fit the caches: a block of the right side stays in the second
//! level while each tile's rows of the left side stay in the first. When the right side is packed
//! and all of the left side fits the second level, each panel meets all rows in one go instead.

use std::ops::Range;

use pulp::Simd;

use super::panels::SMALL_MATRIX;
use super::tile::{self, Pass, Right};
use super::{Left, Matrix, Panels, Product, Start};
use crate::Result;
use crate::kernels::{Buffer, Unary, transpose};

const BLOCK_DEPTH: usize = 400;
/// Half of a small second-level cache.
const BLOCK_FLOATS: usize = 52 << 10;
/// Half of that cache on a core with AVX-512. A transposed left side is turned once for each block.
const TURNING_BLOCK_FLOATS: usize = 132 << 10;
/// Panels go through whole for up to this many rows, and from this many terms.
const PANEL_ROWS: usize = 144;
const PANEL_DEPTH: usize = 256;
/// Rows that are activated together, while they are still in the first-level cache.
const GROUP_ROWS: usize = 48;
/// With so few rows a large right side is read in place, a few of its rows at a time.
const STREAMED_ROWS: usize = 12;
const STREAMED_DEPTH: usize = 16;
/// From this many columns, turning a transposed left side around pays.
const TURNING_COLUMNS: usize = 128;

/// Cuts `0..length` into about equal parts of at most about `most`, each a multiple of `unit`.
pub fn parts(length: usize, most: usize, unit: usize) -> impl Iterator<Item = Range<usize>> {
    let size = match length <= most {
        true => length,
        false => length.div_ceil(length.div_ceil(most)).next_multiple_of(unit),
    };
    std::iter::successors(Some(0..size), move |last| {
        (last.end < length).then(|| last.end..length.min(last.end + size))
    })
}

#[inline(never)]
pub fn multiply<S: Simd>(simd: S, product: &Product, out: &mut [f32]) -> Result<()> {
    let (whole_right, width) = (product.right, tile::width::<S>());
    let ([rows, depth], columns) = (product.left.size(), whole_right.columns);
    let is_readable = product.panels.is_none() && whole_right.has_vector_rows(S::F32_LANES);
    let is_compact = columns <= 4 * width && whole_right.row_stride <= 4 * width;
    let is_small = depth * columns <= SMALL_MATRIX || is_compact;
    let is_in_place = is_readable && (is_small || rows <= STREAMED_ROWS);
    let is_by_panel = (product.panels.is_some() && depth >= PANEL_DEPTH)
        && (STREAMED_ROWS + 1..=PANEL_ROWS).contains(&rows)
        && matches!(product.left, Left::Strided(Matrix { column_stride: 1, .. }));
    let needs_no_group = matches!(product.activation, None | Some(Unary::Relu))
        && matches!(product.left, Left::Strided(Matrix { column_stride: 1, .. }))
        && columns <= width;
    let is_transposed =
        matches!(product.left, Left::Strided(Matrix { row_stride: 1, column_stride: 2.., .. }));
    let (block_depth, block_floats, group_rows) = match (is_by_panel, is_in_place && !is_small) {
        (true, _) => (tile::MAX_CONSECUTIVE_DEPTH, 0, PANEL_ROWS),
        (false, true) => (STREAMED_DEPTH, BLOCK_FLOATS, GROUP_ROWS),
        (false, false) if is_small && needs_no_group => (BLOCK_DEPTH, BLOCK_FLOATS, PANEL_ROWS),
        (false, false) if is_transposed && S::F32_LANES == 16 => {
            (BLOCK_DEPTH, TURNING_BLOCK_FLOATS, GROUP_ROWS)
        }
        (false, false) => (BLOCK_DEPTH, BLOCK_FLOATS, GROUP_ROWS),
    };
    let block_columns = (block_floats / block_depth.min(depth)).max(width);

    for terms in parts(depth, block_depth, 1) {
        let activation = product.activation.filter(|_| terms.end == depth);
        let start = if terms.start == 0 { product.start } else { Start::Output };
        for span in parts(columns, block_columns, width) {
            let block = whole_right.part(terms.clone(), span.clone());
            let packed;
            let right = match product.panels {
                Some(panels) => panels.part(terms.start, span.start),
                None if is_in_place => Right::in_place(&block, width),
                None => {
                    packed = Panels::new(&block)?;
                    packed.part(0, 0)
                }
            };
            let next_panel = match product.panels {
                Some(panels) if is_by_panel && terms.len() == depth => panels.panel(span.end),
                _ => &[],
            };
            for group in parts(rows, group_rows, 4 * tile::ROWS) {
                let mut left = product.left.part(group.clone(), terms.clone());
                let turned;
                if let Left::Strided(matrix) = left
                    && is_transposed
                    && (span.len() >= TURNING_COLUMNS && terms.len() >= STREAMED_DEPTH)
                {
                    turned = turn(&matrix)?;
                    left = Matrix::new(turned.slice(), matrix.rows, matrix.columns).into();
                }
                let (out, later) = out[group.start * columns..].split_at_mut(group.len() * columns);
                // A large layer's gradient goes to memory that has long left the cache.
                let upcoming = match is_transposed && rows * columns > TURNING_BLOCK_FLOATS {
                    true => &later[..later.len().min(out.len())],
                    false => next_panel,
                };
                Pass {
                    left,
                    right,
                    columns: span.len(),
                    start: start.skip_columns(span.start),
                    relu: activation == Some(Unary::Relu),
                    out: &mut out[span.start..],
                    out_stride: columns,
                    upcoming,
                }
                .run(simd);
                if span.end == columns && activation.is_some_and(|other| other != Unary::Relu) {
                    product.activate(out);
                }
            }
        }
    }
    Ok(())
}

/// Copies a column-major matrix into row-major order.
pub fn turn(matrix: &Matrix) -> Result<Buffer> {
    let Matrix { data, rows, columns, column_stride, .. } = *matrix;
    let mut buffer = Buffer::for_floats(rows * columns)?;
    transpose(data, column_stride, [columns, rows], buffer.slice_mut(), columns);
    Ok(buffer)
}
