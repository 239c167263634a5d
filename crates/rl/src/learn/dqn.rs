//! Double deep Q-learning (van Hasselt et al. 2015, arXiv:1509.06461), with returns over several
//! steps (Hessel et al. 2018, arXiv:1710.02298).

use noggin_core::formats::Archive;
use noggin_core::kernels::Unary;
use noggin_core::nn::Module;
use noggin_core::nn::optimizer::Optimizer;
use noggin_core::random::Generator;
use noggin_core::tensor::no_grad;
use noggin_core::{Result, Tensor, Variable, ensure};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::off_policy::{
    Blindness, Explorer, Lesson, Networks, OffPolicy, Replaying, Schedule, Stride, Transitions,
};
use super::optimizing::{adam, column, descend, follow, predicted, prefixed, tensors_under};
use super::{Metrics, Settings, within};
use crate::policy::distribution::best;
use crate::policy::{Inputs, encode};
use crate::{Actor, Head, Moments, Network, NetworkSettings, Policy, Task, Trunk};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct DqnSettings {
    pub schedule: Schedule,
    pub learning_rate: f64,
    pub anneal_lr: bool,
    pub tau: f64,
    pub gamma: f64,
    pub target_update_interval: usize,
    pub exploration_fraction: f64,
    pub exploration_initial_eps: f64,
    pub exploration_final_eps: f64,
    pub max_grad_norm: f64,
    pub network: NetworkSettings,
}

impl Default for DqnSettings {
    fn default() -> Self {
        Self {
            schedule: Schedule {
                buffer_size: 100_000,
                learning_starts: 1000,
                batch_size: 128,
                train_freq: 8,
                gradient_steps: 0,
            },
            learning_rate: 1e-3,
            anneal_lr: true,
            tau: 1.0,
            gamma: 0.99,
            target_update_interval: 100,
            exploration_fraction: 0.2,
            exploration_initial_eps: 1.0,
            exploration_final_eps: 0.05,
            max_grad_norm: 10.0,
            network: NetworkSettings::new(&[64, 64], "relu"),
        }
    }
}

impl Settings for DqnSettings {
    const NAME: &'static str = "DQN";
    type Lesson = Lesson;
    type Coach = Explorer;
    type Learner = Replaying<Dqn>;

    fn check(&self) -> Result<()> {
        self.schedule.check()?;
        within!(self,
            learning_rate: 0.0..=1.0, tau: 0.0..=1.0, gamma: 0.0..=1.0, max_grad_norm: 0.0..=1e9,
            target_update_interval: 1..=1 << 30, exploration_fraction: 0.0..=1.0,
            exploration_initial_eps: 0.0..=1.0, exploration_final_eps: 0.0..=1.0,
        );
        self.network.check()
    }

    fn network(&mut self) -> &mut NetworkSettings {
        &mut self.network
    }

    fn anneal(&mut self, share: f64) {
        self.learning_rate *= if self.anneal_lr { share } else { 1.0 };
    }

    fn start(&self, task: &Task, from: Option<&Policy>) -> Result<(Explorer, Replaying<Dqn>)> {
        let networks = Dqn::new(self, task, from)?;
        Ok((Explorer::new(from.is_none()), Replaying::new(networks, from.is_some())))
    }
}

impl OffPolicy for DqnSettings {
    const TEMPERATURE: f32 = 0.0;
    const LOOKAHEAD: usize = 5;
    const REWARD_SIZE: f64 = 0.1;

    fn schedule(&self) -> Schedule {
        self.schedule
    }

    fn gamma(&self) -> f64 {
        self.gamma
    }

    fn usual_replay_ratio(_agents: usize) -> f64 {
        0.25
    }

    /// Half come from the newest eighth. Returns over several steps hold only for the policy that
    /// played them, and those of a clumsier one teach an agent to keep away from its goal.
    fn draw_row(rows: usize, generator: &mut Generator) -> usize {
        rows - 1 - (generator.random::<f64>().powi(3) * rows as f64) as usize
    }

