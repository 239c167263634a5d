//! Ops that reduce along axes.

use ndarray::Axis;

use crate::kernels::{Binary, Comparison, Element, Number, Unary, reduce, update};
use crate::tensor::{Dims, Tensor, gpu};
use crate::{DType, Result, ensure, with_element, with_real, with_wide};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    Sum,
    Mean,
    Max,
    Min,
    /// Divides by n − 1.
    Variance,
    Std,
}

/// A set of axes, one bit each.
#[derive(Clone, Copy)]
struct Axes(u64);

impl Axes {
    const ALL: Self = Self(u64::MAX);

    fn contains(self, axis: usize) -> bool {
        self.0 >> axis & 1 == 1
    }

    /// How many elements are reduced into one.
    fn size_in(self, shape: &[usize]) -> usize {
        (0..shape.len()).filter(|axis| self.contains(*axis)).map(|axis| shape[axis]).product()
    }

    fn reduced(self, shape: &[usize], keep_dims: bool) -> Dims {
        let kept = (0..shape.len()).filter(|axis| keep_dims || !self.contains(*axis));
        kept.map(|axis| if self.contains(axis) { 1 } else { shape[axis] }).collect()
    }
}

impl Tensor {
    /// Reduces over `axes`, or over everything if there are none.
    pub fn reduce(&self, reduction: Reduction, axes: &[i64], keep_dims: bool) -> Result<Self> {
        let mut set = if axes.is_empty() { Axes::ALL } else { Axes(0) };
        for &axis in axes {
            let axis = self.axis(axis)?;
            ensure!(!set.contains(axis), "got axes {axes:?}; axis {axis} is named twice");
            set.0 |= 1 << axis;
        }
        self.reduce_over(reduction, set, keep_dims)
    }

    pub fn sum_all(&self) -> Result<Self> {
        self.reduce_over(Reduction::Sum, Axes::ALL, false)
    }

    pub fn mean_all(&self) -> Result<Self> {
        self.reduce_over(Reduction::Mean, Axes::ALL, false)
    }

    /// Undoes a broadcast from `shape`, by summing.
    pub fn sum_to(&self, shape: &[usize]) -> Result<Self> {
        let own = self.shape();
        let fits = shape.len() <= own.len()
            && shape.iter().rev().zip(own.iter().rev()).all(|(to, own)| to == own || *to == 1);
        ensure!(fits, "a gradient of shape {own:?} does not fit a tensor of {shape:?}");
        let added = own.len() - shape.len();
        let grown = (0..own.len()).filter(|&axis| axis < added || shape[axis - added] != own[axis]);
        match grown.fold(0, |set, axis| set | 1 << axis) {
            0 => Ok(self.clone()),
            set => self.reduce_over(Reduction::Sum, Axes(set), true)?.reshape(shape),
        }
    }

    fn reduce_over(&self, reduction: Reduction, axes: Axes, keep_dims: bool) -> Result<Self> {
        let dtype = self.dtype;
        match reduction {
            _ if dtype.is_half() => {
                self.widened(dtype)?.reduce_over(reduction, axes, keep_dims)?.cast(dtype)
            }
            Reduction::Sum | Reduction::Mean | Reduction::Variance if dtype.is_complex() => {
                let [a, b] = self.parts().map(|part| part.reduce_over(reduction, axes, keep_dims));
                if reduction == Reduction::Variance { a?.add(&b?) } else { Self::complex(&a?, &b?) }
            }
            Reduction::Max | Reduction::Min if dtype.is_complex() => Err(dtype.is_not("")),
            Reduction::Sum | Reduction::Mean => self.total(reduction, axes, keep_dims),
            Reduction::Max | Reduction::Min => self.extreme(reduction, axes, keep_dims),
            Reduction::Variance => {
                let centred = self.sub(&self.total(Reduction::Mean, axes, true)?)?;
                let squares = centred.square()?.total(Reduction::Sum, axes, keep_dims)?;
                squares.div(&squares.number(axes.size_in(self.shape()).saturating_sub(1) as f64)?)
            }
            Reduction::Std => {
                let variance = self.reduce_over(Reduction::Variance, axes, keep_dims)?;
                // Equal values get a gradient of zero, as in PyTorch, and not 0 / 0.
                let zero = variance.number(0.0)?;
                let is_flat = variance.compare(Comparison::Equal, &zero)?;
                Self::select(&is_flat, &zero, &variance)?.unary(Unary::Sqrt)
            }
        }
    }

    fn total(&self, reduction: Reduction, axes: Axes, keep_dims: bool) -> Result<Self> {
        let is_mean = reduction == Reduction::Mean;
        let dtype = match self.dtype {
            own if is_mean => own.or_float(),
            DType::UInt64 => DType::Int64,
            own => own.wide(),
        };
        let count = axes.size_in(self.shape()) as f64;
        let result = if self.is_on_host() {
            let mut sums =
                with_wide!(dtype, T => self.fold(axes, keep_dims, T::default(), T::plus))?;
            if is_mean {
                with_real!(dtype, T => update(sums.values_mut::<T>()?, move |sum| sum / count as T));
            }
            sums
        } else {
            let sum = gpu::Fold::new(Binary::Add, self.device().nearest(dtype));
            let fold = gpu::Fold { divisor: is_mean.then_some(count), ..sum };
            fold.over(self, axes.0)?.reshape(&axes.reduced(self.shape(), keep_dims))?
        };
        Ok(result.record_unary(if is_mean { "mean" } else { "sum" }, self, |_| {
            let shape = Dims::from_slice(self.shape());
            move |gradient| {
                let share = if is_mean { gradient.scale(1.0 / count)? } else { gradient };
                share.reshape(&axes.reduced(&shape, true))?.expand(&shape)
            }
        }))
    }

