//! Where a tensor's values are, and the way from one device to another.

use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use triomphe::Arc;

use super::Tensor;
use super::layout::Layout;
use crate::kernels::{Buffer, DType};
use crate::{Device, Result, ensure};

#[derive(Clone)]
pub(super) enum Memory {
    Host(Buffer),
    Gpu(Arc<Remote>),
    /// No values at all. Ops on such tensors check their operands, and give only a shape and a dtype.
    Outline(Device),
}

pub(super) struct Remote {
    pub buffer: noggin_gpu::Buffer,
    /// The values that it has room for.
    pub count: usize,
    /// All are whole numbers from 0 to below this, so that they need not be read to serve as indices.
    pub bound: AtomicUsize,
}

pub(super) const UNBOUNDED: usize = usize::MAX;

/// WGSL has nothing smaller than 32 bits, so a GPU holds the small dtypes in those.
pub(super) fn held_as(dtype: DType) -> DType {
    match dtype.bytes() {
        4.. => dtype,
        _ if dtype.is_float() => DType::Float32,
        _ if dtype.is_unsigned() => DType::UInt32,
        _ => DType::Int32,
    }
}

/// Where an op runs that does not run on slices.
#[derive(Clone)]
pub(crate) struct Place {
    pub device: Device,
    pub is_outline: bool,
}

impl Place {
    /// `None` if all are on the CPU. As in PyTorch, a single number there goes with any device.
    #[inline]
    pub fn of(operands: &[&Tensor]) -> Result<Option<Self>> {
        match operands.iter().all(|operand| operand.is_on_host()) {
            true => Ok(None),
            false => Self::shared_by(operands).map(Some),
        }
    }

    pub fn shared_by(operands: &[&Tensor]) -> Result<Self> {
        let placed = operands.iter().filter(|it| it.rank() > 0 || !it.device().is_cpu());
        let mut devices = placed.map(|operand| operand.device());
        let device = devices.next().unwrap_or_default();
        devices.try_for_each(|other| {
            let names = || [&device, &other].map(Device::to_string);
            ensure!(
                other == device || names()[0] != names()[1],
                "got a tensor from before {device} was lost; load it again"
            );
            ensure!(other == device, "got tensors on {device} and on {other}; move one with to()");
            Ok(())
        })?;
        Ok(Self { device, is_outline: operands.iter().any(|operand| operand.is_outline()) })
    }

    pub fn check_holds(&self, dtype: DType) -> Result<()> {
        let Self { device, .. } = self;
        ensure!(device.holds(dtype), "{device} has no {dtype}; cast to 32 bits, or use the CPU");
        Ok(())
    }

    /// `layout` must be dense and start at zero. The values are arbitrary until written.
    pub(super) fn unfilled(&self, layout: Layout, dtype: DType) -> Result<Tensor> {
        self.check_holds(dtype)?;
        let count = layout.count();
        let memory = match &self.device {
            device if self.is_outline => Memory::Outline(device.clone()),
            Device::Cpu => return Tensor::unfilled(layout, dtype),
            Device::Gpu(gpu) => {
                let buffer = gpu.allocate(count as u64 * held_as(dtype).bytes() as u64)?;
                Memory::Gpu(Arc::new(Remote { buffer, count, bound: UNBOUNDED.into() }))
            }
        };
        Ok(Tensor::new(memory, dtype, layout))
    }

    /// A row-major one.
    pub fn blank(&self, shape: &[usize], dtype: DType) -> Result<Tensor> {
        self.unfilled(Layout::row_major(shape)?, dtype)
    }
}

impl Tensor {
    /// Whether its values can be read as a slice.
    #[inline]
    pub fn is_on_host(&self) -> bool {
        matches!(self.memory, Memory::Host(_))
    }

    pub(crate) fn is_outline(&self) -> bool {
        matches!(self.memory, Memory::Outline(_))
    }

    #[inline]
    pub fn device(&self) -> Device {
        match &self.memory {
            Memory::Host(_) => Device::Cpu,
            Memory::Gpu(remote) => Device::Gpu(remote.buffer.gpu().clone()),
            Memory::Outline(device) => device.clone(),
        }
    }

    pub(crate) fn place(&self) -> Place {
        Place { device: self.device(), is_outline: self.is_outline() }
    }

    /// Its shape, its dtype and its device, with no values and no history.
    pub fn outline(&self) -> Self {
        Self { memory: Memory::Outline(self.device()), is_number: self.is_number, ..self.detach() }
    }

