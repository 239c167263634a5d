//! Aligned, shared memory that each thread reuses, so that a steady loop allocates nothing.

use std::cell::RefCell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bytemuck::Pod;
use triomphe::Arc;

use super::product::Panels;
use crate::{Result, bail};

/// What one thread keeps for reuse, at most.
const POOL_BYTES: usize = 64 << 20;
const BLOCKS_PER_CLASS: usize = 64;

#[derive(Clone, Copy, Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Line([u8; 64]);

struct Block {
    lines: Vec<Line>,
    /// These numbers as a packed matrix, kept until they next change.
    panels: OnceLock<Panels>,
    /// How often such a matrix was wanted since they last changed.
    requests: AtomicU32,
    /// Set by a writer that can tell without looking, until they next change.
    is_known_finite: bool,
}

impl Block {
    #[cold]
    fn forget_panels(&mut self) {
        self.panels.take();
    }
}

/// Free blocks, by the logarithm of their size.
struct Pool {
    classes: [Vec<Arc<Block>>; usize::BITS as usize],
    lines: usize,
}

thread_local! {
    static POOL: RefCell<Pool> = const {
        RefCell::new(Pool { classes: [const { Vec::new() }; usize::BITS as usize], lines: 0 })
    };
}

impl Pool {
    fn take(&mut self, lines: usize) -> Option<Arc<Block>> {
        let class = &mut self.classes[lines.ilog2() as usize];
        let fitting = class.iter().rposition(|block| block.lines.len() >= lines);
        // A block that is too small makes way for the new one, so the pool never outgrows its use.
        let block = fitting.map(|index| class.swap_remove(index)).or_else(|| class.pop())?;
        self.lines -= block.lines.len();
        fitting.map(|_| block)
    }

    fn keep(&mut self, block: Arc<Block>) {
        let lines = block.lines.len();
        let class = &mut self.classes[lines.ilog2() as usize];
        if class.len() < BLOCKS_PER_CLASS && self.lines + lines <= POOL_BYTES / size_of::<Line>() {
            self.lines += lines;
            class.push(block);
        }
    }
}

/// `None` only while it is dropped.
#[derive(Clone)]
pub struct Buffer(Option<Arc<Block>>);

impl Buffer {
    /// Room for `bytes` of arbitrary content, and one more vector that kernels may read past them.
    pub fn new(bytes: usize) -> Result<Self> {
        let count = bytes.div_ceil(size_of::<Line>()) + 1;
        if let Ok(block @ Some(_)) = POOL.try_with(|pool| pool.borrow_mut().take(count)) {
            return Ok(Self(block));
        }
        let mut lines = Vec::new();
        if lines.try_reserve_exact(count).is_err() {
            bail!("there is not enough memory for {} MB", bytes >> 20);
        }
        lines.resize(count, Line([0; 64]));
        let (panels, requests) = Default::default();
        Ok(Self(Some(Arc::new(Block { lines, panels, requests, is_known_finite: false }))))
    }

    #[inline]
    pub fn for_floats(count: usize) -> Result<Self> {
        Self::new(count * size_of::<f32>())
    }

    #[inline]
    fn block(&self) -> &Arc<Block> {
        self.0.as_ref().expect("a live buffer has a block")
    }

    /// All of the memory, which is more than was asked for.
    #[inline]
    pub fn slice<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(&self.block().lines)
    }

    #[inline]
    pub fn is_unique(&self) -> bool {
        self.block().is_unique()
    }

    /// Panics unless `is_unique`.
    #[inline]
    pub fn slice_mut<T: Pod>(&mut self) -> &mut [T] {
        let block = self.block_mut();
        if block.panels.get().is_some() {
            block.forget_panels();
        }
        (block.requests, block.is_known_finite) = Default::default();
        bytemuck::cast_slice_mut(&mut block.lines)
    }

    #[inline]
    fn block_mut(&mut self) -> &mut Block {
        self.0.as_mut().and_then(Arc::get_mut).expect("only an owner writes")
    }

    #[inline]
    pub fn is_known_finite(&self) -> bool {
        self.block().is_known_finite
    }

    /// Panics unless `is_unique`.
    pub fn mark_finite(&mut self) {
        self.block_mut().is_known_finite = true;
    }

    #[inline]
    pub fn panels(&self) -> &OnceLock<Panels> {
        &self.block().panels
    }

    /// Counts a wish for `panels`, and returns how many came before it.
    pub fn request_panels(&self) -> u32 {
        self.block().requests.fetch_add(1, Relaxed)
    }
}

impl Drop for Buffer {
    #[inline]
    fn drop(&mut self) {
        if let Some(block) = self.0.take().filter(Arc::is_unique) {
            recycle(block);
        }
    }
}

fn recycle(block: Arc<Block>) {
    if block.panels.get().is_none() {
        // This fails only while the thread ends, and then frees the block.
        let _ = POOL.try_with(|pool| pool.borrow_mut().keep(block));
    }
}
