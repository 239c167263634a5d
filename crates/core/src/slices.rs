//! Work that comes in slices, so that it can run at once, on a thread, or a little in each frame.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::job::Job;
use crate::{Error, Result};

pub type Work<T> = Pin<Box<dyn Future<Output = Result<T>> + Send>>;

/// Ends a slice.
pub async fn pause() {
    let mut has_paused = false;
    let once = |_: &mut Context| match std::mem::replace(&mut has_paused, true) {
        true => Poll::Ready(()),
        false => Poll::Pending,
    };
    std::future::poll_fn(once).await;
}

/// Runs all slices now.
pub fn at_once<T>(work: impl Future<Output = T>) -> T {
    let mut work = std::pin::pin!(work);
    loop {
        if let Poll::Ready(result) = work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return result;
        }
    }
}

struct Progress<T> {
    /// Empty while it runs, so that work that has panicked is not run again.
    work: Mutex<Option<Work<T>>>,
    result: Mutex<Option<Result<T>>>,
}

impl<T> Progress<T> {
    fn run_while(&self, may_go_on: impl Fn() -> bool) {
        let Some(mut work) = self.work.lock().take() else { return };
        loop {
            match work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                Poll::Ready(result) => return *self.result.lock() = Some(result),
                Poll::Pending if may_go_on() => {}
                Poll::Pending => return *self.work.lock() = Some(work),
            }
        }
    }
}

/// Work under way. Dropping it gives up the rest, after the present slice.
pub struct Errand<T> {
    progress: Arc<Progress<T>>,
    job: Option<Job>,
}

impl<T: Send + 'static> Errand<T> {
    /// Without a thread, the work goes on only in `advance` and `finish`.
    pub fn start(work: Work<T>, on_thread: bool) -> Self {
        let progress = Arc::new(Progress { work: Some(work).into(), result: None.into() });
        let own = progress.clone();
        let start = || Job::start(move |stop| own.run_while(|| !stop.load(Relaxed))).ok();
        Self { job: on_thread.then(start).flatten(), progress }
    }

    /// Works for about this long, unless a thread is doing so.
    pub fn advance(&self, time: Duration) {
        if self.job.is_none() {
            let start = Instant::now();
            self.progress.run_while(|| start.elapsed() < time);
        }
    }

    pub fn is_done(&self) -> bool {
        self.progress.result.lock().is_some()
    }

    /// Does what is left, here and now.
    pub fn finish(mut self) -> Result<T> {
        self.job = None;
        self.progress.run_while(|| true);
        // A panic has been logged by the hook.
        self.progress.result.lock().take().unwrap_or_else(|| Err(Error::reported()))
    }
}
