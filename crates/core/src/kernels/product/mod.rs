//! f32 matrix products, with the bias and the activation fused in.
//!
//! A layer's terms are added in one order, so its result does not depend on the batch that it is
//! in, the blocking or the number of threads.

mod across;
mod blocked;
mod dots;
mod estimate;
mod nonzero;
mod operands;
mod outer;
mod panels;
mod row;
mod sparse;
#[cfg(test)]
mod tests;
mod tile;
mod vectors;

pub use across::Across;
pub use estimate::Estimate;
pub use operands::{Gathered, Left, Matrix};
pub use panels::Panels;
use pulp::{Simd, WithSimd};
use row::Row;

use super::isa::dispatch;
use super::{Buffer, Unary, transpose};
use crate::{Result, threads};

/// Up to this many rows, transposing the right side would cost more than it saves.
const MAX_DOT_ROWS: usize = 5;
/// From this many terms, filling the lanes repays transposing the result.
const MIN_SWAPPED_DEPTH: usize = 24;
/// In the widest vector of any instruction set.
const MOST_LANES: usize = 16;

/// What the product is added to.
#[derive(Clone, Copy)]
pub enum Start<'a> {
    Zero,
    /// One value per column.
    Bias(&'a [f32]),
    /// What the output holds already.
    Output,
}

impl Start<'_> {
    #[inline]
    fn skip_columns(self, count: usize) -> Self {
        match self {
            Self::Bias(bias) => Self::Bias(&bias[count..]),
            other => other,
        }
    }

    fn write(self, out: &mut [f32], columns: usize) {
        match self {
            Self::Zero => out.fill(0.0),
            Self::Bias(bias) => {
                out.chunks_exact_mut(columns).for_each(|row| row.copy_from_slice(&bias[..columns]))
            }
            Self::Output => {}
        }
    }
}

/// `activation(start + left × right)`.
#[derive(Clone, Copy)]
pub struct Product<'a> {
    left: Left<'a>,
    right: Matrix<'a>,
    panels: Option<&'a Panels>,
    start: Start<'a>,
    activation: Option<Unary>,
    skips_zeros: bool,
}

impl<'a> Product<'a> {
    #[inline]
    pub fn new(left: impl Into<Left<'a>>, right: Matrix<'a>) -> Self {
        Self {
            left: left.into(),
            right,
            panels: None,
            start: Start::Zero,
            activation: None,
            skips_zeros: false,
        }
    }

    #[inline]
    pub fn plus(self, start: Start<'a>) -> Self {
        Self { start, ..self }
    }

    #[inline]
    pub fn then(self, activation: Option<Unary>) -> Self {
        Self { activation, ..self }
    }

    /// Lets terms whose left side is zero be left out, so that an infinity behind one gives no NaN.
    #[inline]
    pub fn skipping_zeros(self) -> Self {
        Self { skips_zeros: true, ..self }
    }

    /// Reads the right side from `panels`, which were packed from it.
    #[inline]
    pub fn packed(self, panels: Option<&'a Panels>) -> Self {
        Self { panels: panels.filter(|panels| panels.are_of(&self.right)), ..self }
    }

    /// Fills `out`, row by row.
    #[inline]
    pub fn write(&self, out: &mut [f32]) -> Result<()> {
        // The call for every frame takes the shortest way.
        if let Left::Strided(left @ Matrix { rows: 1, column_stride: 1, .. }) = &self.left
            && (left.columns > 0 && self.right.rows > 0 && self.right.columns > 1)
            && self.right.has_vector_rows(MOST_LANES)
        {
            dispatch(Row { inputs: &left.data[..left.columns], product: self, out });
            return Ok(());
        }
        self.write_any(out)
    }

