//! How SAC and DQN collect, and how many gradient steps that earns.

use std::sync::Arc;

use noggin_core::Result;
use noggin_core::formats::Archive;
use serde_json::{Value, json};

use super::{Blindness, OffPolicy};
use crate::experience::{Experience, Side, Whims};
use crate::learn::{Clock, Coach, Saved};
use crate::{Batch, Policy};

/// If a checkpoint kept fewer decisions than this, the rest are collected anew before an update:
/// learning from a few again and again would undo much.
const MOST_TO_REFILL: usize = 5000;
/// What exploration's `fraction` is a share of when training is endless.
const USUAL_TOTAL_STEPS: u64 = 100_000;
/// Of a random action, until exploration has fallen to its last share.
const MOST_REPEATS: usize = 50;

pub struct Lesson {
    pub experience: Experience,
    pub gradient_steps: usize,
    /// The new decisions that those steps stand for.
    pub decisions: usize,
    /// The decisions from one update to the next, by the settings.
    pub round: usize,
    pub exploration_rate: f64,
}

#[derive(Clone, Copy)]
pub struct Explorer {
    /// The decisions that the replay has been given.
    replayed: usize,
    /// The decisions that the replay must have had before the first update after resuming.
    refill: usize,
    is_untrained: bool,
    has_updated: bool,
    /// How far the share of random actions has fallen, from 0 to 1. It never goes back.
    explored: f64,
    /// The share of recent decisions that earned something else than the one before.
    reward_changes: f64,
}

impl Explorer {
    pub fn new(is_untrained: bool) -> Self {
        let explored = if is_untrained { 0.0 } else { 1.0 };
        Self {
            replayed: 0,
            refill: 0,
            is_untrained,
            has_updated: false,
            explored,
            reward_changes: 0.0,
        }
    }

    /// The decisions beyond those that the first update waits for; `None` until it has them.
    fn surplus(&self, clock: &Clock, settings: &impl OffPolicy) -> Option<usize> {
        let needed = settings.schedule().learning_starts.max(self.refill);
        self.replayed.saturating_add(clock.completed).checked_sub(needed)
    }

    fn blind_share(&self, settings: &impl OffPolicy) -> f64 {
        let Blindness { first, last, .. } = settings.blindness();
        (first + self.explored * (last - first)).clamp(0.0, 1.0)
    }

    fn note_rewards(&mut self, experience: &Experience) {
        for row in experience.trajectories().flat_map(|rows| rows.skip(1)) {
            let has_changed = experience.row(row).reward() != experience.row(row - 1).reward();
            self.reward_changes += 0.002 * (f64::from(has_changed) - self.reward_changes);
        }
    }
}

impl<S: OffPolicy> Coach<S> for Explorer {
    fn cast(
        &mut self,
        policy: &Arc<Policy>,
        batch: &Batch,
        clock: &Clock,
        settings: &S,
    ) -> Result<Vec<Side>> {
        let Blindness { fraction, longest, always_holds, .. } = settings.blindness();
        let total = if clock.total_steps == 0 { USUAL_TOTAL_STEPS } else { clock.total_steps };
        let fall = (fraction * total as f64).min(longest);
        self.explored = (self.explored + batch.len() as f64 / fall).min(1.0);
        let holds = self.explored < 1.0 && (always_holds || self.reward_changes < 0.5);
        let is_blind = self.is_untrained && self.surplus(clock, settings).is_none();
        Ok(vec![Side {
            policy: policy.clone(),
            rows: (0..batch.len()).collect(),
            temperature: S::TEMPERATURE,
            whims: Whims {
                share: if is_blind { 1.0 } else { self.blind_share(settings) },
                most_repeats: if holds { MOST_REPEATS } else { 0 },
                sway: clock.sway(),
            },
            is_recorded: true,
        }])
    }

    fn readiness(&self, clock: &Clock, settings: &S) -> f64 {
        let round = settings.schedule().round(clock.agents);
        let has_enough = self.has_updated || self.surplus(clock, settings).is_some();
        if has_enough { clock.completed as f64 / round as f64 } else { 0.0 }
    }

    fn plan(
        &mut self,
        _: &Policy,
        experience: Experience,
        clock: &Clock,
        settings: &S,
    ) -> Result<Option<Lesson>> {
        let (schedule, mut decisions) = (settings.schedule(), experience.decisions());
        if decisions == 0 {
            return Ok(None);
        }
        // What was collected only to fill the replay earns no steps, unless the game asks early.
        let round = schedule.round(clock.agents);
        if !self.has_updated && self.surplus(clock, settings).is_some_and(|extra| extra < round) {
            decisions = decisions.min(round);
        }
        let steps = match schedule.gradient_steps {
            ..0 => decisions,
            0 => (decisions as f64 * S::usual_replay_ratio(clock.agents)).round() as usize,
            each => (each as usize).saturating_mul((decisions / round).max(1)),
        };
        self.note_rewards(&experience);
        self.replayed = self.replayed.saturating_add(experience.decisions());
        (self.is_untrained, self.has_updated) = (false, true);
        let exploration_rate = self.blind_share(settings);
        let gradient_steps = steps.max(1);
        Ok(Some(Lesson { experience, gradient_steps, decisions, round, exploration_rate }))
    }

    fn save(&self) -> Result<Saved> {
        let Self { replayed, refill, is_untrained, has_updated, explored, reward_changes } = *self;
        Ok(Arc::new(move |_| {
            Ok(json!({
                "transitions": replayed.max(refill),
                "untrained": is_untrained,
                "has_updated": has_updated,
                "explored": explored,
                "reward_changes": reward_changes,
            }))
        }))
    }

    fn load(&mut self, _: &mut Archive, state: &Value, _: &Policy) -> Result<()> {
        let count = |key: &str| state[key].as_u64().unwrap_or(0).min(1 << 30) as usize;
        (self.replayed, self.refill) =
            (count("replayed"), count("transitions").min(MOST_TO_REFILL));
        self.is_untrained = state["untrained"] == true;
        self.has_updated = state["has_updated"] == true && self.replayed >= self.refill;
        self.reward_changes = state["reward_changes"].as_f64().unwrap_or(0.0).clamp(0.0, 1.0);
        let usual = Self::new(self.is_untrained).explored;
        self.explored = state["explored"].as_f64().unwrap_or(usual).clamp(0.0, 1.0);
        Ok(())
    }
}
