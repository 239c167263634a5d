//! When updates begin, where they run, and when their policies start to act.

use std::time::Duration;

use noggin_core::Result;
use noggin_core::slices::{Errand, at_once};

use super::{Event, File, Notes, Trainer, fingerprint};
use crate::MAX_EXPERIENCE_BYTES;
use crate::experience::Experience;
use crate::learn::{Learned, Saved};

/// Without threads, the work that one tick takes on.
const WORK_PER_TICK: Duration = Duration::from_micros(1500);
/// `Pace::Beside` gives an update at least this many ticks, even if the next one is due.
const LEAST_TICKS: u64 = 8;
/// `Pace::Background` waits once it has this many updates' worth, and has decided this often since.
const MOST_BACKLOG: (f64, u64) = (2.0, 64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// The game waits for each update.
    Wait,
    /// The game plays on, and takes the new policy at a set tick: when the next update is due, or
    /// after half a second. It waits there for a late update, so that seeded runs repeat.
    Beside,
    /// The game plays on, and takes the new policy when it is there.
    Background,
}

pub(super) struct Update {
    errand: Errand<Learned>,
    /// For checkpoints.
    pub before: Saved,
    pub experience: Experience,
    first_tick: u64,
    /// The batches that have decided since it began.
    pub rounds: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    Training,
    /// The steps are done and learned from, since this tick.
    Saving(u64),
    Finished,
    Failed,
}

impl Trainer {
    /// One physics tick has passed.
    pub fn tick(&mut self) {
        self.ticks += 1;
        match &self.update {
            Some(update) if !update.errand.is_done() => update.errand.advance(WORK_PER_TICK),
            _ => self.checkpointer.advance(WORK_PER_TICK),
        }
    }

    /// Does what is due, up to the next event. Call it until it returns `None`.
    pub fn keep_up(&mut self, pace: Pace, notes: &dyn Notes) -> Option<Event> {
        if self.has_delegated() {
            return self.next_event();
        }
        self.leave_passed_lesson();
        if !self.is_done() && self.stage != Stage::Failed {
            self.stage = Stage::Training;
        }
        if self.events.is_empty() {
            if self.update.as_ref().is_some_and(|update| self.is_time_for(update, pace)) {
                self.finish_update();
            } else if self.is_update_due() {
                self.update(pace);
            }
        }
        let is_idle = self.events.is_empty() && self.update.is_none();
        if is_idle && self.is_done() && self.stage == Stage::Training {
            self.stage = Stage::Saving(self.ticks);
            self.checkpointer.want_all();
        }
        self.save_what_is_due(notes, pace == Pace::Wait);
        if let Stage::Saving(since) = self.stage
            && self.is_time_to_finish(since, pace)
        {
            self.save_what_is_due(notes, true);
            self.finish_writing();
            self.stage = Stage::Finished;
            self.events.push_back(Event::Finished);
        }
        self.next_event()
    }

