//! Any algorithm behind one interface, with the settings that the user may be editing.

use std::any::Any;
use std::sync::Arc;

use noggin_core::device::Choice;
use noggin_core::formats::Archive;
use noggin_core::slices::Work;
use noggin_core::{Device, ErrorKind, Result, ensure, error};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::annealing::Stretch;
use super::placing::device_for;
use super::{Clock, Coach, Learner, Metrics, Reader, Saved, Settings};
use crate::experience::{Credit, Experience, Side};
use crate::{Batch, Ending, Policy, Task};

type Shared<S> = Arc<Mutex<S>>;

/// `Settings` of any type, shared with whoever edits them.
pub trait Recipe: Any {
    fn name(&self) -> &'static str;

    /// Makes the settings that shape a new policy describe this one.
    fn describe(&self, policy: &Policy);

    /// The algorithm, and the policy that it starts with.
    #[doc(hidden)]
    fn start(&self, task: &Task, from: Option<&Policy>) -> Result<(Box<dyn Course>, Policy)>;

    /// The reverse of `Course::save`. If `takes_settings`, and nothing fails, the saved settings
    /// replace these.
    #[doc(hidden)]
    fn resume(
        &self,
        archive: &mut Archive,
        state: &Value,
        policy: &Policy,
        takes_settings: bool,
    ) -> Result<(Box<dyn Course>, Policy)>;
}

/// What an update ends with.
pub struct Learned {
    pub policy: Policy,
    pub metrics: Metrics,
}

/// A `Coach` and a `Learner`, whose methods these are.
pub trait Course: Send {
    fn name(&self) -> &'static str;
    fn replay_bytes(&self) -> usize;
    fn is_instant(&self) -> bool;
    fn credit(&self) -> Credit;
    /// Follows other settings from now on, if they are of this algorithm.
    fn follow(&mut self, recipe: &dyn Recipe) -> bool;
    fn cast(&mut self, policy: &Arc<Policy>, batch: &Batch, clock: &Clock) -> Result<Vec<Side>>;
    fn read_files(&mut self, policy: &Policy, read: Reader) -> Result<()>;
    fn end(&mut self, endings: &[Ending]);
    fn interrupt(&mut self);
    fn abandon(&mut self, agent: usize);
    fn is_learner(&self, agent: usize) -> bool;
    fn readiness(&self, clock: &Clock) -> f64;
    /// The learner is away until the work is done, and no other update or `save` may come between.
    fn update(
        &mut self,
        policy: &Policy,
        experience: Experience,
        clock: &Clock,
        device: Choice,
    ) -> Result<Option<Work<Learned>>>;
    fn save(&self) -> Result<Saved>;
    fn settings(&self) -> Value;
}

struct Running<S: Settings> {
    settings: Shared<S>,
    coach: S::Coach,
    learner: Arc<Mutex<Option<S::Learner>>>,
    /// What the learner's device was chosen by.
    placed_by: Choice,
    stretch: Stretch,
}

impl<S: Settings> Running<S> {
    fn boxed(
        settings: &Shared<S>,
        (coach, learner): (S::Coach, S::Learner),
        stretch: Stretch,
    ) -> Result<(Box<dyn Course>, Policy)> {
        let policy = learner.policy().duplicate()?;
        let learner = Arc::new(Some(learner).into());
        Ok((
            Box::new(Self {
                settings: settings.clone(),
                coach,
                learner,
                placed_by: Choice::Cpu,
                stretch,
            }),
            policy,
        ))
    }
}

fn lost_learner() -> noggin_core::Error {
    error!("an update broke off, so training cannot go on; load a checkpoint")
}

fn describe<S: Settings>(settings: &mut S, policy: &Policy) {
    if let Some(network) = policy.network_settings(settings.network()) {
        *settings.network() = network;
    }
}

