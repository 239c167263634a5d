//! What SAC and DQN share: exploring, and replaying past decisions to a learner.

mod explorer;
mod replaying;
mod transitions;

pub use explorer::{Explorer, Lesson};
use noggin_core::formats::Archive;
use noggin_core::nn::Module;
use noggin_core::random::Generator;
use noggin_core::{Result, Tensor};
use rand::RngExt;
pub use replaying::Replaying;
use serde::{Deserialize, Serialize};
pub use transitions::Transitions;

use super::{Metrics, Settings, within};
use crate::Policy;

/// The settings that collecting and replaying follow.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Schedule {
    pub buffer_size: usize,
    pub learning_starts: usize,
    pub batch_size: usize,
    pub train_freq: usize,
    pub gradient_steps: i64,
}

impl Schedule {
    pub fn check(&self) -> Result<()> {
        within!(self,
            buffer_size: 1..=1 << 30, learning_starts: 0..=1 << 30, batch_size: 1..=1 << 16,
            train_freq: 0..=1 << 24, gradient_steps: -1..=1 << 20,
        );
        Ok(())
    }

    /// The decisions, summed over agents, from one update to the next.
    fn round(&self, agents: usize) -> usize {
        match self.train_freq {
            // Whoever has counted the gradient steps means them for each decision.
            0 if self.gradient_steps > 0 => agents,
            0 => 8 * agents,
            each => each.saturating_mul(agents),
        }
    }
}

/// A share of random actions that falls over the first part of training.
pub struct Blindness {
    pub first: f64,
    pub last: f64,
    /// Of all steps.
    pub fraction: f64,
    /// The most steps that the fall takes.
    pub longest: f64,
    /// Whether random actions are held even where rewards vary from step to step. There, a new one
    /// at each step finds out enough about a few options, and wrecks fewer episodes.
    pub always_holds: bool,
}

/// The settings of an algorithm that learns from a replay.
pub trait OffPolicy: Settings<Lesson = Lesson> {
    /// At which the policy acts while it explores.
    const TEMPERATURE: f32;
    /// The most rewards in a row that go into one target, before a network's guess of the rest.
    const LOOKAHEAD: usize;
    /// The root mean square of the rewards that the networks see.
    const REWARD_SIZE: f64;

    fn schedule(&self) -> Schedule;

    fn gamma(&self) -> f64;

    /// The gradient steps per decision when `gradient_steps` is 0.
    fn usual_replay_ratio(agents: usize) -> f64;

    /// A random row of the replay. Row 0 is the oldest.
    fn draw_row(rows: usize, generator: &mut Generator) -> usize {
        generator.random_range(0..rows)
    }

    fn blindness(&self) -> Blindness;
}

/// How a gradient step compares with the play.
#[derive(Clone, Copy)]
pub struct Stride {
    /// The new decisions that the step stands for.
    pub decisions: f64,
    /// The decisions from one update to the next.
    pub round: usize,
}

/// The networks of such an algorithm, and its gradient step.
pub trait Networks<S>: Send + 'static {
    fn policy(&self) -> &Policy;

    fn policy_mut(&mut self) -> &mut Policy;

    /// The models that are no part of the policy.
    fn others(&self) -> Vec<&Module>;

    /// One gradient step.
    fn step(
        &mut self,
        sample: &Transitions,
        stride: Stride,
        settings: &S,
        generator: &mut Generator,
    ) -> Result<Metrics>;

    /// Comes before the first step from a trained policy that has no checkpoint, with a large
    /// sample of its own play.
    fn settle_in(&mut self, _sample: &Transitions, _generator: &mut Generator) -> Result<()> {
        Ok(())
    }

    /// All that a checkpoint needs beside the policy.
    fn state(&self) -> Result<Vec<(String, Tensor)>>;

    fn load(&mut self, archive: &mut Archive) -> Result<()>;
}
