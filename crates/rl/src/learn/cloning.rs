//! Behaviour cloning: a policy that is fitted to recorded decisions.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use noggin_core::device::Choice;
use noggin_core::nn::fit::{self, Fit, Learner, Metrics};
use noggin_core::nn::{Body, Criterion, CustomLayer, Loss, Module};
use noggin_core::tensor::no_grad;
use noggin_core::{Device, Result, Tensor, Variable, bail, ensure};

use super::optimizing::adam;
use super::placing::device_for;
use super::within;
use crate::demonstrations::Episode;
use crate::experience::{Decision, Experience, Form, Row, Trajectory};
use crate::{
    ActionSpace, Kind, Layout, MAX_OBSERVATION, Matching, NetworkSettings, Outcome, Policy, Span,
    Task, Trunk,
};

/// However well a value is fitted, PPO needs the least of these to find anything better.
const SPREADS: (f32, f32) = (0.2, 1.0);

#[derive(Clone, Debug)]
pub struct CloningSettings {
    pub epochs: usize,
    pub batch_size: usize,
    pub learning_rate: f64,
    pub validation_fraction: f64,
    pub patience: usize,
    pub network: NetworkSettings,
    pub device: Choice,
}

impl Default for CloningSettings {
    fn default() -> Self {
        Self {
            epochs: 100,
            batch_size: 64,
            learning_rate: 1e-3,
            validation_fraction: 0.0,
            patience: 10,
            network: NetworkSettings::new(&[64, 64], "tanh"),
            device: Choice::Cpu,
        }
    }
}

impl CloningSettings {
    pub fn check(&self) -> Result<()> {
        within!(self, learning_rate: 0.0..=1.0);
        self.network.check()?;
        self.of_fit().check()
    }

    fn of_fit(&self) -> fit::Settings {
        let Self { epochs, batch_size, validation_fraction, patience, .. } = *self;
        fit::Settings { epochs, batch_size, validation_fraction, patience, shuffle: true }
    }
}

/// Checks an action that somebody showed, and clamps its values as a policy's would be. An empty
/// mask allows all.
pub fn admit_action(space: &ActionSpace, mask: &[u8], action: &mut [f32]) -> Result<()> {
    let (given, needed) = (action.len(), space.action_size());
    ensure!(given == needed, "the action has {given} values, but {space} takes {needed}");
    for (part, span) in space.parts().iter().zip(space.spans()) {
        let (name, size) = (&part.name, span.size);
        if part.kind == Kind::Continuous {
            for value in &mut action[span.action..][..size] {
                ensure!(
                    value.is_finite(),
                    "the action has {value} for {name:?}; it must be finite"
                );
                *value = value.clamp(-1.0, 1.0);
            }
            continue;
        }
        let choice = action[span.action];
        ensure!(
            choice.fract() == 0.0 && (0.0..size as f32).contains(&choice),
            "the action has {choice} for {name:?}; it must be a whole number from 0 to {}",
            size - 1
        );
        ensure!(
            span.allowed(mask).get(choice as usize) != Some(&0),
            "the action has {choice} for {name:?}, which the mask forbids"
        );
    }
    Ok(())
}

/// Recorded episodes that have been checked.
pub struct Examples {
    space: ActionSpace,
    /// Each has a decision.
    episodes: Vec<Episode>,
}

impl Examples {
    pub fn new(space: ActionSpace) -> Self {
        Self { space, episodes: Vec::new() }
    }

    /// That of the first episode that names its parts, or else of the first.
    fn layout(&self) -> Option<Layout> {
        let named = self.episodes.iter().find(|episode| episode.layout.is_some());
        named.or(self.episodes.first()).map(Episode::layout)
    }

