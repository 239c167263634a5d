//! PPO's update.

use std::iter::zip;
use std::ops::Range;
use std::sync::Arc;

use noggin_core::formats::Archive;
use noggin_core::nn::optimizer::Optimizer;
use noggin_core::nn::{Criterion, Loss, Module, Spec};
use noggin_core::random::{self, Generator};
use noggin_core::slices::pause;
use noggin_core::tensor::no_grad;
use noggin_core::{Device, Result, Tensor};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use serde_json::{Value, json};

use super::PpoSettings;
use super::bonus::Bonus;
use super::coach::Lesson;
use super::groups::GroupCritic;
use super::objective::{Surrogate, with_overshoot};
use super::rescaling::{compensate, keep_values, widened};
use super::reuse::{self, Reuse};
use super::rollout::{
    Rollout, SLICE, features_of, tells_better_from_worse, weighted_mean_and_variance,
};
use crate::experience::{Credit, Experience, rows_in};
use crate::learn::optimizing::{
    adam, clipped_gradients, column, descend_along, predicted, prefixed, tensors_under,
};
use crate::learn::{Learner, Metrics, Saved};
use crate::policy::{Likelihood, orthogonalized};
use crate::{Chance, Critics, Moments, Policy, Task};

/// The decisions that a new critic learns from before it may judge a trained actor.
const WARM_UP: usize = 4000;
/// After this many, the advantages are worked out again with what the critic has learned
/// (Andrychowicz et al. 2021, arXiv:2006.05990).
const EPOCHS_PER_ESTIMATE: usize = 4;
/// The most that a decision counts for having been less likely when it was made.
const MOST_IMPORTANCE: f32 = 2.0;

const FIGURES: [&str; 5] = ["policy_loss", "value_loss", "entropy", "approx_kl", "clip_fraction"];

pub struct Ppo {
    policy: Policy,
    optimizer: Optimizer,
    /// Decisions left to learn from before the actor moves.
    warm_up: usize,
    /// Whether the game's rewards have told better from worse. Until then its advantages are the
    /// critic's noise, which would teach the actor habits that keep it from ever finding a reward.
    has_game_paid: bool,
    /// From a start without a trained policy, until the game pays.
    may_seek_novelty: bool,
    /// From the first update that has a group.
    groups: Option<GroupCritic>,
    /// From the first update that has one.
    bonus: Option<Bonus>,
    /// While that suits the updates.
    reuse: Option<Reuse>,
    generator: Generator,
}

impl Ppo {
    pub(in crate::learn) fn new(
        settings: &PpoSettings,
        task: &Task,
        from: Option<&Policy>,
    ) -> Result<Self> {
        let mut policy = match from {
            Some(policy) => policy.duplicate_for("PPO")?,
            None => Policy::gaussian(task, &settings.network, settings.log_std_init as f32)?,
        };
        let is_unjudged = policy.critics.models.is_empty();
        if is_unjudged {
            let mut network = settings.network.clone();
            // Tanh saturates, so a critic made of it is slow to follow a policy that improves.
            if Spec::activation_named(&network.activation_fn)?.name() == "Tanh" {
                network.activation_fn = "elu".into();
            }
            let critic = network.mlp(policy.trunk.feature_count(), 1)?;
            let models = vec![orthogonalized(critic, 1.0)?];
            // With no bias, ReLUs would learn nothing from observations that never vary.
            models[0].parameters()?[1].assign(&Tensor::scalar(0.01_f32)?)?;
            policy.critics = Critics { models, returns: Some(Moments::new(1)) };
        }
        let parameters = [
            policy.network()?.parameters()?,
            policy.trunk.parameters()?,
            policy.critics.models[0].parameters()?,
        ];
        Ok(Self {
            optimizer: adam(parameters.concat(), 1e-5)?,
            policy,
            warm_up: if from.is_some() && is_unjudged { WARM_UP } else { 0 },
            has_game_paid: false,
            may_seek_novelty: from.is_none(),
            groups: None,
            bonus: None,
            reuse: None,
            generator: random::fork(),
        })
    }

    /// The critic, and the returns in whose standard deviations it counts.
    fn critic(&self) -> (&Module, &Moments) {
        let Critics { models, returns } = &self.policy.critics;
        (&models[0], returns.as_ref().expect("a Gaussian actor's critic has a scale"))
    }

    /// Each row's, in the game's rewards.
    async fn values(&self, experience: &Experience) -> Result<Vec<f64>> {
        let ((critic, scale), count) = (self.critic(), experience.row_count());
        let mut values = Vec::with_capacity(count);
        for features in features_of(experience, &self.policy.trunk) {
            let scaled = predicted(critic, &features?)?.flat::<f32>()?;
            let unscale = |scaled: &f32| f64::from(*scaled) * scale.std(0) + scale.mean[0];
            values.extend(scaled.values::<f32>().iter().map(unscale));
            pause().await;
        }
        Ok(values)
    }

