//! Evolves a policy: for each episode, an agent plays one candidate, whose fitness is the return.

mod settings;
mod trials;

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;
pub use settings::NeuroevolutionSettings;
use trials::Trials;

use super::experience::slot;
use super::{Algorithm, Batch, Clock, Ending, Metrics, Moments, Policy, Situation, Task, Work};
use crate::Result;
use crate::evolution::{Lineage, ranking};
use crate::formats::Archive;
use crate::nn::{Module, Spec};
use crate::random::{self, Generator};

/// What an agent plays until its episode ends.
struct Part {
    policy: Arc<Policy>,
    /// `None` if the generation had no candidate left for it, so that it plays the leader.
    candidate: Option<usize>,
}

struct Neuroevolution {
    shared: Arc<Mutex<NeuroevolutionSettings>>,
    lineage: Lineage,
    /// The lineage's leader.
    policy: Arc<Policy>,
    /// The scaling for the next generation, since all candidates of one must share theirs.
    seen: Option<Moments>,
    trials: Option<Trials>,
    parts: Vec<Option<Part>>,
    /// Of the generation that the next update reports.
    report: Option<Metrics>,
    generator: Generator,
}

/// All that decides the best action. The spread of continuous values does not.
fn evolving(policy: &Policy) -> Result<Module> {
    let network = policy.network()?;
    Module::sequence([&network.body].into_iter().chain(&network.memory).cloned().collect())
}

fn with_weights(policy: &Policy, weights: &[f32]) -> Result<Policy> {
    let copy = policy.duplicate()?;
    evolving(&copy)?.set_flat_parameters(weights).map(|()| copy)
}

impl Neuroevolution {
    fn new(
        shared: Arc<Mutex<NeuroevolutionSettings>>,
        task: &Task,
        from: Option<&Policy>,
    ) -> Result<Self> {
        let (settings, size) = (shared.lock().clone(), task.observation_size);
        let policy = match from {
            // Its critic would go on judging an actor that is long gone.
            Some(policy) => Policy { critic: None, ..policy.duplicate()? },
            None => {
                let activation = Spec::activation_named(&settings.activation_fn)?;
                let new = Policy::new(
                    task.space.clone(),
                    size,
                    &settings.net_arch,
                    &activation,
                    settings.memory_size,
                )?;
                Policy {
                    scaling: settings.normalize_observations.then(|| Moments::new(size)),
                    ..new
                }
            }
        };
        Ok(Self {
            shared,
            lineage: Lineage::new(evolving(&policy)?.flat_parameters()?)?,
            seen: policy.scaling.clone(),
            policy: policy.into(),
            trials: None,
            parts: Vec::new(),
            report: None,
            generator: random::fork(),
        })
    }

    /// Gives an agent the next candidate, which may be the first of a new generation.
    fn cast(&mut self, agent: usize, clock: &Clock) -> Result<()> {
        self.release(agent);
        self.judge()?;
        let trials = match &mut self.trials {
            Some(trials) => trials,
            none => {
                let settings = self.shared.lock().clone();
                let size = settings.candidates(clock.agents);
                let generation =
                    self.lineage.breed(size, &settings.of_breeding(), &mut self.generator)?;
                none.insert(Trials::new(generation, settings.episodes_per_candidate))
            }
        };
        let candidate = trials.take();
        let policy = match candidate {
            Some(index) => with_weights(&self.policy, &trials.generation.candidates[index])?.into(),
            None => self.policy.clone(),
        };
        *slot(&mut self.parts, agent) = Some(Part { policy, candidate });
        Ok(())
    }

    /// Ends an agent's part, and returns its candidate.
    fn retire(&mut self, agent: usize) -> Option<(usize, &mut Trials)> {
        self.parts.get_mut(agent)?.take()?.candidate.zip(self.trials.as_mut())
    }

    fn release(&mut self, agent: usize) {
        if let Some((candidate, trials)) = self.retire(agent) {
            trials.give_back(candidate);
        }
    }

    /// Ends a generation whose returns are all in. This does not wait for the update, or agents
    /// that restart in the same step would find no candidate; but it keeps at most one ahead.
    fn judge(&mut self) -> Result<()> {
        let is_due = |trials: &mut Trials| trials.progress() >= 1.0 && self.report.is_none();
        let Some(Trials { generation, fitness, .. }) = self.trials.take_if(is_due) else {
            return Ok(());
        };
        let settings = self.shared.lock().of_breeding();
        self.lineage.advance(&generation, &fitness, &settings)?;
        self.follow_leader()?;
        self.report = Some(vec![
            ("generation", self.lineage.generation() as f64),
            ("best_fitness", fitness[ranking(&fitness)[0]]),
            ("mean_fitness", fitness.iter().sum::<f64>() / fitness.len() as f64),
        ]);
        Ok(())
    }

    fn follow_leader(&mut self) -> Result<()> {
        let leader = with_weights(&self.policy, self.lineage.leader())?;
        self.policy = Policy { scaling: self.seen.clone(), ..leader }.into();
        Ok(())
    }
}

impl Algorithm for Neuroevolution {
    fn act(
        &mut self,
        batch: &Batch,
        memory: &mut [f32],
        clock: &Clock,
        actions: &mut Vec<f32>,
    ) -> Result<()> {
        let (size, mut action) = (memory.len() / batch.len(), Vec::new());
        actions.clear();
        for (row, &agent) in batch.agents.iter().enumerate() {
            if batch.firsts[row] {
                self.cast(agent, clock)?;
            }
            let policy =
                slot(&mut self.parts, agent).as_ref().map_or(&self.policy, |part| &part.policy);
            let situation =
                Situation { observations: batch.observation(row), masks: batch.mask(row) };
            policy.act(
                situation,
                &mut memory[row * size..][..size],
                0.0,
                &mut self.generator,
                &mut action,
            )?;
            actions.extend(&action);
        }
        self.seen.iter_mut().for_each(|seen| seen.absorb(&batch.observations));
        Ok(())
    }

    fn end(&mut self, endings: &[Ending]) {
        for ending in endings {
            if let Some((candidate, trials)) = self.retire(ending.agent) {
                trials.score(candidate, ending.episode_return);
            }
        }
    }

    fn interrupt(&mut self) {
        (0..self.parts.len()).for_each(|agent| self.release(agent));
    }

    fn readiness(&self, _: &Clock) -> f64 {
        if self.report.is_some() { 1.0 } else { self.trials.as_ref().map_or(0.0, Trials::progress) }
    }

    fn prepare_update(&mut self, _: &Clock) -> Result<Option<Work>> {
        self.judge()?;
        Ok(self.report.take().map(|metrics| Box::new(move |_: &_| Ok(metrics)) as Work))
    }

    fn adopt(&mut self) -> Result<()> {
        Ok(())
    }

    fn policy(&self) -> Arc<Policy> {
        self.policy.clone()
    }

    fn save(&self, archive: &mut Archive) -> Result<Value> {
        self.lineage.store(archive).map(|()| Value::Null)
    }

    fn load(&mut self, archive: &mut Archive, _: &Value) -> Result<()> {
        self.lineage = Lineage::restore(archive, self.lineage.leader().len())?;
        Ok(())
    }
}