    pub fn add(&mut self, episodes: Vec<Episode>) -> Result<()> {
        let mut earlier = self.layout();
        for (number, mut episode) in episodes.into_iter().enumerate() {
            let layout = episode.layout();
            for (step, action) in episode.actions.iter_mut().enumerate() {
                let admitted = Self::check(&layout, earlier.as_ref().filter(|_| step == 0))
                    .and_then(|()| layout.check_values(&episode.observations[step]))
                    .and_then(|()| admit_action(&self.space, &[], action));
                admitted
                    .map_err(|error| error.within(format_args!("episode {number}, step {step}")))?;
            }
            if !episode.actions.is_empty() {
                earlier = earlier.filter(Layout::has_names).or(Some(layout));
                self.episodes.push(episode);
            }
        }
        Ok(())
    }

    fn check(layout: &Layout, earlier: Option<&Layout>) -> Result<()> {
        let given = layout.size();
        ensure!(
            (1..=MAX_OBSERVATION).contains(&given),
            "the observation has {given} values; it must have from 1 to {MAX_OBSERVATION}"
        );
        match earlier.filter(|earlier| Matching::between(layout, earlier).is_err()) {
            Some(earlier) => bail!("the observation has {layout}, but earlier ones have {earlier}"),
            None => Ok(()),
        }
    }

    /// As if `policy` had played them, with no rewards and no state in its GRU.
    pub(crate) fn experience(&self, policy: &Policy) -> Result<Experience> {
        let (form, layout) = (Form::of(policy), policy.layout());
        let (mut experience, mask) =
            (Experience::new(form.clone()), &vec![1; self.space.mask_size()]);
        for episode in &self.episodes {
            let matching = Matching::between(&episode.layout(), layout)?;
            let (mut trajectory, mut memory) =
                (Trajectory::default(), vec![0.0; policy.memory_size()]);
            for (step, observation) in episode.observations.iter().enumerate() {
                let observation = &mut observation.clone();
                matching.apply(observation);
                let Some(action) = episode.actions.get(step) else {
                    trajectory.end(&form, Outcome::Truncated, Some((observation, &memory)));
                    break;
                };
                let decision =
                    Decision { observation, memory: &memory, mask, action, log_probability: 0.0 };
                trajectory.push(&form, &decision);
                trajectory.reward(&form, 0.0);
                layout.remember(observation, &mut memory[policy.trunk.state_size()..]);
            }
            experience.push(&trajectory);
        }
        Ok(experience)
    }

    /// Trains a new policy, which has no critic, and calls `report` after each epoch.
    pub fn fit(&self, settings: &CloningSettings, report: impl FnMut(Metrics)) -> Result<Policy> {
        let Some(layout) = self.layout() else {
            bail!("the demonstrations hold no decision; record at least one whole episode");
        };
        let task = Task { layout, space: self.space.clone() };
        self.fit_from(Policy::gaussian(&task, &settings.network, 0.0)?, settings, report)
    }

    pub(super) fn fit_from(
        &self,
        mut policy: Policy,
        settings: &CloningSettings,
        report: impl FnMut(Metrics),
    ) -> Result<Policy> {
        let (space, experience) = (&self.space, self.experience(&policy)?);
        let decisions = Vec::from_iter(experience.trajectories().flatten());
        let rows = || decisions.iter().map(|row| experience.row(*row));
        policy.trunk.absorb(rows().map(Row::sight));
        let actions = Vec::from_iter(rows().flat_map(Row::action).copied());
        let y = Tensor::from_slice(&actions, &[decisions.len(), space.action_size()])?;
        let x = Tensor::from_fn(&[decisions.len(), 1], |at| decisions[at] as i64)?;

        policy.move_to(&device_for(settings.device, &policy, &experience, settings.batch_size)?)?;
        let (network, trunk) = (policy.network()?, policy.trunk.clone());
        let features = Body::Custom(Arc::new(Features { trunk, experience }));
        let model = Module::sequence(vec![features.into(), network.body.clone()])?;
        let mut optimizer = adam(model.parameters()?, 1e-8)?;
        optimizer.configure(|adam| adam.learning_rate = settings.learning_rate)?;
        let learner = Learner {
            model: model.clone(),
            criterion: Arc::new(Imitation(space.clone())),
            optimizer: Arc::new(optimizer.into()),
        };
        Fit::new(learner, settings.of_fit(), &x, &y)?.run(
            false,
            &AtomicBool::new(false),
            report,
        )?;

        let mut outputs = Vec::new();
        for start in (0..decisions.len()).step_by(settings.batch_size) {
            let batch = x.narrow(0, start, settings.batch_size.min(decisions.len() - start))?;
            outputs.extend(no_grad(|| model.forward_batch(&batch))?.to_vec::<f32>()?);
        }
        let log_std = log_spreads(space, &outputs, &actions);
        network.log_std().expect("a new policy is Gaussian").assign(&Tensor::vector(&log_std)?)?;
        policy.move_to(&Device::Cpu).map(|()| policy)
    }
}

