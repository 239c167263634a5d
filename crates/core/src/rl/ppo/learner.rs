//! PPO's update.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rand::seq::SliceRandom;

use super::PpoSettings;
use super::rollout::Segment;
use crate::nn::optimizer::Optimizer;
use crate::nn::{Module, Spec};
use crate::random::{self, Generator};
use crate::rl::distribution::{Distribution, Weights};
use crate::rl::experience::row_of;
use crate::rl::network::{adam, backpropagate, descend, gathered, mlp, orthogonalized, predicted};
use crate::rl::{Critic, Metrics, Moments, Policy, Task};
use crate::tensor::Cell;
use crate::{Result, Tensor, Variable};

/// The decisions that a new critic learns from before it may judge a trained actor.
const WARM_UP: usize = 4000;

pub struct Learner {
    pub policy: Policy,
    pub optimizer: Optimizer,
    /// Decisions left to learn from before the actor moves.
    pub warm_up: usize,
    generator: Generator,
}

/// All segments end to end. Each one's last row is no decision, and is in no run.
#[derive(Default)]
struct Table {
    /// Scaled.
    observations: Vec<f32>,
    memories: Vec<f32>,
    masks: Vec<u8>,
    actions: Vec<f32>,
    log_probabilities: Vec<f32>,
    advantages: Vec<f32>,
    /// In the critic's scale.
    targets: Vec<f32>,
    /// What is shuffled: single rows, or sequences for a policy with memory.
    runs: Vec<Range<usize>>,
}

/// Sums over rows.
#[derive(Default)]
struct Totals {
    rows: f64,
    policy_loss: f64,
    value_loss: f64,
    entropy: f64,
    kl: f64,
    clipped: f64,
}

fn critic_of(policy: &mut Policy) -> (&Module, &mut Moments) {
    match &mut policy.critic {
        Some(Critic::State { model, returns }) => (model, returns),
        _ => unreachable!("the learner gave its policy a critic"),
    }
}

fn mean_and_variance(values: &[f32]) -> (f64, f64) {
    let mut moments = Moments::new(1);
    moments.absorb(values);
    (moments.mean[0], moments.variance[0])
}

impl Learner {
    pub fn new(settings: &PpoSettings, task: &Task, from: Option<&Policy>) -> Result<Self> {
        let (hidden, activation) =
            (&settings.net_arch, Spec::activation_named(&settings.activation_fn)?);
        let mut policy = match from {
            Some(policy) => policy.duplicate_for("PPO")?,
            None => {
                let size = task.observation_size;
                let mut policy = Policy::new(
                    task.space.clone(),
                    size,
                    hidden,
                    &activation,
                    settings.memory_size,
                )?;
                policy.scaling = settings.normalize_observations.then(|| Moments::new(size));
                let log_std = policy.network()?.log_std().expect("a new policy is Gaussian");
                log_std.assign(&Tensor::scalar(settings.log_std_init)?)?;
                policy
            }
        };
        let warm_up = if from.is_some() && policy.critic.is_none() { WARM_UP } else { 0 };
        if policy.critic.is_none() {
            let model =
                mlp(policy.observation_size + policy.memory_size(), hidden, 1, &activation)?;
            policy.critic = Some(Critic::State {
                model: orthogonalized(model, 1.0)?,
                returns: Moments::new(1),
            });
        }
        let parameters =
            [policy.network()?.parameters()?, critic_of(&mut policy).0.parameters()?].concat();
        Ok(Self { optimizer: adam(parameters, 1e-5)?, policy, warm_up, generator: random::fork() })
    }