    /// What an update learns from. It ends with the new decisions.
    fn gather(&mut self, new: Experience, settings: &PpoSettings) -> Result<Experience> {
        if !(self.has_game_paid && Reuse::suits(&self.policy, &new, settings)?) {
            self.reuse = None;
            return Ok(new);
        }
        let reuse = match &mut self.reuse {
            Some(reuse) => reuse,
            none => none.insert(Reuse::new(&self.policy, self.optimizer.parameters())?),
        };
        Ok(reuse.join(&new))
    }

    /// Estimates advantages, and brings the critic's scale up to date.
    pub(in crate::learn) async fn assess(
        &mut self,
        experience: Experience,
        reused: usize,
        settings: &PpoSettings,
    ) -> Result<Rollout> {
        self.has_game_paid = self.has_game_paid || tells_better_from_worse(&experience);
        let ((critic, scale), trunk) = (self.critic(), &self.policy.trunk);
        // An untrained critic's guesses could drown small rewards, and would set the scale.
        let values = match settings.normalize_rewards && scale.count == 0 {
            true => vec![0.0; experience.row_count()],
            false => self.values(&experience).await?,
        };
        let rollout = Rollout::new(experience, reused, &values, trunk.memory.is_some(), settings)?;
        if settings.normalize_rewards {
            let returns = rollout.runs.iter().flat_map(|run| &rollout.returns[run.clone()]);
            let new = widened(scale, returns.copied());
            keep_values(critic, scale, &new)?;
            self.policy.critics.returns = Some(new);
        }
        Ok(rollout)
    }

    /// Adds what the members of groups have done for their groups.
    async fn credit_groups(
        &mut self,
        rollout: &mut Rollout,
        settings: &PpoSettings,
    ) -> Result<Metrics> {
        let critic = match &mut self.groups {
            _ if rollout.experience.ties.is_empty() => return Ok(Metrics::new()),
            Some(critic) => critic,
            none => none.insert(GroupCritic::new(&self.policy, &mut self.generator)?),
        };
        critic.credit(rollout, &self.policy, settings, &mut self.generator).await
    }

    /// Adds what curiosity and imitation make of each decision. The scaling must be up to date.
    async fn add_bonus(
        &mut self,
        rollout: &mut Rollout,
        recordings: Option<&Experience>,
        settings: &PpoSettings,
    ) -> Result<Metrics> {
        let unit = self.critic().1.std(0).max(self.groups.as_ref().map_or(0.0, GroupCritic::unit));
        let unit = self.has_game_paid.then_some(unit);
        let Self { bonus, policy, generator, .. } = self;
        let bonus = match bonus {
            Some(bonus) => bonus,
            none => {
                none.insert(random::using(Generator::from_rng(generator), || Bonus::new(policy))?)
            }
        };
        bonus.add_to(rollout, unit, policy, recordings, settings).await
    }

    /// Brings the observations' scaling up to date, and anchors the clipping to the policy that
    /// this leaves. The policy that acted may be older, which only weighs each decision (Hilton et
    /// al. 2021, arXiv:2110.00641).
    async fn anchor(&mut self, rollout: &mut Rollout) -> Result<()> {
        let Rollout { experience, anchors, importances, runs, reused, .. } = rollout;
        let per_slice = (SLICE * runs.len() / experience.decisions()).max(1);
        let earlier = self.policy.trunk.scaling.clone();
        for runs in runs[*reused..].chunks(per_slice).filter(|_| self.warm_up == 0) {
            let rows = runs.iter().cloned().flatten();
            self.policy.trunk.absorb(rows.map(|row| experience.row(row).sight()));
            pause().await;
        }
        earlier.iter().try_for_each(|earlier| compensate(&self.policy, earlier))?;
        for runs in runs.chunks(per_slice) {
            let rows = rows_in(runs);
            let found = no_grad(|| {
                let features = self.policy.trunk.unroll(experience, runs)?;
                let outputs = predicted(&self.policy.network()?.body, &features)?;
                self.likelihood(&outputs, experience, &rows)
            })?;
            for (row, log_probability) in
                rows.into_iter().zip(found.log_probability.flat::<f32>()?.values::<f32>())
            {
                importances[row] = (log_probability - anchors[row]).exp().min(MOST_IMPORTANCE);
                anchors[row] = *log_probability;
            }
            pause().await;
        }
        Ok(())
    }

