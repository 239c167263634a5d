//! A policy in an archive, alone or as part of a checkpoint.

use noggin_core::formats::Archive;
use noggin_core::nn::layers::GRU;
use noggin_core::nn::{Module, Spec};
use noggin_core::{ErrorKind, Result, Variable, bail, ensure, error};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::deciding::predicted;
use super::network::unstacked;
use super::{Actor, Chance, Critics, Head, Moments, Network, Policy, Scaling, Trunk};
use crate::trainer::Parameters;
use crate::{ActionSpace, Layout, Rhythm, Shape};

pub const POLICY_KIND: &str = "AgentPolicy";
pub const CHECKPOINT_KIND: &str = "PolicyTrainer";

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum HeadName {
    Gaussian,
    Squashed,
    Greedy,
}

/// Saved files hold these names, so they must not change.
#[derive(Serialize, Deserialize)]
struct Description {
    action_space: ActionSpace,
    observation_size: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    observation_parts: Option<Vec<(String, Shape)>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rhythm: Option<Rhythm>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    last_lesson: Option<Parameters>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    when_stuck: Option<Chance>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    has_byte_pixels: bool,
    #[serde(default = "unstacked")]
    n_stack: usize,
    scales_observations: bool,
    head: HeadName,
    actor: Value,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    encoders: Vec<Value>,
    memory: Option<Value>,
    critics: Vec<Value>,
}

impl Policy {
    pub fn to_archive(&self) -> Result<Archive> {
        let mut archive = Archive::new(POLICY_KIND);
        archive.structure = self.save(&mut archive, "")?;
        Ok(archive)
    }

    /// Takes the policy out of a policy's archive or a checkpoint.
    pub fn from_archive(archive: &mut Archive) -> Result<Self> {
        let description = match archive.kind.as_str() {
            CHECKPOINT_KIND => archive.structure["policy"].clone(),
            _ => archive.expect_kind(POLICY_KIND).map(|()| archive.structure.clone())?,
        };
        for (key, tensor) in &archive.tensors {
            ensure!(tensor.is_finite_everywhere()?, FileCorrupt: "the tensor {key:?} holds NaN or infinity");
        }
        Self::load(archive, "", &description)
            .map_err(|error| error.with_kind(ErrorKind::FileCorrupt))
    }

    /// Adds the tensors, with `prefix` before their keys, and returns the description.
    pub(crate) fn save(&self, archive: &mut Archive, prefix: &str) -> Result<Value> {
        let network = self.network()?;
        let Trunk { layout, n_stack, scaling, encoders, memory, .. } = &self.trunk;
        if let Some(scaling) = scaling {
            scaling.save(archive, &format!("{prefix}observations."))?;
        }
        if let Some(log_std) = network.log_std() {
            archive.tensors.insert(format!("{prefix}log_std"), log_std.value());
        }
        if let Some(returns) = &self.critics.returns {
            returns.save(archive, &format!("{prefix}returns."))?;
        }
        let mut put = |name: &str, model| archive.put_model(&format!("{prefix}{name}."), model);
        Ok(json!(Description {
            action_space: self.space.clone(),
            observation_size: layout.size(),
            observation_parts: layout.has_names().then(|| layout.parts().to_vec()),
            rhythm: self.rhythm,
            last_lesson: self.last_lesson.as_deref().cloned(),
            when_stuck: self.when_stuck,
            has_byte_pixels: layout.quirks.has_byte_pixels,
            n_stack: *n_stack,
            scales_observations: scaling.is_some(),
            head: match network.head {
                Head::Gaussian { .. } => HeadName::Gaussian,
                Head::Squashed => HeadName::Squashed,
                Head::Greedy => HeadName::Greedy,
            },
            actor: put("actor", &network.body)?,
            encoders: (0..)
                .zip(encoders)
                .map(|(at, encoder)| put(&format!("encoder{at}"), encoder))
                .collect::<Result<_>>()?,
            memory: memory.as_ref().map(|gru| put("memory", gru)).transpose()?,
            critics: (0..)
                .zip(&self.critics.models)
                .map(|(at, critic)| put(&format!("critic{at}"), critic))
                .collect::<Result<_>>()?,
        }))
    }

