//! What SAC and DQN share: collecting transitions, and replaying them to a learner.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use rand::RngExt;
use serde_json::{Value, json};

use super::distribution::draw_uniformly;
use super::experience::slot;
use super::replay::{Replay, Transition, Transitions};
use super::{Algorithm, Batch, Clock, Ending, Metrics, Outcome, Policy, Settings, Work};
use crate::formats::Archive;
use crate::kernels::update_with;
use crate::nn::Module;
use crate::random::{self, Generator};
use crate::{Result, Variable, within};

/// A checkpoint holds no transitions, and learning from the first few again would undo much.
const MOST_TO_REFILL: usize = 5000;

/// The settings that collecting and replaying follow.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    pub buffer_size: usize,
    pub learning_starts: usize,
    pub batch_size: usize,
    pub train_freq: usize,
    pub gradient_steps: i64,
}

impl Schedule {
    pub fn check(&self) -> Result<()> {
        within!(self,
            buffer_size: 1..=1 << 30, learning_starts: 0..=1 << 30, batch_size: 1..=1 << 16,
            train_freq: 1..=1 << 24, gradient_steps: -1..=1 << 20,
        );
        Ok(())
    }
}

pub trait Learner: Send + 'static {
    type Settings: Settings;
    /// At which the policy acts while it explores.
    const TEMPERATURE: f32;

    fn schedule(settings: &Self::Settings) -> Schedule;

    /// The gradient steps per decision when `gradient_steps` is 0.
    fn usual_replay_ratio(agents: usize) -> f64;

    /// The share of actions that are drawn blindly.
    fn blind_share(_settings: &Self::Settings, _clock: &Clock) -> Option<f64> {
        None
    }

    fn policy(&mut self) -> &mut Policy;

    /// One gradient step, which stands for `decisions` new ones.
    fn step(
        &mut self,
        sample: &Transitions,
        decisions: f64,
        settings: &Self::Settings,
        generator: &mut Generator,
    ) -> Result<Metrics>;

    fn save(&self, archive: &mut Archive) -> Result<()>;
    fn load(&mut self, archive: &mut Archive) -> Result<()>;
}

/// Moves `target` a share `tau` of the way to `source`, of which it is a duplicate.
pub fn follow(target: &Module, source: &Module, tau: f64) -> Result<()> {
    let blend = |(own, theirs): (&Variable, Variable)| {
        own.update(|own| {
            let (theirs, tau) = (theirs.value().arranged_like(own)?, tau as f32);
            update_with(own.values_mut::<f32>()?, theirs.values(), move |own, theirs| {
                own + tau * (theirs - own)
            });
            Ok(())
        })
    };
    target.parameters()?.iter().zip(source.parameters()?).try_for_each(blend)
}

/// What an update works on.
struct Workshop<L> {
    learner: L,
    replay: Replay,
    generator: Generator,
}

/// A decision whose result is not in yet; empty if there is none.
#[derive(Default)]
struct Pending {
    observation: Vec<f32>,
    action: Vec<f32>,
    mask: Vec<u8>,
}

pub struct OffPolicy<L: Learner> {
    shared: Arc<Mutex<L::Settings>>,
    /// As of the latest update.
    settings: L::Settings,
    policy: Arc<Policy>,
    workshop: Arc<Mutex<Workshop<L>>>,
    pending: Vec<Pending>,
    /// Since the latest update, which may be using the main store on another thread.
    fresh: Replay,
    fresh_count: usize,
    collected: usize,
    /// The transitions to collect after resuming, before the next update.
    refill: usize,
    is_untrained: bool,
    has_updated: bool,
    generator: Generator,
}

impl<L: Learner> OffPolicy<L> {
    pub fn new(
        shared: Arc<Mutex<L::Settings>>,
        mut learner: L,
        is_untrained: bool,
    ) -> Result<Self> {
        let (settings, policy) = (shared.lock().clone(), learner.policy().duplicate()?.into());
        let workshop = Workshop { learner, replay: Replay::default(), generator: random::fork() };
        Ok(Self {
            shared,
            settings,
            policy,
            workshop: Arc::new(workshop.into()),
            pending: Vec::new(),
            fresh: Replay::default(),
            fresh_count: 0,
            collected: 0,
            refill: 0,
            is_untrained,
            has_updated: false,
            generator: random::fork(),
        })
    }

    /// Completes an agent's pending decision. Without a next observation, its own stands in.
    fn complete(
        &mut self,
        agent: usize,
        reward: f32,
        next: Option<(&[f32], Option<&[u8]>)>,
        is_terminal: bool,
    ) {
        let Pending { observation, action, mask } = slot(&mut self.pending, agent);
        if observation.is_empty() {
            return;
        }
        let next_observation = next.map_or(&observation[..], |next| next.0);
        let next_mask = next.and_then(|next| next.1).unwrap_or(mask);
        let transition =
            Transition { observation, action, reward, next_observation, next_mask, is_terminal };
        self.fresh.push(&transition, L::schedule(&self.settings).buffer_size);
        observation.clear();
        (self.fresh_count, self.collected) =
            (self.fresh_count + 1, self.collected.saturating_add(1));
    }

