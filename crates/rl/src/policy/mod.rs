//! An actor, with all that is needed to play it or to train it further.

mod deciding;
mod diagram;
pub(crate) mod distribution;
pub(crate) mod encoders;
mod file;
mod inputs;
mod likelihood;
mod moments;
mod network;
mod player;
mod rut;
mod scaling;
mod trunk;

use std::sync::Arc;

pub use file::{CHECKPOINT_KIND, POLICY_KIND};
pub(crate) use inputs::Inputs;
pub(crate) use likelihood::Likelihood;
pub use moments::Moments;
pub use network::NetworkSettings;
pub(crate) use network::{orthogonalized, orthonormalize};
use noggin_core::nn::layers::Dense;
use noggin_core::nn::{Module, Spec};
use noggin_core::{Device, Result, Tensor, Variable, bail, ensure};
pub(crate) use player::Memories;
pub use player::Player;
pub use rut::Chance;
pub use scaling::Scaling;
pub use trunk::Trunk;
pub(crate) use trunk::encode;

use crate::trainer::Parameters;
use crate::{ActionSpace, Layout, Rhythm, Situation, Task};

/// The range of a squashed actor's log standard deviations.
pub(crate) const LOG_STD_RANGE: (f32, f32) = (-20.0, 2.0);

/// Someone else's graph, which can only be played.
pub trait ForeignActor: std::any::Any + Send + Sync {
    /// Writes, for each row and in the order of the action space, every value and every logit.
    fn run(
        &self,
        situation: Situation,
        rows: usize,
        memory: &mut [f32],
        outputs: &mut Vec<f32>,
    ) -> Result<()>;

    fn memory_size(&self) -> usize {
        0
    }
}

/// What a network's outputs mean.
#[derive(Clone)]
pub enum Head {
    /// Means and logits, in the order of the action space. Values are clamped to -1..1.
    Gaussian { log_std: Variable },
    /// All means, then all log standard deviations. Values go through tanh.
    Squashed,
    /// The value of each option of one choice.
    Greedy,
}

#[derive(Clone)]
pub struct Network {
    pub body: Module,
    pub head: Head,
}

#[derive(Clone)]
pub enum Actor {
    Network(Network),
    Foreign(Arc<dyn ForeignActor>),
}

/// The critics that a learner made, kept with the policy so that training can go on from a file.
/// They read the trunk's features and, beside a squashed actor, an action.
#[derive(Clone, Default)]
pub struct Critics {
    pub models: Vec<Module>,
    /// If there are any, the learner's values are standard deviations from the mean of these.
    /// SAC and DQN measure their rewards here, about a mean of 0.
    pub returns: Option<Moments>,
}

/// Clones share their weights; `duplicate` does not.
#[derive(Clone)]
pub struct Policy {
    pub space: ActionSpace,
    /// `None` if it is not known, or if the game stepped by hand.
    pub rhythm: Option<Rhythm>,
    /// Of the curriculum that it was trained with.
    pub last_lesson: Option<Arc<Parameters>>,
    /// How a stuck agent plays. Without it, an agent always takes its best action.
    pub when_stuck: Option<Chance>,
    pub trunk: Trunk,
    pub actor: Actor,
    pub critics: Critics,
}

impl Critics {
    /// The game's reward that SAC or DQN counts as 1.
    pub(crate) fn reward_unit(&self) -> f64 {
        let scale = self.returns.as_ref().filter(|scale| scale.variance[0] > 0.0);
        scale.map_or(1.0, |scale| scale.variance[0].sqrt())
    }

    pub(crate) fn absorb_rewards(&mut self, rewards: impl Iterator<Item = f64>) {
        let Some(Moments { count, variance, .. }) = &mut self.returns else { return };
        for reward in rewards {
            *count = count.saturating_add(1);
            variance[0] += (reward * reward - variance[0]) / *count as f64;
        }
    }
}

impl Network {
    pub fn log_std(&self) -> Option<&Variable> {
        match &self.head {
            Head::Gaussian { log_std } => Some(log_std),
            _ => None,
        }
    }

    pub(crate) fn parameters(&self) -> Result<Vec<Variable>> {
        let mut parameters = self.body.parameters()?;
        parameters.extend(self.log_std().filter(|log_std| log_std.value().count() > 0).cloned());
        Ok(parameters)
    }

    fn duplicate(&self) -> Result<Self> {
        let head = match self.log_std() {
            Some(own) => Head::Gaussian { log_std: Variable::parameter(&own.value(), true) },
            None => self.head.clone(),
        };
        Ok(Self { body: self.body.duplicate()?, head })
    }
}

impl Policy {
    /// One with no critics.
    pub fn new(space: ActionSpace, trunk: Trunk, actor: Actor) -> Self {
        let critics = Critics::default();
        Self { space, rhythm: None, last_lesson: None, when_stuck: None, trunk, actor, critics }
    }