    /// Whether writing to it would change no other tensor.
    #[inline]
    pub(super) fn is_unique(&self) -> bool {
        match &self.memory {
            Memory::Host(buffer) => buffer.is_unique(),
            Memory::Gpu(remote) => remote.is_unique(),
            Memory::Outline(_) => true,
        }
    }

    /// The values that its storage has room for.
    pub(super) fn capacity(&self) -> usize {
        match &self.memory {
            Memory::Host(buffer) => buffer.slice::<u8>().len() / self.dtype.bytes(),
            Memory::Gpu(remote) => remote.count,
            Memory::Outline(_) => 0,
        }
    }

    pub(super) fn bound(&self) -> usize {
        match &self.memory {
            Memory::Gpu(remote) => remote.bound.load(Relaxed),
            _ => UNBOUNDED,
        }
    }

    /// Notes that all its values are whole numbers from 0 to below `bound`.
    pub(super) fn bounded(self, bound: usize) -> Self {
        if let Memory::Gpu(remote) = &self.memory
            && self.is_dense()
            && self.count() == remote.count
        {
            remote.bound.store(bound, Relaxed);
        }
        self
    }

    /// The same values on `device`. Gradients come back through it.
    #[inline]
    pub fn to(&self, device: &Device) -> Result<Self> {
        if self.device() == *device {
            return Ok(self.clone());
        }
        Ok(self.moved(device)?.record_unary("to", self, |_| Ok))
    }

    /// `to` the device of `other`, without even a clone if it is there.
    #[inline]
    pub fn beside(self, other: &Self) -> Result<Self> {
        if self.is_on_host() && other.is_on_host() { Ok(self) } else { self.to(&other.device()) }
    }

    /// For reading. From a GPU, it waits for all that has been asked of that.
    #[inline]
    pub fn on_host(&self) -> Result<Cow<'_, Self>> {
        Ok(if self.is_on_host() {
            Cow::Borrowed(self)
        } else {
            Cow::Owned(self.download()?.wait()?)
        })
    }

    /// `on_host` for tensors of one dtype and device, with a single wait for all.
    #[inline]
    pub fn read_together<const N: usize>(mut all: [Self; N]) -> Result<[Self; N]> {
        if !all.iter().all(Self::is_on_host) {
            let flat = all.iter().map(|tensor| tensor.detach().flatten());
            let joined = Self::concat(&flat.collect::<Result<Vec<_>>>()?, 0)?.download()?.wait()?;
            let mut start = 0;
            for tensor in &mut all {
                *tensor = joined.narrow(0, start, tensor.count())?.reshape(tensor.shape())?;
                start += tensor.count();
            }
        }
        Ok(all)
    }

    /// Keeps the order in storage, which layers rely on.
    fn moved(&self, device: &Device) -> Result<Self> {
        let place = Place { device: device.clone(), is_outline: self.is_outline() };
        place.check_holds(self.dtype)?;
        if place.is_outline {
            return place.unfilled(self.layout.packed()?, self.dtype);
        }
        let own = self.on_host()?.dense()?;
        let Device::Gpu(gpu) = device else { return Ok(own) };
        let buffer = gpu.upload(own.converted(held_as(own.dtype))?.bytes())?;
        let bound = if own.dtype.is_integer() { own.find_bound()? } else { UNBOUNDED };
        let remote = Remote { buffer, count: own.count(), bound: bound.into() };
        Ok(Self::new(Memory::Gpu(Arc::new(remote)), own.dtype, own.layout.packed()?))
    }

    /// Starts to read it from its GPU.
    pub(crate) fn download(&self) -> Result<Download> {
        let dense = self.dense()?;
        let Memory::Gpu(remote) = &dense.memory else {
            crate::bail!("a lazy tensor's values are needed here; call eval() on it first");
        };
        let size = held_as(self.dtype).bytes() as u64;
        let (start, bytes) = (dense.layout.offset as u64 * size, dense.count() as u64 * size);
        let reading = (bytes > 0).then(|| remote.buffer.read(start, bytes)).transpose()?;
        Ok(Download { reading, layout: dense.layout.packed()?, dtype: self.dtype })
    }
}

/// A tensor that is on its way to the CPU.
pub(crate) struct Download {
    reading: Option<noggin_gpu::Reading>,
    layout: Layout,
    dtype: DType,
}

impl Download {
    pub fn wait(self) -> Result<Tensor> {
        let mut held = Tensor::unfilled(self.layout, held_as(self.dtype))?;
        let out = held.buffer_mut().slice_mut::<u8>();
        if let Some(reading) = self.reading {
            reading.wait(|bytes| out[..bytes.len()].copy_from_slice(bytes))?;
        }
        held.converted(self.dtype)
    }
}
