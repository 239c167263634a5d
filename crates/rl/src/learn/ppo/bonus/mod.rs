//! Rewards beside the game's: for what is new, and for acting like a recording.
//!
//! They have a critic of their own, so the policy's values stay those of the game. To that critic the
//! end of an episode is neither good nor bad, or a bonus would pay for never finishing.

mod curiosity;
mod imitation;

use std::ops::Range;

use curiosity::Curiosity;
pub use imitation::Guide;
use imitation::Imitation;
use noggin_core::formats::Archive;
use noggin_core::nn::optimizer::Optimizer;
use noggin_core::nn::{Criterion, Loss, Module, Spec};
use noggin_core::random::{self, Generator};
use noggin_core::slices::pause;
use noggin_core::tensor::no_grad;
use noggin_core::{Result, Tensor};
use rand::seq::{IndexedRandom, SliceRandom};

use super::PpoSettings;
use super::rescaling::{keep_values, widened};
use super::rollout::{Rollout, SLICE, advantages_of, mean_and_variance, runs_of};
use crate::experience::Experience;
use crate::learn::Metrics;
use crate::learn::optimizing::{adam, column, descend, predicted, prefixed, tensors_under};
use crate::policy::{encode, encoders};
use crate::{Moments, Policy};

const PREFIX: &str = "bonus.";
const EPOCHS: usize = 3;
const BATCH: usize = 128;
const LEARNING_RATE: f64 = 2e-3;

fn relu_network(inputs: usize, outputs: usize) -> Result<Module> {
    Module::mlp(&[inputs, 64, 64, outputs], &Spec::activation_named("relu")?)
}

/// Trains any of the networks here.
pub struct Fitter {
    optimizer: Optimizer,
    generator: Generator,
}

impl Fitter {
    async fn fit(&mut self, model: &Module, inputs: &Tensor, targets: &Tensor) -> Result<()> {
        let mut rows = Vec::from_iter(0..inputs.shape()[0] as i64);
        for _ in 0..EPOCHS {
            rows.shuffle(&mut self.generator);
            for batch in rows.chunks(rows.len().div_ceil(rows.len().div_ceil(BATCH))) {
                let batch = Tensor::vector(batch)?;
                let outputs = model.forward_batch(&inputs.index_select(0, &batch)?)?;
                let loss = Loss::MeanSquared.loss(&outputs, &targets.index_select(0, &batch)?)?;
                descend(&mut self.optimizer, &loss, LEARNING_RATE, 1.0)?;
                pause().await;
            }
        }
        Ok(())
    }
}

pub struct Bonus {
    /// Random and fixed, so that what was seen once looks the same later.
    encoders: Vec<Module>,
    curiosity: Curiosity,
    imitation: Imitation,
    critic: Module,
    /// All of the above, for their weights.
    networks: Module,
    fitter: Fitter,
    /// The returns in whose standard deviations the critic counts.
    scale: Moments,
}

impl Bonus {
    pub fn new(policy: &Policy) -> Result<Self> {
        let (trunk, features) = (&policy.trunk, policy.trunk.encoded_count());
        let encoders = encoders::for_layout(&trunk.layout, trunk.n_stack)?;
        let (curiosity, critic) = (Curiosity::new(features)?, relu_network(features, 1)?);
        let imitation = Imitation::new(features + policy.space.output_size())?;
        let own = [&curiosity.target, &curiosity.predictor, &imitation.judge, &critic];
        let networks = Module::sequence(own.into_iter().chain(&encoders).cloned().collect())?;
        let optimizer = adam(networks.parameters()?, 1e-8)?;
        let (fitter, scale) = (Fitter { optimizer, generator: random::fork() }, Moments::new(1));
        Ok(Self { encoders, curiosity, imitation, critic, networks, fitter, scale })
    }

