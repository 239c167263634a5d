//! Who plays whom in self-play: one team learns, and the others are its past versions.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use rand::RngExt;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::PpoSettings;
use crate::formats::Archive;
use crate::random::Generator;
use crate::rl::experience::slot;
use crate::rl::{Batch, Ending, Policy};
use crate::{Result, ensure, error};

const FIRST_ELO: f64 = 1200.0;
/// The most that one game moves the rating. Small, because training plays thousands.
const ELO_STEP: f64 = 4.0;

#[derive(Clone)]
struct Version {
    policy: Arc<Policy>,
    /// The learner's, when this version was put aside. `None` for the learner's present self.
    elo: Option<f64>,
}

/// An agent's part for one episode.
#[derive(Default)]
enum Seat {
    #[default]
    Empty,
    Learner,
    Opponent(Version),
}

/// Checkpoints hold these names, so they must not change.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Standing {
    elo_gain: f64,
    /// Counts the changes of the learning team.
    turn: usize,
    snapshot_steps: u64,
}

#[derive(Default)]
pub struct League {
    pool: VecDeque<Version>,
    seats: Vec<Seat>,
    teams: BTreeSet<i64>,
    standing: Standing,
}

/// Rows of a batch, and the opponent that plays them, or `None` for the learner.
pub type Side = (Option<Arc<Policy>>, Vec<usize>);

impl League {
    pub fn elo(&self) -> f64 {
        FIRST_ELO + self.standing.elo_gain
    }

    pub fn is_opponent(&self, agent: usize) -> bool {
        matches!(self.seats.get(agent), Some(Seat::Opponent(_)))
    }

    /// Groups a batch by who plays it. Without `self_play` settings, new episodes all learn.
    pub fn sides(
        &mut self,
        batch: &Batch,
        latest: &Arc<Policy>,
        self_play: Option<&PpoSettings>,
        generator: &mut Generator,
    ) -> Vec<Side> {
        if self_play.is_some() {
            self.teams.extend(&batch.teams);
        }
        let mut sides: Vec<Side> = Vec::new();
        for (row, &agent) in batch.agents.iter().enumerate() {
            if batch.firsts[row] || matches!(slot(&mut self.seats, agent), Seat::Empty) {
                let seat = self_play.map_or(Seat::Learner, |settings| {
                    self.seat(batch.teams[row], latest, settings, generator)
                });
                *slot(&mut self.seats, agent) = seat;
            }
            let opponent = match &self.seats[agent] {
                Seat::Opponent(version) => Some(&version.policy),
                _ => None,
            };
            match sides
                .iter_mut()
                .find(|side| side.0.as_ref().map(Arc::as_ptr) == opponent.map(Arc::as_ptr))
            {
                Some((_, rows)) => rows.push(row),
                None => sides.push((opponent.cloned(), vec![row])),
            }
        }
        sides
    }

    fn seat(
        &self,
        team: i64,
        latest: &Arc<Policy>,
        settings: &PpoSettings,
        generator: &mut Generator,
    ) -> Seat {
        if self.teams.iter().nth(self.standing.turn % self.teams.len()) == Some(&team) {
            Seat::Learner
        } else if self.pool.is_empty() || generator.random_bool(settings.latest_opponent_ratio) {
            Seat::Opponent(Version { policy: latest.clone(), elo: None })
        } else {
            Seat::Opponent(self.pool[generator.random_range(0..self.pool.len())].clone())
        }
    }

    /// Rates the games that ended. Agents of one game end in the same step and come in the scene's
    /// order, which pairs each opponent with its learner; the higher return has won.
    pub fn end(&mut self, endings: &[Ending]) {
        let (mut learners, mut opponents) = (Vec::new(), Vec::new());
        for ending in endings {
            match std::mem::take(slot(&mut self.seats, ending.agent)) {
                Seat::Learner => learners.push(ending.episode_return),
                Seat::Opponent(version) => opponents.push((version.elo, ending.episode_return)),
                Seat::Empty => {}
            }
        }
        for (index, &(elo, theirs)) in opponents.iter().enumerate() {
            let Some(elo) = elo else { continue };
            let ours = learners
                .get(index * learners.len() / opponents.len())
                .map_or(-theirs, |ours| *ours);
            let score = if ours == theirs { 0.5 } else { f64::from(ours > theirs) };
            let expected = (1.0 + 10_f64.powf((elo - self.elo()) / 400.0)).recip();
            self.standing.elo_gain += ELO_STEP * (score - expected);
        }
    }

    /// Before each update: puts a version aside when one is due, and lets the next team learn.
    pub fn advance(
        &mut self,
        latest: &Arc<Policy>,
        steps: u64,
        settings: &PpoSettings,
        generator: &mut Generator,
    ) {
        let waited = steps.saturating_sub(self.standing.snapshot_steps);
        if self.pool.is_empty() || waited >= settings.snapshot_interval as u64 {
            let policy = Policy { critic: None, ..Policy::clone(latest) }.into();
            self.pool.push_back(Version { policy, elo: Some(self.elo()) });
            // Thinned at random, so that some weak versions stay and old lessons are not unlearned.
            while self.pool.len() > settings.pool_size {
                self.pool.remove(generator.random_range(0..self.pool.len() - 1));
            }
            self.standing.snapshot_steps = steps;
        }
        self.standing.turn =
            if settings.swap_teams { self.standing.turn.wrapping_add(1) } else { 0 };
    }

    pub fn save(&self, archive: &mut Archive) -> Result<Value> {
        let mut pool = Vec::new();
        for (index, version) in self.pool.iter().enumerate() {
            let policy = version.policy.save(archive, &format!("pool.{index}."))?;
            pool.push(json!({"policy": policy, "elo": version.elo}));
        }
        Ok(json!({"standing": self.standing, "pool": pool}))
    }

    pub fn load(archive: &mut Archive, saved: &Value, learner: &Policy) -> Result<Self> {
        let standing = Standing::deserialize(&saved["standing"])
            .map_err(|cause| error!("its self-play state is damaged: {cause}"))?;
        let mut league = Self { standing, ..Self::default() };
        for (index, version) in saved["pool"].as_array().into_iter().flatten().enumerate() {
            let policy = Policy::load(archive, &format!("pool.{index}."), &version["policy"])?;
            let form = |policy: &Policy| {
                (policy.observation_size, policy.memory_size(), policy.algorithm().ok())
            };
            ensure!(
                policy.space.fits(&learner.space) && form(&policy) == form(learner),
                "its past version {index} does not fit its policy"
            );
            league.pool.push_back(Version { policy: policy.into(), elo: version["elo"].as_f64() });
        }
        Ok(league)
    }
}
