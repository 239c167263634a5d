//! The trainer's part in a step.

use godot::classes::Engine;
use godot::classes::notify::NodeNotification;
use godot::prelude::*;
use noggin_core::{Result, error};
use noggin_rl::trainer::{Event, Pace};
use noggin_rl::{Ending, Rhythm, Trainer};

use super::saving::GameNotes;
use super::{CLASS, PolicyTrainer};
use crate::agents::driver::Drives;
use crate::agents::speed;
use crate::agents::stepping::{Role, Stepper};
use crate::debugger::time_inference;
use crate::editor::is_editing;
use crate::files;
use crate::report::log;

#[godot_api(secondary)]
impl PolicyTrainer {
    /// Learns now from whatever was collected, as between rounds, and returns false if that is
    /// nothing. Episodes that have just ended count. With [member background] it returns at once,
    /// and [signal progressed] comes when the update has finished.
    #[func(gd_self)]
    fn update(this: Gd<Self>) -> bool {
        let mut this = Self::with_run(this);
        if !Self::collect_endings(&mut this) {
            return false;
        }
        this.bind_mut().configured().into_iter().for_each(Trainer::finish_update);
        if !Self::tell_all(&mut this, |node| node.run.trainer.as_mut()?.next_event()) {
            return false;
        }
        let mut node = this.bind_mut();
        let pace = node.pace(true);
        let has_begun = node.configured().is_some_and(|trainer| trainer.update(pace));
        drop(node);
        Self::conclude(&mut this);
        has_begun
    }

    /// Returns whether an update is under way beside the game.
    #[func]
    fn is_updating(&self) -> bool {
        self.mirrored(|it| it.run.trainer.as_ref().is_some_and(Trainer::is_updating))
    }
}

impl PolicyTrainer {
    /// The trainer, with the properties as they are now.
    pub(super) fn configured(&mut self) -> Option<&mut Trainer> {
        self.notice_replacement();
        self.pass_on_paths();
        self.pass_on_curriculum();
        let trainer = self.run.trainer.as_mut()?;
        (trainer.total_steps, trainer.auto_update) = (self.total_steps as u64, self.auto_update);
        (trainer.checkpoint_interval, trainer.device) =
            (self.checkpoint_interval as u64, self.device_choice);
        Some(trainer)
    }

    fn pace(&self, is_asked: bool) -> Pace {
        match self.background {
            _ if self.wait_for_updates => Pace::Wait,
            true => Pace::Background,
            false if is_asked || !self.driver.auto_step.get() => Pace::Wait,
            false => Pace::Beside,
        }
    }

    fn keep_up(&mut self) -> Option<Event> {
        self.keep_up_at(self.pace(self.driver.is_stepped_by_hand()))
    }

    pub(super) fn keep_up_at(&mut self, pace: Pace) -> Option<Event> {
        self.configured()?;
        let notes = GameNotes::new(&self.live, &self.user_data, &self.run.has_refused_notes);
        self.run.trainer.as_mut()?.keep_up(pace, &notes)
    }

    pub(super) fn keep_speed(&mut self) {
        let has_finished = self.run.trainer.as_ref().is_some_and(Trainer::has_finished);
        let is_fast = self.speed_up != 1.0
            && !(self.paused || self.run.has_failed || has_finished || is_editing())
            && !self.is_mirror()
            && self.base().is_inside_tree()
            && self.base().can_process();
        self.set_speed(if is_fast { self.speed_up } else { 1.0 });
    }

    fn set_speed(&mut self, speed: f64) {
        if std::mem::replace(&mut self.speed, speed) != speed {
            speed::wish(self.base().instance_id(), speed);
        }
    }

    pub(super) fn collect(&mut self, endings: &[Ending]) {
        match &mut self.run.trainer {
            Some(trainer) if self.learning => trainer.end(endings),
            Some(trainer) => trainer.interrupt(),
            None => {}
        }
    }

    /// Takes the episodes that are over without waiting for the next step, since a round's last
    /// reward is often the one that matters. Returns whether the trainer is still there.
    pub(super) fn collect_endings(this: &mut Gd<Self>) -> bool {
        let driver = this.bind().driver.clone();
        let mut endings = driver.take_endings(this.clone().upcast());
        endings.extend(driver.close_episodes(false));
        this.is_instance_valid().then(|| this.bind_mut().collect(&endings)).is_some()
    }