    pub fn update(
        &mut self,
        segments: &[Segment],
        settings: &PpoSettings,
        stop: &AtomicBool,
    ) -> Result<Metrics> {
        self.optimizer.configure(|adam| adam.learning_rate = settings.learning_rate)?;
        let (mut table, explained_variance) = self.tabulate(segments, settings)?;
        let decisions: usize = table.runs.iter().map(Range::len).sum();
        // Equal minibatches, since a last one of a few rows would take a full step on their noise.
        let batches = (decisions / settings.batch_size).clamp(1, table.runs.len());
        let mut totals = Totals::default();
        'epochs: for _ in 0..settings.n_epochs {
            table.runs.shuffle(&mut self.generator);
            for batch in 0..batches {
                let [start, end] = [batch, batch + 1].map(|at| at * table.runs.len() / batches);
                if !self.step(&table, &table.runs[start..end], settings, &mut totals)?
                    || stop.load(Relaxed)
                {
                    break 'epochs;
                }
            }
        }
        self.warm_up = self.warm_up.saturating_sub(decisions);
        Ok(vec![
            ("policy_loss", totals.policy_loss / totals.rows),
            ("value_loss", totals.value_loss / totals.rows),
            ("entropy", totals.entropy / totals.rows),
            ("approx_kl", totals.kl / totals.rows),
            ("clip_fraction", totals.clipped / totals.rows),
            ("explained_variance", explained_variance),
        ])
    }

    /// Estimates advantages (eqs. 11 and 12), then brings both scalings up to date. Also returns
    /// how much of the returns' variance the critic explained.
    fn tabulate(&mut self, segments: &[Segment], settings: &PpoSettings) -> Result<(Table, f64)> {
        let mut table = Table::default();
        for segment in segments {
            table.observations.extend(&segment.observations);
            table.memories.extend(&segment.memories);
            table.masks.extend(&segment.masks);
            table.actions.extend(&segment.actions);
            table.log_probabilities.extend(&segment.log_probabilities);
        }
        let values = self.values(&table, settings)?;
        let run_length = if table.memories.is_empty() { 1 } else { settings.sequence_length };
        let (gamma, decay) = (settings.gamma, settings.gamma * settings.gae_lambda);
        let (mut start, mut returns, mut errors) = (0, Vec::new(), Vec::new());
        table.advantages = vec![0.0; values.len()];
        for segment in segments {
            let end = start + segment.rewards.len();
            // A time-out is no ending: the state that it led to keeps its value.
            let (mut next, mut advantage) =
                (if segment.is_terminal { 0.0 } else { values[end] }, 0.0);
            for (row, &reward) in (start..end).zip(&segment.rewards).rev() {
                advantage = f64::from(reward) + gamma * next - values[row] + decay * advantage;
                (table.advantages[row], next) = (advantage as f32, values[row]);
                returns.push((advantage + values[row]) as f32);
                errors.push(advantage as f32);
            }
            table
                .runs
                .extend((start..end).step_by(run_length).map(|row| row..end.min(row + run_length)));
            start = end + 1;
        }
        crate::ensure!(
            returns.iter().all(|sum| sum.is_finite()),
            "the rewards are too large to add up; scale them down"
        );

        if settings.normalize_rewards {
            self.rescale_critic(&returns)?;
        }
        let scale = critic_of(&mut self.policy).1;
        let target = |(value, advantage): (&f64, &f32)| {
            ((value + f64::from(*advantage) - scale.mean[0]) / scale.std(0)) as f32
        };
        table.targets = values.iter().zip(&table.advantages).map(target).collect();
        if let Some(scaling) = &mut self.policy.scaling {
            if self.warm_up == 0 {
                scaling.absorb(&table.observations);
            }
            scaling.scale(&mut table.observations);
        }
        Ok((table, 1.0 - mean_and_variance(&errors).1 / mean_and_variance(&returns).1))
    }

    /// Each row's value, in unscaled reward.
    fn values(&mut self, table: &Table, settings: &PpoSettings) -> Result<Vec<f64>> {
        let features = self.policy.features(&table.observations, &mut table.memories.clone())?;
        let (critic, scale) = critic_of(&mut self.policy);
        // An untrained critic's guesses could drown small rewards, and would set the scale.
        if settings.normalize_rewards && scale.count == 0 {
            return Ok(vec![0.0; table.log_probabilities.len()]);
        }
        let values = predicted(critic, &features, table.log_probabilities.len())?.into_iter();
        Ok(values.map(|value| f64::from(value) * scale.std(0) + scale.mean[0]).collect())
    }

    /// Moves the critic's scale towards these returns, and its last layer so that its values stay
    /// (van Hasselt et al. 2016, arXiv:1602.07714).
    fn rescale_critic(&mut self, returns: &[f32]) -> Result<()> {
        let (critic, scale) = critic_of(&mut self.policy);
        let old = scale.clone();
        scale.absorb(returns);
        // Returns that hardly differ must not make the scale vanish.
        scale.variance[0] = scale.variance[0].max((0.1 * scale.mean[0]).powi(2));
        if old.count > 0
            && let [.., weight, bias] = &critic.parameters()?[..]
        {
            let (ratio, shift) =
                (old.std(0) / scale.std(0), (old.mean[0] - scale.mean[0]) / scale.std(0));
            weight.assign(&weight.value().scale(ratio)?)?;
            bias.assign(&bias.value().scale(ratio)?.shift(shift)?)?;
        }
        Ok(())
    }

    /// What the actor and the critic take for these runs, through time if there is a memory.
    fn features(&self, table: &Table, runs: &[Range<usize>], rows: &[usize]) -> Result<Tensor> {
        let width = self.policy.observation_size;
        let observations =
            Tensor::from_slice(&gathered(&table.observations, width, rows), &[rows.len(), width])?;
        let Some(gru) = &self.policy.network()?.memory else { return Ok(observations) };
        let (size, steps) =
            (self.policy.memory_size(), runs.iter().map(Range::len).max().unwrap_or(0));
        // Short runs are padded with their last row, whose outputs are then left out.
        let padded =
            runs.iter().flat_map(|run| (0..steps).map(|step| (run.start + step).min(run.end - 1)));
        let inputs = gathered(&table.observations, width, &padded.collect::<Vec<_>>());
        let starts: Vec<_> = runs.iter().map(|run| run.start).collect();
        let first =
            Tensor::from_slice(&gathered(&table.memories, size, &starts), &[runs.len(), size])?;
        let weights: Vec<_> = gru
            .tensors()
            .iter()
            .map(if self.warm_up > 0 { Variable::value } else { Variable::get })
            .collect();
        let (states, _) = Tensor::from_slice(&inputs, &[runs.len(), steps, width])?.recur(
            Cell::Gru,
            &weights,
            &[first],
        )?;
        let kept = runs
            .iter()
            .enumerate()
            .flat_map(|(at, run)| (0..run.len()).map(move |step| (at * steps + step) as i64));
        let states = states
            .reshape(&[runs.len() * steps, size])?
            .index_select(0, &Tensor::vector(&kept.collect::<Vec<_>>())?)?;
        Tensor::concat(&[observations, states], 1)
    }

    /// One step down eq. 9, negated. Returns false instead if the policy has moved far enough.
    fn step(
        &mut self,
        table: &Table,
        runs: &[Range<usize>],
        settings: &PpoSettings,
        totals: &mut Totals,
    ) -> Result<bool> {
        let rows: Vec<_> = runs.iter().cloned().flatten().collect();
        let features = self.features(table, runs, &rows)?;
        let values = critic_of(&mut self.policy).0.forward_batch(&features)?;
        let (network, space, log_std) =
            (self.policy.network()?, &self.policy.space, &self.policy.log_std()?);
        let outputs = network.body.forward_batch(&features)?;

        let advantages = gathered(&table.advantages, 1, &rows);
        let (mean, variance) = match settings.normalize_advantage && rows.len() > 1 {
            true => mean_and_variance(&advantages),
            false => (0.0, 1.0),
        };
        let (share, clip, spread) =
            (1.0 / rows.len() as f32, settings.clip_range as f32, variance.sqrt() + 1e-8);
        let (mut of_outputs, mut of_log_std) =
            (vec![0.0; outputs.count()], vec![0.0; log_std.len()]);
        let (mut of_values, all_rows, earlier_kl) =
            (Vec::with_capacity(rows.len()), table.targets.len(), totals.kl);
        let (flat_outputs, flat_values) = (outputs.row_major()?, values.row_major()?);
        for ((index, &row), slopes) in
            rows.iter().enumerate().zip(of_outputs.chunks_exact_mut(space.output_size()))
        {
            let outputs = row_of(flat_outputs.values(), rows.len(), index);
            let distribution =
                Distribution { space, outputs, log_std, mask: row_of(&table.masks, all_rows, row) };
            let action = row_of(&table.actions, all_rows, row);
            let (log_probability, entropy) = distribution.measure(action);
            let log_ratio = (log_probability - table.log_probabilities[row]).min(20.0);
            let (ratio, advantage) =
                (log_ratio.exp(), ((f64::from(advantages[index]) - mean) / spread) as f32);
            let (plain, clipped) =
                (ratio * advantage, ratio.clamp(1.0 - clip, 1.0 + clip) * advantage);
            // Eq. 7 takes the smaller, and the clipped one has no slope.
            let weights = Weights {
                log_probability: if plain <= clipped { -plain * share } else { 0.0 },
                entropy: -settings.ent_coef as f32 * share,
            };
            distribution.slopes(action, weights, slopes, &mut of_log_std);
            let error = flat_values.values::<f32>()[index] - table.targets[row];
            of_values.push(2.0 * error * settings.vf_coef as f32 * share);

            totals.rows += 1.0;
            totals.policy_loss -= f64::from(plain.min(clipped));
            totals.value_loss += f64::from(error * error);
            totals.entropy += f64::from(entropy);
            totals.kl += f64::from(ratio - 1.0 - log_ratio);
            totals.clipped += f64::from((ratio - 1.0).abs() > clip);
        }
        let kl = (totals.kl - earlier_kl) / rows.len() as f64;
        if settings.target_kl > 0.0 && kl > 1.5 * settings.target_kl {
            return Ok(false);
        }
        let spreads = network.log_std().expect("PPO's actor is Gaussian").get();
        let slopes = [(&values, &of_values[..]), (&outputs, &of_outputs), (&spreads, &of_log_std)];
        let trained = if self.warm_up > 0 { 1 } else { 2 + usize::from(!log_std.is_empty()) };
        let gradients = backpropagate(&slopes[..trained])?;
        drop((spreads, outputs, values, features));
        descend(&mut self.optimizer, gradients, settings.max_grad_norm).map(|()| true)
    }
}
