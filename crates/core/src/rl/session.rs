//! One run of training: an algorithm, its counters, and its checkpoints.

use std::collections::VecDeque;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    Algorithm, Batch, CHECKPOINT_KIND, Clock, Ending, Metrics, Player, Policy, Recipe, Task, Work,
};
use crate::formats::Archive;
use crate::{ErrorKind, Result, ensure, error};

/// The episodes that the means are taken over.
const RECENT_EPISODES: usize = 100;

/// Checkpoints hold these names, so they must not change.
#[derive(Default, Serialize, Deserialize)]
struct Counters {
    steps: u64,
    episodes: u64,
    updates: u64,
    /// Each one's return and length.
    recent: VecDeque<(f64, u64)>,
    best_return: Option<f64>,
}

pub struct Session {
    name: &'static str,
    algorithm: Box<dyn Algorithm>,
    counters: Counters,
    latest: Metrics,
    player: Player,
    /// 0 is endless.
    pub total_steps: u64,
    /// How many take part.
    pub agents: usize,
}

impl Session {
    pub fn start(recipe: &dyn Recipe, task: &Task, from: Option<&Policy>) -> Result<Self> {
        Ok(Self {
            name: recipe.name(),
            algorithm: recipe.start(task, from)?,
            counters: Counters::default(),
            latest: Metrics::new(),
            player: Player::default(),
            total_steps: 0,
            agents: 1,
        })
    }

    pub fn algorithm_name(&self) -> &'static str {
        self.name
    }

    pub fn policy(&self) -> Arc<Policy> {
        self.algorithm.policy()
    }

    pub fn steps(&self) -> u64 {
        self.counters.steps
    }

    pub fn updates(&self) -> u64 {
        self.counters.updates
    }

    fn clock(&self) -> Clock {
        Clock {
            steps: self.counters.steps,
            total_steps: self.total_steps,
            agents: self.agents.max(1),
        }
    }

    /// Decides, and collects.
    pub fn act(&mut self, batch: &Batch, actions: &mut Vec<f32>) -> Result<()> {
        let (clock, size) = (self.clock(), self.policy().memory_size());
        let algorithm = &mut self.algorithm;
        let acted = self
            .player
            .remembering(batch, size, |memory| algorithm.act(batch, memory, &clock, actions));
        acted.inspect_err(|_| algorithm.interrupt())?;
        self.counters.steps = self.counters.steps.saturating_add(batch.len() as u64);
        Ok(())
    }

    /// Decides as well as it can, without exploring or collecting.
    pub fn play(&mut self, batch: &Batch, actions: &mut Vec<f32>) -> Result<()> {
        self.interrupt();
        self.player.act(&self.algorithm.policy(), batch, 0.0, actions)
    }

    pub fn interrupt(&mut self) {
        self.algorithm.interrupt();
    }

    pub fn end(&mut self, endings: &[Ending]) {
        let counters = &mut self.counters;
        for ending in endings.iter().filter(|ending| self.algorithm.is_learner(ending.agent)) {
            counters.episodes = counters.episodes.saturating_add(1);
            counters.recent.push_back((ending.episode_return, ending.length));
        }
        counters.recent.drain(..counters.recent.len().saturating_sub(RECENT_EPISODES));
        self.algorithm.end(endings);
    }

    /// The share of an update's experience that has been collected.
    pub fn readiness(&self) -> f64 {
        self.algorithm.readiness(&self.clock())
    }

    pub fn prepare_update(&mut self) -> Result<Option<Work>> {
        self.algorithm.prepare_update(&self.clock())
    }

    /// Takes the result of the `Work`.
    pub fn finish_update(&mut self, metrics: Metrics) -> Result<()> {
        self.latest = metrics;
        self.counters.updates = self.counters.updates.saturating_add(1);
        self.algorithm.adopt()
    }

    pub fn episodes(&self) -> u64 {
        self.counters.episodes
    }

    /// NaN before any episode.
    fn mean(&self, of: impl Fn(&(f64, u64)) -> f64) -> f64 {
        self.counters.recent.iter().map(of).sum::<f64>() / self.counters.recent.len() as f64
    }

    /// The means of recent episodes, then the latest update's figures.
    pub fn metrics(&self) -> Metrics {
        let means = [
            ("mean_return", self.mean(|episode| episode.0)),
            ("mean_length", self.mean(|episode| episode.1 as f64)),
        ];
        [&means[..], &self.latest].concat()
    }

    /// Whether the mean return is the best so far, which it then remembers.
    pub fn sets_record(&mut self) -> bool {
        let mean = self.mean(|episode| episode.0);
        let is_record = mean > self.counters.best_return.unwrap_or(f64::NEG_INFINITY);
        // A few lucky episodes at the start must not set a bar that their successors cannot pass.
        if is_record && self.counters.recent.len() >= RECENT_EPISODES / 10 {
            self.counters.best_return = Some(mean);
        }
        is_record
    }

    /// No update may be running.
    pub fn checkpoint(&self) -> Result<Archive> {
        let mut archive = Archive::new(CHECKPOINT_KIND);
        archive.structure = json!({
            "algorithm": self.name,
            "policy": self.policy().save(&mut archive, "")?,
            "state": self.algorithm.save(&mut archive)?,
            "counters": self.counters,
        });
        Ok(archive)
    }

    /// The name of the algorithm that wrote a checkpoint.
    pub fn algorithm_of(archive: &Archive) -> Result<&str> {
        archive.expect_kind(CHECKPOINT_KIND)?;
        archive.structure["algorithm"]
            .as_str()
            .ok_or_else(|| error!(FileCorrupt: "it names no algorithm"))
    }

    pub fn resume(recipe: &dyn Recipe, archive: &mut Archive) -> Result<Self> {
        let (saved, own) = (Self::algorithm_of(archive)?, recipe.name());
        ensure!(saved == own, "it is a checkpoint of {saved}, but the algorithm is {own}");
        let (policy, structure) = (Policy::from_archive(archive)?, archive.structure.take());
        let mut session = Self::start(recipe, &policy.task(), Some(&policy))?;
        session.counters = Counters::deserialize(&structure["counters"])
            .map_err(|cause| error!(FileCorrupt: "its counters are damaged: {cause}"))?;
        let loaded = session.algorithm.load(archive, &structure["state"]);
        loaded.map_err(|error| error.with_kind(ErrorKind::FileCorrupt))?;
        Ok(session)
    }
}
