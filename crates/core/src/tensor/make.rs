//! Tensors from nothing.

use rand::RngExt;
use rand_distr::{Distribution, StandardNormal, StandardUniform};

use super::{Tensor, element_count};
use crate::kernels::{DType, Element};
use crate::limits::MAX_ELEMENTS;
use crate::{Result, ensure, random, with_element, with_real};

impl Tensor {
    /// A row-major tensor from a function of the flat index.
    pub fn from_fn<T: Element>(shape: &[usize], mut value: impl FnMut(usize) -> T) -> Result<Self> {
        Self::build(shape, |out| {
            out.iter_mut().enumerate().for_each(|(index, out)| *out = value(index));
            Ok(())
        })
    }

    pub fn from_slice<T: Element>(values: &[T], shape: &[usize]) -> Result<Self> {
        let (given, needed) = (values.len(), element_count(shape)?);
        ensure!(given == needed, "got {given} values, but shape {shape:?} holds {needed}");
        Self::build(shape, |out| {
            out.copy_from_slice(values);
            Ok(())
        })
    }

    pub fn vector<T: Element>(values: &[T]) -> Result<Self> {
        Self::from_slice(values, &[values.len()])
    }

    pub fn scalar<T: Element>(value: T) -> Result<Self> {
        Self::from_slice(&[value], &[])
    }

    pub fn full(shape: &[usize], value: f64, dtype: DType) -> Result<Self> {
        with_element!(dtype, T => Self::from_fn(shape, |_| T::from_f64(value)))
    }

    pub fn zeros(shape: &[usize], dtype: DType) -> Result<Self> {
        Self::full(shape, 0.0, dtype)
    }

    /// Stored in the same order.
    pub fn zeros_like(&self) -> Result<Self> {
        Self::zeros(&[], self.dtype)?.copy_as(self.layout.packed()?)
    }

    pub fn eye(size: usize) -> Result<Self> {
        Self::from_fn(&[size, size], |index| f32::from(index % (size + 1) == 0))
    }

    pub fn arange(start: f64, end: f64, step: f64, dtype: DType) -> Result<Self> {
        let count = ((end - start) / step).ceil();
        ensure!(
            step.is_finite() && (0.0..=MAX_ELEMENTS as f64).contains(&count),
            "cannot count from {start} to {end} in steps of {step}; \
             the step must lead to the end within {MAX_ELEMENTS} values"
        );
        let value = |index| start + index as f64 * step;
        with_element!(dtype, T => Self::from_fn(&[count as usize], |at| T::from_f64(value(at))))
    }

    /// Includes both ends.
    pub fn linspace(start: f64, end: f64, count: usize, dtype: DType) -> Result<Self> {
        let value = |index| match index {
            0 => start,
            _ if index + 1 == count => end,
            _ => start + (end - start) * index as f64 / (count - 1) as f64,
        };
        with_element!(dtype, T => Self::from_fn(&[count], |index| T::from_f64(value(index))))
    }

    /// Uniform in `[0, 1)`.
    pub fn rand(shape: &[usize], dtype: DType) -> Result<Self> {
        with_real!(random_dtype(dtype)?, T => Self::drawn::<T>(shape, StandardUniform))
    }

    pub fn randn(shape: &[usize], dtype: DType) -> Result<Self> {
        with_real!(random_dtype(dtype)?, T => Self::drawn::<T>(shape, StandardNormal))
    }

    fn drawn<T: Element>(shape: &[usize], distribution: impl Distribution<T>) -> Result<Self> {
        random::with(|generator| Self::from_fn(shape, |_| generator.sample(&distribution)))
    }
}

fn random_dtype(dtype: DType) -> Result<DType> {
    ensure!(dtype.is_float(), "got dtype {dtype}; random values are FLOAT32 or FLOAT64");
    Ok(dtype)
}