    /// The reverse of `save`.
    pub(crate) fn load(archive: &mut Archive, prefix: &str, description: &Value) -> Result<Self> {
        let saved = Description::deserialize(description)
            .map_err(|cause| error!("its description is damaged: {cause}"))?;
        let size = saved.observation_size;
        let unnamed = || vec![(String::new(), Shape::Vector(size))];
        let mut layout = Layout::named(saved.observation_parts.unwrap_or_else(unnamed))?;
        layout.quirks.has_byte_pixels = saved.has_byte_pixels;
        ensure!(layout.size() == size, "its observation's parts do not add up to {size} values");
        ensure!(
            saved.rhythm.is_none_or(|rhythm| rhythm.action_repeat.min(rhythm.ticks_per_second) > 0),
            "its action_repeat or its tick rate is 0"
        );
        ensure!(
            saved.when_stuck.iter().all(Chance::is_usable),
            "its when_stuck is not from 0 to 1"
        );
        let checked = saved.last_lesson.iter().try_for_each(Parameters::check);
        checked.map_err(|error| error.within("its last lesson"))?;
        let mut take = |name: &str, model| archive.take_model(&format!("{prefix}{name}."), model);
        let body = take("actor", &saved.actor)?;
        let memory = saved.memory.as_ref().map(|gru| take("memory", gru)).transpose()?;
        let encoders =
            (0..).zip(&saved.encoders).map(|(at, encoder)| take(&format!("encoder{at}"), encoder));
        let encoders = encoders.collect::<Result<_>>()?;
        let critics =
            (0..).zip(&saved.critics).map(|(at, critic)| take(&format!("critic{at}"), critic));
        let models: Vec<_> = critics.collect::<Result<_>>()?;
        let has_returns = match (saved.head, models.len()) {
            (HeadName::Gaussian, 1) => true,
            (HeadName::Greedy, 0) | (HeadName::Squashed, 2) => {
                archive.tensors.contains_key(&format!("{prefix}returns.count"))
            }
            (_, 0) => false,
            (_, count) => bail!("its {count} critics do not fit its actor"),
        };
        let returns = || Moments::load(archive, &format!("{prefix}returns."), 1);
        let returns = has_returns.then(returns).transpose()?;
        let head = match saved.head {
            HeadName::Gaussian => {
                let log_std = archive.take(&format!("{prefix}log_std"))?.flat::<f32>()?;
                Head::Gaussian { log_std: Variable::parameter(&log_std, true) }
            }
            HeadName::Squashed => Head::Squashed,
            HeadName::Greedy => Head::Greedy,
        };
        let mut trunk = Trunk { n_stack: saved.n_stack, encoders, memory, ..Trunk::plain(layout) };
        trunk.check_size()?;
        if saved.scales_observations {
            let alike = Scaling::new(&trunk.layout, trunk.n_stack);
            trunk.scaling = Some(alike.load_alike(archive, &format!("{prefix}observations."))?);
        }
        let policy = Self {
            space: saved.action_space,
            rhythm: saved.rhythm,
            last_lesson: saved.last_lesson.map(Into::into),
            when_stuck: saved.when_stuck,
            trunk,
            actor: Actor::Network(Network { body, head }),
            critics: Critics { models, returns },
        };
        policy.check_parts_fit().map(|()| policy)
    }

    pub fn check_parts_fit(&self) -> Result<()> {
        let (network, space) = (self.network()?, &self.space);
        space.check_usable()?;
        if let Some(memory) = &self.trunk.memory {
            ensure!(
                network.log_std().is_some()
                    && matches!(memory.spec(), Some(Spec::GRU(GRU { in_features, .. })) if in_features == self.trunk.encoded_count()),
                "its memory does not fit its actor"
            );
        }
        let (fits, outputs) = match &network.head {
            Head::Gaussian { log_std } => {
                let log_std = log_std.value();
                let is_usable = log_std.values::<f32>().iter().all(|log_std| log_std.abs() < 80.0);
                (is_usable && log_std.shape() == [space.continuous_size()], space.output_size())
            }
            Head::Squashed => (space.mask_size() == 0, 2 * space.output_size()),
            Head::Greedy => {
                (space.action_size() == 1 && space.mask_size() > 0, space.output_size())
            }
        };
        ensure!(fits, "its actor does not fit the actions {space}");
        let maps = |name: &str, model: &Module, inputs: usize, outputs: usize| {
            let given =
                predicted(model, &vec![0.0; inputs]).map_err(|error| error.within(name))?.len();
            ensure!(given == outputs, "its {name} has {given} outputs instead of {outputs}");
            Ok(())
        };
        let trunk = &self.trunk;
        let encoded = trunk.layout.parts().iter().filter(|(_, shape)| shape.is_encoded()).count();
        let (blank, mut memory) = (vec![0.0; trunk.layout.size()], vec![0.0; trunk.memory_size()]);
        let features = trunk.feature_count();
        ensure!(
            trunk.encoders.len() == encoded && trunk.step(&blank, &mut memory)?.len() == features,
            "its encoders do not fit its observation, {}",
            trunk.layout
        );
        maps("actor", &network.body, features, outputs)?;
        let action = if matches!(network.head, Head::Squashed) { space.action_size() } else { 0 };
        self.critics.models.iter().try_for_each(|model| maps("critic", model, features + action, 1))
    }
}
