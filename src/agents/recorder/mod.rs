//! The `DemonstrationRecorder` class.

mod keeper;
mod takes;

use godot::global::Error as Code;
use godot::prelude::*;
use keeper::Keeper;

use super::driver::{Drives, driver_class};
use super::stepping::{Role, Stepper};
use crate::report::attempt_code;

driver_class! {
    /// Has the agents under its parent play what their `_demonstrate()` returns, and records it for
    /// [BehaviorCloning], in Godot RL Agents' format.
    ///
    /// If it is freed with episodes that were never saved, they go to `user://demonstrations/`.
    ///
    /// ```gdscript
    /// var recorder := DemonstrationRecorder.new()
    /// recorder.save_path = "user://play.json"
    /// add_child(recorder)
    /// await recorder.episode_finished
    /// ```
    DemonstrationRecorder {
        /// A `.json` file to which episodes are added as they finish, after those that it holds.
        #[export]
        #[var(get, set)]
        save_path: PhantomVar<GString>,
        /// The finished episodes that it has recorded and not discarded.
        #[var(get, no_set)]
        episodes: PhantomVar<i64>,

        keeper: Keeper,
    }
    impl {
        /// Writes the finished episodes to a `.json` file. That is replaced, unless it is
        /// [member save_path].
        #[func]
        fn save(&mut self, path: GString) -> Code {
            attempt_code("DemonstrationRecorder.save", || self.keeper.save(&path))
        }

        /// Forgets the latest finished episode, in the file at [member save_path] too. Returns false if
        /// it has recorded none.
        #[func]
        fn discard_last_episode(&mut self) -> bool {
            let was_there = self.keeper.takes.discard_last();
            self.keeper.keep_now();
            was_there
        }

        #[func]
        fn get_save_path(&self) -> GString {
            self.keeper.path()
        }

        #[func]
        fn set_save_path(&mut self, path: GString) {
            self.keeper.set_path(path);
        }

        #[func]
        fn get_episodes(&self) -> i64 {
            self.keeper.takes.count() as i64
        }
    }
}

impl Drives for DemonstrationRecorder {
    const ROLE: Role = Role::Records;

    fn drive(this: &mut Gd<Self>, stepper: &mut Stepper) {
        let endings = stepper.end_episodes();
        if this.is_instance_valid() {
            let keeper = &mut this.bind_mut().keeper;
            endings.into_iter().for_each(|ending| keeper.takes.end(ending));
            keeper.keep_soon();
        }
        stepper.reset();
        stepper.observe();
        let actions = stepper.demonstrate();
        if this.is_instance_valid() {
            let takes = &mut this.bind_mut().keeper.takes;
            for (row, action) in actions.iter().enumerate() {
                let Some(action) = action else { continue };
                let observation = stepper.batch().observation(row).to_vec();
                takes.record(stepper.agent(row), &observation, action);
            }
        }
        stepper.act_as_shown(&actions);
    }

    fn left_tree(&mut self) {
        self.keeper.keep_now();
    }
}