    fn extreme(&self, reduction: Reduction, axes: Axes, keep_dims: bool) -> Result<Self> {
        let (shape, is_max) = (self.shape(), reduction == Reduction::Max);
        ensure!(axes.size_in(shape) > 0, "shape {shape:?} has no values to choose from");
        let result = if self.is_on_host() {
            // An infinity becomes an end of the range, but for the lower end of an unsigned one.
            let least = if self.dtype.is_unsigned() { 0.0 } else { f64::NEG_INFINITY };
            with_wide!(self.dtype.wide(), T => match is_max {
                true => self.fold(axes, keep_dims, T::from_f64(least), T::larger),
                false => self.fold(axes, keep_dims, T::from_f64(f64::INFINITY), T::smaller),
            })?
        } else {
            let join = if is_max { Binary::Maximum } else { Binary::Minimum };
            let extremes = gpu::Fold::new(join, self.dtype).over(self, axes.0)?;
            extremes.reshape(&axes.reduced(shape, keep_dims))?
        };
        let name = if is_max { "max" } else { "min" };
        Ok(result.converted(self.dtype)?.record_unary(name, self, |result| {
            let (values, result) = (self.detach(), result.detach());
            // Ties share the gradient, as in PyTorch's `amax`.
            move |gradient| {
                let kept = axes.reduced(values.shape(), true);
                let winners = values.compare(Comparison::Equal, &result.reshape(&kept)?)?;
                let winners = winners.converted(gradient.dtype)?;
                let ties = winners.total(Reduction::Sum, axes, true)?;
                winners.mul(&gradient.reshape(&kept)?.div(&ties)?)
            }
        }))
    }

    /// Records nothing.
    fn fold<T: Element>(
        &self,
        axes: Axes,
        keep_dims: bool,
        start: T,
        join: impl Fn(T, T) -> T + Copy,
    ) -> Result<Self> {
        let (shape, mut source) = (self.shape(), self.converted(T::DTYPE)?);
        let (size, is_reduced) = (axes.size_in(shape), |axis: &usize| axes.contains(*axis));
        let first = (0..shape.len()).find(is_reduced).unwrap_or(0);
        let end = (0..shape.len()).rfind(is_reduced).map_or(0, |last| last + 1);
        let mut inner = shape[end..].iter().product();
        if !(first..end).all(|axis| is_reduced(&axis)) {
            let mut order: Dims = (0..shape.len()).collect();
            order.sort_by_key(is_reduced);
            (source, inner) = (source.permuted(&order), 1);
        }
        let source = if size == self.count() { source.dense()? } else { source.row_major()? };
        Self::build(&axes.reduced(shape, keep_dims), |out: &mut [T]| {
            for (block, out) in out.chunks_exact_mut(inner.max(1)).enumerate() {
                let rows = &source.values()[block * size * inner..][..size * inner];
                reduce::fold_rows(rows, out, start, join);
            }
            Ok(())
        })
    }

    /// The first position of the largest or smallest value along an axis. NaN beats all.
    pub fn arg_extreme(&self, largest: bool, axis: i64) -> Result<Self> {
        let (axis, shape) = (self.axis(axis)?, self.shape());
        if shape.is_empty() {
            return self.unsqueeze(0)?.arg_extreme(largest, 0);
        }
        ensure!(shape[axis] > 0, "shape {shape:?} has no values to choose from along axis {axis}");
        if !self.is_on_host() {
            return gpu::arg_extreme(self, largest, axis);
        }
        Self::build(&Axes(1 << axis).reduced(shape, false), |out: &mut [i64]| {
            with_element!(self.dtype, T => {
                let view = self.view::<T>();
                for (out, lane) in out.iter_mut().zip(view.lanes(Axis(axis))) {
                    let mut best = (0, lane[0]);
                    for (index, &value) in (0..).zip(lane) {
                        let wins = if largest { value > best.1 } else { value < best.1 };
                        if wins || (value.is_unordered() && !best.1.is_unordered()) {
                            best = (index, value);
                        }
                    }
                    *out = best.0;
                }
            });
            Ok(())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Reduction::*;
    use crate::tensor::gradient_check::check;

    #[test]
    fn derivatives_match_finite_differences() {
        for reduction in [Sum, Mean, Max, Min, Variance, Std] {
            for (axes, keep_dims) in [(&[][..], false), (&[1], true), (&[0, -1], false)] {
                check(&[&[2, 3, 4]], |x| x[0].transpose()?.reduce(reduction, axes, keep_dims));
            }
        }
    }
}
