//! Lets a background trainer change many tensors at once, as readers see it.

use parking_lot::RwLock;

static PUBLICATION: RwLock<()> = RwLock::new(());

/// While this lives, nothing is published. It may be taken again on the same thread.
#[inline]
pub fn steady() -> impl Sized {
    PUBLICATION.read_recursive()
}

/// Runs `swap` while nobody reads. It must be brief: prepare the new values beforehand.
pub fn publish<R>(swap: impl FnOnce() -> R) -> R {
    let _alone = PUBLICATION.write();
    swap()
}
