//! The time that a frame spends in networks, for the debugger's Monitors.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use godot::classes::Performance;
use godot::prelude::*;
use parking_lot::Mutex;

/// Per frame. Godot shows whole numbers only, which milliseconds would round to 0.
const MONITORS: [&str; 2] = ["Noggin/Inference Microseconds", "Noggin/Predictions"];
/// The monitors are means over this long, which is how often the editor reads them.
const WINDOW: Duration = Duration::from_secs(1);

static NANOSECONDS: AtomicU64 = AtomicU64::new(0);
static PREDICTIONS: AtomicU64 = AtomicU64::new(0);
/// When this window began, and its frames so far.
static FRAMES: Mutex<Option<(Instant, u32)>> = Mutex::new(None);
static MEANS: Mutex<[f64; 2]> = Mutex::new([0.0; 2]);

thread_local!(static IS_TIMING: Cell<bool> = const { Cell::new(false) });

/// Counts until it is dropped.
pub struct Timer(Instant);

/// Keep the result for as long as `rows` samples are run.
#[inline]
pub fn time_inference(rows: usize) -> Option<Timer> {
    if super::is_attached() { start(rows) } else { None }
}

#[cold]
fn start(rows: usize) -> Option<Timer> {
    // A script's layer may call another model, whose time is already running.
    (!IS_TIMING.replace(true)).then(|| {
        PREDICTIONS.fetch_add(rows as u64, Relaxed);
        Timer(Instant::now())
    })
}

impl Drop for Timer {
    #[cold]
    fn drop(&mut self) {
        NANOSECONDS.fetch_add(self.0.elapsed().as_nanos() as u64, Relaxed);
        IS_TIMING.set(false);
    }
}

pub fn end_frame() {
    let mut window = FRAMES.lock();
    let (since, frames) = window.get_or_insert_with(|| (Instant::now(), 0));
    *frames += 1;
    if since.elapsed() >= WINDOW {
        let mean = |total: &AtomicU64| total.swap(0, Relaxed) as f64 / f64::from(*frames);
        *MEANS.lock() = [mean(&NANOSECONDS) / 1e3, mean(&PREDICTIONS)];
        (*since, *frames) = (Instant::now(), 0);
    }
}

pub fn add_monitors() {
    for (index, name) in MONITORS.into_iter().enumerate() {
        let read = crate::script::callable("monitor", move |_| MEANS.lock()[index]);
        Performance::singleton().add_custom_monitor(name, &read);
    }
}

pub fn remove_monitors() {
    let mut performance = Performance::singleton();
    for name in MONITORS {
        if performance.has_custom_monitor(name) {
            performance.remove_custom_monitor(name);
        }
    }
}
