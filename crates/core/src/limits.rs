//! Sizes past which a request is refused at once. `docs/limits.md` lists them for users.

pub const MAX_ELEMENTS: usize = 1 << 28;
pub const MAX_RANK: usize = 32;
/// Sequentials within Sequentials.
pub const MAX_NESTING: usize = 32;
/// Layers of one model, nested ones included.
pub const MAX_LAYERS: usize = 10_000;
pub const MAX_FILE_BYTES: u64 = 1 << 31;
pub const MAX_THREADS: usize = 256;
