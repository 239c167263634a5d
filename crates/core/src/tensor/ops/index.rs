//! Ops that pick elements by a tensor of indices.

use std::iter::zip;

use crate::kernels::DType;
use crate::tensor::memory::UNBOUNDED;
use crate::tensor::{Dims, Place, Tensor, gpu, position};
use crate::{Result, bail, ensure, with_bits, with_real};

impl Tensor {
    /// One more than the largest value, if all are whole numbers from 0 on.
    pub(in crate::tensor) fn find_bound(&self) -> Result<usize> {
        let values = self.flat::<f32>()?;
        // From 2^24 on, a float could hide a fraction or a larger number.
        let bound = |value: &f32| match (0.0..16_777_216.0).contains(value) && value.fract() == 0.0
        {
            true => *value as usize + 1,
            false => UNBOUNDED,
        };
        let is_exact = self.dtype != DType::Float64;
        Ok(values.values().iter().map(bound).max().filter(|_| is_exact).unwrap_or(UNBOUNDED))
    }

    /// These values, of any dtype, as positions below `size`: row-major `INT64` on the CPU, and
    /// `INT32` on a GPU. With `wraps`, negative ones count from the end.
    pub fn positions(&self, size: usize, wraps: bool) -> Result<Self> {
        if self.is_outline() || self.bound() <= size {
            return Ok(self.converted(DType::Int32)?.bounded(self.bound()));
        }
        if !self.is_on_host() {
            let read = self.on_host()?;
            // The same tensor need not be read again.
            self.detach().bounded(read.find_bound()?);
            return read.positions(size, wraps)?.converted(DType::Int32)?.beside(self);
        }
        let given = self.flat::<f64>()?;
        Self::build(self.shape(), |out: &mut [i64]| {
            for (out, &index) in zip(out, given.values::<f64>()) {
                let is_usable = index as i64 as f64 == index && (wraps || index >= 0.0);
                match position(index as i64, size).filter(|_| is_usable) {
                    Some(found) => *out = found as i64,
                    None => bail!(
                        "got index {index} for a size of {size}; use whole numbers from 0 to {}",
                        size as i64 - 1
                    ),
                }
            }
            Ok(())
        })
    }

    pub fn index_select(&self, axis: i64, indices: &Self) -> Result<Self> {
        let (own, given) = (self.shape(), indices.shape());
        ensure!(!own.is_empty(), "a tensor of shape [] has no axis to select along");
        ensure!(given.len() <= 1, "got indices of shape {given:?}; give a flat list");
        ensure!(indices.dtype != DType::Bool, "got BOOL indices; give positions, or use where");
        let axis = self.axis(axis)?;
        let mut shape = Dims::from_slice(own);
        shape[axis] = indices.count();
        let (size, run) = (own[axis], own[axis + 1..].iter().product::<usize>());
        let (picked, outer) = (indices.positions(size, true)?, own[..axis].iter().product());
        if !(self.is_on_host() && picked.is_on_host()) {
            let mut along = Dims::from_elem(1, shape.len());
            along[axis] = shape[axis];
            return self.gather_remotely("index_select", axis, &picked.reshape(&along)?, &shape);
        }
        self.take_runs("index_select", &shape, run, move |visit| {
            for block in 0..outer {
                picked
                    .values::<i64>()
                    .iter()
                    .for_each(|at| visit((block * size + *at as usize) * run));
            }
        })
    }

    /// `result[i][j] = self[i][index[i][j]]` for axis 1, and likewise for the others.
    pub fn gather(&self, axis: i64, index: &Self) -> Result<Self> {
        let (axis, own, given) = (self.axis(axis)?, self.shape(), index.shape());
        let fits = zip(own, given).enumerate().all(|(at, (own, given))| at == axis || given <= own);
        ensure!(
            !own.is_empty() && own.len() == given.len() && fits,
            "got an index of shape {given:?} for {own:?}; it needs as many axes, \
             and no larger size except along axis {axis}"
        );
        let mut source = self.clone();
        for other in (0..own.len()).filter(|other| *other != axis && given[*other] != own[*other]) {
            source = source.narrow(other, 0, given[other])?;
        }
        let (size, count) = (own[axis], given[axis]);
        let (picked, inner) =
            (index.positions(size, true)?, given[axis + 1..].iter().product::<usize>());
        if !(self.is_on_host() && picked.is_on_host()) {
            return source.gather_remotely("gather", axis, &picked, given);
        }
        source.take_runs("gather", given, 1, move |visit| {
            let rows = picked.values::<i64>().chunks_exact(inner.max(1));
            for (row, picks) in rows.enumerate() {
                for (column, at) in picks.iter().enumerate() {
                    visit((row / count * size + *at as usize) * inner + column);
                }
            }
        })
    }