    fn blindness(&self) -> Blindness {
        Blindness {
            first: self.exploration_initial_eps,
            last: self.exploration_final_eps,
            fraction: self.exploration_fraction,
            longest: f64::INFINITY,
            always_holds: false,
        }
    }
}

pub struct Dqn {
    /// A copy of `online`. Its values are in the game's rewards, and those of the other two networks
    /// in the critics' unit.
    policy: Policy,
    online: QNetwork,
    target: QNetwork,
    optimizer: Optimizer,
    /// The decisions since the target last moved.
    target_age: f64,
}

/// All that lies between scaled observations and the value of each option.
struct QNetwork {
    encoders: Vec<Module>,
    body: Module,
}

impl QNetwork {
    /// It shares the policy's weights.
    fn of(policy: &Policy) -> Result<Self> {
        Ok(Self { encoders: policy.trunk.encoders.clone(), body: policy.network()?.body.clone() })
    }

    /// A copy whose outputs are multiplied by `factor`.
    fn scaled(&self, factor: f64) -> Result<Self> {
        let body = self.body.duplicate()?;
        for last in body.parameters()?.iter().rev().take(2) {
            last.assign(&last.value().scale(factor)?)?;
        }
        Ok(Self {
            encoders: self.encoders.iter().map(Module::duplicate).collect::<Result<_>>()?,
            body,
        })
    }

    fn forward(&self, inputs: &Inputs) -> Result<Tensor> {
        self.body.forward_batch(&encode(&self.encoders, inputs)?)
    }

    fn predicted(&self, inputs: &Inputs) -> Result<Tensor> {
        predicted(&self.body, &no_grad(|| encode(&self.encoders, inputs))?)
    }

    fn follow(&self, source: &Self, tau: f64, gain: f64) -> Result<()> {
        let mut pairs = self.encoders.iter().zip(&source.encoders);
        pairs.try_for_each(|(own, theirs)| follow(own, theirs, tau, 1.0))?;
        follow(&self.body, &source.body, tau, gain)
    }

    /// Each model, with the prefix of its keys in a checkpoint.
    fn models(&self, name: &str) -> impl Iterator<Item = (String, &Module)> {
        let encoders =
            (0..).zip(&self.encoders).map(move |(at, own)| (format!("{name}_encoder{at}."), own));
        [(format!("{name}."), &self.body)].into_iter().chain(encoders)
    }

    fn parameters(&self) -> Result<Vec<Variable>> {
        Ok(self
            .models("")
            .map(|(_, model)| model.parameters())
            .collect::<Result<Vec<_>>>()?
            .concat())
    }

    fn state(&self, name: &str) -> Result<Vec<(String, Tensor)>> {
        let mut state = Vec::new();
        for (prefix, model) in self.models(name) {
            state.extend(prefixed(&prefix, model.state_dict()?));
        }
        Ok(state)
    }

    fn load(&self, archive: &Archive, name: &str) -> Result<()> {
        self.models(name)
            .try_for_each(|(prefix, model)| model.load_state_dict(&tensors_under(archive, &prefix)))
    }
}

impl Dqn {
    pub(super) fn new(settings: &DqnSettings, task: &Task, from: Option<&Policy>) -> Result<Self> {
        let Task { layout, space } = task;
        ensure!(
            space.action_size() == 1 && space.mask_size() > 0,
            "DQN takes exactly one discrete choice, but the actions are {space}; use PPO{}",
            if space.mask_size() == 0 { " or SAC" } else { "" }
        );
        let policy = match from {
            Some(policy) => policy.duplicate_for("DQN")?,
            None => {
                let trunk = Trunk::new(layout, &settings.network)?;
                let body = settings.network.mlp(trunk.feature_count(), space.output_size())?;
                let actor = Actor::Network(Network { body, head: Head::Greedy });
                let mut policy = Policy::new(space.clone(), trunk, actor);
                policy.critics.returns = Some(Moments::new(1));
                policy
            }
        };
        let copy = || QNetwork::of(&policy)?.scaled(policy.critics.reward_unit().recip());
        let (online, target) = (copy()?, copy()?);
        let optimizer = adam(online.parameters()?, 1e-8)?;
        Ok(Self { policy, online, target, optimizer, target_age: 0.0 })
    }