    /// An untrained actor with a Gaussian head.
    pub(crate) fn gaussian(task: &Task, settings: &NetworkSettings, log_std: f32) -> Result<Self> {
        let space = &task.space;
        space.check_usable()?;
        let trunk = Trunk::new(&task.layout, settings)?;
        let body = settings.mlp(trunk.feature_count(), space.output_size())?;
        let log_std = Tensor::vector(&vec![log_std; space.continuous_size()])?;
        let head = Head::Gaussian { log_std: Variable::parameter(&log_std, true) };
        // Small outputs make every action about as likely at first.
        let body = orthogonalized(body, 0.01)?;
        Ok(Self::new(space.clone(), trunk, Actor::Network(Network { body, head })))
    }

    pub fn layout(&self) -> &Layout {
        &self.trunk.layout
    }

    pub fn observation_size(&self) -> usize {
        self.trunk.layout.size()
    }

    pub fn task(&self) -> Task {
        Task { layout: self.layout().clone(), space: self.space.clone() }
    }

    pub fn duplicate(&self) -> Result<Self> {
        let actor = match &self.actor {
            Actor::Network(network) => Actor::Network(network.duplicate()?),
            foreign => foreign.clone(),
        };
        let models = self.critics.models.iter().map(Module::duplicate).collect::<Result<_>>()?;
        Ok(Self {
            space: self.space.clone(),
            rhythm: self.rhythm,
            last_lesson: self.last_lesson.clone(),
            when_stuck: self.when_stuck,
            trunk: self.trunk.duplicate()?,
            actor,
            critics: Critics { models, returns: self.critics.returns.clone() },
        })
    }

    /// Moves its weights, which its clones share.
    pub(crate) fn move_to(&mut self, device: &Device) -> Result<()> {
        if self.trunk.device != *device {
            let mut all = [self.network()?.parameters()?, self.trunk.parameters()?].concat();
            for critic in &self.critics.models {
                all.extend(critic.parameters()?);
            }
            Variable::move_all(&all, device)?;
            self.trunk.device = device.clone();
        }
        Ok(())
    }

    /// A copy with 8-bit weights, which can only be played.
    pub fn quantized(&self) -> Result<Self> {
        let Network { body, head } = self.network()?.duplicate()?;
        let models = self.critics.models.iter().map(Module::quantized).collect::<Result<_>>()?;
        Ok(Self {
            trunk: self.trunk.with_models(Module::quantized)?,
            actor: Actor::Network(Network { body: body.quantized()?, head }),
            critics: Critics { models, returns: self.critics.returns.clone() },
            ..self.clone()
        })
    }

    pub fn is_quantized(&self) -> bool {
        matches!(&self.actor, Actor::Network(network) if network.body.is_quantized())
    }

    pub fn network(&self) -> Result<&Network> {
        match &self.actor {
            Actor::Network(network) => Ok(network),
            Actor::Foreign(_) => bail!("this policy is an ONNX graph, which can only be played"),
        }
    }

    /// The algorithm that can train it further.
    pub fn algorithm(&self) -> Result<&'static str> {
        self.network()?.body.check_trainable()?;
        Ok(match self.network()?.head {
            Head::Gaussian { .. } => "PPO",
            Head::Squashed => "SAC",
            Head::Greedy => "DQN",
        })
    }

    /// A copy for `algorithm` to train.
    pub(crate) fn duplicate_for(&self, algorithm: &str) -> Result<Self> {
        let own = self.algorithm()?;
        ensure!(own == algorithm, "{algorithm} cannot train this policy further; use {own}");
        self.duplicate()
    }

    pub fn memory_size(&self) -> usize {
        match &self.actor {
            Actor::Foreign(foreign) => foreign.memory_size(),
            Actor::Network(_) => self.trunk.memory_size(),
        }
    }

    /// The settings that would make a policy of this shape, if any would. `usual` fills the gaps.
    pub(crate) fn network_settings(&self, usual: &NetworkSettings) -> Option<NetworkSettings> {
        let mut settings = NetworkSettings {
            net_arch: Vec::new(),
            activation_fn: usual.activation_fn.clone(),
            memory_size: self.trunk.state_size(),
            n_stack: self.trunk.n_stack,
            normalize_observations: self.trunk.scaling.is_some(),
        };
        for pair in self.network().ok()?.body.layers().chunks_exact(2) {
            let (Spec::Dense(Dense { out_features, .. }), activation) =
                (pair[0].spec()?, pair[1].spec()?)
            else {
                return None;
            };
            settings.net_arch.push(out_features);
            settings.activation_fn = activation.name().to_lowercase().replace("leaky", "leaky_");
        }
        settings.check().is_ok().then_some(settings)
    }
}
