//! Ops that rearrange axes. Most give a view, without copying.

use crate::limits::MAX_RANK;
use crate::tensor::layout::Layout;
use crate::tensor::shape::axis_among;
use crate::tensor::{Dims, Tensor, element_count};
use crate::{Result, bail, ensure};

impl Tensor {
    pub fn reshape(&self, shape: &[usize]) -> Result<Self> {
        let (own, count) = (self.shape(), self.count());
        if own == shape {
            return Ok(self.clone());
        }
        let mut layout = Layout::row_major(shape)?;
        let needed = layout.count();
        ensure!(count == needed, "shape {own:?} has {count} values, but {shape:?} holds {needed}");
        let mut result = self.row_major()?;
        layout.offset = result.layout.offset;
        result.layout = layout;
        Ok(result.record_unary("reshape", self, |_| {
            let own = Dims::from_slice(own);
            move |gradient| gradient.reshape(&own)
        }))
    }

    /// `reshape`, where one size may be -1 for whatever is left.
    pub fn reshape_inferring(&self, sizes: &[i64]) -> Result<Self> {
        let unknowns = sizes.iter().filter(|size| **size < 0).count();
        ensure!(
            unknowns <= 1 && sizes.iter().all(|size| *size >= -1),
            "got shape {sizes:?}; sizes cannot be negative, but for one -1"
        );
        let mut shape: Dims = sizes.iter().map(|size| size.unsigned_abs() as usize).collect();
        if let Some(unknown) = sizes.iter().position(|size| *size < 0) {
            let (known, own, count) = (element_count(&shape)?, self.shape(), self.count());
            ensure!(
                known > 0 && count.is_multiple_of(known),
                "shape {own:?} has {count} values, which no size for the -1 in {sizes:?} fits"
            );
            shape[unknown] = count / known;
        }
        self.reshape(&shape)
    }

    pub fn flatten(&self) -> Result<Self> {
        self.reshape(&[self.count()])
    }

    /// `axes` must hold each axis once.
    pub(crate) fn permuted(&self, axes: &[usize]) -> Self {
        self.with_layout(self.layout.permuted(axes)).record_unary("permute", self, |_| {
            let mut inverse: Dims = (0..axes.len()).collect();
            inverse.sort_unstable_by_key(|index| axes[*index]);
            move |gradient| Ok(gradient.permuted(&inverse))
        })
    }

    pub fn permute(&self, axes: &[i64]) -> Result<Self> {
        let order = axes.iter().map(|axis| self.axis(*axis)).collect::<Result<Dims>>()?;
        ensure!(
            order.len() == self.rank() && (0..self.rank()).all(|axis| order.contains(&axis)),
            "got axes {axes:?} for shape {:?}; name each axis once",
            self.shape()
        );
        Ok(self.permuted(&order))
    }

    pub fn swap_axes(&self, first: i64, second: i64) -> Result<Self> {
        let (first, second) = (self.axis(first)?, self.axis(second)?);
        if first == second {
            return Ok(self.clone());
        }
        let mut order: Dims = (0..self.rank()).collect();
        order.swap(first, second);
        Ok(self.permuted(&order))
    }

    /// Swaps the last two axes. A vector or a number stays as it is.
    pub fn transpose(&self) -> Result<Self> {
        if self.rank() < 2 { Ok(self.clone()) } else { self.swap_axes(-2, -1) }
    }

    pub fn unsqueeze(&self, axis: i64) -> Result<Self> {
        let axis = axis_among(axis, self.rank() + 1, self.shape())?;
        ensure!(self.rank() < MAX_RANK, "a tensor has at most {MAX_RANK} axes");
        let result = self.with_layout(self.layout.with_axes(|axes| axes.insert(axis, 1)));
        Ok(result
            .record_unary("unsqueeze", self, |_| move |gradient| gradient.squeeze(axis as i64)))
    }

