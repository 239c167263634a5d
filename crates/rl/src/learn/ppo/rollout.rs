//! An update's experience, with what PPO works out about each decision before its first step.

use std::ops::Range;

use noggin_core::tensor::no_grad;
use noggin_core::{Result, Tensor, ensure};

use super::PpoSettings;
use super::bonus::Guide;
use crate::Trunk;
use crate::experience::Experience;

/// The rows in one slice of a pass that takes no gradient.
pub const SLICE: usize = 256;

/// Each list has an entry for each row of the experience.
pub struct Rollout {
    pub experience: Experience,
    /// How many of its first decisions an earlier update has had.
    pub reused: usize,
    /// By the agent's own rewards.
    pub advantages: Vec<f32>,
    /// What groups, curiosity and imitation add to those.
    pub credits: Vec<f32>,
    pub returns: Vec<f32>,
    /// The log-probabilities that the policy is kept near to.
    pub anchors: Vec<f32>,
    /// What each decision counts for, since an older policy may have made it.
    pub importances: Vec<f32>,
    /// What is shuffled.
    pub runs: Vec<Range<usize>>,
    /// How much of the returns' variance the critic explained.
    pub explained_variance: f64,
    pub guide: Option<Guide>,
}

/// Single decisions, or sequences for a policy with memory.
pub fn runs_of(
    experience: &Experience,
    has_memory: bool,
    settings: &PpoSettings,
) -> Vec<Range<usize>> {
    let length = if has_memory { settings.sequence_length } else { 1 };
    let cut = |Range { start, end }: Range<usize>| {
        (start..end).step_by(length).map(move |row| row..end.min(row + length))
    };
    experience.trajectories().flat_map(cut).collect()
}

/// Of all rows, a slice at a time and with no graph.
pub fn features_of(experience: &Experience, trunk: &Trunk) -> impl Iterator<Item = Result<Tensor>> {
    let count = experience.row_count();
    (0..count).step_by(SLICE).map(move |first| {
        let rows = Vec::from_iter((first..count.min(first + SLICE)).map(|row| row..row + 1));
        no_grad(|| trunk.unroll(experience, &rows))
    })
}

pub fn mean_and_variance(values: impl Iterator<Item = f32> + Clone) -> (f64, f64) {
    weighted_mean_and_variance(values.map(|value| (value, 1.0)))
}

pub fn weighted_mean_and_variance(values: impl Iterator<Item = (f32, f64)> + Clone) -> (f64, f64) {
    let total = values.clone().map(|(_, weight)| weight).sum::<f64>();
    let mean_of = |term: &dyn Fn(f64) -> f64| {
        values.clone().map(|(value, weight)| weight * term(value.into())).sum::<f64>() / total
    };
    let mean = mean_of(&|value| value);
    (mean, mean_of(&|value| (value - mean).powi(2)))
}

/// Each row's advantage (eqs. 11 and 12). `after` gives the value that follows a trajectory's rows,
/// and `trace` the share of a row's advantage that passes to the row before.
pub fn advantages_of(
    experience: &Experience,
    reward: impl Fn(usize) -> f64,
    values: &[f64],
    after: impl Fn(&Range<usize>) -> f64,
    trace: impl Fn(usize) -> f64,
    &PpoSettings { gamma, gae_lambda, .. }: &PpoSettings,
) -> Vec<f64> {
    let mut advantages = vec![0.0; values.len()];
    for rows in experience.trajectories() {
        let (mut next, mut passed) = (after(&rows), 0.0);
        for row in rows.rev() {
            let advantage = reward(row) + gamma * next - values[row] + gamma * gae_lambda * passed;
            (advantages[row], next, passed) = (advantage, values[row], trace(row) * advantage);
        }
    }
    advantages
}

/// Whether any way to play has earned more than another. With the same reward for each decision,
/// that takes an ending.
pub fn tells_better_from_worse(experience: &Experience) -> bool {
    let mut decisions = experience.trajectories().flatten().peekable();
    let usual = decisions.peek().map_or(0.0, |row| experience.row(*row).reward());
    let differs = |row: usize| {
        experience.row(row).reward() != usual
            || (usual != 0.0 && experience.row(row + 1).is_terminal())
    };
    decisions.any(differs) || experience.ties.iter().any(|(_, tie)| tie.total != 0.0)
}

