//! Buffers, which are used again so that a steady loop allocates nothing.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::Gpu;
use crate::{Failure, Result};

/// Idle buffers may take this much, or as much as were ever in use at once since the last release.
const IDLE_BYTES: u64 = 256 << 20;
const SMALLEST: u64 = 256;

#[derive(Clone)]
pub(super) struct Block {
    pub raw: wgpu::Buffer,
    pub id: u64,
    /// The submission that was being recorded when it fell idle.
    idle_since: u64,
}

#[derive(Default)]
pub(super) struct Pool {
    /// By size, oldest first.
    idle: BTreeMap<u64, VecDeque<Block>>,
    idle_bytes: u64,
    most_in_use: u64,
    made: u64,
    pub bytes: u64,
    /// The number of the submission that is being recorded.
    pub submission: u64,
}

impl Pool {
    /// An upload happens before all commands of its submission, so none of those may use its buffer.
    fn take(&mut self, size: u64, is_for_upload: bool) -> Option<Block> {
        let (idle, now) = (self.idle.get_mut(&size)?, self.submission);
        let block = match is_for_upload {
            true => idle.pop_front_if(|block| block.idle_since < now),
            false => idle.pop_back(),
        };
        block.inspect(|_| self.idle_bytes -= size)
    }

    fn has_too_much_idle(&mut self) -> bool {
        self.most_in_use = self.most_in_use.max(self.bytes - self.idle_bytes);
        self.idle_bytes > IDLE_BYTES.max(self.most_in_use)
    }
}

/// Its content is arbitrary until written.
pub struct Buffer {
    pub(super) block: Block,
    gpu: Arc<Gpu>,
}

impl Buffer {
    pub fn gpu(&self) -> &Arc<Gpu> {
        &self.gpu
    }

    /// No other live buffer of this GPU has it.
    pub fn id(&self) -> u64 {
        self.block.id
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let (mut pool, size) = (self.gpu.pool.lock(), self.block.raw.size());
        let block = Block { idle_since: pool.submission, ..self.block.clone() };
        pool.idle_bytes += size;
        pool.idle.entry(size).or_default().push_back(block);
    }
}

/// Four sizes for each power of two, so that batches of nearly one size share their buffers.
pub(super) fn size_class(bytes: u64) -> u64 {
    let bytes = bytes.max(SMALLEST);
    bytes.next_multiple_of(bytes.next_power_of_two() / 8)
}

impl Gpu {
    pub fn allocate(self: &Arc<Self>, bytes: u64) -> Result<Buffer> {
        self.buffer(bytes, false)
    }

    /// The length must be a multiple of 4.
    pub fn upload(self: &Arc<Self>, bytes: &[u8]) -> Result<Buffer> {
        let buffer = self.buffer(bytes.len() as u64, true)?;
        let mut recording = self.recording.lock();
        let ((), failure) = self.scoped(|| self.queue.write_buffer(&buffer.block.raw, 0, bytes));
        self.check()?;
        failure.map_or(Ok(()), |_| Err(Failure::Full(bytes.len() as u64)))?;
        // wgpu keeps a copy until the next submission.
        self.add_work(&mut recording, 64 * bytes.len().max(1 << 16) as u64)?;
        Ok(buffer)
    }

    fn buffer(self: &Arc<Self>, bytes: u64, is_for_upload: bool) -> Result<Buffer> {
        self.check()?;
        let most = self.info.max_buffer_bytes;
        if bytes > most {
            return Err(Failure::TooLarge([bytes, most]));
        }
        let size = size_class(bytes).min(most);
        let kept = self.pool.lock().take(size, is_for_upload);
        let block = kept.map_or_else(|| self.new_block(size), Ok)?;
        Ok(Buffer { block, gpu: self.clone() })
    }

    fn new_block(&self, size: u64) -> Result<Block> {
        if self.pool.lock().has_too_much_idle() {
            self.release_idle()?;
        }
        use wgpu::BufferUsages as Usages;
        let raw = self.raw_buffer(size, Usages::STORAGE | Usages::COPY_SRC | Usages::COPY_DST)?;
        let mut pool = self.pool.lock();
        (pool.made, pool.bytes) = (pool.made + 1, pool.bytes + size);
        Ok(Block { raw, id: pool.made, idle_since: 0 })
    }

    pub(super) fn raw_buffer(&self, size: u64, usage: wgpu::BufferUsages) -> Result<wgpu::Buffer> {
        let wanted = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        let create = || self.scoped(|| self.device.create_buffer(&wanted));
        let (buffer, failure) = match create() {
            (_, Some(_)) => self.release_idle().map(|()| create())?,
            made => made,
        };
        self.check()?;
        failure.map_or(Ok(buffer), |_| Err(Failure::Full(size)))
    }

    fn release_idle(&self) -> Result<()> {
        let mut recording = self.recording.lock();
        self.submit(&mut recording, None)?;
        recording.forget_buffers();
        let mut pool = self.pool.lock();
        *pool = Pool {
            bytes: pool.bytes - pool.idle_bytes,
            made: pool.made,
            submission: pool.submission,
            ..Pool::default()
        };
        drop((pool, recording));
        self.wait()
    }
}
