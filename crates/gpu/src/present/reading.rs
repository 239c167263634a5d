//! The way back to the CPU.

use std::sync::{Arc, mpsc};

use super::memory::size_class;
use super::{Buffer, Gpu};
use crate::{Failure, Result};

const MOST_STAGING_BUFFERS: usize = 8;

/// Bytes that are on their way.
pub struct Reading {
    gpu: Arc<Gpu>,
    staging: wgpu::Buffer,
    bytes: u64,
}

impl Buffer {
    /// Submits all that has been recorded, and does not wait. Both numbers are multiples of 4.
    pub fn read(&self, start: u64, bytes: u64) -> Result<Reading> {
        use wgpu::BufferUsages as Usages;
        let (gpu, size) = (self.gpu(), size_class(bytes).min(self.block.raw.size()));
        let kept = gpu.recording.lock().staging.extract_if(.., |it| it.size() == size).next();
        let create = || gpu.raw_buffer(size, Usages::MAP_READ | Usages::COPY_DST);
        let staging = kept.map_or_else(create, Ok)?;
        let copy = |encoder: &mut wgpu::CommandEncoder| {
            encoder.copy_buffer_to_buffer(&self.block.raw, start, &staging, 0, bytes);
        };
        let mut recording = gpu.recording.lock();
        recording.counts.reads += 1;
        gpu.submit(&mut recording, Some(&copy))?;
        Ok(Reading { gpu: gpu.clone(), staging, bytes })
    }
}

impl Reading {
    pub fn wait<R>(self, take: impl FnOnce(&[u8]) -> R) -> Result<R> {
        let Self { gpu, staging, bytes } = self;
        gpu.check()?;
        let (sender, receiver) = mpsc::channel();
        staging.map_async(wgpu::MapMode::Read, ..bytes, move |outcome| drop(sender.send(outcome)));
        gpu.wait()?;
        // Another thread's wait may be the one that calls back.
        let view = receiver.recv().ok().and_then(|_| staging.get_mapped_range(..bytes).ok());
        gpu.check()?;
        let result = take(&view.ok_or(Failure::Full(bytes))?);
        staging.unmap();
        let idle = &mut gpu.recording.lock().staging;
        if idle.len() == MOST_STAGING_BUFFERS {
            idle.remove(0);
        }
        idle.push(staging);
        Ok(result)
    }
}
