//! When and where the trainer's updates run, and what it tells of them.

use std::sync::atomic::AtomicBool;
use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::time::Instant;

use godot::prelude::*;
use noggin_core::rl::{Metrics, Session};
use noggin_core::{Error, Result};

use super::{CLASS, PolicyTrainer};
use crate::report::{attempt, log};
use crate::training::job::Job;

/// An update that has yet to be announced.
pub enum Update {
    Running { result: Receiver<Result<Metrics>>, _job: Job },
    Adopted,
}

/// Steps per second of real time, over the last second or two.
#[derive(Default)]
pub struct Rate {
    /// The time and the steps at the start of the window before this one, and of this one.
    marks: Option<[(Instant, u64); 2]>,
}

impl Rate {
    pub fn note(&mut self, steps: u64) {
        let now = (Instant::now(), steps);
        let marks = self.marks.get_or_insert([now; 2]);
        if (now.0 - marks[1].0).as_secs() >= 1 {
            *marks = [marks[1], now];
        }
    }

    fn at(&self, steps: u64) -> f64 {
        self.marks.map_or(0.0, |[(since, earlier), _]| {
            steps.saturating_sub(earlier) as f64 / since.elapsed().as_secs_f64().max(1e-9)
        })
    }
}

#[godot_api(secondary)]
impl PolicyTrainer {
    /// Learns now from whatever was collected, as between rounds, and returns false if that is
    /// nothing. Episodes that have just ended count.
    /// With [member background] it only starts to; [signal progressed] marks the end.
    #[func(gd_self)]
    fn update(mut this: Gd<Self>) -> bool {
        // A round's last reward is often the one that matters.
        let driver = this.bind().driver.clone();
        let endings = driver.take_endings(this.clone().upcast());
        if !this.is_instance_valid() {
            return false;
        }
        this.bind_mut().collect(&endings);
        this.bind_mut().await_update();
        if !Self::announce_update(&mut this) {
            return false;
        }
        let has_started = attempt("PolicyTrainer.update", || this.bind_mut().start_update());
        Self::announce_update(&mut this);
        has_started
    }

    /// Returns whether an update is under way in the [member background].
    #[func]
    fn is_updating(&self) -> bool {
        self.update.is_some()
    }
}

impl PolicyTrainer {
    /// The metrics that are not counts.
    pub(super) fn figures(&self) -> Metrics {
        let unknown = || vec![("mean_return", f64::NAN), ("mean_length", f64::NAN)];
        let mut figures = self.session.as_ref().map_or_else(unknown, Session::metrics);
        figures.insert(2, ("steps_per_second", self.rate.at(self.get_steps() as u64)));
        figures
    }

    fn start_update(&mut self) -> Result<bool> {
        let Some(session) = self.session.as_mut().filter(|_| self.update.is_none()) else {
            return Ok(false);
        };
        let Some(work) = session.prepare_update()? else { return Ok(false) };
        if self.background {
            let (sender, result) = channel();
            let _job = Job::start(move |stop| drop(sender.send(work(stop))))?;
            self.update = Some(Update::Running { result, _job });
        } else {
            self.adopt(work(&AtomicBool::new(false)));
        }
        Ok(true)
    }

    fn adopt(&mut self, result: Result<Metrics>) {
        self.update = None;
        let Some(session) = &mut self.session else { return };
        match result.and_then(|metrics| session.finish_update(metrics)) {
            Ok(()) => {
                self.update = Some(Update::Adopted);
                self.publish();
            }
            Err(error) => {
                log(CLASS, &error.within("an update failed, so training has stopped"));
                self.has_failed = true;
            }
        }
    }

    /// Blocks until no update is running.
    pub(super) fn await_update(&mut self) {
        if let Some(Update::Running { result, .. }) = &self.update {
            self.adopt(result.recv().unwrap_or_else(|_| Err(Error::reported())));
        }
    }

    /// Emits `progressed` if an update has ended. Returns whether the trainer is still there.
    fn announce_update(this: &mut Gd<Self>) -> bool {
        let mut trainer = this.bind_mut();
        if let Some(Update::Running { result, .. }) = &trainer.update {
            match result.try_recv() {
                Err(TryRecvError::Empty) => {}
                received => trainer.adopt(received.unwrap_or_else(|_| Err(Error::reported()))),
            }
        }
        if trainer.update.take_if(|update| matches!(update, Update::Adopted)).is_some() {
            trainer.save_unasked(false);
            if let Some(run) = trainer.debugger_run() {
                run.report(Some(trainer.get_steps() as u64), trainer.figures());
            }
            let metrics = trainer.get_metrics();
            drop(trainer);
            this.emit_signal("progressed", vslice![metrics]);
        } else {
            drop(trainer);
        }
        this.is_instance_valid()
    }

    fn is_update_due(&self) -> bool {
        let Some(session) = self.session.as_ref().filter(|_| self.auto_update && !self.has_failed)
        else {
            return false;
        };
        // The end of training wastes no fair share of an update, and never all that was collected.
        let is_last = self.is_done() && !self.has_finished;
        session.readiness() >= if is_last { 0.5 } else { 1.0 }
            || (is_last && session.updates() == 0)
    }

    /// Starts an update if one is due, and emits what there is to tell.
    pub(super) fn keep_learning(this: &mut Gd<Self>) {
        if this.bind().update.is_some() && !Self::announce_update(this) {
            return;
        }
        if this.bind().is_update_due() {
            attempt(CLASS, || this.bind_mut().start_update());
            if !Self::announce_update(this) {
                return;
            }
        }
        let mut trainer = this.bind_mut();
        let has_finished = trainer.is_done() && (trainer.has_finished || trainer.update.is_none());
        if !std::mem::replace(&mut trainer.has_finished, has_finished) && has_finished {
            trainer.keep_pace();
            trainer.save_unasked(true);
            drop(trainer);
            this.emit_signal("finished", &[]);
        }
    }
}
