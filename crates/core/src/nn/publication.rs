//! Lets a background trainer change many tensors at once, as readers see it.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use parking_lot::RwLock;

const PATIENCE: Duration = Duration::from_secs(5);

static PUBLICATION: RwLock<()> = RwLock::new(());
static BEGUN: AtomicU64 = AtomicU64::new(0);
static ENDED: AtomicU64 = AtomicU64::new(0);

/// While this lives, nothing is published. It may be taken again on the same thread.
#[inline]
pub fn steady() -> impl Sized {
    PUBLICATION.read_recursive()
}

/// The result of `read`, unless something was published meanwhile. It holds nobody up.
#[inline]
pub fn undisturbed<R>(read: impl FnOnce() -> R) -> Option<R> {
    let (ended, result) = (ENDED.load(SeqCst), read());
    (BEGUN.load(SeqCst) == ended).then_some(result)
}

/// Runs `swap` while nobody is `steady`. It must be brief: prepare the new values beforehand.
pub fn publish<R>(swap: impl FnOnce() -> R) -> R {
    // A reader may be a script's layer that waits for this very thread, so do not wait for ever.
    let _alone = PUBLICATION.try_write_for(PATIENCE);
    BEGUN.fetch_add(1, SeqCst);
    scopeguard::defer! { ENDED.fetch_add(1, SeqCst); }
    swap()
}
