//! The `PolicyTrainer` class and its properties. What to do when is `noggin_rl::Trainer`'s to decide.

mod driving;
mod mirroring;
mod reporting;
mod resuming;
mod saving;
mod serving;
mod teaching;

use std::path::PathBuf;
use std::sync::Arc;

use godot::prelude::*;
use noggin_core::device::Choice;
use noggin_core::formats::tensorboard::EventFile;
use noggin_core::{Result, ensure};
use noggin_rl::trainer::Stats;
use noggin_rl::{Policy, Recipe, Task, Trainer};
use reporting::Rate;
use teaching::Teaching;

use super::algorithms::{named, recipe_of};
use super::driver::driver_class;
use super::driver::teaching::TrainingCurriculum;
use super::policy::AgentPolicy;
use crate::convert;
use crate::editor::is_editing;
use crate::report::attempt;

const CLASS: &str = "PolicyTrainer";

driver_class! {
    /// Trains a policy by the rewards of the agents under its parent, inside the running game.
    ///
    /// ```gdscript
    /// var trainer := PolicyTrainer.new()
    /// trainer.total_steps = 100_000
    /// trainer.speed_up = 20
    /// $Arenas.add_child(trainer)
    /// await trainer.finished
    /// trainer.policy.save("user://enemy.safetensors")
    /// ```
    PolicyTrainer {
        /// A [PPO], [SAC], [DQN] or [Neuroevolution]. If you give none, the trainer takes the
        /// algorithm that made [member policy], or else [PPO]. Another resource of the same class
        /// goes on with the same training; another class starts over from the latest policy.
        #[var(get, set, hint = RESOURCE_TYPE, hint_string = "PPO,SAC,DQN,Neuroevolution", usage_flags = [STORAGE, EDITOR])]
        algorithm: Option<Gd<Resource>>,
        /// Set it to start training over from a copy of that policy. Read it for the latest policy.
        /// That is always the same object, and it is invalid until the agents have decided once.
        #[export]
        #[var(get, set)]
        policy: PhantomVar<Option<Gd<AgentPolicy>>>,
        /// Lessons from easy to hard. It is read at the first step, so set it again after a later edit.
        #[export]
        #[var(set)]
        curriculum: Option<Gd<TrainingCurriculum>>,
        /// The index of the present lesson of [member curriculum]. Set it to go to another. A
        /// checkpoint holds it.
        #[var(get, set)]
        lesson: PhantomVar<i64>,
        /// The [member steps] at which the trainer stops and emits [signal finished]; 0 is endless.
        #[export(range = (0.0, 1e7, or_greater))]
        #[var(set)]
        total_steps: i64,
        /// If true, the agents make no decisions.
        #[export]
        paused: bool,
        /// If false, the agents take their best actions, and the trainer collects no experience.
        #[export]
        #[init(val = true)]
        learning: bool,
        /// How many times faster than real time the whole game runs during training, menus included.
        /// Every physics tick has the `delta` that it has in play, and timers and tweens keep step
        /// with the ticks. The game's own `Engine.time_scale` works as usual.
        #[export(range = (1.0, 100.0, 0.1, or_greater))]
        #[var(set)]
        #[init(val = 1.0)]
        speed_up: f64,
        /// If true, each new policy acts as soon as its thread has made it, and [method update] and
        /// [method step] do not wait for it. Runs then differ despite a seed.
        #[export]
        background: bool,
        /// If true, the game stands still during each update, so that agents always play the newest
        /// policy. It suits a game that nobody is watching, and wins over [member background].
        #[export]
        wait_for_updates: bool,
        /// Whether the trainer updates whenever it has collected enough. If not, call [method update].
        #[export]
        #[init(val = true)]
        auto_update: bool,
        /// Where updates run: `"cpu"`, `"gpu"`, a name from [method Noggin.devices], or `"auto"`, which
        /// times the network on each and takes the faster. A GPU pays for images and for wide networks.
        /// Agents decide on the CPU either way, and the files are the same.
        #[export]
        #[var(set, hint = ENUM_SUGGESTION, hint_string = "cpu,gpu,auto")]
        #[init(val = "cpu".into())]
        device: GString,
        /// Where the latest policy is kept. Like the other two files, it is saved every 5 seconds, at
        /// the end, and when the game closes or the trainer leaves the tree. A file of another run is
        /// first copied to the folder `earlier_runs` beside it.
        #[export]
        #[var(set)]
        policy_path: GString,
        /// Where a checkpoint is kept, from which [method load_checkpoint] goes on.
        #[export]
        #[var(set)]
        checkpoint_path: GString,
        /// The files are also saved after an update that has passed a multiple of this many steps; 0
        /// turns that off.
        #[export(range = (0.0, 1e6, or_greater))]
        #[var(set)]
        #[init(val = 50_000)]
        checkpoint_interval: i64,
        /// Where the policy is kept whose episodes had the best mean return so far. With a
        /// [member curriculum] that is the present lesson's best. The best of lesson 0 stays beside
        /// it as `NAME.lesson_0.safetensors`, and so on.
        #[export]
        #[var(set)]
        best_policy_path: GString,
        /// A folder in which [member metrics] are written for TensorBoard.
        #[export]
        #[var(set)]
        log_directory: GString,
        /// Your own JSON values, which are saved with a checkpoint.
        #[export]
        user_data: VarDictionary,
        /// The decisions that the trainer has collected, summed over agents.
        #[var(get, no_set)]
        steps: PhantomVar<i64>,
        /// The updates that have finished.
        #[var(get, no_set)]
        updates: PhantomVar<i64>,
        /// `steps`, `episodes`, `mean_return` and `mean_length` (of the last 100 episodes, `NAN`
        /// before any), `steps_per_second`, and the latest update's figures, such as `policy_loss`,
        /// `value_loss`, `entropy`, `explained_variance` and `elo`. It also has the `lesson`, if
        /// there is a curriculum, and `stats/NAME` for what agents give to `record_stat`.
        #[var(get, no_set)]
        metrics: PhantomVar<VarDictionary>,

        device_choice: Choice,
        #[init(val = AgentPolicy::new_gd())]
        live: Gd<AgentPolicy>,
        /// In the editor, the policy as it was set, which is what the scene stores.
        edited_policy: Option<Gd<AgentPolicy>>,
        /// If not, a checkpoint's settings replace those of `algorithm`.
        was_given_algorithm: bool,
        run: Run,
        teaching: Teaching,
        has_looked_for_agents: bool,
        #[init(val = 1.0)]
        speed: f64,
        events: Option<EventFile>,
        /// The trainer that has taken over its run during the step that is under way.
        heir: Option<InstanceId>,
        /// In a worker, the way to the learner, and its name for this trainer's run.
        learner: Option<(noggin_rl::workers::Uplink, String)>,
    }
    impl {
        /// Emitted on the main thread after each update, with [member metrics].
        #[signal]
        fn progressed(metrics: VarDictionary);

        /// Emitted once [member total_steps] are taken and learned from, and the files are saved.
        #[signal]
        fn finished();

        /// Emitted when [member lesson] has changed. Episodes under way keep their parameters.
        #[signal]
        fn lesson_changed(index: i64);

        #[func]
        fn get_algorithm(&self) -> Option<Gd<Resource>> {
            self.algorithm.clone()
        }

        #[func]
        fn set_algorithm(&mut self, algorithm: Option<Gd<Resource>>) {
            attempt("PolicyTrainer.algorithm", || self.change_algorithm(algorithm));
        }

        #[func]
        fn get_policy(&self) -> Option<Gd<AgentPolicy>> {
            if is_editing() { self.edited_policy.clone() } else { Some(self.mirrored(|it| it.live.clone())) }
        }

        #[func]
        fn set_policy(&mut self, policy: Option<Gd<AgentPolicy>>) {
            if is_editing() {
                self.edited_policy = policy;
            } else if policy.as_ref() != Some(&self.live) {
                self.save_unasked();
                self.show(policy.as_ref());
                self.start_over();
            }
        }

        #[func]
        fn set_curriculum(&mut self, curriculum: Option<Gd<TrainingCurriculum>>) {
            self.curriculum = curriculum;
            self.teaching.look_again();
        }

        #[func]
        fn get_lesson(&self) -> i64 {
            self.mirrored(Self::own_lesson) as i64
        }

        #[func]
        fn set_lesson(&mut self, lesson: i64) {
            attempt("PolicyTrainer.lesson", || self.go_to_lesson(lesson));
        }

        #[func]
        fn set_total_steps(&mut self, total_steps: i64) {
            attempt(CLASS, || convert::count("total_steps", total_steps).map(|_| self.total_steps = total_steps));
        }

        #[func]
        fn set_policy_path(&mut self, path: GString) {
            (self.policy_path, self.run.knows_paths) = (path, false);
        }

        #[func]
        fn set_checkpoint_path(&mut self, path: GString) {
            (self.checkpoint_path, self.run.knows_paths) = (path, false);
        }

        #[func]
        fn set_best_policy_path(&mut self, path: GString) {
            (self.best_policy_path, self.run.knows_paths) = (path, false);
        }

        #[func]
        fn set_checkpoint_interval(&mut self, steps: i64) {
            attempt(CLASS, || convert::count("checkpoint_interval", steps).map(|_| self.checkpoint_interval = steps));
        }

        #[func]
        fn set_speed_up(&mut self, speed_up: f64) {
            attempt(CLASS, || {
                ensure!((0.01..=100_000.0).contains(&speed_up), "speed_up is {speed_up}; it must be from 0.01 to 100000");
                self.speed_up = speed_up;
                self.keep_speed();
                Ok(())
            });
        }

        #[func]
        fn set_device(&mut self, device: GString) {
            attempt(CLASS, || {
                self.device_choice = Choice::named(&device.to_string())?;
                self.device = GString::from(&self.device_choice.to_string());
                Ok(())
            });
        }

        #[func]
        fn set_log_directory(&mut self, log_directory: GString) {
            (self.log_directory, self.events) = (log_directory, None);
        }

        #[func]
        fn get_steps(&self) -> i64 {
            self.mirrored(|it| it.run.trainer.as_ref().map_or(0, Trainer::steps)) as i64
        }

        #[func]
        fn get_updates(&self) -> i64 {
            self.mirrored(|it| it.run.trainer.as_ref().map_or(0, Trainer::updates)) as i64
        }

        #[func]
        fn get_metrics(&self) -> VarDictionary {
            if let Some(leader) = self.leader() {
                return leader.bind().get_metrics();
            }
            let mut metrics = VarDictionary::new();
            metrics.set("steps", self.get_steps());
            metrics.set("episodes", self.run.trainer.as_ref().map_or(0, Trainer::episodes) as i64);
            self.figures().into_iter().for_each(|(name, figure)| metrics.set(&*name, figure));
            metrics
        }
    }
}

