//! N-dimensional values that remember how they were computed.
//!
//! A [`Tensor`] is a value: its storage is shared and copied on write, so a recorded graph keeps
//! the numbers it saw. A [`Variable`] is a place that holds one, and can collect a gradient.

mod backward;
mod display;
pub(crate) mod gpu;
#[cfg(test)]
pub(crate) mod gradient_check;
mod graph;
mod layout;
mod lazy;
mod make;
mod memory;
mod ops;
mod shape;
mod strided;
mod variable;

use std::borrow::Cow;

pub use backward::Gradients;
use graph::Origin;
pub(crate) use graph::wanted;
pub use graph::{is_recording, no_grad};
use layout::Layout;
pub use lazy::{Expression, Op};
use memory::Memory;
pub(crate) use memory::{Download, Place};
use ndarray::{ArrayViewD, IxDyn, ShapeBuilder};
pub use ops::{Cell, Logical, Reduction};
pub use shape::{Dims, element_count, position};
pub use variable::Variable;

use crate::kernels::product::{Matrix, Panels};
use crate::kernels::{Buffer, DType, Element};
use crate::limits::check_room;
use crate::{Result, ensure, with_bits, with_element};

#[derive(Clone)]
pub struct Tensor {
    memory: Memory,
    dtype: DType,
    /// Whether it stands for a plain number, which yields to the dtype of any tensor of its kind.
    is_number: bool,
    layout: Layout,
    origin: Option<Origin>,
}

impl Tensor {
    #[inline]
    fn new(memory: Memory, dtype: DType, layout: Layout) -> Self {
        Self { memory, dtype, is_number: false, layout, origin: None }
    }

    /// `layout` must be dense and start at zero. The values are arbitrary until written.
    #[inline]
    fn unfilled(layout: Layout, dtype: DType) -> Result<Self> {
        let buffer = Buffer::new(layout.count().saturating_mul(dtype.bytes()))?;
        Ok(Self::new(Memory::Host(buffer), dtype, layout))
    }

    /// A row-major tensor. `fill` must write every value.
    #[inline]
    pub fn build<T: Element>(
        shape: &[usize],
        fill: impl FnOnce(&mut [T]) -> Result<()>,
    ) -> Result<Self> {
        let layout = Layout::row_major(shape)?;
        let count = layout.count();
        let mut buffer = Buffer::new(count * size_of::<T>())?;
        fill(&mut buffer.slice_mut()[..count])?;
        Ok(Self::new(Memory::Host(buffer), T::DTYPE, layout))
    }

    #[inline]
    pub fn shape(&self) -> &[usize] {
        self.layout.shape()
    }

    #[inline]
    pub fn rank(&self) -> usize {
        self.shape().len()
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.layout.count()
    }

    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// Of its first value in its storage.
    pub(crate) fn offset(&self) -> usize {
        self.layout.offset
    }

    /// Checks an axis, which counts from the end if negative. A 0-d tensor has axes 0 and -1.
    pub fn axis(&self, axis: i64) -> Result<usize> {
        shape::axis_among(axis, self.rank().max(1), self.shape())
    }

    /// The same values with no history.
    #[inline]
    pub fn detach(&self) -> Self {
        self.with_layout(self.layout.clone())
    }

    #[inline]
    fn with_layout(&self, layout: Layout) -> Self {
        Self::new(self.memory.clone(), self.dtype, layout)
    }

    /// Every op asks `is_on_host` before it comes here.
    #[inline]
    fn buffer(&self) -> &Buffer {
        let Memory::Host(buffer) = &self.memory else { unreachable!("a tensor on the CPU") };
        buffer
    }

    #[inline]
    fn buffer_mut(&mut self) -> &mut Buffer {
        let Memory::Host(buffer) = &mut self.memory else { unreachable!("a tensor on the CPU") };
        buffer
    }

    /// Like `storage`, for any type of the dtype's size.
    #[inline]
    fn bits<T: bytemuck::Pod>(&self) -> &[T] {
        &self.buffer().slice()[self.layout.offset..]
    }

    /// Like `values`, for any dtype.
    pub fn bytes(&self) -> &[u8] {
        let size = self.dtype.bytes();
        &self.buffer().slice()[self.layout.offset * size..][..self.count() * size]
    }

    /// From the first value to the end of the storage.
    #[inline]
    fn storage<T: Element>(&self) -> &[T] {
        assert_eq!(self.dtype, T::DTYPE);
        self.bits()
    }

    /// The values in storage order. Call it on the result of `flat`, or on a dense tensor on the CPU.
    #[inline]
    pub fn values<T: Element>(&self) -> &[T] {
        debug_assert!(self.layout.is_dense());
        &self.storage()[..self.count()]
    }

    /// The values in storage order, which are copied first if shared or scattered.
    #[inline]
    pub fn values_mut<T: Element>(&mut self) -> Result<&mut [T]> {
        assert_eq!(self.dtype, T::DTYPE);
        self.make_writable()?;
        let (offset, count) = (self.layout.offset, self.count());
        Ok(&mut self.buffer_mut().slice_mut()[offset..][..count])
    }

    /// Makes it dense, in storage of its own.
    #[inline]
    pub(crate) fn make_writable(&mut self) -> Result<()> {
        if self.is_unique() && self.layout.is_dense() { Ok(()) } else { self.unshare() }
    }

    #[cold]
    fn unshare(&mut self) -> Result<()> {
        let copy = self.copy_as(self.layout.packed()?)?;
        (self.memory, self.layout) = (copy.memory, copy.layout);
        Ok(())
    }

