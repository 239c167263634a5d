//! Worker threads for work that is large enough to pay for waking them.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::JoinHandle;

use parking_lot::Mutex;

use crate::limits::MAX_THREADS;
use crate::{Result, ensure};

/// There a call has no helpers: a page that waits for a thread to start would wait for ever.
pub const IN_BROWSER: bool = cfg!(target_family = "wasm");
/// False in a web export without threads.
pub const EXIST: bool = !IN_BROWSER || cfg!(target_feature = "atomics");

/// A tenth of a millisecond of work or more: several times what waking a thread takes.
const MULTIPLICATIONS_PER_THREAD: usize = 4_000_000;

/// By default the game keeps one core to itself.
static ALLOWED: LazyLock<AtomicUsize> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    AtomicUsize::new((cores - 1).clamp(1, MAX_THREADS))
});

static WORKERS: Mutex<Option<Workers>> = Mutex::new(None);

struct Workers {
    pool: rayon::ThreadPool,
    handles: Vec<JoinHandle<()>>,
}

impl Workers {
    fn start(count: usize) -> Option<Self> {
        let mut handles = Vec::new();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(count).spawn_handler(|worker| {
            handles.push(std::thread::Builder::new().name("noggin".into()).spawn(|| worker.run())?);
            Ok(())
        });
        Some(Self { pool: pool.build().ok()?, handles })
    }
}

/// How many threads one call may use, the caller's included.
pub fn allowed() -> usize {
    ALLOWED.load(Relaxed)
}

pub fn allow(count: i64) -> Result<()> {
    let fits = (1..=MAX_THREADS as i64).contains(&count);
    ensure!(fits, "got {count} threads; the count must be from 1 to {MAX_THREADS}");
    if ALLOWED.swap(count as usize, Relaxed) != count as usize {
        shut_down();
    }
    Ok(())
}

/// Ends the workers and waits for them, as must happen before the library is unloaded.
pub fn shut_down() {
    if let Some(Workers { pool, handles }) = WORKERS.lock().take() {
        drop(pool);
        handles.into_iter().for_each(|handle| drop(handle.join()));
    }
}

/// How many threads a job of this size should use.
#[inline]
pub fn worth(multiplications: usize) -> usize {
    match multiplications / MULTIPLICATIONS_PER_THREAD {
        0 | 1 => 1,
        shares => shares.min(allowed()),
    }
}

/// Runs `work` on every job, on up to `threads` threads. While another call has the workers, this
/// one runs alone instead of waiting, so a background trainer never holds up a frame.
pub fn for_each<Job>(
    threads: usize,
    mut jobs: impl Iterator<Item = Job> + Send,
    work: impl Fn(Job) -> Result<()> + Sync,
) -> Result<()> {
    let mut claim = if threads > 1 && !IN_BROWSER { WORKERS.try_lock() } else { None };
    if let Some(workers @ None) = claim.as_deref_mut() {
        *workers = Workers::start((allowed() - 1).max(1));
    }
    let Some(Some(workers)) = claim.as_deref() else { return jobs.try_for_each(work) };

    let (jobs, outcome) = (Mutex::new(jobs), Mutex::new(Ok(())));
    let drain = || {
        if let Err(error) = std::iter::from_fn(|| jobs.lock().next()).try_for_each(&work) {
            *outcome.lock() = Err(error);
        }
    };
    workers.pool.in_place_scope(|scope| {
        (1..threads).for_each(|_| scope.spawn(|_| drain()));
        drain();
    });
    outcome.into_inner()
}
