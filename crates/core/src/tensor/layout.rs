//! Shapes and strides: where in its storage each element of a tensor is.

use std::iter::zip;

use smallvec::SmallVec;

use crate::limits::{MAX_ELEMENTS, MAX_RANK};
use crate::{Result, bail, ensure};

pub type Dims = SmallVec<[usize; 4]>;

/// `Dims::from_slice` without its call of `memcpy`, which is much of a small op's time.
#[inline]
pub fn dims(sizes: &[usize]) -> Dims {
    match *sizes {
        [] => Dims::new(),
        [a] => Dims::from_buf_and_len([a, 0, 0, 0], 1),
        [a, b] => Dims::from_buf_and_len([a, b, 0, 0], 2),
        _ => Dims::from_slice(sizes),
    }
}

/// The number of elements in a shape, if it is within the limits.
#[inline]
pub fn element_count(shape: &[usize]) -> Result<usize> {
    let rank = shape.len();
    ensure!(rank <= MAX_RANK, "got {rank} axes; a tensor has at most {MAX_RANK}");
    // An empty axis does not excuse the others, since a sum over it brings them back.
    let bound = shape.iter().fold(1_usize, |count, size| count.saturating_mul((*size).max(1)));
    ensure!(
        bound <= MAX_ELEMENTS,
        "shape {shape:?} is too large; a tensor has at most {MAX_ELEMENTS} elements"
    );
    Ok(shape.iter().product())
}

/// An index into `count` things, which counts from the end if negative.
pub fn position(index: i64, count: usize) -> Option<usize> {
    let index = if index < 0 { index + count as i64 } else { index };
    usize::try_from(index).ok().filter(|index| *index < count)
}

pub fn axis_among(axis: i64, count: usize, shape: &[usize]) -> Result<usize> {
    match position(axis, count) {
        Some(axis) => Ok(axis),
        None => bail!("got axis {axis} for shape {shape:?}; use -{count} to {}", count - 1),
    }
}

/// The shape that both broadcast to, as in NumPy.
pub fn broadcast(a: &[usize], b: &[usize]) -> Result<Dims> {
    let (long, short) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    let mut shape = dims(long);
    for (size, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        ensure!(
            *size == other || *size == 1 || other == 1,
            "shapes {a:?} and {b:?} do not broadcast; counted from the last, sizes must be equal or 1"
        );
        *size = if *size == 1 { other } else { *size };
    }
    Ok(shape)
}

pub struct Layout {
    pub shape: Dims,
    pub strides: Dims,
    pub offset: usize,
}

impl Clone for Layout {
    #[inline]
    fn clone(&self) -> Self {
        Self { shape: dims(&self.shape), strides: dims(&self.strides), offset: self.offset }
    }
}

impl Layout {
    #[inline]
    pub fn row_major(shape: &[usize]) -> Result<Self> {
        element_count(shape)?;
        let mut strides = dims(shape);
        let mut step = 1;
        for stride in strides.iter_mut().rev() {
            (*stride, step) = (step, step * *stride);
        }
        Ok(Self { shape: dims(shape), strides, offset: 0 })
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    /// Sizes and strides of the axes that have more than one element.
    #[inline]
    fn long_axes(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> {
        let axes = self.shape.iter().copied().zip(self.strides.iter().copied());
        axes.filter(|(size, _)| *size != 1)
    }

    #[inline]
    pub fn is_row_major(&self) -> bool {
        let next = |step, (size, stride)| (stride == step).then_some(step * size);
        self.long_axes().rev().try_fold(1, next).is_some() || self.count() == 0
    }

    /// Whether it is row-major under some order of its axes.
    #[inline]
    pub fn is_dense(&self) -> bool {
        if let ([rows, columns], [row_step, column_step]) = (&*self.shape, &*self.strides)
            && ((*row_step, *column_step) == (*columns, 1)
                || (*row_step, *column_step) == (1, *rows))
        {
            return true;
        }
        let next = |step: usize, _| {
            self.long_axes().find(|(_, stride)| *stride == step).map(|(size, _)| step * size)
        };
        self.is_row_major() || self.long_axes().try_fold(1, next).is_some()
    }

    #[inline]
    pub fn has_order_of(&self, other: &Self) -> bool {
        let same = |a: &[usize], b: &[usize]| a.len() == b.len() && zip(a, b).all(|(a, b)| a == b);
        same(&self.shape, &other.shape)
            && (same(&self.strides, &other.strides) || self.long_axes().eq(other.long_axes()))
    }

    /// The layout for a copy: the same order if this is dense, otherwise row-major.
    #[inline]
    pub fn packed(&self) -> Result<Self> {
        match self.is_dense() {
            true => Ok(Self { offset: 0, ..self.clone() }),
            false => Self::row_major(&self.shape),
        }
    }

    pub fn expanded(&self, shape: &[usize]) -> Result<Self> {
        let own = self.shape.as_slice();
        let fits = own.len() <= shape.len()
            && own.iter().rev().zip(shape.iter().rev()).all(|(own, new)| own == new || *own == 1);
        ensure!(fits, "shape {own:?} does not broadcast to {shape:?}; only a size of 1 can grow");
        element_count(shape)?;
        let mut strides = Dims::from_elem(0, shape.len() - own.len());
        strides
            .extend(own.iter().zip(&self.strides).map(|(&n, &step)| if n == 1 { 0 } else { step }));
        Ok(Self { shape: Dims::from_slice(shape), strides, offset: self.offset })
    }

    #[inline]
    pub fn permuted(&self, axes: &[usize]) -> Self {
        let pick = |dims: &Dims| axes.iter().map(|axis| dims[*axis]).collect();
        Self { shape: pick(&self.shape), strides: pick(&self.strides), offset: self.offset }
    }

    /// `count` positions along an axis, every `step` from `start`.
    pub fn sliced(&self, axis: usize, start: usize, count: usize, step: usize) -> Self {
        let mut part = self.clone();
        part.shape[axis] = count;
        if part.count() > 0 {
            part.offset += start * self.strides[axis];
            part.strides[axis] *= if count > 1 { step } else { 1 };
        }
        part
    }

    pub fn offset_of(&self, indices: &[i64]) -> Result<usize> {
        let shape = self.shape.as_slice();
        ensure!(
            indices.len() == shape.len(),
            "got indices {indices:?} for shape {shape:?}; give one for each axis"
        );
        let mut offset = self.offset;
        for ((&index, &size), stride) in indices.iter().zip(shape).zip(&self.strides) {
            match position(index, size) {
                Some(index) => offset += index * stride,
                None => bail!("indices {indices:?} are outside shape {shape:?}"),
            }
        }
        Ok(offset)
    }
}