    fn view<T: Element>(&self) -> ArrayViewD<'_, T> {
        let view = match self.count() {
            0 => ArrayViewD::from_shape(self.shape(), &[]),
            _ => {
                let shape = IxDyn(self.shape()).strides(IxDyn(self.layout.strides()));
                ArrayViewD::from_shape(shape, self.storage())
            }
        };
        view.expect("a layout lies within its storage")
    }

    /// A rank-2 f32 tensor as an operand of the kernels.
    #[inline(always)]
    pub(crate) fn matrix(&self) -> Matrix<'_> {
        let (shape, strides) = (self.layout.shape(), self.layout.strides());
        Matrix::strided(self.storage(), [shape[0], shape[1]], [strides[0], strides[1]])
    }

    /// `[out, in]` weights packed for products with `rows` rows, if that pays. The copy is kept
    /// until the weights change.
    #[inline]
    pub(crate) fn panels(&self, rows: usize) -> Result<Option<&Panels>> {
        Panels::would_help(rows, &self.matrix().transposed()).then(|| self.packed()).transpose()
    }

    /// `panels`, which a single row gets too once the weights have stayed the same for a while.
    /// `right` is this tensor, transposed.
    #[inline]
    pub(crate) fn panels_for(&self, left: &Matrix, right: &Matrix) -> Result<Option<&Panels>> {
        /// Several times the calls that it takes to repay the packing.
        const PATIENCE: u32 = 64;
        let kept = self.buffer().panels().get();
        let pays = kept.is_none()
            && (Panels::would_help(left.size()[0], right)
                || Panels::would_help_one(left, right)
                    && self.buffer().request_panels() >= PATIENCE);
        if pays { self.packed().map(Some) } else { Ok(kept) }
    }

    fn packed(&self) -> Result<&Panels> {
        let kept = self.buffer().panels();
        match kept.get() {
            Some(panels) => Ok(panels),
            // Another thread may be faster, with the same result.
            None => Panels::new(&self.matrix().transposed()).map(|new| kept.get_or_init(|| new)),
        }
    }

    /// Broadcasts into new storage with the dense `layout`.
    fn copy_as(&self, layout: Layout) -> Result<Self> {
        let mut copy = self.place().unfilled(layout, self.dtype)?;
        copy.write_part(&copy.layout.clone(), self)?;
        Ok(copy.bounded(self.bound()))
    }

    /// Broadcasts `source` over a part of this tensor's storage, which must not be shared.
    fn write_part(&mut self, part: &Layout, source: &Self) -> Result<()> {
        let from = source.layout.expanded(part.shape())?;
        if !(self.is_on_host() && source.is_on_host()) {
            return gpu::copy(source, &self.with_layout(part.clone()));
        }
        with_bits!(self.dtype, T => {
            let to = &mut self.buffer_mut().slice_mut::<T>()[part.offset..];
            strided::copy(part.shape(), source.bits(), from.strides(), to, part.strides());
        });
        Ok(())
    }

    /// Broadcast to the shape of the dense `layout` and stored in its order, with no history.
    fn arranged(&self, layout: &Layout) -> Result<Self> {
        match self.layout.has_order_of(layout) {
            true => Ok(self.detach()),
            false => self.copy_as(layout.packed()?),
        }
    }

    #[inline]
    pub fn is_dense(&self) -> bool {
        self.layout.is_dense()
    }

    /// Whether `values` of both line up, in dtype and in order.
    #[inline]
    pub fn is_arranged_like(&self, other: &Self) -> bool {
        self.dtype == other.dtype && self.layout.has_order_of(&other.layout)
    }

    /// Stored so that `values` lines up with those of the dense tensor `other`.
    #[inline]
    pub fn arranged_like(self, other: &Self) -> Result<Self> {
        if self.layout.has_order_of(&other.layout) {
            Ok(self)
        } else {
            self.arranged(&other.layout)
        }
    }

    /// The same values in row-major order, with no history.
    #[inline]
    pub fn row_major(&self) -> Result<Self> {
        match self.layout.is_row_major() {
            true => Ok(self.detach()),
            false => self.copy_as(Layout::row_major(self.shape())?),
        }
    }

    /// The same values with no gaps or repeats in storage, in any order, with no history.
    #[inline]
    pub fn dense(&self) -> Result<Self> {
        if self.layout.is_dense() { Ok(self.detach()) } else { self.row_major() }
    }

    /// `dense`, without even a clone if it is so already.
    #[inline]
    pub(crate) fn as_dense(&self) -> Result<Cow<'_, Self>> {
        Ok(if self.layout.is_dense() { Cow::Borrowed(self) } else { Cow::Owned(self.row_major()?) })
    }

    /// Row-major and of `dtype`, with no history, on its own device.
    #[inline]
    pub fn row_major_as(&self, dtype: DType) -> Result<Self> {
        match self.dtype == dtype {
            true => self.row_major(),
            false => self.converted(dtype)?.row_major(),
        }
    }

    /// Row-major, of type `T` and on the CPU, with no history: ready for `values`.
    #[inline]
    pub fn flat<T: Element>(&self) -> Result<Self> {
        self.on_host()?.row_major_as(T::DTYPE)
    }

    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        let flat = self.flat::<T>()?;
        check_room(size_of::<T>() * flat.count())?;
        Ok(flat.values().to_vec())
    }

    pub fn item(&self) -> Result<f64> {
        let shape = self.shape();
        ensure!(
            self.count() == 1,
            "the tensor has shape {shape:?}; it must hold exactly one value"
        );
        let own = self.on_host()?;
        Ok(with_element!(own.dtype, T => own.storage::<T>()[0].as_f64()))
    }

    /// One index per axis, each counting from the end if negative.
    pub fn at(&self, indices: &[i64]) -> Result<f64> {
        self.with_layout(Layout::new(&[], &[], self.layout.offset_of(indices)?)).item()
    }
}
