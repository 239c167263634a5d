//! One run of training. It alone decides when to update, to save, and which policy is the best.

mod checkpoint;
mod checkpointer;
mod counters;
mod curriculum;
mod delegating;
mod lessons;
mod record;
mod remarks;
mod saving;
mod shelf;
mod stamp;
mod stats;
#[cfg(test)]
mod tests;
mod updating;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

pub use checkpoint::{Checkpoint, checkpoint_beside};
use checkpointer::Checkpointer;
pub use checkpointer::File;
pub(crate) use counters::Counters;
pub use curriculum::{Curriculum, Lesson, Parameters};
use delegating::Delegation;
use lessons::Lessons;
use noggin_core::device::Choice;
use noggin_core::{Error, Result};
use record::Record;
use remarks::Remarks;
pub use saving::Notes;
use stamp::fingerprint;
pub use stats::Stats;
pub use updating::Pace;
use updating::{Stage, Update};

use crate::experience::Collector;
use crate::learn::{Clock, Course};
use crate::{Batch, Ending, Metrics, Policy, Reader, Recipe, Rhythm, Task};

/// What `Trainer::keep_up` has to tell.
#[derive(Debug)]
pub enum Event {
    /// There is a new policy.
    Updated,
    /// `total_steps` are taken, learned from and saved.
    Finished,
    /// An update failed, so there will be no more.
    Failed(Error),
    /// Another run's file was put aside before it was written over.
    Kept { path: PathBuf, copy: PathBuf },
    /// It is tried again, but not reported again until it has succeeded.
    NotSaved(File, Error),
    /// Why the run may be going nowhere, in one line.
    Remark(String),
}

pub struct Trainer {
    /// 0 is endless.
    pub total_steps: u64,
    /// How many take part.
    pub agents: usize,
    /// If not, it learns only when `update` is called.
    pub auto_update: bool,
    /// The steps between saves, beside those that the clock calls for; 0 is none.
    pub checkpoint_interval: u64,
    /// If not, work beside the game is spread over its ticks.
    pub uses_threads: bool,
    /// Where updates run. Agents always decide on the CPU.
    pub device: Choice,

    /// The one that acts.
    policy: Arc<Policy>,
    course: Box<dyn Course>,
    collector: Collector,
    counters: Counters,
    record: Record,
    lessons: Lessons,
    remarks: Remarks,
    /// Tells this run's files from those of others.
    run: u64,
    latest: Metrics,
    /// The steps at the latest update.
    updated_at: u64,
    update: Option<Update>,
    stage: Stage,
    ticks: u64,
    checkpointer: Checkpointer,
    events: VecDeque<Event>,
    /// In a worker.
    delegation: Option<Delegation>,
}

impl Trainer {
    /// A new run, of a new policy or of a copy of `from`.
    pub fn start(recipe: &dyn Recipe, task: &Task, from: Option<&Policy>) -> Result<Self> {
        let (course, policy) = recipe.start(task, from)?;
        Self::new(course, policy)
    }

    fn new(course: Box<dyn Course>, policy: Policy) -> Result<Self> {
        let mut trainer = Self {
            total_steps: 0,
            agents: 1,
            auto_update: true,
            checkpoint_interval: 0,
            uses_threads: true,
            device: Choice::Cpu,
            collector: Collector::new(&policy),
            run: fingerprint(&policy)?,
            policy: policy.into(),
            course,
            counters: Counters::default(),
            record: Record::default(),
            lessons: Lessons::default(),
            remarks: Remarks::default(),
            latest: Metrics::new(),
            updated_at: 0,
            update: None,
            stage: Stage::Training,
            ticks: 0,
            checkpointer: Checkpointer::default(),
            events: VecDeque::new(),
            delegation: None,
        };
        trainer.leave_room_for(0);
        Ok(trainer)
    }

    pub fn algorithm_name(&self) -> &'static str {
        self.course.name()
    }

    /// Goes on with other settings and all that it has, unless they are another algorithm's.
    pub fn follow(&mut self, recipe: &dyn Recipe) -> bool {
        self.course.follow(recipe)
    }

    pub fn policy(&self) -> &Arc<Policy> {
        &self.policy
    }

    pub fn steps(&self) -> u64 {
        self.counters.steps
    }

    pub fn episodes(&self) -> u64 {
        self.counters.episodes
    }

    pub fn updates(&self) -> u64 {
        self.counters.updates
    }

    pub fn is_done(&self) -> bool {
        (1..=self.steps()).contains(&self.total_steps)
    }

    /// The means of recent episodes, then the latest update's figures.
    pub fn metrics(&self) -> Metrics {
        [&self.counters.means()[..], self.lesson_metric().as_slice(), &self.latest].concat()
    }

    /// Notes in the policy, and in those to come, how long a decision lasts.
    pub fn set_rhythm(&mut self, rhythm: Rhythm) {
        if self.policy.rhythm != Some(rhythm) {
            self.policy = Policy { rhythm: Some(rhythm), ..Policy::clone(&self.policy) }.into();
        }
    }

    fn clock(&self) -> Clock {
        Clock {
            steps: self.counters.steps,
            total_steps: self.total_steps,
            agents: self.agents.max(1),
            decisions: self.collector.decisions,
            completed: self.collector.completed,
        }
    }

    /// Reads the files that the algorithm's settings name, unless it has them. Call it before `act`.
    pub fn read_files(&mut self, read: Reader) -> Result<()> {
        self.course.read_files(&self.policy, read)
    }

    /// Decides, and collects.
    pub fn act(&mut self, batch: &Batch, actions: &mut Vec<f32>) -> Result<()> {
        if let Some(delegation) = &mut self.delegation {
            let reply = delegation.ask(batch, self.agents)?;
            return self.mirror(reply).map(|decided| *actions = decided);
        }
        if batch.groups.iter().any(Option::is_some) {
            self.collector.groups.credit = self.course.credit();
        }
        let sides = self.course.cast(&self.policy, batch, &self.clock());
        let acted = sides.and_then(|sides| self.collector.act(batch, &sides, actions));
        acted.inspect_err(|_| self.interrupt())?;
        self.record.note(batch, &self.policy, |agent| self.course.is_learner(agent));
        self.remarks.note(batch);
        self.counters.steps = self.counters.steps.saturating_add(batch.len() as u64);
        self.update.iter_mut().for_each(|update| update.rounds += 1);
        Ok(())
    }

    /// Decides as well as it can, without exploring or collecting.
    pub fn play(&mut self, batch: &Batch, actions: &mut Vec<f32>) -> Result<()> {
        self.interrupt();
        self.collector.player.act(&self.policy, batch, 0.0, actions)
    }

    /// Takes all episodes that ended in one step.
    pub fn end(&mut self, endings: &[Ending]) {
        if let Some(delegation) = &mut self.delegation {
            return delegation.end(endings);
        }
        for ending in endings {
            if self.course.is_learner(ending.agent) {
                self.counters.count(ending);
                self.remarks.end(ending);
            }
            self.collector.end(ending);
            if self.record.end(ending) {
                self.checkpointer.want(File::Best);
            }
        }
        self.course.end(endings);
    }

    /// This agent's episode will not be shown to its end. What has its rewards is kept.
    pub fn abandon(&mut self, agent: usize) {
        self.collector.close(agent);
        self.course.abandon(agent);
        self.record.abandon(agent);
    }

    /// The episodes under way will not be shown to their ends. What has its rewards is kept.
    pub fn interrupt(&mut self) {
        self.delegation.iter_mut().for_each(Delegation::interrupt);
        self.collector.interrupt();
        self.course.interrupt();
        self.record.interrupt();
    }
}
