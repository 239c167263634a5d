//! Keeps all but one of Godot's pool of threads asleep while copies run.
//!
//! For each world in each tick, Godot's physics wakes the whole pool twice, which costs far more
//! than the work of a small world. The pool's size cannot be changed after the start, but a thread
//! that is inside a task is not woken.

use std::sync::Arc;
use std::time::{Duration, Instant};

use godot::classes::{Os, ProjectSettings, WorkerThreadPool};
use godot::prelude::*;
use parking_lot::{Condvar, Mutex};

/// After this long without a tick the threads go back to work, since the game may be waiting for one.
const PATIENCE: Duration = Duration::from_millis(200);
/// How long a thread waits for proof that it is not the last free one.
const PROOF: Duration = Duration::from_millis(20);
const LEAST_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Default)]
struct State {
    arrived: usize,
    /// Those that arrived before this one stay. `None` while more may come.
    last: Option<usize>,
    ticks: u64,
    is_over: bool,
}

#[derive(Default)]
struct Lot {
    state: Mutex<State>,
    changed: Condvar,
}

impl Lot {
    /// Some threads may be busy with the game's own tasks, so the last one to arrive stays free.
    fn stay(&self, threads: usize) {
        let mut state = self.state.lock();
        state.arrived += 1;
        let own = state.arrived;
        self.changed.notify_all();
        let may_be_last = |state: &mut State| {
            state.arrived == own && own < threads && state.last.is_none() && !state.is_over
        };
        self.changed.wait_while_for(&mut state, may_be_last, PROOF);
        if state.arrived == own {
            state.last.get_or_insert(own);
        }
        while !state.is_over && state.last.is_none_or(|last| own < last) {
            let ticks = state.ticks;
            let is_late = self.changed.wait_for(&mut state, PATIENCE).timed_out();
            if is_late && state.ticks == ticks {
                state.is_over = true;
                self.changed.notify_all();
            }
        }
    }
}

#[derive(Default)]
pub struct Parking {
    lot: Arc<Lot>,
    tasks: Vec<i64>,
    since: Option<Instant>,
}

impl Parking {
    pub fn tick(&mut self) {
        let mut state = self.lot.state.lock();
        state.ticks += 1;
        let is_empty = state.is_over || self.tasks.is_empty();
        drop(state);
        if is_empty && self.since.is_none_or(|since| since.elapsed() >= LEAST_INTERVAL) {
            self.release();
            self.park();
        }
    }

    fn park(&mut self) {
        let setting = ProjectSettings::singleton()
            .get_setting_with_override("threading/worker_pool/max_threads");
        let threads =
            setting.try_to::<u16>().map_or(Os::singleton().get_processor_count(), i32::from);
        (self.lot, self.since) = (Arc::default(), Some(Instant::now()));
        if threads < 2 || !Os::singleton().has_feature("pc") {
            return;
        }
        let lot = self.lot.clone();
        let stay = crate::script::callable("TrainingArenas", move |_| lot.stay(threads as usize));
        let add = |_| WorkerThreadPool::singleton().add_task_ex(&stay).high_priority(true).done();
        self.tasks = (0..threads).map(add).collect();
    }

    pub fn release(&mut self) {
        self.lot.state.lock().is_over = true;
        self.lot.changed.notify_all();
        for task in self.tasks.drain(..) {
            WorkerThreadPool::singleton().wait_for_task_completion(task);
        }
    }
}