    /// Drops the axis if its size is 1, as in PyTorch.
    pub fn squeeze(&self, axis: i64) -> Result<Self> {
        let axis = self.axis(axis)?;
        if self.shape().get(axis) != Some(&1) {
            return Ok(self.clone());
        }
        let result = self.with_layout(self.layout.with_axes(|axes| _ = axes.remove(axis)));
        Ok(result
            .record_unary("squeeze", self, |_| move |gradient| gradient.unsqueeze(axis as i64)))
    }

    pub fn expand(&self, shape: &[usize]) -> Result<Self> {
        Ok(self.with_layout(self.layout.expanded(shape)?).record_unary("expand", self, |_| Ok))
    }

    /// `expand`, where -1 keeps an axis's size.
    pub fn expand_keeping(&self, sizes: &[i64]) -> Result<Self> {
        let mut own = self.shape().iter().rev();
        let mut shape = Dims::new();
        for &size in sizes.iter().rev() {
            shape.push(match (size, own.next()) {
                (0.., _) => size as usize,
                (-1, Some(own)) => *own,
                _ => bail!("got {sizes:?} for shape {:?}; -1 keeps an existing size", self.shape()),
            });
        }
        shape.reverse();
        self.expand(&shape)
    }

    /// Tiles the tensor `counts[axis]` times along each axis. Extra counts add leading axes.
    pub fn repeat(&self, counts: &[usize]) -> Result<Self> {
        let own = self.shape();
        ensure!(
            counts.len() >= own.len(),
            "got counts {counts:?} for shape {own:?}; give one per axis"
        );
        let mut shape = Dims::from_elem(1, counts.len() - own.len());
        shape.extend_from_slice(own);
        let whole: Dims = shape.iter().zip(counts).map(|(a, b)| a.saturating_mul(*b)).collect();
        element_count(&whole)?;
        let mut result = self.reshape(&shape)?;
        for (axis, &count) in counts.iter().enumerate().filter(|(_, count)| **count != 1) {
            let (before, after) = (shape[..axis].iter().product(), shape[axis..].iter().product());
            shape[axis] *= count;
            let copies = result.reshape(&[before, 1, after])?.expand(&[before, count, after])?;
            result = copies.reshape(&shape)?;
        }
        Ok(result)
    }

    /// As Python slices: negative positions count from the end, and both ends are clamped.
    pub fn slice(&self, axis: i64, start: i64, end: i64, step: i64) -> Result<Self> {
        ensure!(self.rank() > 0, "a tensor of shape [] has no axis to slice");
        ensure!(step > 0, "got a step of {step}; it must be at least 1");
        let (axis, step) = (self.axis(axis)?, step as usize);
        let size = self.shape()[axis] as i64;
        let [start, end] =
            [start, end].map(|at| (at + if at < 0 { size } else { 0 }).clamp(0, size));
        let count = ((end - start).max(0) as usize).div_ceil(step);
        let part = move |whole: &Layout| whole.sliced(axis, start as usize, count, step);
        Ok(self.with_layout(part(&self.layout)).record_unary("slice", self, |_| {
            let shape = Dims::from_slice(self.shape());
            move |gradient| {
                let mut whole = gradient.full_beside(&shape, 0.0)?;
                whole.write_part(&part(&whole.layout), &gradient)?;
                Ok(whole)
            }
        }))
    }

    /// `count` positions along an axis, from `start`.
    pub fn narrow(&self, axis: usize, start: usize, count: usize) -> Result<Self> {
        if start == 0 && self.shape().get(axis) == Some(&count) {
            return Ok(self.clone());
        }
        self.slice(axis as i64, start as i64, (start + count) as i64, 1)
    }
}

#[cfg(test)]
mod tests {
    use crate::tensor::gradient_check::check;

    #[test]
    fn derivatives_match_finite_differences() {
        check(&[&[2, 3, 4]], |x| x[0].permute(&[2, 0, 1])?.reshape_inferring(&[-1, 6]));
        check(&[&[2, 1, 4]], |x| x[0].squeeze(1)?.unsqueeze(-1)?.expand_keeping(&[3, -1, 4, 2]));
        check(&[&[2, 3]], |x| x[0].transpose()?.repeat(&[2, 1, 3]));
        check(&[&[2, 7]], |x| x[0].slice(-1, 1, -1, 2));
    }
}
