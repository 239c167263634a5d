//! The generator behind every random draw.

use std::cell::RefCell;
use std::sync::LazyLock;

use parking_lot::Mutex;
use rand::SeedableRng;

/// Named, since `rand` may change its default generators and seeds must keep their meaning.
pub type Generator = rand::rngs::Xoshiro256PlusPlus;

static SHARED: LazyLock<Mutex<Generator>> = LazyLock::new(|| Mutex::new(rand::make_rng()));

thread_local! {
    static PRIVATE: RefCell<Option<Generator>> = const { RefCell::new(None) };
}

pub fn seeded(seed: u64) -> Generator {
    Generator::seed_from_u64(seed)
}

pub fn seed(seed: u64) {
    *SHARED.lock() = seeded(seed);
}

/// Lends the current generator. `draw` must not call back into this module.
pub fn with<R>(draw: impl FnOnce(&mut Generator) -> R) -> R {
    PRIVATE.with_borrow_mut(|private| match private {
        Some(generator) => draw(generator),
        None => draw(&mut SHARED.lock()),
    })
}

/// A new generator whose seed is the next draw.
pub fn fork() -> Generator {
    with(Generator::from_rng)
}

/// Has this thread draw from `generator` during `work`, so that other threads' draws cannot
/// change its results.
pub fn using<R>(generator: Generator, work: impl FnOnce() -> R) -> R {
    let _restore = scopeguard::guard(PRIVATE.replace(Some(generator)), |outer| PRIVATE.set(outer));
    work()
}

/// `using`, for work that comes in slices.
pub async fn using_in_slices<R>(generator: Generator, work: impl Future<Output = R>) -> R {
    let (mut own, mut work) = (Some(generator), std::pin::pin!(work));
    let slice = |context: &mut std::task::Context| {
        let outer = PRIVATE.replace(own.take());
        let _restore = scopeguard::guard(outer, |outer| own = PRIVATE.replace(outer));
        work.as_mut().poll(context)
    };
    std::future::poll_fn(slice).await
}