    /// Adds to the advantages. A weight of 1 makes a bonus's returns vary by `unit`, which is `None`
    /// until the game's rewards have told better from worse.
    pub async fn add_to(
        &mut self,
        rollout: &mut Rollout,
        unit: Option<f64>,
        policy: &Policy,
        recordings: Option<&Experience>,
        settings: &PpoSettings,
    ) -> Result<Metrics> {
        let experience = &rollout.experience;
        let all = Vec::from_iter(0..experience.row_count());
        let decisions = Vec::from_iter(experience.trajectories().flatten());
        let states = self.states(policy, experience, &all).await?;
        let rows = Vec::from_iter(decisions.iter().map(|row| *row as i64));
        let before = states.index_select(0, &Tensor::vector(&rows)?)?;

        let mut sources = Vec::new();
        if settings.curiosity > 0.0 {
            let novelties = self.curiosity.novelties(experience, &states, &mut self.fitter).await?;
            sources.push(("curiosity", settings.curiosity, novelties));
        }
        if let Some(recordings) = recordings.filter(|_| settings.imitation > 0.0) {
            let shown = Vec::from_iter(recordings.trajectories().flatten());
            let draw = |_| *shown.choose(&mut self.fitter.generator).expect("none is empty");
            let shown = Vec::from_iter(decisions.iter().map(draw));
            let actions = |of: &Experience, rows: &[usize]| of.actions(&policy.space, rows);
            let seen = self.states(policy, recordings, &shown).await?;
            let recorded = Tensor::concat(&[seen, actions(recordings, &shown)?], 1)?;
            let own = Tensor::concat(&[before.clone(), actions(experience, &decisions)?], 1)?;
            let likenesses = self.imitation.likenesses([&own, &recorded], &mut self.fitter).await?;
            sources.push(("imitation", settings.imitation, likenesses));
        }

        let weight: f64 = sources.iter().map(|(_, weight, _)| weight).sum();
        let (mut rewards, mut metrics) = (vec![0.0; all.len()], Metrics::new());
        for (name, own_weight, values) in sources {
            let (mean, _) = mean_and_variance(values.iter().copied());
            for (row, value) in decisions.iter().zip(values) {
                rewards[*row] += own_weight / weight * (f64::from(value) - mean);
            }
            metrics.push((name, mean));
        }
        let values = self.values(&states)?;
        // After an episode's end, its last decision is as if made for ever.
        let after = |rows: &Range<usize>| {
            values[rows.end - usize::from(experience.row(rows.end).is_terminal())]
        };
        let advantages =
            advantages_of(experience, |row| rewards[row], &values, after, |_| 1.0, settings);
        let returns = decisions.iter().map(|row| (advantages[*row] + values[*row]) as f32);
        self.learn_values(&before, returns).await?;

        let gain = unit.map_or(1.0, |unit| weight * unit) / self.scale.std(0);
        for (credit, bonus) in rollout.credits.iter_mut().zip(advantages) {
            *credit = f32::from(unit.is_some()) * *credit + (gain * bonus) as f32;
        }
        rollout.guide = recordings.filter(|_| settings.imitation > 0.0).map(|recordings| Guide {
            runs: runs_of(recordings, policy.trunk.memory.is_some(), settings),
            recordings: recordings.clone(),
            weight: if unit.is_some() { settings.imitation } else { 1.0 },
        });
        Ok(metrics)
    }

    async fn states(&self, policy: &Policy, of: &Experience, rows: &[usize]) -> Result<Tensor> {
        let mut states = Vec::new();
        for rows in rows.chunks(SLICE) {
            let inputs =
                policy.trunk.inputs_on_host(rows.iter().map(|row| of.row(*row).sight()))?;
            states.push(no_grad(|| encode(&self.encoders, &inputs))?);
            pause().await;
        }
        Tensor::concat(&states, 0)
    }

    fn values(&self, states: &Tensor) -> Result<Vec<f64>> {
        let unit = if self.scale.count == 0 { 0.0 } else { self.scale.std(0) };
        predicted(&self.critic, states)?.scale(unit)?.shift(self.scale.mean[0])?.to_vec()
    }

    async fn learn_values(
        &mut self,
        states: &Tensor,
        returns: impl ExactSizeIterator<Item = f32> + Clone + Send,
    ) -> Result<()> {
        let scale = widened(&self.scale, returns.clone());
        keep_values(&self.critic, &self.scale, &scale)?;
        let targets = column(returns)?.shift(-scale.mean[0])?.scale(scale.std(0).recip())?;
        self.scale = scale;
        self.fitter.fit(&self.critic, states, &targets).await
    }

    /// For a checkpoint.
    pub fn tensors(&self) -> Result<Vec<(String, Tensor)>> {
        let mut own = Archive::new("");
        self.scale.save(&mut own, "returns.")?;
        own.tensors.extend(prefixed("networks.", self.networks.state_dict()?));
        own.tensors.extend(prefixed("optimizer.", self.fitter.optimizer.state_dict()?));
        Ok(prefixed(PREFIX, own.tensors.into_iter().collect()).collect())
    }

    /// `None` if the run has had no bonus.
    pub fn load(archive: &mut Archive, policy: &Policy) -> Result<Option<Self>> {
        if tensors_under(archive, PREFIX).is_empty() {
            return Ok(None);
        }
        let mut bonus = Self::new(policy)?;
        bonus.scale = Moments::load(archive, &format!("{PREFIX}returns."), 1)?;
        let under = |name: &str| tensors_under(archive, &format!("{PREFIX}{name}."));
        bonus.networks.load_state_dict(&under("networks"))?;
        bonus.fitter.optimizer.load_state_dict(&under("optimizer"))?;
        Ok(Some(bonus))
    }
}
