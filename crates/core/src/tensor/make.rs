//! Tensors from nothing.

use rand::RngExt;
use rand_distr::{Distribution, StandardNormal, StandardUniform};

use super::layout::Layout;
use super::{Tensor, element_count, gpu};
use crate::kernels::{DType, Element, Unary};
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

    /// Row-major, from the values' bytes in this machine's order.
    pub fn from_bytes(bytes: &[u8], shape: &[usize], dtype: DType) -> Result<Self> {
        let mut tensor = Self::unfilled(Layout::row_major(shape)?, dtype)?;
        ensure!(bytes.len() == tensor.bytes().len(), "{} bytes do not make {shape:?}", bytes.len());
        tensor.buffer_mut().slice_mut()[..bytes.len()].copy_from_slice(bytes);
        Ok(tensor)
    }

    /// Like `from_fn`, for any dtype.
    #[inline]
    fn of_dtype(shape: &[usize], dtype: DType, value: impl Fn(usize) -> f64) -> Result<Self> {
        with_element!(dtype.real(), T => Self::from_fn(shape, |index| T::from_f64(value(index))))?
            .into_dtype(dtype)
    }

    pub fn full(shape: &[usize], value: f64, dtype: DType) -> Result<Self> {
        Self::of_dtype(shape, dtype, |_| value)
    }

    /// `full`, with this tensor's dtype and on its device.
    #[inline]
    pub fn full_beside(&self, shape: &[usize], value: f64) -> Result<Self> {
        if self.is_on_host() {
            return Self::full(shape, value, self.dtype);
        }
        let full = self.place().blank(shape, self.dtype)?;
        gpu::copy(&Self::full(&[], value, self.dtype)?, &full).map(|()| full)
    }

    /// Floats that `draw` makes on the CPU, with this tensor's shape and on its device.
    pub fn drawn_like(&self, draw: fn(&[usize], DType) -> Result<Self>) -> Result<Self> {
        match self.is_outline() {
            true => self.place().blank(self.shape(), self.dtype.or_float()),
            false => draw(self.shape(), self.dtype.or_float())?.beside(self),
        }
    }

    pub fn zeros(shape: &[usize], dtype: DType) -> Result<Self> {
        Self::full(shape, 0.0, dtype)
    }

    /// Stored in the same order.
    pub fn zeros_like(&self) -> Result<Self> {
        let layout = self.layout.packed()?;
        Ok(Self { layout, ..self.full_beside(self.shape(), 0.0)? })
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
        Self::of_dtype(&[count as usize], dtype, |index| start + index as f64 * step)
    }

    /// Includes both ends.
    pub fn linspace(start: f64, end: f64, count: usize, dtype: DType) -> Result<Self> {
        let value = |index| match index {
            0 => start,
            _ if index + 1 == count => end,
            _ => start + (end - start) * index as f64 / (count - 1) as f64,
        };
        Self::of_dtype(&[count], dtype, value)
    }

    /// Uniform in `[0, 1)`.
    pub fn rand(shape: &[usize], dtype: DType) -> Result<Self> {
        if dtype.is_half() {
            // Rounding to the nearest could give 1.
            let steps = if dtype == DType::Float16 { 2048.0 } else { 256.0 };
            let whole = Self::rand(shape, DType::Float32)?.scale(steps)?.unary(Unary::Floor)?;
            return whole.scale(steps.recip())?.converted(dtype);
        }
        Self::drawn(shape, dtype, StandardUniform)
    }

    /// The variance is 1 for complex values too, as in PyTorch.
    pub fn randn(shape: &[usize], dtype: DType) -> Result<Self> {
        let drawn = Self::drawn(shape, dtype, StandardNormal)?;
        if dtype.is_complex() { drawn.scale(std::f64::consts::FRAC_1_SQRT_2) } else { Ok(drawn) }
    }

    fn drawn<D>(shape: &[usize], dtype: DType, distribution: D) -> Result<Self>
    where
        D: Distribution<f32> + Distribution<f64>,
    {
        ensure!(
            dtype.has_fractions(),
            "got dtype {dtype}; random values are floats, such as FLOAT32"
        );
        let part = || {
            with_real!(dtype.real().wide(), T => {
                random::with(|generator| Self::from_fn::<T>(shape, |_| generator.sample(&distribution)))
            })
        };
        if dtype.is_complex() {
            Self::complex(&part()?, &part()?)
        } else {
            part()?.into_dtype(dtype)
        }
    }
}
