//! MA-POCA's critic for groups (Cohen et al. 2021, arXiv:2111.05992).
//!
//! It values a group by whichever members are there, so the value goes on when one is gone, and that
//! member's last decisions get the credit for what follows. A member's advantage is the group's
//! return less a baseline that knows what the others did. PPO adds it to the advantage that the
//! member has from its own rewards.

mod network;
mod timeline;

use std::collections::BTreeMap;

use network::{Estimates, GroupNetwork};
use noggin_core::formats::Archive;
use noggin_core::nn::optimizer::Optimizer;
use noggin_core::random::{self, Generator};
use noggin_core::slices::pause;
use noggin_core::tensor::no_grad;
use noggin_core::{Device, Result, Tensor, ensure};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use timeline::{Key, Moment, key};

use super::PpoSettings;
use super::rescaling::{keep_values, widened};
use super::rollout::{Rollout, SLICE, features_of};
use crate::experience::Experience;
use crate::learn::Metrics;
use crate::learn::optimizing::{adam, column, descend, prefixed, tensors_under};
use crate::{Moments, Policy};

const PREFIX: &str = "groups.";

pub struct GroupCritic {
    network: GroupNetwork,
    optimizer: Optimizer,
    /// The returns in whose standard deviations it counts.
    scale: Moments,
    /// The advantages of decisions whose own rewards have yet to come, as for a member that is gone.
    owed: BTreeMap<Key, f32>,
}

/// What the network reads of each row of the experience.
struct Inputs {
    features: Tensor,
    actions: Tensor,
}

impl Inputs {
    async fn of(experience: &Experience, policy: &Policy) -> Result<Self> {
        let (rows, mut features) = (experience.row_count(), Vec::new());
        for slice in features_of(experience, &policy.trunk) {
            features.push(slice?);
            pause().await;
        }
        let actions = experience.actions(&policy.space, &Vec::from_iter(0..rows))?;
        Ok(Self { features: Tensor::concat(&features, 0)?.to(&Device::Cpu)?, actions })
    }
}

/// These moments' indices, by the number of their members.
fn by_size(
    moments: &[Moment],
    indices: impl Iterator<Item = usize>,
) -> BTreeMap<usize, Vec<usize>> {
    let mut sizes: BTreeMap<_, Vec<_>> = BTreeMap::new();
    indices.for_each(|index| sizes.entry(moments[index].members.len()).or_default().push(index));
    sizes.remove(&0);
    sizes
}

impl GroupCritic {
    pub fn new(policy: &Policy, generator: &mut Generator) -> Result<Self> {
        let (features, actions) = (policy.trunk.feature_count(), policy.space.output_size());
        let network =
            random::using(Generator::from_rng(generator), || GroupNetwork::new(features, actions))?;
        let optimizer = adam(network.as_one()?.parameters()?, 1e-5)?;
        Ok(Self { network, optimizer, scale: Moments::new(1), owed: BTreeMap::new() })
    }

    /// By how much the groups' returns vary.
    pub fn unit(&self) -> f64 {
        if self.scale.count == 0 { 0.0 } else { self.scale.std(0) }
    }

    /// Adds to the advantages of the members' decisions, and then learns from their groups' returns.
    pub async fn credit(
        &mut self,
        rollout: &mut Rollout,
        policy: &Policy,
        settings: &PpoSettings,
        generator: &mut Generator,
    ) -> Result<Metrics> {
        let (Rollout { experience, credits, .. }, owed) = (rollout, std::mem::take(&mut self.owed));
        let (experience, inputs) = (&*experience, Inputs::of(experience, policy).await?);
        let is_owed = |(_, tie): &(usize, _)| owed.contains_key(&key(tie));
        let moments =
            timeline::moments(experience, experience.ties.iter().filter(|it| !is_owed(it)));
        let (values, baselines) = self.assess(&moments, &inputs).await?;
        let returns = returns(&moments, &values, settings);
        ensure!(
            returns.iter().all(|sum| sum.is_finite()),
            "a group's rewards are too large to add up; scale them down"
        );
        let played = Vec::from_iter((0..moments.len()).filter(|at| moments[*at].reward.is_some()));

        let earlier = experience.ties.iter().filter(is_owed).map(|it| (it, owed[&key(&it.1)]));
        let new = played.iter().flat_map(|at| {
            let advantage = |(row, tie)| ((row, tie), returns[*at] - baselines[row]);
            moments[*at].members.iter().copied().map(advantage)
        });
        for ((row, tie), advantage) in earlier.chain(new) {
            match experience.row(row).is_decision() {
                true => credits[row] += advantage,
                false => drop(self.owed.insert(key(&tie), advantage)),
            }
        }

        if played.is_empty() {
            return Ok(Metrics::new());
        }
        let scale = widened(&self.scale, played.iter().map(|at| returns[*at]));
        self.network.heads.iter().try_for_each(|head| keep_values(head, &self.scale, &scale))?;
        self.scale = scale;
        self.fit(&moments, played, &returns, &inputs, settings, generator).await
    }

    fn estimate(&self, moments: &[Moment], alike: &[usize], inputs: &Inputs) -> Result<Estimates> {
        let rows = alike.iter().flat_map(|at| &moments[*at].members).map(|(row, _)| *row as i64);
        let rows = Tensor::vector(&Vec::from_iter(rows))?;
        let [features, actions] =
            [&inputs.features, &inputs.actions].map(|it| it.index_select(0, &rows));
        self.network.estimate(&features?, &actions?, moments[alike[0]].members.len())
    }