impl<S: Settings> Recipe for Shared<S> {
    fn name(&self) -> &'static str {
        S::NAME
    }

    fn describe(&self, policy: &Policy) {
        describe(&mut *self.lock(), policy);
    }

    fn start(&self, task: &Task, from: Option<&Policy>) -> Result<(Box<dyn Course>, Policy)> {
        let halves = self.lock().start(task, from)?;
        Running::boxed(self, halves, Stretch::default())
    }

    fn resume(
        &self,
        archive: &mut Archive,
        state: &Value,
        policy: &Policy,
        takes_settings: bool,
    ) -> Result<(Box<dyn Course>, Policy)> {
        let mut settings = self.lock().clone();
        if takes_settings {
            // Format version 1 has none.
            if let Some(saved) = state.get("settings") {
                settings = S::deserialize(saved)
                    .map_err(|cause| error!(FileCorrupt: "its settings are damaged: {cause}"))?;
                settings.check().map_err(|error| error.with_kind(ErrorKind::FileCorrupt))?;
            }
            describe(&mut settings, policy);
        }
        let (mut coach, mut learner) = settings.start(&policy.task(), Some(policy))?;
        (coach.load(archive, state, policy).and_then(|()| learner.load(archive, state)))
            .map_err(|error| error.with_kind(ErrorKind::FileCorrupt))?;
        *self.lock() = settings;
        Running::boxed(
            self,
            (coach, learner),
            Stretch::deserialize(&state["stretch"]).unwrap_or_default(),
        )
    }
}

impl<S: Settings> Course for Running<S> {
    fn name(&self) -> &'static str {
        S::NAME
    }

    fn replay_bytes(&self) -> usize {
        S::Learner::REPLAY_BYTES
    }

    fn is_instant(&self) -> bool {
        S::Learner::IS_INSTANT
    }

    fn credit(&self) -> Credit {
        S::Learner::credit(&self.settings.lock())
    }

    fn follow(&mut self, recipe: &dyn Recipe) -> bool {
        let settings = (recipe as &dyn Any).downcast_ref::<Shared<S>>();
        settings.map(|settings| self.settings = settings.clone()).is_some()
    }

    fn cast(&mut self, policy: &Arc<Policy>, batch: &Batch, clock: &Clock) -> Result<Vec<Side>> {
        self.coach.cast(policy, batch, clock, &self.settings.lock())
    }

    fn read_files(&mut self, policy: &Policy, read: Reader) -> Result<()> {
        // A copy of the settings would be too slow for each step, and `read` runs no script.
        self.coach.read_files(policy, &self.settings.lock(), read)
    }

    fn end(&mut self, endings: &[Ending]) {
        self.coach.end(endings);
    }

    fn interrupt(&mut self) {
        self.coach.interrupt();
    }

    fn abandon(&mut self, agent: usize) {
        self.coach.abandon(agent);
    }

    fn is_learner(&self, agent: usize) -> bool {
        self.coach.is_learner(agent)
    }

    fn readiness(&self, clock: &Clock) -> f64 {
        self.coach.readiness(clock, &self.settings.lock())
    }

    fn update(
        &mut self,
        policy: &Policy,
        experience: Experience,
        clock: &Clock,
        device: Choice,
    ) -> Result<Option<Work<Learned>>> {
        let (mut settings, home) = (self.settings.lock().clone(), self.learner.clone());
        settings.anneal(self.stretch.share(clock));
        let batch_size = S::Learner::batch_size(&settings);
        ensure!(
            batch_size.is_some() || !matches!(device, Choice::Gpu(_)),
            "{} takes no gradient steps, so it has no use for a GPU; set device to \"cpu\"",
            S::NAME
        );
        let sample =
            batch_size.filter(|_| device != self.placed_by).map(|size| (experience.clone(), size));
        let Some(lesson) = self.coach.plan(policy, experience, clock, &settings)? else {
            return Ok(None);
        };
        let mut learner = home.lock().take().ok_or_else(lost_learner)?;
        self.placed_by = device;
        Ok(Some(Box::pin(async move {
            let learned = async {
                // Here, since opening a GPU takes longer than a frame.
                if let Some((sample, size)) = sample {
                    learner.move_to(&device_for(device, learner.policy(), &sample, size)?)?;
                }
                let metrics = learner.learn(lesson, &settings).await?;
                let mut policy = learner.policy().duplicate()?;
                policy.move_to(&Device::Cpu).map(|()| Learned { metrics, policy })
            };
            let learned = learned.await;
            *home.lock() = Some(learner);
            learned
        })))
    }

    fn save(&self) -> Result<Saved> {
        let learner = self.learner.lock().as_ref().ok_or_else(lost_learner)?.save()?;
        let (halves, stretch) = ([self.coach.save()?, learner], self.stretch);
        Ok(Arc::new(move |archive| {
            let mut state = serde_json::Map::from_iter([("stretch".into(), json!(stretch))]);
            for half in &halves {
                state.extend(half(archive)?.as_object().cloned().unwrap_or_default());
            }
            Ok(state.into())
        }))
    }

    fn settings(&self) -> Value {
        json!(*self.settings.lock())
    }
}
