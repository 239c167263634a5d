//! What all elementwise ops share: promotion, conversion and broadcasting.

use std::borrow::Cow;

use crate::kernels::{DType, Element, vectorized};
use crate::tensor::layout::Layout;
use crate::tensor::shape::{broadcast, dims};
use crate::tensor::{Tensor, gpu};
use crate::{Result, with_element};

/// Values per call of a kernel when an operand is a single number, repeated.
pub const CHUNK: usize = 512;

/// As in PyTorch: a 0-d tensor counts only if it is of a higher kind (bool, integer, float,
/// complex) than those with axes, and a plain number only if it is higher than both.
#[inline]
pub fn promoted(operands: &[&Tensor]) -> DType {
    let first = operands[0].dtype;
    if operands.iter().all(|operand| operand.dtype == first) {
        return first;
    }
    let widest = |tier: usize| {
        let tier_of = |x: &Tensor| usize::from(x.rank() == 0) + usize::from(x.is_number);
        operands.iter().filter(|x| tier_of(x) == tier).map(|x| x.dtype).reduce(DType::promote)
    };
    (0..3).filter_map(widest).reduce(DType::promote_weakly).unwrap_or(first)
}

/// For a result in the shape that all broadcast to. Following an operand's order saves rearranging
/// it, as for transposed weights.
pub fn layout_for(operands: &[&Tensor]) -> Result<Layout> {
    let mut shape = dims(operands[0].shape());
    for operand in &operands[1..] {
        shape = broadcast(&shape, operand.shape())?;
    }
    match operands.iter().find(|operand| operand.shape() == shape.as_slice()) {
        Some(operand) => operand.layout.packed(),
        None => Layout::row_major(&shape),
    }
}

/// Converts an operand and arranges it as `layout` is. A single number becomes one chunk of copies.
#[inline]
pub fn prepare<T: Element>(operand: &mut Cow<Tensor>, layout: &Layout) -> Result<()> {
    if operand.dtype != T::DTYPE {
        *operand = Cow::Owned(operand.converted(T::DTYPE)?);
    }
    if operand.count() == 1 && layout.count() > 1 {
        let value = operand.storage::<T>()[0];
        *operand = Cow::Owned(Tensor::from_fn(&[layout.count().min(CHUNK)], |_| value)?);
    } else if !operand.layout.has_order_of(layout) {
        *operand = Cow::Owned(operand.arranged(layout)?);
    }
    Ok(())
}

type Kernel<'a, T, Out, const N: usize> = &'a dyn Fn([&[T]; N], &mut [Out]);

/// Converts and broadcasts the operands, and hands `kernel` matching slices of them.
pub fn map<T: Element, Out: Element, const N: usize>(
    operands: [&Tensor; N],
    kernel: Kernel<T, Out, N>,
) -> Result<Tensor> {
    let first = operands[0];
    if first.is_dense()
        && operands.iter().all(|operand| operand.is_arranged_like(first))
        && first.dtype == T::DTYPE
    {
        return apply(operands, first.layout.packed()?, kernel);
    }
    let (layout, mut ready) = (layout_for(&operands)?, operands.map(Cow::Borrowed));
    ready.iter_mut().try_for_each(|operand| prepare::<T>(operand, &layout))?;
    apply(std::array::from_fn(|index| &*ready[index]), layout, kernel)
}

/// Each operand is arranged as `layout` is, or is one chunk of a repeated number.
fn apply<T: Element, Out: Element, const N: usize>(
    operands: [&Tensor; N],
    layout: Layout,
    kernel: Kernel<T, Out, N>,
) -> Result<Tensor> {
    let (slices, count) = (operands.map(Tensor::values::<T>), layout.count());
    let mut result = Tensor::unfilled(layout, Out::DTYPE)?;
    for (index, out) in result.values_mut::<Out>()?.chunks_mut(CHUNK).enumerate() {
        let start = |values: &[T]| if values.len() == count { index * CHUNK } else { 0 };
        kernel(slices.map(|values| &values[start(values)..][..out.len()]), out);
    }
    Ok(result)
}

fn convert<From: Element, To: Element>(values: &[From], out: &mut [To]) {
    vectorized::<From, _>(
        #[inline(always)]
        move || {
            for (out, value) in out.iter_mut().zip(values) {
                *out = value.cast();
            }
        },
    );
}

impl Tensor {
    /// The values as `dtype`, with no history. It refuses to drop imaginary parts.
    #[inline]
    pub fn converted(&self, dtype: DType) -> Result<Self> {
        if dtype == self.dtype { Ok(self.detach()) } else { self.convert(dtype) }
    }

    #[inline]
    pub(crate) fn into_dtype(self, dtype: DType) -> Result<Self> {
        if dtype == self.dtype { Ok(self) } else { self.convert(dtype) }
    }

    fn convert(&self, dtype: DType) -> Result<Self> {
        if dtype.is_complex() || self.dtype.is_complex() {
            return self.detach().convert_complex(dtype);
        }
        if !self.is_on_host() {
            return gpu::convert(self, dtype);
        }
        let source = self.as_dense()?;
        let mut result = Self::unfilled(source.layout.packed()?, dtype)?;
        with_element!(self.dtype, From => with_element!(dtype, To => {
            convert::<From, To>(source.values(), result.values_mut()?);
        }));
        Ok(result)
    }

    /// As in PyTorch, a complex number keeps only its real part.
    pub fn cast(&self, dtype: DType) -> Result<Self> {
        if dtype == self.dtype {
            return Ok(self.clone());
        }
        if self.dtype.is_complex() && !dtype.is_complex() && dtype != DType::Bool {
            return self.real()?.cast(dtype);
        }
        Ok(self.converted(dtype)?.record_unary("cast", self, |_| Ok))
    }

    /// As an operand of an op in the dtype `half`, which is computed in 32 bits.
    pub(crate) fn widened(&self, half: DType) -> Result<Self> {
        if self.is_number { Ok(self.clone()) } else { self.cast(half)?.cast(DType::Float32) }
    }

    /// `cast`, without even a clone if the dtype is right.
    #[inline]
    pub fn as_dtype(&self, dtype: DType) -> Result<Cow<'_, Self>> {
        Ok(if dtype == self.dtype { Cow::Borrowed(self) } else { Cow::Owned(self.cast(dtype)?) })
    }

    /// A plain number as an operand beside this tensor: it raises the dtype only to another kind.
    pub fn number<T: Element>(&self, value: T) -> Result<Self> {
        let mut number = match self.dtype.real() {
            DType::Float64 => Self::scalar(value.as_f64()),
            own if own.is_float() || T::DTYPE.is_float() => Self::scalar(value.cast::<f32>()),
            DType::Bool if T::DTYPE == DType::Bool => Self::scalar(value),
            _ => Self::scalar(value.cast::<i64>()),
        }?;
        number.is_number = true;
        Ok(number)
    }
}
