//! Where in its storage each element of a tensor is.

use std::iter::zip;

use super::shape::{Dims, dims, element_count, position};
use crate::limits::MAX_ELEMENTS;
use crate::{Result, bail, ensure};

const INLINE_RANK: usize = 4;

/// How the elements fill the storage.
#[derive(Clone, Copy, PartialEq)]
enum Order {
    RowMajor,
    /// A matrix, column by column, as weights are.
    ColumnMajor,
    /// Row-major under some other order of the axes.
    Permuted,
    /// With gaps or repeats.
    Scattered,
}

/// Every op copies layouts and asks for their count and order, which is most of a small op's time.
/// So a copy is plain bytes, and the answers are worked out once.
#[derive(Clone)]
pub struct Layout {
    /// The shape and the strides, padded with zeros.
    inline: [[usize; INLINE_RANK]; 2],
    /// In place of those, for more axes.
    spilled: Option<Box<[Vec<usize>; 2]>>,
    pub offset: usize,
    count: u32,
    rank: u8,
    order: Order,
}

impl Layout {
    /// The shape must be within the limits.
    pub fn new(shape: &[usize], strides: &[usize], offset: usize) -> Self {
        let count = u32::try_from(shape.iter().product::<usize>()).expect("a checked shape");
        let (mut inline, mut spilled, rank) = ([[0; INLINE_RANK]; 2], None, shape.len() as u8);
        if shape.len() > INLINE_RANK {
            spilled = Some(Box::new([shape.to_vec(), strides.to_vec()]));
        } else {
            for (axis, (size, stride)) in zip(shape, strides).enumerate() {
                (inline[0][axis], inline[1][axis]) = (*size, *stride);
            }
        }
        let mut layout = Self { inline, spilled, offset, count, rank, order: Order::Scattered };
        layout.order = layout.find_order();
        layout
    }

    #[inline]
    fn plain(rank: u8, inline: [[usize; INLINE_RANK]; 2], count: usize, order: Order) -> Self {
        Self { inline, spilled: None, offset: 0, count: count as u32, rank, order }
    }

    #[inline]
    pub fn row_major(shape: &[usize]) -> Result<Self> {
        let (rank, inline, count) = match *shape {
            [] => (0, [[0; INLINE_RANK]; 2], 1),
            [count @ ..=MAX_ELEMENTS] => (1, [[count, 0, 0, 0], [1, 0, 0, 0]], count),
            [rows @ (1..), columns @ (1..)] if rows.saturating_mul(columns) <= MAX_ELEMENTS => {
                (2, [[rows, columns, 0, 0], [columns, 1, 0, 0]], rows * columns)
            }
            _ => return Self::any_row_major(shape),
        };
        Ok(Self::plain(rank, inline, count, Order::RowMajor))
    }

    fn any_row_major(shape: &[usize]) -> Result<Self> {
        element_count(shape)?;
        let (mut strides, mut step) = (dims(shape), 1);
        for stride in strides.iter_mut().rev() {
            (*stride, step) = (step, step * *stride);
        }
        Ok(Self::new(shape, &strides, 0))
    }

    /// A matrix with its rows and columns swapped.
    #[inline]
    pub fn transposed(&self) -> Self {
        match (self.rank, self.inline, self.order) {
            (2, [[rows @ (2..), columns @ (2..), ..], _], Order::RowMajor) => {
                let inline = [[columns, rows, 0, 0], [1, columns, 0, 0]];
                let swapped = Self::plain(2, inline, self.count(), Order::ColumnMajor);
                Self { offset: self.offset, ..swapped }
            }
            _ => self.permuted(&[1, 0]),
        }
    }

    #[inline]
    fn side(&self, which: usize) -> &[usize] {
        match (self.inline[which].get(..usize::from(self.rank)), &self.spilled) {
            (Some(inline), _) => inline,
            (None, spilled) => spilled.as_ref().map_or(&[], |sides| &sides[which]),
        }
    }

    #[inline]
    pub fn shape(&self) -> &[usize] {
        self.side(0)
    }

    #[inline]
    pub fn strides(&self) -> &[usize] {
        self.side(1)
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.count as usize
    }

