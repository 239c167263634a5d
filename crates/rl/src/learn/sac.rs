//! Soft actor-critic with a tuned temperature (Haarnoja et al. 2018, arXiv:1812.05905).

use noggin_core::formats::Archive;
use noggin_core::kernels::{Binary, Unary};
use noggin_core::nn::optimizer::Optimizer;
use noggin_core::nn::{Criterion, Loss, Module};
use noggin_core::random::Generator;
use noggin_core::tensor::no_grad;
use noggin_core::{Result, Tensor, Variable, ensure};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use super::off_policy::{
    Blindness, Explorer, Lesson, Networks, OffPolicy, Replaying, Schedule, Stride, Transitions,
};
use super::optimizing::{adam, descend, follow, predicted, prefixed, tensors_under};
use super::{Metrics, Settings, within};
use crate::policy::LOG_STD_RANGE;
use crate::policy::distribution::LOG_SQRT_TAU;
use crate::{Actor, Head, Moments, Network, NetworkSettings, Policy, Task, Trunk};

/// Keeps the logarithm of tanh's slope finite.
const SLOPE_FLOOR: f64 = 1e-6;
/// For rewards of about 1.
const FIRST_TEMPERATURE: f32 = 0.2;
/// The range of a temperature that is estimated from a trained policy.
const TEMPERATURES: (f64, f64) = (1e-4, 1e3);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct SacSettings {
    pub schedule: Schedule,
    pub learning_rate: f64,
    pub anneal_lr: bool,
    pub tau: f64,
    pub gamma: f64,
    pub ent_coef: f64,
    pub target_entropy: f64,
    pub network: NetworkSettings,
}

impl Default for SacSettings {
    fn default() -> Self {
        Self {
            schedule: Schedule {
                buffer_size: 1_000_000,
                learning_starts: 500,
                batch_size: 128,
                train_freq: 0,
                gradient_steps: 0,
            },
            learning_rate: 1e-3,
            anneal_lr: true,
            tau: 0.005,
            gamma: 0.99,
            ent_coef: 0.0,
            target_entropy: -1.0,
            network: NetworkSettings::new(&[64, 64], "relu"),
        }
    }
}

impl Settings for SacSettings {
    const NAME: &'static str = "SAC";
    type Lesson = Lesson;
    type Coach = Explorer;
    type Learner = Replaying<Sac>;

    fn check(&self) -> Result<()> {
        self.schedule.check()?;
        within!(self,
            learning_rate: 0.0..=1.0, tau: 0.0..=1.0, gamma: 0.0..=1.0, ent_coef: 0.0..=1e3,
            target_entropy: -20.0..=1.0,
        );
        self.network.check()
    }

    fn network(&mut self) -> &mut NetworkSettings {
        &mut self.network
    }

    fn anneal(&mut self, share: f64) {
        self.learning_rate *= if self.anneal_lr { share } else { 1.0 };
    }

    fn start(&self, task: &Task, from: Option<&Policy>) -> Result<(Explorer, Replaying<Sac>)> {
        let networks = Sac::new(self, task, from)?;
        Ok((Explorer::new(from.is_none()), Replaying::new(networks, from.is_some())))
    }
}

impl OffPolicy for SacSettings {
    const TEMPERATURE: f32 = 1.0;
    const LOOKAHEAD: usize = 3;
    const REWARD_SIZE: f64 = 1.0;

    fn schedule(&self) -> Schedule {
        self.schedule
    }

    fn gamma(&self) -> f64 {
        self.gamma
    }

    fn blindness(&self) -> Blindness {
        Blindness { first: 1.0, last: 0.0, fraction: 0.2, longest: 10_000.0, always_holds: true }
    }

    fn usual_replay_ratio(agents: usize) -> f64 {
        (8.0 / agents as f64).clamp(0.125, 1.0)
    }
}

pub struct Sac {
    /// Its two critics are SAC's.
    policy: Policy,
    targets: Vec<Module>,
    log_temperature: Variable,
    /// For the actor, the critics and the temperature.
    optimizers: [Optimizer; 3],
    /// The steps that are left until the actor learns at its full rate.
    warm_up: usize,
}

/// The steps that new critics take before they may judge a trained actor.
const WARM_UP: usize = 2000;
/// The steps after those, over which the actor's learning rate rises from 0.
const RAMP: usize = 6000;

/// One action for each row of an actor's outputs (eq. 10), and its log-probability (eq. 26).
fn draw(outputs: &Tensor, generator: &mut Generator) -> Result<(Tensor, Tensor)> {
    let (rows, size) = (outputs.shape()[0], outputs.shape()[1] / 2);
    let range = Unary::Clamp { low: LOG_STD_RANGE.0.into(), high: LOG_STD_RANGE.1.into() };
    let (mean, log_std) =
        (outputs.narrow(1, 0, size)?, outputs.narrow(1, size, size)?.unary(range)?);
    let noise = Tensor::from_fn(&[rows, size], |_| generator.sample::<f32, _>(StandardNormal))?;
    let noise = noise.beside(outputs)?;
    let actions = mean.add(&log_std.unary(Unary::Exp)?.mul(&noise)?)?.unary(Unary::Tanh)?;

    let of_noise = noise.square()?.scale(-0.5)?.shift(-f64::from(LOG_SQRT_TAU))?;
    let slope = actions.number(1.0)?.sub(&actions.square()?)?.shift(SLOPE_FLOOR)?;
    let densities = of_noise.sub(&log_std.add(&slope.unary(Unary::Log)?)?)?;
    Ok((actions, densities.sum_to(&[rows, 1])?))
}