    /// One that is waiting, without doing anything new.
    pub fn next_event(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    pub fn is_updating(&self) -> bool {
        self.update.is_some()
    }

    pub fn has_finished(&self) -> bool {
        self.stage == Stage::Finished && self.is_done()
    }

    fn is_half_a_second_after(&self, tick: u64) -> bool {
        let ticks_per_second = self.policy.rhythm.map_or(60, |rhythm| rhythm.ticks_per_second);
        2 * (self.ticks - tick) >= ticks_per_second.into()
    }

    fn readiness(&self) -> f64 {
        // Learning early is better than forgetting.
        self.course.readiness(&self.clock()).max(f64::from(self.collector.fullness() > 0.9))
    }

    fn is_time_for(&self, update: &Update, pace: Pace) -> bool {
        let has = |updates: f64| self.auto_update && self.readiness() >= updates;
        match pace {
            Pace::Wait => true,
            Pace::Beside => {
                self.is_half_a_second_after(update.first_tick)
                    || (self.ticks - update.first_tick >= LEAST_TICKS && has(1.0))
            }
            Pace::Background => {
                update.errand.is_done() || (update.rounds >= MOST_BACKLOG.1 && has(MOST_BACKLOG.0))
            }
        }
    }

    fn is_time_to_finish(&self, since: u64, pace: Pace) -> bool {
        match pace {
            Pace::Wait => true,
            Pace::Beside => !self.checkpointer.has_paths() || self.is_half_a_second_after(since),
            Pace::Background => !(self.checkpointer.is_wanted() || self.checkpointer.is_writing()),
        }
    }

    fn is_update_due(&self) -> bool {
        // The end of training wastes no fair share of an update, and never all that was collected.
        let needed = match (self.is_done(), self.updates()) {
            (false, _) => 1.0,
            (true, 0) => 0.0,
            (true, _) => 0.5,
        };
        let may_update = self.update.is_none() && self.stage == Stage::Training;
        may_update
            && (self.counters.owes_update || (self.auto_update && self.readiness() >= needed))
    }

    /// Learns from whatever was collected, and returns false if that is nothing. An update that is
    /// under way is finished first.
    pub fn update(&mut self, pace: Pace) -> bool {
        self.finish_update();
        self.counters.owes_update = false;
        !(self.stage == Stage::Failed || self.has_delegated())
            && self.begin_update(pace).unwrap_or_else(|error| {
                self.fail(error);
                false
            })
    }

    fn begin_update(&mut self, pace: Pace) -> Result<bool> {
        let is_beside = pace != Pace::Wait && !self.course.is_instant();
        let before = is_beside.then(|| self.course.save()).transpose()?;
        let (clock, experience) = (self.clock(), self.collector.take());
        let kept = before.map(|before| (before, experience.clone()));
        let Some(work) = self.course.update(&self.policy, experience, &clock, self.device)? else {
            return Ok(false);
        };
        match kept {
            Some((before, experience)) => {
                self.leave_room_for(experience.bytes());
                let errand = Errand::start(work, self.uses_threads);
                let first_tick = self.ticks;
                self.update = Some(Update { errand, before, experience, first_tick, rounds: 0 });
            }
            None => self.adopt(at_once(work)?)?,
        }
        Ok(true)
    }

    /// Waits for an update that is under way.
    pub fn finish_update(&mut self) {
        let Some(update) = self.update.take() else { return };
        self.leave_room_for(0);
        if let Err(error) = update.errand.finish().and_then(|learned| self.adopt(learned)) {
            self.fail(error);
        }
    }

    fn fail(&mut self, error: noggin_core::Error) {
        self.stage = Stage::Failed;
        self.events.push_back(Event::Failed(error));
    }

    fn adopt(&mut self, Learned { mut policy, metrics }: Learned) -> Result<()> {
        if self.updates() == 0 {
            self.run = fingerprint(&policy)?;
        }
        let [(_, mean_return), (_, mean_length)] = self.counters.means();
        let usual = Some((mean_return / mean_length) as f32).filter(|usual| usual.is_finite());
        policy.when_stuck.iter_mut().for_each(|it| it.usual_reward = usual.unwrap_or(0.0));
        policy.rhythm = self.policy.rhythm;
        policy.last_lesson = self.policy.last_lesson.clone();
        (self.policy, self.latest) = (policy.into(), metrics);
        self.counters.updates = self.counters.updates.saturating_add(1);
        if self.record.turn(self.episodes()) || self.updates() == 1 {
            self.checkpointer.want(File::Best);
        }
        let earlier = std::mem::replace(&mut self.updated_at, self.counters.steps);
        let interval = |steps: u64| steps.checked_div(self.checkpoint_interval);
        if interval(self.steps()) > interval(earlier) {
            self.checkpointer.want_all();
        }
        // In self-play, a return says as much about the opponents.
        if self.latest.iter().any(|(name, _)| *name == "elo") {
            self.remarks.forget_returns();
        }
        let remark = self.remarks.next(&self.policy, &self.latest, self.agents.max(1));
        self.events.extend([Event::Updated].into_iter().chain(remark.map(Event::Remark)));
        Ok(())
    }

    /// Shares the limit on experience among the replay, an update that has this many bytes, and
    /// the collector, which always keeps some.
    pub(super) fn leave_room_for(&mut self, update: usize) {
        let share = MAX_EXPERIENCE_BYTES - self.course.replay_bytes();
        self.collector.room = share.saturating_sub(update).clamp(share / 4, share / 4 * 3);
    }
}