    fn likelihood(
        &self,
        outputs: &Tensor,
        experience: &Experience,
        rows: &[usize],
    ) -> Result<Likelihood> {
        let log_std = self.policy.network()?.log_std().expect("PPO's actor is Gaussian").get();
        let decisions = rows.iter().map(|row| experience.row(*row));
        let decisions = decisions.map(|row| (row.mask(), row.action()));
        Likelihood::of(&self.policy.space, outputs, &log_std, decisions)
    }

    /// Epochs of minibatches, until the policy has moved far enough.
    pub(in crate::learn) async fn optimize(
        &mut self,
        mut rollout: Rollout,
        settings: &PpoSettings,
    ) -> Result<Metrics> {
        // An epoch is as long as without the reused decisions, each of which is a run of its own.
        let [decisions, runs] =
            [rollout.experience.decisions(), rollout.runs.len()].map(|all| all - rollout.reused);
        // Equal minibatches, since a last one of a few rows would take a full step on their noise.
        let batches = (decisions / settings.minibatch(self.reuse.is_some())).clamp(1, runs);
        let (mut sums, mut rows) = ([0.0; FIGURES.len()], 0.0);
        'epochs: for epoch in 0..settings.n_epochs {
            // The first estimate was made before the reused decisions had their importances.
            if (epoch > 0 || rollout.reused > 0) && epoch % EPOCHS_PER_ESTIMATE == 0 {
                rollout.estimate(&self.values(&rollout.experience).await?, settings)?;
            }
            rollout.runs.shuffle(&mut self.generator);
            for batch in 0..batches {
                let runs = &rollout.runs[batch * runs / batches..(batch + 1) * runs / batches];
                let (mut loss, figures @ [.., kl, _]) = self.loss(&rollout, runs, settings)?;
                let count = runs.iter().map(Range::len).sum::<usize>() as f64;
                sums.iter_mut().zip(figures).for_each(|(sum, figure)| *sum += count * figure);
                rows += count;
                if settings.target_kl > 0.0 && kl > 1.5 * settings.target_kl {
                    break 'epochs;
                }
                if let Some(guide) = rollout.guide.as_ref().filter(|_| self.warm_up == 0) {
                    loss =
                        loss.add(&guide.loss(&self.policy, runs.len(), &mut self.generator)?)?;
                }
                let PpoSettings { learning_rate, max_grad_norm, .. } = *settings;
                let mut found = clipped_gradients(&self.optimizer, &loss, max_grad_norm)?;
                if let Some(Reuse { soap, .. }) = &mut self.reuse {
                    soap.take(&mut found, learning_rate)?;
                }
                descend_along(&mut self.optimizer, found, learning_rate)?;
                pause().await;
            }
        }
        self.optimizer.settle()?;
        self.warm_up = self.warm_up.saturating_sub(decisions);
        let means = FIGURES.into_iter().zip(sums.map(|sum| sum / rows));
        Ok(means.chain([("explained_variance", rollout.explained_variance)]).collect())
    }

    /// A tensor with the gradient of eq. 9, negated, and the `FIGURES`.
    fn loss(
        &self,
        rollout: &Rollout,
        runs: &[Range<usize>],
        settings: &PpoSettings,
    ) -> Result<(Tensor, [f64; FIGURES.len()])> {
        let PpoSettings { clip_range, vf_coef, ent_coef, .. } = *settings;
        let (rows, (critic, scale)) = (rows_in(runs), self.critic());
        let features = self.policy.trunk.unroll(&rollout.experience, runs)?;
        let features = if self.warm_up > 0 { features.detach() } else { features };
        let outputs = self.policy.network()?.body.forward_batch(&features)?;
        let Likelihood { log_probability, entropy } =
            self.likelihood(&outputs, &rollout.experience, &rows)?;
        let entropy = if ent_coef > 0.0 { entropy } else { entropy.detach() }.mean_all()?;

        let (centre, unit) = (scale.mean[0], scale.std(0));
        let target = |row: &usize| ((f64::from(rollout.returns[*row]) - centre) / unit) as f32;
        let targets = column(rows.iter().map(target))?.beside(&features)?;
        let l_vf = Loss::MeanSquared.loss(&critic.forward_batch(&features)?, &targets)?;

        let [logs, value_loss, mean_entropy] =
            Tensor::read_together([&log_probability, &l_vf, &entropy].map(Tensor::detach))?;
        let log_ratios =
            zip(logs.values::<f32>(), &rows).map(|(log, row)| log - rollout.anchors[*row]);
        let advantages = self.advantages(rollout, &rows, settings);
        let weights = rows.iter().map(|row| rollout.weight(*row));
        let Surrogate { slopes, loss: policy_loss, kl, clip_fraction } =
            Surrogate::of(zip(log_ratios, advantages).zip(weights), clip_range as f32);

        let mut loss = l_vf.scale(vf_coef)?;
        if self.warm_up == 0 {
            let slopes = column(slopes.into_iter())?.beside(&outputs)?;
            loss = loss.add(&log_probability.mul(&slopes)?.sum_all()?)?;
            if ent_coef > 0.0 {
                loss = loss.sub(&entropy.scale(ent_coef)?)?;
            }
            if self.has_game_paid {
                loss = with_overshoot(loss, &self.policy.space, &outputs)?;
            }
        }
        Ok((loss, [policy_loss, value_loss.item()?, mean_entropy.item()?, kl, clip_fraction]))
    }

    fn advantages(&self, rollout: &Rollout, rows: &[usize], settings: &PpoSettings) -> Vec<f32> {
        let Rollout { advantages, credits, importances, .. } = rollout;
        let whole = |row: &usize| f32::from(self.has_game_paid) * advantages[*row] + credits[*row];
        let mut wholes = Vec::from_iter(rows.iter().map(whole));
        let (mean, variance) = match settings.normalize_advantage && rows.len() > 1 {
            true => {
                let weights = rows.iter().map(|row| rollout.weight(*row));
                weighted_mean_and_variance(zip(wholes.iter().copied(), weights))
            }
            false => (0.0, 1.0),
        };
        let factor = (variance.sqrt() + 1e-8).recip();
        for (whole, row) in zip(&mut wholes, rows) {
            *whole = importances[*row] * ((f64::from(*whole) - mean) * factor) as f32;
        }
        wholes
    }
}