    /// `positions` are broadcast to `shape`. They may come from the CPU, as a script's list does.
    fn gather_remotely(
        &self,
        name: &'static str,
        axis: usize,
        positions: &Self,
        shape: &[usize],
    ) -> Result<Self> {
        let mut positions = positions.converted(DType::Int32)?;
        if positions.device().is_cpu() {
            positions = positions.beside(self)?;
        }
        let (place, positions) = (Place::shared_by(&[self, &positions])?, positions.expand(shape)?);
        let result = gpu::gather(self, axis, &positions, place.blank(shape, self.dtype)?)?;
        Ok(result.bounded(self.bound()).record_unary(name, self, |_| {
            let own = Dims::from_slice(self.shape());
            move |gradient| gradient.part_by_part(|part| gpu::scatter(part, axis, &positions, &own))
        }))
    }

    /// Strings together runs of `run` values, whose row-major offsets `starts` lists.
    fn take_runs(
        &self,
        name: &'static str,
        shape: &[usize],
        run: usize,
        starts: impl Fn(&mut dyn FnMut(usize)) + Send + Sync + 'static,
    ) -> Result<Self> {
        let source = self.row_major()?;
        let mut result = self.place().blank(shape, self.dtype)?;
        with_bits!(self.dtype, T => {
            let count = result.count();
            let (values, out) = (source.bits::<T>(), &mut result.buffer_mut().slice_mut()[..count]);
            let mut runs = out.chunks_exact_mut(run.max(1));
            starts(&mut |start| match runs.next() {
                Some([single]) => *single = values[start],
                Some(out) => out.copy_from_slice(&values[start..start + run]),
                None => {}
            });
        });
        Ok(result.record_unary(name, self, |_| {
            let own = Dims::from_slice(self.shape());
            move |gradient| {
                gradient.part_by_part(|gradient| {
                    let (gradient, mut sums) =
                        (gradient.row_major()?, Self::zeros(&own, gradient.dtype)?);
                    with_real!(gradient.dtype, T => {
                        let sums = sums.values_mut::<T>()?;
                        let mut runs = gradient.values::<T>().chunks_exact(run.max(1));
                        starts(&mut |start| {
                            let terms = runs.next().unwrap_or_default();
                            zip(&mut sums[start..], terms).for_each(|(sum, term)| *sum += term);
                        });
                    });
                    Ok(sums)
                })
            }
        }))
    }

    /// Adds a last axis of `classes`, with a 1 at each index.
    pub fn one_hot(&self, classes: usize) -> Result<Self> {
        let (picked, mut shape) = (self.positions(classes, false)?, Dims::from_slice(self.shape()));
        shape.push(classes);
        if !picked.is_on_host() {
            return gpu::one_hot(&picked, &shape);
        }
        Self::build(&shape, |out: &mut [i64]| {
            out.fill(0);
            for (row, class) in picked.values::<i64>().iter().enumerate() {
                out[row * classes + *class as usize] = 1;
            }
            Ok(())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tensor::gradient_check::check;

    #[test]
    fn repeated_indices_add_their_gradients() {
        let indices = Tensor::vector(&[2_i64, 0, 2, -1]).unwrap();
        check(&[&[2, 3, 2]], |x| x[0].index_select(1, &indices));
        check(&[&[3, 3]], |x| x[0].gather(0, &indices.reshape(&[2, 2])?));
        check(&[&[3, 3]], |x| x[0].gather(1, &indices.reshape(&[2, 2])?));
    }
}
