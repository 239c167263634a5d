//! Sizes past which a request is refused at once. `docs/limits.md` lists them for users.

// `cargo fuzz` sets `fuzzing`.
#![allow(unexpected_cfgs)]

use crate::{Result, ensure};

/// A fuzzer gets less, so that it reaches the limit quickly and any great use of memory is a fault.
pub const MAX_ELEMENTS: usize = if cfg!(fuzzing) { 1 << 20 } else { 1 << 28 };
pub const MAX_RANK: usize = 32;
/// Sequentials within Sequentials.
pub const MAX_NESTING: usize = 32;
/// Layers of one model, nested ones included.
pub const MAX_LAYERS: usize = 10_000;
pub const MAX_FILE_BYTES: u64 = 1 << 31;
pub const MAX_THREADS: usize = 256;

/// Fails if this much memory is not to be had. Call it before code that would abort instead.
#[inline]
pub fn check_room(bytes: usize) -> Result<()> {
    const WORTH_ASKING: usize = 16 << 20;
    let is_available = || {
        let mut trial = Vec::<u8>::new();
        let is_reserved = trial.try_reserve_exact(bytes).is_ok();
        // The compiler may take an allocation that nothing uses for granted.
        std::hint::black_box(&trial);
        is_reserved
    };
    ensure!(
        bytes < WORTH_ASKING || is_available(),
        "there is not enough memory for {} MB",
        bytes >> 20
    );
    Ok(())
}

/// `check_room` for parsing this much JSON, in which two bytes can make a whole value.
pub fn check_room_for_json(bytes: usize) -> Result<()> {
    check_room(bytes.saturating_mul(size_of::<serde_json::Value>()))
}
