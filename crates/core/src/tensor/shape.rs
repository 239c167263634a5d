//! Shapes, axes and indices: their limits, and how they are counted.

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
