//! A fit that runs a little in each frame, where there are no threads.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Waker};
use std::time::{Duration, Instant};

use godot::classes::object::ConnectFlags;
use godot::classes::{Engine, SceneTree};
use godot::prelude::*;
use noggin_core::{Result, error};
use parking_lot::Mutex;

use crate::script::Shared;

const TIME_PER_FRAME: Duration = Duration::from_millis(6);

type Work = Pin<Box<dyn Future<Output = ()>>>;

#[derive(Default)]
pub struct Spread {
    /// Empty while it runs, since a script's layer may call the trainer.
    work: Mutex<Option<Shared<Work>>>,
    pub stop: Arc<AtomicBool>,
}

/// Has `callable` called once, in the next frame.
pub fn next_frame(callable: &Callable) -> Result<()> {
    let tree = Engine::singleton().get_main_loop().and_then(|it| it.try_cast::<SceneTree>().ok());
    let mut tree = tree.ok_or_else(|| error!("without threads, it needs a running SceneTree"))?;
    if !tree.is_connected("process_frame", callable) {
        tree.connect_flags("process_frame", callable, ConnectFlags::ONE_SHOT);
    }
    Ok(())
}

impl Spread {
    pub fn begin(&self, work: impl Future<Output = ()> + 'static) {
        self.stop.store(false, Relaxed);
        *self.work.lock() = Some(Shared(Box::pin(work)));
    }

    /// Works for a frame's share of time, or until it `must_wait`. Returns whether work is left.
    pub fn advance(&self, must_wait: impl Fn() -> bool) -> bool {
        let Some(Shared(mut work)) = self.work.lock().take() else { return false };
        let start = Instant::now();
        while self.stop.load(Relaxed) || (start.elapsed() < TIME_PER_FRAME && !must_wait()) {
            if work.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_ready() {
                return false;
            }
        }
        *self.work.lock() = Some(Shared(work));
        true
    }

    pub fn end(&self) {
        self.stop.store(true, Relaxed);
        self.advance(|| false);
    }
}

impl Drop for Spread {
    /// A fit puts the best weights back as it ends.
    fn drop(&mut self) {
        self.end();
    }
}