impl Learner<PpoSettings> for Ppo {
    const REPLAY_BYTES: usize = reuse::MOST_BYTES;

    fn credit(_: &PpoSettings) -> Credit {
        Credit::Critic
    }

    fn policy(&self) -> &Policy {
        &self.policy
    }

    fn batch_size(settings: &PpoSettings) -> Option<usize> {
        Some(settings.minibatch(false))
    }

    /// The small networks of groups, curiosity and imitation stay on the CPU.
    fn move_to(&mut self, device: &Device) -> Result<()> {
        self.reuse = None;
        self.policy.move_to(device)
    }

    async fn learn(&mut self, lesson: Lesson, settings: &PpoSettings) -> Result<Metrics> {
        let new = lesson.experience.decisions();
        let experience = self.gather(lesson.experience, settings)?;
        let reused = experience.decisions() - new;
        let mut rollout = self.assess(experience, reused, settings).await?;
        let of_groups = self.credit_groups(&mut rollout, settings).await?;
        self.anchor(&mut rollout).await?;
        let mut of_bonus = Metrics::new();
        if settings.curiosity + settings.imitation > 0.0 {
            of_bonus = self.add_bonus(&mut rollout, lesson.recordings.as_deref(), settings).await?;
        } else if self.may_seek_novelty && !self.has_game_paid {
            // With nothing else to go by, it seeks what it has not seen.
            let curious = PpoSettings { curiosity: 1.0, ..settings.clone() };
            self.add_bonus(&mut rollout, None, &curious).await?;
        } else if self.may_seek_novelty {
            (self.may_seek_novelty, self.bonus) = (false, None);
        }
        let mut metrics = self.optimize(rollout, settings).await?;
        self.policy.when_stuck = Some(Chance::new(1.0, 0.0));
        metrics.extend([of_groups, of_bonus].concat());
        metrics.extend(lesson.elo.map(|elo| ("elo", elo)));
        Ok(metrics)
    }

    fn save(&self) -> Result<Saved> {
        let (optimizer, Self { warm_up, has_game_paid, may_seek_novelty, .. }) =
            (self.optimizer.state_dict()?, self);
        let state =
            json!({"warm_up": warm_up, "has_game_paid": has_game_paid, "is_new": may_seek_novelty});
        let groups = self.groups.as_ref().map(GroupCritic::tensors).transpose()?;
        let bonus = self.bonus.as_ref().map(Bonus::tensors).transpose()?;
        Ok(Arc::new(move |archive| {
            archive.tensors.extend(groups.iter().chain(&bonus).flatten().cloned());
            archive.tensors.extend(prefixed("optimizer.", optimizer.clone()));
            Ok(state.clone())
        }))
    }

    fn load(&mut self, archive: &mut Archive, state: &Value) -> Result<()> {
        self.warm_up = state["warm_up"].as_u64().unwrap_or(0) as usize;
        self.has_game_paid = state["has_game_paid"] != false;
        self.may_seek_novelty = state["is_new"] == true;
        self.groups = GroupCritic::load(archive, &self.policy)?;
        self.bonus = Bonus::load(archive, &self.policy)?;
        self.optimizer.load_state_dict(&tensors_under(archive, "optimizer."))
    }
}