/// All that starts over with a new policy or another algorithm.
#[derive(Default)]
struct Run {
    /// From the first decision on.
    trainer: Option<Trainer>,
    /// What `live` was last given. If it holds another, the user put that there.
    published: Option<Arc<Policy>>,
    /// The file that the first policy came from, which is this run's to replace.
    source: Option<PathBuf>,
    /// Whether it has said why it cannot train with this algorithm and policy.
    has_failed: bool,
    /// Whether the trainer has been told the paths as they are now.
    knows_paths: bool,
    /// Whether it has said that `user_data` cannot be saved.
    has_refused_notes: std::cell::Cell<bool>,
    rate: Rate,
    stats: Stats,
    /// The steps at the latest update, and at the latest entry in the log.
    reported_steps: [u64; 2],
}

impl PolicyTrainer {
    /// Makes `live` a copy of this policy.
    fn show(&self, policy: Option<&Gd<AgentPolicy>>) {
        let (live, given) = (self.live.bind(), policy.map(Gd::bind));
        live.replace(given.as_ref().and_then(|given| given.current()));
        let notes = given.map(|given| convert::copy_user_data(&given.get_user_data()));
        live.set_user_data(notes.unwrap_or_default());
    }

    fn start_over(&mut self) {
        self.run = Run { published: self.live.bind().current(), ..Run::default() };
        self.teaching.look_again();
    }