    /// Sizes and strides of the axes that have more than one element.
    fn long_axes(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> {
        let axes = self.shape().iter().copied().zip(self.strides().iter().copied());
        axes.filter(|(size, _)| *size != 1)
    }

    fn find_order(&self) -> Order {
        let in_turn = |step, (size, stride)| (stride == step).then_some(step * size);
        let in_any_turn = |step: usize, _| {
            self.long_axes().find(|(_, stride)| *stride == step).map(|(size, _)| step * size)
        };
        if self.count == 0 || self.long_axes().rev().try_fold(1, in_turn).is_some() {
            return Order::RowMajor;
        }
        match (self.long_axes().try_fold(1, in_any_turn), self.rank) {
            (Some(_), 2) => Order::ColumnMajor,
            (Some(_), _) => Order::Permuted,
            (None, _) => Order::Scattered,
        }
    }

    #[inline]
    pub fn is_row_major(&self) -> bool {
        self.order == Order::RowMajor
    }

    /// Whether it is row-major under some order of its axes.
    #[inline]
    pub fn is_dense(&self) -> bool {
        self.order != Order::Scattered
    }

    #[inline]
    pub fn has_order_of(&self, other: &Self) -> bool {
        let is_plain = matches!(self.order, Order::RowMajor | Order::ColumnMajor);
        (self.rank, self.order) == (other.rank, other.order)
            && match is_plain && self.spilled.is_none() {
                true => self.inline[0] == other.inline[0],
                false => self.has_axes_of(other),
            }
    }

    fn has_axes_of(&self, other: &Self) -> bool {
        self.shape() == other.shape() && (self.count == 0 || self.long_axes().eq(other.long_axes()))
    }

    /// The layout for a copy: the same order if this is dense, otherwise row-major.
    #[inline]
    pub fn packed(&self) -> Result<Self> {
        match self.is_dense() {
            true => Ok(Self { offset: 0, ..self.clone() }),
            false => Self::row_major(self.shape()),
        }
    }

    pub fn expanded(&self, shape: &[usize]) -> Result<Self> {
        let own = self.shape();
        let fits = own.len() <= shape.len()
            && own.iter().rev().zip(shape.iter().rev()).all(|(own, new)| own == new || *own == 1);
        ensure!(fits, "shape {own:?} does not broadcast to {shape:?}; only a size of 1 can grow");
        element_count(shape)?;
        let mut strides = Dims::from_elem(0, shape.len() - own.len());
        strides.extend(zip(own, self.strides()).map(|(&n, &step)| if n == 1 { 0 } else { step }));
        Ok(Self::new(shape, &strides, self.offset))
    }

    pub fn permuted(&self, axes: &[usize]) -> Self {
        let pick = |dims: &[usize]| axes.iter().map(|axis| dims[*axis]).collect::<Dims>();
        Self::new(&pick(self.shape()), &pick(self.strides()), self.offset)
    }

    /// After `change`, which is made to the shape and to the strides alike.
    pub fn with_axes(&self, change: impl Fn(&mut Dims)) -> Self {
        let (mut shape, mut strides) = (dims(self.shape()), dims(self.strides()));
        change(&mut shape);
        change(&mut strides);
        Self::new(&shape, &strides, self.offset)
    }

    /// `count` positions along an axis, every `step` from `start`.
    pub fn sliced(&self, axis: usize, start: usize, count: usize, step: usize) -> Self {
        let (mut shape, mut strides, mut offset) =
            (dims(self.shape()), dims(self.strides()), self.offset);
        shape[axis] = count;
        if !shape.contains(&0) {
            offset += start * strides[axis];
            strides[axis] *= if count > 1 { step } else { 1 };
        }
        Self::new(&shape, &strides, offset)
    }

    pub fn offset_of(&self, indices: &[i64]) -> Result<usize> {
        let shape = self.shape();
        ensure!(
            indices.len() == shape.len(),
            "got indices {indices:?} for shape {shape:?}; give one for each axis"
        );
        let mut offset = self.offset;
        for ((&index, &size), stride) in indices.iter().zip(shape).zip(self.strides()) {
            match position(index, size) {
                Some(index) => offset += index * stride,
                None => bail!("indices {indices:?} are outside shape {shape:?}"),
            }
        }
        Ok(offset)
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand::seq::SliceRandom;

    use super::*;

    /// Each element's place, in row-major order of the indices.
    fn places(layout: &Layout) -> Vec<usize> {
        zip(layout.shape(), layout.strides()).fold(vec![0], |places, (size, stride)| {
            places.iter().flat_map(|place| (0..*size).map(move |at| place + at * stride)).collect()
        })
    }

    #[test]
    fn remembered_answers_match_the_places_of_the_elements() {
        let mut generator = crate::random::seeded(1);
        for _ in 0..2000 {
            let rank = generator.random_range(0..=6);
            let shape: Dims = (0..rank).map(|_| generator.random_range(1..=3)).collect();
            let mut axes: Dims = (0..rank).collect();
            axes.shuffle(&mut generator);
            let whole = Layout::row_major(&shape).unwrap();
            let mut layout = if rank == 2 { whole.transposed() } else { whole.permuted(&axes) };
            if rank > 0 && generator.random() {
                layout = layout.sliced(axes[0], 0, layout.shape()[axes[0]].div_ceil(2), 2);
            }
            let (own, plain) = (places(&layout), Layout::row_major(layout.shape()).unwrap());
            assert_eq!(layout.count(), own.len());
            assert_eq!(layout.is_row_major(), own.iter().copied().eq(0..own.len()));
            assert_eq!(layout.is_dense(), (0..own.len()).all(|place| own.contains(&place)));
            for other in [&whole, &plain, &layout] {
                let is_alike = layout.shape() == other.shape() && own == places(other);
                assert_eq!(layout.has_order_of(other), is_alike);
            }
        }
    }
}
