//! PPO's settings, under Stable-Baselines3's names.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::rl::network::{MAX_HIDDEN_UNITS, check_architecture};
use crate::rl::{Algorithm, Policy, Settings, Task};
use crate::{Result, within};

/// The decisions per update when `n_steps` is 0, and the fewest of them from one agent.
const USUAL_ROLLOUT: usize = 2048;
const SHORTEST_ROLLOUT: usize = 16;

#[derive(Clone, Debug)]
pub struct PpoSettings {
    pub learning_rate: f64,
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
    pub net_arch: Vec<usize>,
    pub activation_fn: String,
    pub log_std_init: f64,
    pub normalize_observations: bool,
    pub normalize_rewards: bool,
    pub memory_size: usize,
    pub sequence_length: usize,
    pub self_play: bool,
    pub pool_size: usize,
    pub snapshot_interval: usize,
    pub latest_opponent_ratio: f64,
    pub opponent_exploration: f64,
    pub swap_teams: bool,
}

impl Default for PpoSettings {
    fn default() -> Self {
        Self {
            learning_rate: 3e-4,
            n_steps: 0,
            batch_size: 64,
            n_epochs: 10,
            gamma: 0.99,
            gae_lambda: 0.95,
            clip_range: 0.2,
            normalize_advantage: true,
            ent_coef: 0.0,
            vf_coef: 0.5,
            max_grad_norm: 0.5,
            target_kl: 0.0,
            net_arch: vec![64, 64],
            activation_fn: "tanh".into(),
            log_std_init: 0.0,
            normalize_observations: true,
            normalize_rewards: true,
            memory_size: 0,
            sequence_length: 32,
            self_play: false,
            pool_size: 20,
            snapshot_interval: 10_000,
            latest_opponent_ratio: 0.2,
            opponent_exploration: 0.2,
            swap_teams: true,
        }
    }
}

impl PpoSettings {
    pub(super) fn rollout_size(&self, agents: usize) -> usize {
        match self.n_steps {
            0 => USUAL_ROLLOUT.max(SHORTEST_ROLLOUT * agents),
            each => each * agents,
        }
    }
}

impl Settings for PpoSettings {
    const NAME: &'static str = "PPO";

    fn check(&self) -> Result<()> {
        within!(self,
            learning_rate: 0.0..=1.0, n_steps: 0..=1 << 24, batch_size: 1..=1 << 24,
            n_epochs: 1..=1000, gamma: 0.0..=1.0, gae_lambda: 0.0..=1.0, clip_range: 0.0..=1e3,
            ent_coef: 0.0..=1e3, vf_coef: 0.0..=1e3, max_grad_norm: 0.0..=1e9, target_kl: 0.0..=1e3,
            log_std_init: -20.0..=2.0, memory_size: 0..=MAX_HIDDEN_UNITS, sequence_length: 1..=4096,
            pool_size: 1..=1000, snapshot_interval: 1..=1 << 30, latest_opponent_ratio: 0.0..=1.0,
            opponent_exploration: 0.0..=1.0,
        );
        check_architecture(&self.net_arch, &self.activation_fn)
    }

    fn start(
        shared: Arc<Mutex<Self>>,
        task: &Task,
        from: Option<&Policy>,
    ) -> Result<Box<dyn Algorithm>> {
        Ok(Box::new(super::Ppo::new(shared, task, from)?))
    }
}