    fn write_any(&self, out: &mut [f32]) -> Result<()> {
        let ([rows, depth], columns) = (self.left.size(), self.right.columns);
        assert!(depth == self.right.rows && out.len() == rows * columns);
        assert!(!matches!(self.start, Start::Bias(bias) if bias.len() < columns));
        if out.is_empty() {
            return Ok(());
        }
        if depth == 0 {
            self.start.write(out, columns);
            self.activate(out);
            return Ok(());
        }
        let threads = threads::worth(out.len() * depth).min(rows / (2 * tile::ROWS));
        #[cfg(test)]
        let threads = if super::Isa::is_forced() { 1 } else { threads };
        if threads <= 1 {
            return dispatch(Job(self, out));
        }
        // Whole tiles, and the odd rows for the last: a share of a few rows would be added up as
        // dot products, in another order.
        let (tiles, mut rest) = (rows / tile::ROWS, out);
        let edge = move |at| if at == threads { rows } else { at * tiles / threads * tile::ROWS };
        let shares = (0..threads).map(move |index| {
            let share = edge(index)..edge(index + 1);
            (rest.split_off_mut(..share.len() * columns).expect("shares add up"), share)
        });
        threads::for_each(threads, shares, |(out, share)| {
            dispatch(Job(&Self { left: self.left.part(share, 0..depth), ..*self }, out))
        })
    }

    #[inline]
    fn activate(&self, out: &mut [f32]) {
        if let Some(activation) = self.activation {
            activation.apply(out);
        }
    }
}

/// The gradient of a layer with few outputs would leave most lanes idle, so it is found transposed.
fn with_sides_swapped(left: &Matrix, right: &Matrix, out: &mut [f32]) -> Result<()> {
    let mut buffer = Buffer::for_floats(out.len())?;
    let swapped = &mut buffer.slice_mut()[..out.len()];
    Product::new(right.transposed(), left.transposed()).write(swapped)?;
    transpose(swapped, left.rows, [right.columns, left.rows], out, right.columns);
    Ok(())
}

struct Job<'a>(&'a Product<'a>, &'a mut [f32]);

impl WithSimd for Job<'_> {
    type Output = Result<()>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Result<()> {
        let Self(product @ Product { right, start, .. }, out) = self;
        // A single output would leave all but one lane idle, so both sides swap places.
        if let (Left::Strided(left), 1, 1) = (&product.left, right.columns, right.row_stride) {
            let (weights, samples) = (right.transposed(), left.transposed());
            if left.column_stride == 1 && left.columns >= 2 * S::F32_LANES {
                start.write(out, 1);
                dots::add(simd, &weights, &samples, out);
                product.activate(out);
                return Ok(());
            }
            if left.column_stride != 1
                && samples.has_vector_rows(S::F32_LANES)
                && matches!(start, Start::Zero)
            {
                let swapped = Product::new(weights, samples).then(product.activation);
                dispatch(Row { inputs: &weights.data[..weights.columns], product: &swapped, out });
                return Ok(());
            }
        }
        match &product.left {
            Left::Strided(left) if left.column_stride == 1 => {
                if left.rows == 1 && right.has_vector_rows(S::F32_LANES) {
                    dispatch(Row { inputs: &left.data[..left.columns], product, out });
                    return Ok(());
                }
                if left.rows <= MAX_DOT_ROWS && right.row_stride == 1 && right.column_stride != 1 {
                    start.write(out, right.columns);
                    dots::add(simd, left, right, out);
                    product.activate(out);
                    return Ok(());
                }
            }
            _ => {}
        }
        if let Left::Strided(left) = &product.left {
            if left.columns == 1 && right.column_stride == 1 && matches!(start, Start::Zero) {
                outer::multiply(simd, left, &right.data[..right.columns], out);
                product.activate(out);
                return Ok(());
            }
            if (left.row_stride == 1 && left.column_stride != 1)
                && (2 * right.columns <= S::F32_LANES && left.rows >= 2 * S::F32_LANES)
                && (left.columns >= MIN_SWAPPED_DEPTH && matches!(start, Start::Zero))
            {
                with_sides_swapped(left, right, out)?;
                product.activate(out);
                return Ok(());
            }
            if product.skips_zeros && sparse::pays(simd, left, right.columns) {
                return sparse::multiply(simd, left, product, out);
            }
        }
        blocked::multiply(simd, product, out)
    }
}