    /// Decides for the latest batch, and starts the run if this is its first.
    fn decide(&mut self, stepper: &Stepper) -> Result<Vec<f32>> {
        let mut actions = Vec::new();
        // A script that this step called may have set a policy that the batch does not fit.
        if self.run.published.as_ref().is_some_and(|policy| !stepper.fits(policy)) {
            return Ok(actions);
        }
        if self.run.trainer.is_none() {
            self.start(&stepper.task().expect("an agent has observed"))?;
        }
        let rhythm = (self.learning && !self.driver.is_stepped_by_hand()).then(|| Rhythm {
            action_repeat: self.driver.action_repeat.get(),
            ticks_per_second: Engine::singleton().get_physics_ticks_per_second() as u32,
        });
        let trainer = self.run.trainer.as_mut().expect("it has been started");
        (trainer.total_steps, trainer.agents) = (self.total_steps as u64, stepper.agents().len());
        rhythm.into_iter().for_each(|rhythm| trainer.set_rhythm(rhythm));
        let _timer = time_inference(stepper.batch().len());
        if self.learning {
            if let Some((uplink, run)) = self.learner.as_ref().filter(|_| !trainer.has_delegated())
            {
                let policy_name = self.driver.policy_name.borrow().clone();
                trainer.delegate(uplink.clone(), run.clone(), policy_name)?;
            }
            trainer.read_files(&|path, take| {
                files::load(&path.into(), &["json"], |_, bytes| take(bytes))
            })?;
            trainer.pass_on_stats(&mut self.run.stats);
            self.run.rate.note(trainer.steps());
            trainer.act(stepper.batch(), &mut actions)?;
        } else {
            trainer.play(stepper.batch(), &mut actions)?;
        }
        Ok(actions)
    }

    fn report_desertion(&self) {
        let name = self.get_policy_name();
        let named = if name.is_empty() {
            String::new()
        } else {
            format!(" with the policy_name \"{name}\"")
        };
        let error = error!(
            "it has no agent{named}, so it waits for one; add a node whose script extends \
             LearningAgent, LearningAgent2D or LearningAgent3D under the trainer's parent"
        );
        log(CLASS, &error);
    }
}

impl Drives for PolicyTrainer {
    const ROLE: Role = Role::Trains;

    /// Godot takes a new trainer's values for the defaults, and warns if one is an object.
    fn hides(&self, property: &StringName) -> bool {
        let is_empty = |trainer: &Self| {
            let live = trainer.live.bind();
            live.current().is_none() && live.get_user_data().is_empty()
        };
        *property == "policy" && !is_editing() && self.mirrored(is_empty)
    }

    fn prepare(this: &mut Gd<Self>) -> bool {
        if !this.bind().driver.is_stepped_by_hand() {
            this.bind_mut().run.trainer.iter_mut().for_each(Trainer::tick);
        }
        Self::tell_all(this, Self::keep_up) && {
            let mut node = this.bind_mut();
            node.keep_speed();
            let is_done = node.run.trainer.as_ref().is_some_and(Trainer::is_done);
            node.pass_on_curriculum() && !(node.paused || node.run.has_failed || is_done)
        }
    }

    fn stand_by(this: &mut Gd<Self>) {
        this.bind_mut().set_speed(1.0);
    }

    fn drive(this: &mut Gd<Self>, stepper: &mut Stepper) {
        let mut node = this.bind_mut();
        if !std::mem::replace(&mut node.has_looked_for_agents, true) && stepper.is_deserted() {
            node.report_desertion();
        }
        let required = node.run.published.as_ref();
        required.inspect(|policy| stepper.require(policy));
        drop(node);

        let endings = stepper.end_episodes();
        if this.is_instance_valid() && !endings.is_empty() {
            this.bind_mut().collect(&endings);
        }
        stepper.reset();
        if stepper.observe().is_empty() || !this.is_instance_valid() {
            return;
        }
        let mut node = this.bind_mut();
        node.notice_replacement();
        let actions = node.decide(stepper).unwrap_or_else(|error| {
            log(CLASS, &error);
            node.run.has_failed = true;
            Vec::new()
        });
        node.publish();
        drop(node);
        stepper.act(&actions);
    }

    fn conclude(this: &mut Gd<Self>) {
        this.bind_mut().pass_on_endings();
        Self::tell_all(this, Self::keep_up);
    }

    fn notified(this: &mut Gd<Self>, _: NodeNotification) {
        let mut node = this.bind_mut();
        if node.has_paths() {
            let endings = node.driver.close_episodes(false);
            node.collect(&endings);
            node.save_unasked();
        }
    }

    fn entered_tree(&mut self) {
        // Lists it in the debugger before its first update.
        if !self.is_mirror() {
            self.debugger_run();
        }
    }

    fn left_tree(&mut self) {
        self.set_speed(1.0);
    }
}