    /// The value of each moment, and the baseline of each row.
    async fn assess(&self, moments: &[Moment], inputs: &Inputs) -> Result<(Vec<f32>, Vec<f32>)> {
        let mut found = (vec![0.0; moments.len()], vec![0.0; inputs.features.shape()[0]]);
        // An untrained critic's guesses could drown small rewards.
        if self.scale.count == 0 {
            return Ok(found);
        }
        let unscaled =
            |scaled: f32| (f64::from(scaled) * self.scale.std(0) + self.scale.mean[0]) as f32;
        for (size, alike) in by_size(moments, 0..moments.len()) {
            for alike in alike.chunks(SLICE.div_ceil(size)) {
                let Estimates { values, baselines } =
                    no_grad(|| self.estimate(moments, alike, inputs))?;
                for (at, value) in alike.iter().zip(values.to_vec()?) {
                    found.0[*at] = unscaled(value);
                }
                let members = alike.iter().flat_map(|at| &moments[*at].members);
                for ((row, _), baseline) in members.zip(baselines.to_vec()?) {
                    found.1[*row] = unscaled(baseline);
                }
                pause().await;
            }
        }
        Ok(found)
    }

    /// Both the value and the baselines learn the group's returns.
    async fn fit(
        &mut self,
        moments: &[Moment],
        mut played: Vec<usize>,
        returns: &[f32],
        inputs: &Inputs,
        settings: &PpoSettings,
        generator: &mut Generator,
    ) -> Result<Metrics> {
        let (count, mut means) = (played.len(), [0.0; 2]);
        let batches = (count / settings.minibatch(false)).max(1);
        let (centre, unit) = (self.scale.mean[0], self.scale.std(0));
        for _ in 0..settings.n_epochs {
            played.shuffle(generator);
            for batch in 0..batches {
                let batch = &played[batch * count / batches..(batch + 1) * count / batches];
                let mut loss = Tensor::scalar(0.0_f32)?;
                for alike in by_size(moments, batch.iter().copied()).into_values() {
                    let Estimates { values, baselines } = self.estimate(moments, &alike, inputs)?;
                    let scaled = |at: &usize| ((f64::from(returns[*at]) - centre) / unit) as f32;
                    let targets = column(alike.iter().map(scaled))?;
                    for (mean, estimates) in means.iter_mut().zip([values, baselines]) {
                        let error = estimates.sub(&targets)?.square()?.mean_all()?;
                        *mean +=
                            error.item()? * alike.len() as f64 / (count * settings.n_epochs) as f64;
                        loss = loss.add(&error.scale(alike.len() as f64 / batch.len() as f64)?)?;
                    }
                }
                descend(
                    &mut self.optimizer,
                    &loss,
                    settings.learning_rate,
                    settings.max_grad_norm,
                )?;
                pause().await;
            }
        }
        Ok(["group_value_loss", "baseline_loss"].into_iter().zip(means).collect())
    }

    /// Has the next update's advantages be the returns alone.
    #[cfg(test)]
    pub fn forget_values(&mut self) {
        self.scale = Moments::new(1);
    }

    /// For a checkpoint.
    pub fn tensors(&self) -> Result<Vec<(String, Tensor)>> {
        let mut own = Archive::new("");
        self.scale.save(&mut own, "returns.")?;
        let owed = self.owed.iter().flat_map(|(&(episode, moment, agent), &advantage)| {
            [episode as f64, moment as f64, agent as f64, advantage.into()]
        });
        own.tensors.insert("owed".into(), Tensor::vector(&Vec::from_iter(owed))?);
        own.tensors.extend(prefixed("network.", self.network.as_one()?.state_dict()?));
        own.tensors.extend(prefixed("optimizer.", self.optimizer.state_dict()?));
        Ok(prefixed(PREFIX, own.tensors.into_iter().collect()).collect())
    }

    /// `None` if the run has had no group.
    pub fn load(archive: &mut Archive, policy: &Policy) -> Result<Option<Self>> {
        let Some(owed) = archive.tensors.remove(&format!("{PREFIX}owed")) else { return Ok(None) };
        let mut critic = Self::new(policy, &mut random::seeded(0))?;
        for &[episode, moment, agent, advantage] in owed.to_vec::<f64>()?.as_chunks().0 {
            critic.owed.insert((episode as u64, moment as u64, agent as usize), advantage as f32);
        }
        critic.scale = Moments::load(archive, &format!("{PREFIX}returns."), 1)?;
        let under = |name: &str| tensors_under(archive, &format!("{PREFIX}{name}."));
        critic.network.as_one()?.load_state_dict(&under("network"))?;
        critic.optimizer.load_state_dict(&under("optimizer"))?;
        Ok(Some(critic))
    }
}

/// TD(λ). A moment without a sequel keeps its value.
fn returns(moments: &[Moment], values: &[f32], settings: &PpoSettings) -> Vec<f32> {
    let (mut returns, gamma, lambda) = (values.to_vec(), settings.gamma, settings.gae_lambda);
    for (at, moment) in moments.iter().enumerate().rev() {
        if let Some(reward) = moment.reward {
            let next =
                (1.0 - lambda) * f64::from(values[at + 1]) + lambda * f64::from(returns[at + 1]);
            returns[at] = (reward + gamma * next) as f32;
        }
    }
    returns
}