    /// A script may load another policy into `live`.
    fn notice_replacement(&mut self) {
        let live = self.live.bind().current();
        if live.as_ref().map(Arc::as_ptr) != self.run.published.as_ref().map(Arc::as_ptr) {
            self.save_unasked();
            self.start_over();
        }
    }

    fn publish(&mut self) {
        if let Some(policy) = self.run.trainer.as_ref().map(Trainer::policy)
            && !self.run.published.as_ref().is_some_and(|shown| Arc::ptr_eq(shown, policy))
        {
            self.run.published = Some(policy.clone());
            self.live.bind().replace(self.run.published.clone());
        }
    }

    /// The algorithm's settings. Without an algorithm, it makes the one that suits its policy.
    fn recipe(&mut self) -> Result<Box<dyn Recipe>> {
        if let Some(algorithm) = &self.algorithm {
            return recipe_of(algorithm);
        }
        let from = self.run.published.as_deref();
        let recipe =
            recipe_of(self.algorithm.insert(named(from.map_or(Ok("PPO"), Policy::algorithm)?)?))?;
        from.inspect(|policy| recipe.describe(policy));
        Ok(recipe)
    }

    fn start(&mut self, task: &Task) -> Result<()> {
        let mut trainer = Trainer::start(&*self.recipe()?, task, self.run.published.as_deref())?;
        self.run
            .source
            .iter()
            .for_each(|path| trainer.claim(noggin_rl::trainer::File::Policy, path));
        self.run.trainer = Some(trainer);
        self.start_lessons();
        self.publish();
        Ok(())
    }

    fn change_algorithm(&mut self, algorithm: Option<Gd<Resource>>) -> Result<()> {
        let recipe = algorithm.as_ref().map(recipe_of).transpose()?;
        if let Some(trainer) = self.run.trainer.as_mut().filter(|_| algorithm != self.algorithm)
            && !recipe.is_some_and(|recipe| trainer.follow(&*recipe))
        {
            self.save_unasked();
            self.start_over();
        }
        self.run.has_failed &= algorithm == self.algorithm;
        (self.was_given_algorithm, self.algorithm) = (algorithm.is_some(), algorithm);
        Ok(())
    }
}