impl Rollout {
    pub fn new(
        experience: Experience,
        reused: usize,
        values: &[f64],
        has_memory: bool,
        settings: &PpoSettings,
    ) -> Result<Self> {
        let count = values.len();
        let mut rollout = Self {
            reused,
            advantages: Vec::new(),
            credits: vec![0.0; count],
            returns: Vec::new(),
            anchors: experience.rows(0..count).map(|row| row.log_probability()).collect(),
            importances: vec![1.0; count],
            runs: runs_of(&experience, has_memory, settings),
            experience,
            explained_variance: 0.0,
            guide: None,
        };
        rollout.estimate(values, settings)?;
        let Self { runs, advantages, returns, .. } = &rollout;
        let variance =
            |of: &[f32]| mean_and_variance(runs.iter().flat_map(|run| &of[run.clone()]).copied()).1;
        rollout.explained_variance = 1.0 - variance(advantages) / variance(returns);
        Ok(rollout)
    }

    /// How far a row stands for what today's policy does, and never quite 0. Without reuse, all do.
    pub fn weight(&self, row: usize) -> f64 {
        if self.reused > 0 { self.importances[row].max(f32::MIN_POSITIVE).into() } else { 1.0 }
    }

    /// Works out the advantages and the returns from each row's value.
    pub fn estimate(&mut self, values: &[f64], settings: &PpoSettings) -> Result<()> {
        let experience = &self.experience;
        let reward = |row| f64::from(experience.row(row).reward());
        let after = |&Range { end, .. }: &Range<usize>| match experience.row(end).is_terminal() {
            true => 0.0,
            false => values[end],
        };
        // What followed a reused decision that has become less likely says less about today's policy
        // (V-trace: Espeholt et al. 2018, arXiv:1802.01561).
        let trace = |row: usize| self.weight(row).min(1.0);
        let advantages = advantages_of(experience, reward, values, after, trace, settings);
        let sums = (0..values.len()).map(|row| (values[row] + trace(row) * advantages[row]) as f32);
        self.returns = sums.collect();
        self.advantages = advantages.into_iter().map(|own| own as f32).collect();
        ensure!(
            self.returns.iter().all(|sum| sum.is_finite()),
            "the rewards are too large to add up; scale them down"
        );
        Ok(())
    }
}

#[test]
fn what_followed_a_decision_counts_less_once_that_decision_is_less_likely() -> Result<()> {
    use crate::experience::{Decision, Form, Trajectory};
    use crate::{ActionSpace, Kind, Layout, Outcome, Policy, Task};

    let settings = PpoSettings { gamma: 0.5, gae_lambda: 1.0, ..PpoSettings::default() };
    let mut task = Task { layout: Layout::flat(1), space: ActionSpace::default() };
    task.space.add("push", Kind::Continuous, 1)?;
    let form = Form::of(&Policy::gaussian(&task, &settings.network, 0.0)?);
    let (mut experience, mut trajectory) = (Experience::new(form.clone()), Trajectory::default());
    for reward in [1.0, 2.0, 8.0] {
        let (observation, action, log_probability) = (&[0.0], &[0.0], 0.0);
        let decision = Decision { observation, memory: &[], mask: &[], action, log_probability };
        trajectory.push(&form, &decision);
        trajectory.reward(&form, reward);
    }
    trajectory.end(&form, Outcome::Ended, None);
    experience.push(&trajectory);
    let mut rollout = Rollout::new(experience, 2, &[0.0; 4], false, &settings)?;
    assert_eq!(rollout.returns[..3], [4.0, 6.0, 8.0]);
    rollout.importances = vec![2.0, 0.5, 1.0, 1.0];
    rollout.estimate(&[0.0; 4], &settings)?;
    assert_eq!(rollout.advantages[..3], [2.5, 6.0, 8.0]);
    assert_eq!(rollout.returns[..3], [2.5, 3.0, 8.0]);
    Ok(())
}
