//! A thread of ours that ends before its owner or the library does.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::{Result, ensure, error, threads};

/// Room for scripts that the thread calls, as Godot's own threads have.
const STACK_BYTES: usize = 8 << 20;

static JOBS: Mutex<Vec<Weak<Thread>>> = Mutex::new(Vec::new());

#[derive(Default)]
struct Thread {
    stop: AtomicBool,
    /// Set by the thread as it begins, or by whoever calls it off before that.
    is_claimed: AtomicBool,
    handle: Mutex<Option<JoinHandle<()>>>,
}

impl Thread {
    fn stop(&self) {
        self.stop.store(true, Relaxed);
        // A script that the thread calls may stop it, and a thread cannot wait for itself.
        let handle = self
            .handle
            .lock()
            .take_if(|handle| handle.thread().id() != std::thread::current().id());
        // Past its few spare threads, a browser starts none while the page waits.
        let is_called_off = threads::IN_BROWSER && !self.is_claimed.swap(true, Relaxed);
        if let Some(handle) = handle.filter(|_| !is_called_off) {
            // A panic has been logged by the hook.
            let _ = handle.join();
        }
    }
}

/// Dropping it stops the thread and waits for it.
pub struct Job(Arc<Thread>);

impl Job {
    /// `work` must return soon after its flag is set.
    pub fn start(work: impl FnOnce(&AtomicBool) + Send + 'static) -> Result<Self> {
        ensure!(threads::EXIST, "this export has no threads");
        let thread = Arc::new(Thread::default());
        let own = thread.clone();
        let builder =
            std::thread::Builder::new().name("noggin trainer".into()).stack_size(STACK_BYTES);
        let handle = builder
            .spawn(move || {
                if !own.is_claimed.swap(true, Relaxed) {
                    work(&own.stop);
                }
            })
            .map_err(|cause| error!("cannot start a thread: {cause}"))?;
        *thread.handle.lock() = Some(handle);
        let mut jobs = JOBS.lock();
        jobs.retain(|job| job.strong_count() > 0);
        jobs.push(Arc::downgrade(&thread));
        Ok(Self(thread))
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.0.stop();
    }
}

pub fn stop_all_jobs() {
    let jobs = std::mem::take(&mut *JOBS.lock());
    jobs.iter().filter_map(Weak::upgrade).for_each(|thread| thread.stop());
}

type Task = Box<dyn FnOnce() + Send>;

/// The tasks that wait, and the thread that serves them.
static QUEUE: Mutex<(VecDeque<Task>, Option<Job>)> = Mutex::new((VecDeque::new(), None));
static QUEUED: Condvar = Condvar::new();

/// Runs `task` after those before it, on one thread that lasts, so that its memory is used again.
/// `stop_all_jobs` drops the tasks that have not begun.
pub fn enqueue(task: impl FnOnce() + Send + 'static) -> Result<()> {
    let mut queue = QUEUE.lock();
    if queue.1.is_none() {
        queue.1 = Some(Job::start(serve)?);
    }
    queue.0.push_back(Box::new(task));
    QUEUED.notify_one();
    Ok(())
}

fn serve(stop: &AtomicBool) {
    /// How soon an idle thread notices that it was stopped.
    const GLANCE: Duration = Duration::from_millis(50);
    let mut queue = QUEUE.lock();
    while !stop.load(Relaxed) {
        match queue.0.pop_front() {
            Some(task) => MutexGuard::unlocked(&mut queue, task),
            None => _ = QUEUED.wait_for(&mut queue, GLANCE),
        }
    }
    let left_over = std::mem::take(&mut *queue);
    drop(queue);
    drop(left_over);
}
