//! PPO's settings, under Stable-Baselines3's names.

use noggin_core::Result;
use serde::{Deserialize, Serialize};

use super::coach::{Lesson, PpoCoach};
use super::learner::Ppo;
use crate::league::LeagueSettings;
use crate::learn::{Settings, within};
use crate::{NetworkSettings, Policy, Task};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct PpoSettings {
    pub learning_rate: f64,
    pub anneal_lr: bool,
    pub n_steps: usize,
    pub batch_size: usize,
    pub n_epochs: usize,
    pub gamma: f64,
    pub gae_lambda: f64,
    pub clip_range: f64,
    pub normalize_advantage: bool,
    pub ent_coef: f64,
    pub vf_coef: f64,
    pub max_grad_norm: f64,
    pub target_kl: f64,
    pub log_std_init: f64,
    pub normalize_rewards: bool,
    pub sequence_length: usize,
    pub curiosity: f64,
    pub imitation: f64,
    /// Paths, for the `Reader`.
    pub demonstrations: Vec<String>,
    pub network: NetworkSettings,
    pub league: LeagueSettings,
}

impl Default for PpoSettings {
    fn default() -> Self {
        Self {
            learning_rate: 1e-3,
            anneal_lr: true,
            n_steps: 0,
            batch_size: 0,
            n_epochs: 10,
            gamma: 0.995,
            gae_lambda: 0.95,
            clip_range: 0.2,
            normalize_advantage: true,
            ent_coef: 0.0,
            vf_coef: 0.5,
            max_grad_norm: 0.5,
            target_kl: 0.04,
            log_std_init: 0.0,
            normalize_rewards: true,
            sequence_length: 32,
            curiosity: 0.0,
            imitation: 0.0,
            demonstrations: Vec::new(),
            network: NetworkSettings::new(&[64, 64], "tanh"),
            league: LeagueSettings {
                self_play: false,
                pool_size: 20,
                snapshot_interval: 10_000,
                latest_opponent_ratio: 0.2,
                opponent_exploration: 0.2,
                swap_teams: true,
            },
        }
    }
}

impl PpoSettings {
    /// The decisions in one gradient step.
    pub(super) fn minibatch(&self, is_reusing: bool) -> usize {
        match self.batch_size {
            0 if is_reusing => 128,
            0 => 64,
            size => size,
        }
    }
}

impl Settings for PpoSettings {
    const NAME: &'static str = "PPO";
    type Lesson = Lesson;
    type Coach = PpoCoach;
    type Learner = Ppo;

    fn check(&self) -> Result<()> {
        within!(self,
            learning_rate: 0.0..=1.0, n_steps: 0..=1 << 24, batch_size: 0..=1 << 24,
            n_epochs: 1..=1000, gamma: 0.0..=1.0, gae_lambda: 0.0..=1.0, clip_range: 0.0..=1e3,
            ent_coef: 0.0..=1e3, vf_coef: 0.0..=1e3, max_grad_norm: 0.0..=1e9, target_kl: 0.0..=1e3,
            log_std_init: -20.0..=2.0, sequence_length: 1..=4096, curiosity: 0.0..=1e3,
            imitation: 0.0..=1e3,
        );
        within!(self.league,
            pool_size: 1..=1000, snapshot_interval: 1..=1 << 30, latest_opponent_ratio: 0.0..=1.0,
            opponent_exploration: 0.0..=1.0,
        );
        self.network.check()
    }

    fn network(&mut self) -> &mut NetworkSettings {
        &mut self.network
    }

    fn anneal(&mut self, share: f64) {
        self.learning_rate *= if self.anneal_lr { share } else { 1.0 };
    }

    fn start(&self, task: &Task, from: Option<&Policy>) -> Result<(PpoCoach, Ppo)> {
        let learner = Ppo::new(self, task, from)?;
        Ok((PpoCoach::new(), learner))
    }
}
