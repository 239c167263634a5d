//! What a way of learning must offer to a `Session`.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;

use super::{ActionSpace, Batch, Ending, Policy};
use crate::Result;
use crate::formats::Archive;

#[derive(Clone, Debug)]
pub struct Task {
    pub space: ActionSpace,
    pub observation_size: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Clock {
    /// Decisions so far, summed over agents.
    pub steps: u64,
    /// 0 is endless.
    pub total_steps: u64,
    pub agents: usize,
}

pub type Metrics = Vec<(&'static str, f64)>;

/// One update, which may run on another thread while its algorithm goes on acting. It should end
/// soon after its flag is set.
pub type Work = Box<dyn FnOnce(&AtomicBool) -> Result<Metrics> + Send>;

pub trait Algorithm: Send {
    /// Writes one action per row, and takes note of the rewards and the decisions. `memory` has a
    /// row of `policy().memory_size()` for each, to be advanced.
    fn act(
        &mut self,
        batch: &Batch,
        memory: &mut [f32],
        clock: &Clock,
        actions: &mut Vec<f32>,
    ) -> Result<()>;

    /// Takes all episodes that ended in one step. Some may have begun before it was collecting.
    fn end(&mut self, endings: &[Ending]);

    /// Forgets the decisions whose results are not in yet, because it will not be shown them.
    fn interrupt(&mut self);

    /// Whether this agent's present episode says how well the learning goes.
    fn is_learner(&self, _agent: usize) -> bool {
        true
    }

    /// The share of an update's experience that has been collected. From 1, an update is due.
    fn readiness(&self, clock: &Clock) -> f64;

    /// An update on whatever was collected, if anything. Only one runs at a time.
    fn prepare_update(&mut self, clock: &Clock) -> Result<Option<Work>>;

    /// Starts to act on what the latest update has learned.
    fn adopt(&mut self) -> Result<()>;

    fn policy(&self) -> Arc<Policy>;

    /// Adds what resuming needs beside the policy, and returns what is not tensors. No update is
    /// running.
    fn save(&self, archive: &mut Archive) -> Result<serde_json::Value>;

    /// The reverse of `save`, on an algorithm just started from the saved policy.
    fn load(&mut self, archive: &mut Archive, state: &serde_json::Value) -> Result<()>;
}

/// An algorithm's settings, which the user may edit while it runs.
pub trait Settings: Clone + Default + Send + 'static {
    const NAME: &'static str;

    fn check(&self) -> Result<()>;

    /// `from` fits the task.
    fn start(
        shared: Arc<Mutex<Self>>,
        task: &Task,
        from: Option<&Policy>,
    ) -> Result<Box<dyn Algorithm>>;
}

/// `Settings` of any type.
pub trait Recipe {
    fn name(&self) -> &'static str;
    fn start(&self, task: &Task, from: Option<&Policy>) -> Result<Box<dyn Algorithm>>;
}

impl<S: Settings> Recipe for Arc<Mutex<S>> {
    fn name(&self) -> &'static str {
        S::NAME
    }

    fn start(&self, task: &Task, from: Option<&Policy>) -> Result<Box<dyn Algorithm>> {
        S::start(self.clone(), task, from)
    }
}

/// Checks that settings lie in their ranges: `within!(self, gamma: 0.0..=1.0)`.
#[macro_export]
macro_rules! within {
    ($settings:expr, $($name:ident: $range:expr),* $(,)?) => {$({
        let (value, range) = ($settings.$name, $range);
        $crate::ensure!(
            range.contains(&value),
            "{} is {value}; it must be from {} to {}",
            stringify!($name),
            range.start(),
            range.end()
        );
    })*};
}