/// The lower of two critics' values, each found by `value`.
fn lower(
    critics: &[Module],
    [observations, actions]: [&Tensor; 2],
    value: fn(&Module, &Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    let pairs = Tensor::concat(&[observations.clone(), actions.clone()], 1)?;
    value(&critics[0], &pairs)?.binary(Binary::Minimum, &value(&critics[1], &pairs)?)
}

/// A model's output, with a graph back to its input alone.
fn frozen(model: &Module, input: &Tensor) -> Result<Tensor> {
    let parameters = model.parameters()?;
    parameters.iter().try_for_each(|parameter| parameter.set_requires_grad(false))?;
    let output = model.forward_batch(input);
    parameters.iter().try_for_each(|parameter| parameter.set_requires_grad(true))?;
    output
}

impl Sac {
    pub(super) fn new(settings: &SacSettings, task: &Task, from: Option<&Policy>) -> Result<Self> {
        let (Task { layout, space }, network) = (task, &settings.network);
        let size = space.action_size();
        ensure!(
            space.mask_size() == 0,
            "SAC takes continuous actions only, but the actions are {space}; use PPO{}",
            if size == 1 { " or DQN" } else { "" }
        );
        let mut policy = match from {
            Some(policy) => policy.duplicate_for("SAC")?,
            None => {
                let trunk = Trunk::new(layout, network)?;
                let features = trunk.feature_count();
                let actor =
                    Network { body: network.mlp(features, 2 * size)?, head: Head::Squashed };
                Policy::new(space.clone(), trunk, Actor::Network(actor))
            }
        };
        let is_unjudged = policy.critics.models.is_empty();
        let warm_up = if from.is_some() && is_unjudged { WARM_UP + RAMP } else { 0 };
        if is_unjudged {
            let critic = || network.mlp(policy.trunk.feature_count() + size, 1);
            policy.critics.models = vec![critic()?, critic()?];
            // Whoever fixes `ent_coef` has chosen it for the rewards as they are.
            policy.critics.returns = (settings.ent_coef == 0.0).then(|| Moments::new(1));
        }
        let critics = &policy.critics.models;
        let temperature = if is_unjudged { FIRST_TEMPERATURE } else { 1.0 };
        let log_temperature = Variable::parameter(&Tensor::vector(&[temperature.ln()])?, true);
        // Only the critics train the encoders (Yarats et al. 2019, arXiv:1910.01741).
        let of_critics =
            [critics[0].parameters()?, critics[1].parameters()?, policy.trunk.parameters()?];
        let optimizers = [
            adam(policy.network()?.parameters()?, 1e-8)?,
            adam(of_critics.concat(), 1e-8)?,
            adam(vec![log_temperature.clone()], 1e-8)?,
        ];
        let targets = critics.iter().map(Module::duplicate).collect::<Result<_>>()?;
        Ok(Self { policy, targets, log_temperature, optimizers, warm_up })
    }

    /// Eq. 5, summed over both critics.
    fn critic_loss(
        &self,
        sample: &Transitions,
        features: &Tensor,
        alpha: f64,
        generator: &mut Generator,
    ) -> Result<Tensor> {
        let next = &no_grad(|| self.policy.trunk.encode(&sample.next_observations))?;
        let (actions, log_pi) = draw(&predicted(&self.policy.network()?.body, next)?, generator)?;
        let future =
            lower(&self.targets, [next, &actions], predicted)?.sub(&log_pi.scale(alpha)?)?;
        let target = sample.rewards.add(&future.mul(&sample.discounts)?)?;

        let pairs =
            Tensor::concat(&[features.clone(), sample.actions.clone().beside(features)?], 1)?;
        let error =
            |critic: &Module| Loss::MeanSquared.loss(&critic.forward_batch(&pairs)?, &target);
        let critics = &self.policy.critics.models;
        error(&critics[0])?.add(&error(&critics[1])?)?.scale(0.5)
    }

    /// The two terms of eq. 9 for these outputs of the actor: the mean log-probability and value.
    fn actor_terms(
        &self,
        observations: &Tensor,
        outputs: &Tensor,
        generator: &mut Generator,
    ) -> Result<(Tensor, Tensor)> {
        let (actions, log_pi) = draw(outputs, generator)?;
        let values = lower(&self.policy.critics.models, [observations, &actions], frozen)?;
        Ok((log_pi.mean_all()?, values.mean_all()?))
    }
}

impl Networks<SacSettings> for Sac {
    fn policy(&self) -> &Policy {
        &self.policy
    }

    fn policy_mut(&mut self) -> &mut Policy {
        &mut self.policy
    }

    fn others(&self) -> Vec<&Module> {
        self.targets.iter().collect()
    }

    fn step(
        &mut self,
        sample: &Transitions,
        _: Stride,
        settings: &SacSettings,
        generator: &mut Generator,
    ) -> Result<Metrics> {
        let (rate, is_tuned) = (settings.learning_rate, settings.ent_coef == 0.0);
        let unit = self.policy.critics.reward_unit();
        let alpha = match is_tuned {
            true => self.log_temperature.value().item()?.exp(),
            false => settings.ent_coef / unit,
        };

        let features = self.policy.trunk.encode(&sample.observations)?;
        let j_q = self.critic_loss(sample, &features, alpha, generator)?;
        descend(&mut self.optimizers[1], &j_q, rate, 0.0)?;
        if self.warm_up == RAMP && is_tuned {
            self.settle_in(sample, generator)?;
        }
        self.warm_up = self.warm_up.saturating_sub(1);
        let rate = rate * (RAMP.saturating_sub(self.warm_up) as f64 / RAMP as f64).powi(2);

        let features = features.detach();
        let outputs = self.policy.network()?.body.forward_batch(&features)?;
        let (log_pi, value) = self.actor_terms(&features, &outputs, generator)?;
        let j_pi = log_pi.scale(alpha)?.sub(&value)?; // Eq. 9.
        descend(&mut self.optimizers[0], &j_pi, rate, 0.0)?;

        let [log_pi, j_pi, j_q] = Tensor::read_together([log_pi, j_pi, j_q])?;
        let entropy = -log_pi.item()?;
        if is_tuned {
            // Eq. 18, with the temperature's logarithm in its place.
            let excess = entropy - settings.target_entropy * self.policy.space.action_size() as f64;
            descend(
                &mut self.optimizers[2],
                &self.log_temperature.get().scale(excess)?,
                rate,
                0.0,
            )?;
        }
        for (target, critic) in self.targets.iter().zip(&self.policy.critics.models) {
            follow(target, critic, settings.tau, 1.0)?;
        }
        Ok(vec![
            ("policy_loss", j_pi.item()?),
            ("value_loss", j_q.item()?),
            ("entropy", entropy),
            ("ent_coef", alpha * unit),
        ])
    }

    /// A policy's file holds no temperature, and starting from 1 would make it random again. Takes
    /// the one at which eq. 9 would neither widen nor narrow the actor's draws.
    fn settle_in(&mut self, sample: &Transitions, generator: &mut Generator) -> Result<()> {
        let size = self.policy.space.action_size();
        let features = no_grad(|| self.policy.trunk.encode(&sample.observations))?;
        let outputs = predicted(&self.policy.network()?.body, &features)?;
        let outputs = Variable::parameter(&outputs, true);
        let (log_pi, value) = self.actor_terms(&features, &outputs.get(), generator)?;
        let slope_by_spread = |term: &Tensor| {
            let gradients = term.gradients(1.0, true)?;
            let slopes = gradients.of(&outputs).expect("both terms come from the outputs");
            slopes.narrow(1, size, size)?.sum_all()?.item()
        };
        let alpha = (slope_by_spread(&value)? / slope_by_spread(&log_pi)?).abs();
        let alpha = if alpha.is_nan() { 1.0 } else { alpha.clamp(TEMPERATURES.0, TEMPERATURES.1) };
        self.log_temperature.assign(&Tensor::scalar(alpha.ln())?)
    }

    fn state(&self) -> Result<Vec<(String, Tensor)>> {
        let mut state = vec![("log_ent_coef".into(), self.log_temperature.value())];
        state.push(("warm_up".into(), Tensor::scalar(self.warm_up as f64)?));
        for (index, target) in self.targets.iter().enumerate() {
            state.extend(prefixed(&format!("target{index}."), target.state_dict()?));
        }
        for (index, optimizer) in self.optimizers.iter().enumerate() {
            state.extend(prefixed(&format!("optimizer{index}."), optimizer.state_dict()?));
        }
        Ok(state)
    }

    fn load(&mut self, archive: &mut Archive) -> Result<()> {
        self.log_temperature.assign(&archive.take("log_ent_coef")?)?;
        let warm_up = archive.tensors.get("warm_up").map_or(Ok(0.0), Tensor::item)?;
        self.warm_up = (warm_up as usize).min(WARM_UP + RAMP);
        for (index, target) in self.targets.iter().enumerate() {
            target.load_state_dict(&tensors_under(archive, &format!("target{index}.")))?;
        }
        (0..).zip(&mut self.optimizers).try_for_each(|(index, optimizer)| {
            optimizer.load_state_dict(&tensors_under(archive, &format!("optimizer{index}.")))
        })
    }
}
