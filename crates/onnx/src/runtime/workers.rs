//! The threads on which `rten` runs. Its default pool ignores `Noggin.set_threads` and never
//! ends, so nothing here may use it.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use noggin_core::threads;
use parking_lot::Mutex;
use rten::ThreadPool;

static POOL: Mutex<Option<(usize, Arc<ThreadPool>)>> = Mutex::new(None);
/// No lock guards it. Windows ends a thread under its loader's lock, which a thread that waits for
/// a `parking_lot` lock for the first time needs too, so each could wait for the other.
static LIVING: AtomicUsize = AtomicUsize::new(0);

/// `rten` gives out no handles to join, so each worker keeps one of these until it ends.
struct Life;

impl Life {
    fn begin() -> Self {
        LIVING.fetch_add(1, SeqCst);
        Self
    }
}

impl Drop for Life {
    fn drop(&mut self) {
        LIVING.fetch_sub(1, SeqCst);
    }
}

thread_local!(static LIFE: OnceCell<Life> = const { OnceCell::new() });

/// As many workers as one call may use: the caller only waits for them.
pub(crate) fn pool() -> Arc<ThreadPool> {
    let (mut current, allowed) =
        (POOL.lock(), if threads::IN_BROWSER { 1 } else { threads::allowed() });
    current.take_if(|(count, _)| *count != allowed);
    let start = || {
        let pool = ThreadPool::with_num_threads(allowed);
        pool.run(|| {
            if !threads::EXIST {
                // No worker has started, so `rten` falls back on this pool. It fails if that is set up.
                let _ = rayon::ThreadPoolBuilder::new()
                    .num_threads(1)
                    .use_current_thread()
                    .build_global();
            } else if rayon::current_thread_index().is_some() {
                rayon::broadcast(|_| LIFE.with(|life| _ = life.get_or_init(Life::begin)));
            }
        });
        (allowed, Arc::new(pool))
    };
    current.get_or_insert_with(start).1.clone()
}

/// Ends the workers and waits for them, as must happen before the library is unloaded.
pub fn shut_down() {
    let mut current = POOL.lock();
    *current = None;
    while LIVING.load(SeqCst) > 0 {
        std::thread::sleep(Duration::from_millis(1));
    }
}
