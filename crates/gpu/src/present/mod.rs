//! An open GPU.

mod adapters;
mod kernels;
mod memory;
mod reading;
mod recording;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

pub use adapters::{adapters, shut_down};
pub use memory::Buffer;
use parking_lot::Mutex;
pub use reading::Reading;

use crate::{Counts, Failure, Info, Result};

pub struct Gpu {
    index: usize,
    info: Info,
    device: wgpu::Device,
    queue: wgpu::Queue,
    /// Why nothing on it can be trusted any more.
    loss: Arc<OnceLock<String>>,
    is_loss_told: AtomicBool,
    /// Submissions since the last `wait`.
    unawaited: AtomicUsize,
    kernels: kernels::Kernels,
    pool: Mutex<memory::Pool>,
    /// Taken before `pool`, where both are needed.
    recording: Mutex<recording::Recording>,
}

impl Gpu {
    fn new(index: usize, adapter: &wgpu::Adapter, info: Info) -> Result<Self> {
        let wide_numbers = wgpu::Features::SHADER_INT64 | wgpu::Features::SHADER_F64;
        let request = adapter.request_device(&wgpu::DeviceDescriptor {
            required_features: adapter.features() & wide_numbers,
            required_limits: adapter.limits(),
            // The game needs the same memory.
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        });
        let (device, queue) =
            pollster::block_on(request).map_err(|cause| Failure::Refused(cause.to_string()))?;
        let loss = Arc::new(OnceLock::new());
        let (on_loss, on_error) = (loss.clone(), loss.clone());
        device.set_device_lost_callback(move |_, cause| drop(on_loss.set(cause)));
        // A command that failed has left some result unwritten. Without a handler, wgpu panics.
        device.on_uncaptured_error(Arc::new(move |cause| drop(on_error.set(format!("{cause}")))));
        Ok(Self {
            recording: recording::Recording::new(&device, info.kind).into(),
            is_loss_told: false.into(),
            unawaited: 0.into(),
            kernels: Default::default(),
            pool: Default::default(),
            index,
            info,
            device,
            queue,
            loss,
        })
    }

    /// Its place in `adapters`.
    pub fn index(&self) -> usize {
        self.index
    }

    pub fn info(&self) -> &Info {
        &self.info
    }

    pub fn counts(&self) -> Counts {
        let counts = self.recording.lock().counts;
        Counts { bytes: self.pool.lock().bytes, ..counts }
    }

    /// Does what a driver's reset would, so that tests can meet one.
    pub fn lose(&self) {
        let _ = self.loss.set("it was reset".into());
        self.device.destroy();
    }

    fn check(&self) -> Result<()> {
        let Some(cause) = self.loss.get() else { return Ok(()) };
        Err(Failure::Lost((!self.is_loss_told.swap(true, Relaxed)).then(|| cause.clone())))
    }

    /// Runs calls whose failure harms nothing else, and returns the first failure.
    fn scoped<R>(&self, calls: impl FnOnce() -> R) -> (R, Option<wgpu::Error>) {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes = [Internal, Validation, OutOfMemory].map(|it| self.device.push_error_scope(it));
        let result = calls();
        let errors = scopes.into_iter().rev().map(|scope| pollster::block_on(scope.pop()));
        (result, errors.fold(None, Option::or))
    }

    /// Waits for all that has been submitted.
    fn wait(&self) -> Result<()> {
        self.unawaited.store(0, Relaxed);
        // `Device::poll` itself would panic at a loss.
        let everything = wgpu::wgt::PollType::wait_indefinitely();
        if let Some(Err(cause)) = self.device.as_core().map(|core| core.poll(everything)) {
            let _ = self.loss.set(cause.to_string());
        }
        self.check()
    }
}