    /// The value of each next state: the trained network picks the action, and the target network
    /// values it (eq. 4).
    fn futures(&self, sample: &Transitions) -> Result<Tensor> {
        let options = self.policy.space.output_size();
        let choosing = self.online.predicted(&sample.next_observations)?;
        let judging = self.target.predicted(&sample.next_observations)?;
        let [choosing, judging] = Tensor::read_together([choosing, judging])?;
        let picks = (choosing.values().chunks_exact(options))
            .zip(sample.next_masks.chunks_exact(options))
            .map(|(values, allowed)| best(values, allowed));
        column(
            judging.values::<f32>().chunks_exact(options).zip(picks).map(|(row, pick)| row[pick]),
        )?
        .beside(&sample.rewards)
    }
}

impl Networks<DqnSettings> for Dqn {
    fn policy(&self) -> &Policy {
        &self.policy
    }

    fn policy_mut(&mut self) -> &mut Policy {
        &mut self.policy
    }

    fn others(&self) -> Vec<&Module> {
        [&self.online, &self.target]
            .into_iter()
            .flat_map(|it| it.encoders.iter().chain([&it.body]))
            .collect()
    }

    fn step(
        &mut self,
        sample: &Transitions,
        stride: Stride,
        settings: &DqnSettings,
        _: &mut Generator,
    ) -> Result<Metrics> {
        let target = sample.rewards.add(&self.futures(sample)?.mul(&sample.discounts)?)?;
        let values = self.online.forward(&sample.observations)?;
        let error = values.gather(1, &sample.actions)?.sub(&target)?;
        // Huber's loss.
        let near = error.unary(Unary::Clamp { low: -1.0, high: 1.0 })?;
        let loss = near.mul(&error.sub(&near.scale(0.5)?)?)?.mean_all()?;
        descend(&mut self.optimizer, &loss, settings.learning_rate, settings.max_grad_norm)?;
        QNetwork::of(&self.policy)?.follow(&self.online, 1.0, self.policy.critics.reward_unit())?;

        // Values run away if a crowd's round moves the target many times before play can correct them.
        self.target_age += stride.decisions;
        if self.target_age >= settings.target_update_interval.max(stride.round) as f64 {
            self.target_age = 0.0;
            self.target.follow(&self.online, settings.tau, 1.0)?;
        }
        Ok(vec![("value_loss", loss.item()?)])
    }

    fn state(&self) -> Result<Vec<(String, Tensor)>> {
        let mut state = vec![("target_age".into(), Tensor::scalar(self.target_age)?)];
        state.extend(self.online.state("online")?);
        state.extend(self.target.state("target")?);
        state.extend(prefixed("optimizer.", self.optimizer.state_dict()?));
        Ok(state)
    }

    fn load(&mut self, archive: &mut Archive) -> Result<()> {
        self.target_age = archive.tensors.get("target_age").map_or(Ok(0.0), Tensor::item)?;
        // In format version 1, the policy is the trained network.
        if archive.tensors.keys().any(|key| key.starts_with("online.")) {
            self.online.load(archive, "online")?;
        }
        self.target.load(archive, "target")?;
        self.optimizer.load_state_dict(&tensors_under(archive, "optimizer."))
    }
}

#[test]
fn half_of_the_draws_are_from_the_newest_eighth_and_the_oldest_row_is_among_them() {
    let generator = &mut noggin_core::random::seeded(1);
    let rows = Vec::from_iter((0..10_000).map(|_| DqnSettings::draw_row(80, generator)));
    let newest = rows.iter().filter(|row| (70..80).contains(*row)).count();
    assert!((4800..5200).contains(&newest) && rows.contains(&0), "{newest}");
}
