//! The algorithms. Each is its `Settings`, a `Coach` and a `Learner`.

mod annealing;
pub mod cloning;
mod course;
pub mod dqn;
pub mod evolution;
mod off_policy;
mod optimizing;
#[cfg(test)]
mod pinned;
mod placing;
pub mod ppo;
pub mod sac;

use std::sync::Arc;

pub use course::Recipe;
pub(crate) use course::{Course, Learned};
use noggin_core::formats::Archive;
use noggin_core::{Device, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::experience::{Credit, Experience, Side};
use crate::{Batch, Ending, NetworkSettings, Policy, Task};

pub type Metrics = Vec<(&'static str, f64)>;

/// A snapshot for a checkpoint: quick to take, and written later on any thread. It adds its
/// tensors, and returns a JSON object of the rest.
pub type Saved = Arc<dyn Fn(&mut Archive) -> Result<Value> + Send + Sync>;

/// Hands the bytes of the file at a path to a function, and names the path in any error.
pub type Reader<'a> = &'a dyn Fn(&str, &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()>;

#[derive(Clone, Copy, Debug)]
pub struct Clock {
    /// Decisions so far, summed over agents.
    pub steps: u64,
    /// 0 is endless.
    pub total_steps: u64,
    /// At least 1.
    pub agents: usize,
    /// Decisions that were recorded since the latest update began.
    pub decisions: usize,
    /// Decisions whose rewards have come in since then.
    pub completed: usize,
}

impl Clock {
    /// The share of the noise in continuous actions that changes slowly. It takes an agent to new
    /// places at first, but would later make a good policy look clumsy.
    fn sway(&self) -> f32 {
        0.5 * (1.0 - self.steps as f32 / 200_000.0).max(0.0)
    }
}

/// An algorithm, known by its settings. The user may edit them while it runs, and checkpoints hold
/// them under their fields' names.
pub trait Settings: Clone + Default + Serialize + DeserializeOwned + Send + Sync + 'static {
    const NAME: &'static str;
    /// What the coach hands to the learner for one update.
    type Lesson: Send;
    type Coach: Coach<Self>;
    type Learner: Learner<Self>;

    fn check(&self) -> Result<()>;

    fn network(&mut self) -> &mut NetworkSettings;

    /// Multiplies the learning rate of one update, if that is to fall.
    fn anneal(&mut self, _share: f64) {}

    /// `from` fits the task.
    fn start(&self, task: &Task, from: Option<&Policy>) -> Result<(Self::Coach, Self::Learner)>;
}

/// The half that stays with the game: who plays how, and when there is enough to learn from.
pub trait Coach<S: Settings>: Send + 'static {
    /// Reads the files that the settings name, unless it has them.
    fn read_files(&mut self, _policy: &Policy, _settings: &S, _read: Reader) -> Result<()> {
        Ok(())
    }

    /// Puts each row of the batch into one side. `policy` is the learner's latest.
    fn cast(
        &mut self,
        policy: &Arc<Policy>,
        batch: &Batch,
        clock: &Clock,
        settings: &S,
    ) -> Result<Vec<Side>>;

    /// Takes all episodes that ended in one step.
    fn end(&mut self, _endings: &[Ending]) {}

    /// The episodes under way will not be shown to their ends.
    fn interrupt(&mut self) {}

    /// The same for one agent's.
    fn abandon(&mut self, _agent: usize) {}

    /// Whether this agent's present episode says how well the learning goes.
    fn is_learner(&self, _agent: usize) -> bool {
        true
    }

    /// The share of an update's experience that has been collected. From 1, an update is due.
    fn readiness(&self, clock: &Clock, settings: &S) -> f64;

    /// `None` if there is nothing to learn from.
    fn plan(
        &mut self,
        policy: &Policy,
        experience: Experience,
        clock: &Clock,
        settings: &S,
    ) -> Result<Option<S::Lesson>>;

    fn save(&self) -> Result<Saved>;

    /// The reverse of `save`, just after a start from the saved policy. `state` holds the keys that
    /// the coach and the learner saved.
    fn load(&mut self, archive: &mut Archive, state: &Value, policy: &Policy) -> Result<()>;
}

/// The half that does the mathematics, on any thread.
pub trait Learner<S: Settings>: Send + 'static {
    /// The most bytes of experience that it keeps from one update to the next.
    const REPLAY_BYTES: usize = 0;
    /// Whether an update is so brief that the game may as well wait for it.
    const IS_INSTANT: bool = false;

    /// How it learns from the rewards of a group.
    fn credit(_settings: &S) -> Credit {
        Credit::Discounted(1.0)
    }

    /// Nobody else shares its weights.
    fn policy(&self) -> &Policy;

    /// The decisions in one gradient step. One that takes no such steps cannot use a GPU.
    fn batch_size(_settings: &S) -> Option<usize> {
        None
    }

    /// Moves its networks. Their optimizers follow by themselves.
    fn move_to(&mut self, _device: &Device) -> Result<()> {
        Ok(())
    }

    /// One update, which awaits `slices::pause` after each small piece of work.
    fn learn(
        &mut self,
        lesson: S::Lesson,
        settings: &S,
    ) -> impl Future<Output = Result<Metrics>> + Send;

    fn save(&self) -> Result<Saved>;

    fn load(&mut self, archive: &mut Archive, state: &Value) -> Result<()>;
}

/// Checks that settings lie in their ranges: `within!(self, gamma: 0.0..=1.0)`.
macro_rules! within {
    ($settings:expr, $($name:ident: $range:expr),* $(,)?) => {$({
        let (value, range) = ($settings.$name, $range);
        noggin_core::ensure!(
            range.contains(&value),
            "{} is {value}; it must be from {} to {}",
            stringify!($name),
            range.start(),
            range.end()
        );
    })*};
}
use within;