/// For each continuous value, from how far the demonstrations lie from the fitted means.
fn log_spreads(space: &ActionSpace, outputs: &[f32], actions: &[f32]) -> Vec<f32> {
    let rows = actions.len() / space.action_size();
    let of_value = |(output, action): (usize, usize)| {
        let means = outputs[output..].iter().step_by(space.output_size());
        let shown = actions[action..].iter().step_by(space.action_size());
        let squares: f64 =
            means.zip(shown).map(|(mean, shown)| f64::from(mean - shown).powi(2)).sum();
        ((squares / rows as f64).sqrt() as f32).clamp(SPREADS.0, SPREADS.1).ln()
    };
    let values = space.spans().filter(|span| span.kind == Kind::Continuous);
    values
        .flat_map(|span| (span.output..).zip(span.action..).take(span.size))
        .map(of_value)
        .collect()
}

/// A trunk as a first layer. It takes the numbers of rows, so that pictures can stay bytes.
struct Features {
    trunk: Trunk,
    experience: Experience,
}

impl CustomLayer for Features {
    fn name(&self) -> String {
        "Trunk".into()
    }

    fn forward(&self, rows: &Tensor) -> Result<Tensor> {
        let rows = rows.to_vec::<i64>()?;
        let sights = rows.iter().map(|row| self.experience.row(*row as usize).sight());
        self.trunk.encode(&self.trunk.inputs(sights)?)
    }

    fn parameters(&self) -> Result<Vec<Variable>> {
        self.trunk.parameters()
    }

    fn duplicate(&self) -> Result<Arc<dyn CustomLayer>> {
        Ok(Arc::new(Self { trunk: self.trunk.duplicate()?, experience: self.experience.clone() }))
    }
}

/// The squared error of each value plus the cross-entropy of each choice.
struct Imitation(ActionSpace);

/// One part's loss, outputs and targets.
fn part(span: Span, outputs: &Tensor, actions: &Tensor) -> Result<(Loss, Tensor, Tensor)> {
    let outputs = outputs.narrow(1, span.output, span.size)?;
    Ok(match span.kind {
        Kind::Continuous => {
            (Loss::MeanSquared, outputs, actions.narrow(1, span.action, span.size)?)
        }
        Kind::Discrete => {
            (Loss::CrossEntropy, outputs, actions.narrow(1, span.action, 1)?.squeeze(1)?)
        }
    })
}

impl Criterion for Imitation {
    fn loss(&self, outputs: &Tensor, actions: &Tensor) -> Result<Tensor> {
        self.0.spans().try_fold(Tensor::scalar(0.0_f32)?, |total, span| {
            let (loss, outputs, targets) = part(span, outputs, actions)?;
            let values = if span.kind == Kind::Continuous { span.size } else { 1 };
            total.add(&loss.loss(&outputs, &targets)?.scale(values as f64)?)
        })
    }

    fn accuracy(&self, outputs: &Tensor, actions: &Tensor) -> Result<Option<f64>> {
        let mut shares = Vec::new();
        for span in self.0.choices() {
            let (loss, outputs, targets) = part(span, outputs, actions)?;
            shares.extend(loss.accuracy(&outputs, &targets)?);
        }
        Ok((!shares.is_empty()).then(|| shares.iter().sum::<f64>() / shares.len() as f64))
    }
}
