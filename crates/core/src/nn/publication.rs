//! Lets a background trainer change many tensors at once, as readers see it.

use std::time::Duration;

use parking_lot::RwLock;

const PATIENCE: Duration = Duration::from_secs(5);

static PUBLICATION: RwLock<()> = RwLock::new(());

/// While this lives, nothing is published. It may be taken again on the same thread.
#[inline]
pub fn steady() -> impl Sized {
    PUBLICATION.read_recursive()
}

/// Runs `swap` while nobody reads. It must be brief: prepare the new values beforehand.
pub fn publish<R>(swap: impl FnOnce() -> R) -> R {
    // A reader may be a script's layer that waits for this very thread, so do not wait for ever.
    let _alone = PUBLICATION.try_write_for(PATIENCE);
    swap()
}