    fn first_update_at(&self) -> usize {
        L::schedule(&self.shared.lock()).learning_starts.max(self.refill)
    }
}

impl<L: Learner> Algorithm for OffPolicy<L> {
    fn act(
        &mut self,
        batch: &Batch,
        memory: &mut [f32],
        clock: &Clock,
        actions: &mut Vec<f32>,
    ) -> Result<()> {
        self.policy.act(batch.situation(), memory, L::TEMPERATURE, &mut self.generator, actions)?;
        let is_blind = self.is_untrained && self.collected < self.first_update_at();
        let blind_share =
            if is_blind { 1.0 } else { L::blind_share(&self.settings, clock).unwrap_or(0.0) };
        for (row, action) in actions.chunks_exact_mut(self.policy.space.action_size()).enumerate() {
            let (agent, observation, mask) =
                (batch.agents[row], batch.observation(row), batch.mask(row));
            self.complete(agent, batch.rewards[row], Some((observation, Some(mask))), false);
            let pending = &mut self.pending[agent];
            pending.action.clear();
            if blind_share > 0.0 && self.generator.random_bool(blind_share) {
                draw_uniformly(&self.policy.space, mask, &mut self.generator, &mut pending.action);
                action.copy_from_slice(&pending.action);
            } else {
                pending.action.extend_from_slice(action);
            }
            pending.observation.extend_from_slice(observation);
            mask.clone_into(&mut pending.mask);
        }
        Ok(())
    }

    fn end(&mut self, endings: &[Ending]) {
        for ending in endings {
            let next = ending.observation.as_deref().map(|observation| (observation, None));
            self.complete(ending.agent, ending.reward, next, ending.outcome == Outcome::Ended);
        }
    }

    fn interrupt(&mut self) {
        self.pending.clear();
    }

    fn readiness(&self, clock: &Clock) -> f64 {
        match self.has_updated || self.collected >= self.first_update_at() {
            true => {
                self.fresh_count as f64
                    / (L::schedule(&self.shared.lock()).train_freq * clock.agents) as f64
            }
            false => 0.0,
        }
    }

    fn prepare_update(&mut self, clock: &Clock) -> Result<Option<Work>> {
        self.settings = self.shared.lock().clone();
        let (schedule, mut decisions) =
            (L::schedule(&self.settings), std::mem::take(&mut self.fresh_count));
        if decisions == 0 {
            return Ok(None);
        }
        // What was collected only to fill the store earns no steps, unless the game asks early.
        let round = schedule.train_freq * clock.agents;
        if !self.has_updated
            && (self.first_update_at()..self.first_update_at() + round).contains(&decisions)
        {
            decisions = decisions.min(round);
        }
        let steps = match schedule.gradient_steps {
            ..0 => decisions,
            0 => (decisions as f64 * L::usual_replay_ratio(clock.agents)).round() as usize,
            each => each as usize * (decisions / round).max(1),
        }
        .max(1);
        (self.is_untrained, self.has_updated) = (false, true);
        let (fresh, workshop, settings) =
            (std::mem::take(&mut self.fresh).stored, self.workshop.clone(), self.settings.clone());
        let exploration = L::blind_share(&settings, clock).map(|share| ("exploration_rate", share));
        Ok(Some(Box::new(move |stop| {
            let Workshop { learner, replay, generator } = &mut *workshop.lock();
            (0..fresh.len()).for_each(|row| replay.push(&fresh.get(row), schedule.buffer_size));
            learner
                .policy()
                .scaling
                .iter_mut()
                .for_each(|scaling| scaling.absorb(&fresh.observations));
            let mut means = Metrics::new();
            for step in (1..=steps).take_while(|_| !stop.load(Relaxed)) {
                let sample = replay.sample(
                    schedule.batch_size,
                    schedule.buffer_size,
                    learner.policy(),
                    generator,
                )?;
                let latest =
                    learner.step(&sample, decisions as f64 / steps as f64, &settings, generator)?;
                means.resize(latest.len(), ("", 0.0));
                for (mean, (name, figure)) in means.iter_mut().zip(latest) {
                    *mean = (name, mean.1 + (figure - mean.1) / step as f64);
                }
            }
            means.extend(exploration);
            Ok(means)
        })))
    }

    fn adopt(&mut self) -> Result<()> {
        self.policy = self.workshop.lock().learner.policy().duplicate()?.into();
        Ok(())
    }

    fn policy(&self) -> Arc<Policy> {
        self.policy.clone()
    }

    fn save(&self, archive: &mut Archive) -> Result<Value> {
        self.workshop.lock().learner.save(archive)?;
        Ok(json!({"transitions": self.collected.max(self.refill), "untrained": self.is_untrained}))
    }

    fn load(&mut self, archive: &mut Archive, state: &Value) -> Result<()> {
        self.refill =
            state["transitions"].as_u64().unwrap_or(0).min(MOST_TO_REFILL as u64) as usize;
        self.is_untrained = state["untrained"] == true;
        self.workshop.lock().learner.load(archive)
    }
}
