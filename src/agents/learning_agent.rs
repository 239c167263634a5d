//! The three agent classes, which differ only in the node that they extend.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use godot::classes::notify::{CanvasItemNotification, Node3DNotification, NodeNotification};
use godot::prelude::*;
use noggin_core::error;

use super::space::ActionSpace;
use super::stepping::{GROUP, label, scene_changed};
use crate::convert;
use crate::report::{Invalid, attempt, log};

/// What an agent's driver reads of it. It outlives the node, so a last reward still counts.
#[derive(Default)]
pub struct Marks {
    /// Since the driver last took it.
    pub reward: Cell<f64>,
    pub ended: Cell<bool>,
    pub truncated: Cell<bool>,
    pub inactive: Cell<bool>,
    pub is_in_tree: Cell<bool>,
    pub team: Cell<i64>,
    pub max_steps: Cell<u64>,
    pub policy_name: RefCell<String>,
    has_refused_reward: Cell<bool>,
}

impl Marks {
    pub fn of(node: &Gd<Node>) -> Option<Rc<Self>> {
        let plain = || Some(node.clone().try_cast::<LearningAgent>().ok()?.bind().marks.clone());
        let in_2d = || Some(node.clone().try_cast::<LearningAgent2D>().ok()?.bind().marks.clone());
        let in_3d = || Some(node.clone().try_cast::<LearningAgent3D>().ok()?.bind().marks.clone());
        plain().or_else(in_2d).or_else(in_3d)
    }

    pub fn clear(&self) {
        self.reward.set(0.0);
        self.ended.set(false);
        self.truncated.set(false);
    }

    /// Drops a reward that is not finite, and says so the first time.
    pub fn add_reward(&self, reward: f64, call: &str, node: impl FnOnce() -> Gd<Node>) {
        let sum = self.reward.get() + reward;
        if (sum as f32).is_finite() {
            self.reward.set(sum);
        } else if !self.has_refused_reward.replace(true) {
            log(
                call,
                &error!(
                    "{} got the reward {reward:?}; such rewards are ignored, so keep them finite",
                    label(&node())
                ),
            );
        }
    }
}

pub const DEFAULT_POLICY_NAME: &str = "shared_policy";

macro_rules! agent_class {
    (
        $(#[doc = $doc:tt])*
        $Class:ident: $Base:ident, $Interface:ident, $Notification:ident;
        $(#[doc = $example:tt])*
    ) => {
        $(#[doc = $doc])*
        ///
        /// Override [method _action_space], [method _observe], [method _act] and [method _reset],
        /// call [method add_reward] and [method end_episode], and put a [PolicyTrainer] or a
        /// [PolicyRunner] beside the agent or one of its ancestors.
        $(#[doc = $example])*
        #[derive(GodotClass)]
        #[class(tool, base = $Base)]
        pub struct $Class {
            /// Drivers skip an inactive agent, as when it is not its turn. Its rewards still go to
            /// its latest decision, and its episode can still end.
            #[export]
            #[var(get, set)]
            active: PhantomVar<bool>,
            /// The decisions after which an episode is truncated; 0 is no limit.
            #[export(range = (0.0, 10000.0, or_greater))]
            #[var(get, set)]
            max_steps: PhantomVar<i64>,
            /// The nearest driver with this `policy_name`, or with none, takes the agent.
            #[export]
            #[var(get, set)]
            policy_name: PhantomVar<GString>,
            /// Its side, for [member PPO.self_play].
            #[export]
            #[var(get, set)]
            team: PhantomVar<i64>,

            marks: Rc<Marks>,
            base: Base<$Base>,
        }

        #[godot_api]
        impl $Interface for $Class {
            fn init(base: Base<$Base>) -> Self {
                let marks = Marks { policy_name: RefCell::new(DEFAULT_POLICY_NAME.into()), ..Marks::default() };
                let (active, max_steps, policy_name, team) = Default::default();
                Self { active, max_steps, policy_name, team, marks: marks.into(), base }
            }

            // A script may replace `_enter_tree` and `_ready`, but not this.
            fn on_notification(&mut self, what: $Notification) {
                let is_entering = what == $Notification::ENTER_TREE;
                if is_entering && !$crate::editor::is_editing() {
                    self.base_mut().add_to_group(GROUP);
                }
                if is_entering || what == $Notification::EXIT_TREE {
                    self.marks.is_in_tree.set(is_entering);
                    scene_changed();
                }
            }

            #[func(gd_self)]
            fn get_configuration_warnings(this: Gd<Self>) -> PackedStringArray {
                $crate::editor::warnings_of(this.upcast())
            }
        }

        #[godot_api]
        impl $Class {
            /// Emitted after an episode's final observation and before [method _reset], as the
            /// driver's signal of the same name is.
            #[signal]
            fn episode_finished(agent: Gd<Node>, episode_return: f64, length: i64);

            /// Return what the agent can do. It is asked once, when a driver takes the agent.
            #[func(virtual, gd_self)]
            fn action_space(_agent: Gd<Self>) -> Gd<ActionSpace> {
                ActionSpace::invalid()
            }

            /// Return what the agent sees: finite numbers, always as many.
            #[func(virtual, gd_self)]
            fn observe(_agent: Gd<Self>) -> PackedFloat32Array {
                PackedFloat32Array::new()
            }

            /// Carry out one decision: the values and each choice's index, in the space's order.
            #[func(virtual, gd_self)]
            fn act(_agent: Gd<Self>, action: PackedFloat32Array) {
                drop(action);
            }

            /// Set up an episode. It is called before every one, the first too.
            #[func(virtual, gd_self)]
            fn reset(_agent: Gd<Self>) {}

            /// Optional. Return one entry for every option of every choice, where 0 forbids the
            /// option. An empty array allows all.
            #[func(virtual, gd_self)]
            fn action_mask(_agent: Gd<Self>) -> PackedByteArray {
                PackedByteArray::new()
            }

            /// Optional. Return the player's or a script's action, to be recorded.
            #[func(virtual, gd_self)]
            fn demonstrate(_agent: Gd<Self>) -> PackedFloat32Array {
                PackedFloat32Array::new()
            }

            /// Adds to what the agent's latest decision has earned.
            #[func]
            fn add_reward(&self, reward: f64) {
                let call = concat!(stringify!($Class), ".add_reward");
                self.marks.add_reward(reward, call, || self.to_gd().upcast());
            }

            /// Marks the episode as over for good: won, lost or dead. Rewards count until the
            /// driver's next step, which calls [method _reset].
            #[func]
            fn end_episode(&self) {
                self.marks.ended.set(true);
            }

            /// Like [method end_episode] for a time-out, after which the game could have gone on.
            #[func]
            fn truncate_episode(&self) {
                self.marks.truncated.set(true);
            }

            #[func]
            fn get_active(&self) -> bool {
                !self.marks.inactive.get()
            }

            #[func]
            fn set_active(&mut self, active: bool) {
                self.marks.inactive.set(!active);
            }

            #[func]
            fn get_max_steps(&self) -> i64 {
                self.marks.max_steps.get() as i64
            }

            #[func]
            fn set_max_steps(&mut self, max_steps: i64) {
                attempt(concat!(stringify!($Class), ".max_steps"), || {
                    convert::count("max_steps", max_steps).map(|steps| self.marks.max_steps.set(steps as u64))
                });
            }

            #[func]
            fn get_policy_name(&self) -> GString {
                GString::from(&*self.marks.policy_name.borrow())
            }

            #[func]
            fn set_policy_name(&mut self, policy_name: GString) {
                self.marks.policy_name.replace(policy_name.to_string());
                scene_changed();
            }

            #[func]
            fn get_team(&self) -> i64 {
                self.marks.team.get()
            }

            #[func]
            fn set_team(&mut self, team: i64) {
                self.marks.team.set(team);
            }
        }
    };
}

agent_class! {
    /// Something that observes, acts and earns rewards, and has no place in space.
    LearningAgent: Node, INode, NodeNotification;
    ///
    /// ```gdscript
    /// extends LearningAgent
    ///
    /// var threat := 0
    ///
    /// func _action_space() -> ActionSpace:
    ///     return ActionSpace.new().add_discrete("block", 3)
    ///
    /// func _reset() -> void:
    ///     threat = randi() % 3
    ///
    /// func _observe() -> PackedFloat32Array:
    ///     return [threat]
    ///
    /// func _act(action: PackedFloat32Array) -> void:
    ///     add_reward(1.0 if action[0] == threat else 0.0)
    ///     end_episode()
    /// ```
}

agent_class! {
    /// Something that observes, acts and earns rewards in a 2D game.
    LearningAgent2D: Node2D, INode2D, CanvasItemNotification;
    ///
    /// ```gdscript
    /// extends LearningAgent2D
    ///
    /// func _init() -> void:
    ///     max_steps = 100
    ///
    /// func _action_space() -> ActionSpace:
    ///     return ActionSpace.new().add_continuous("move", 2)
    ///
    /// func _reset() -> void:
    ///     position = Vector2.from_angle(randf() * TAU) * 100.0
    ///
    /// func _observe() -> PackedFloat32Array:
    ///     return [position.x, position.y]
    ///
    /// func _act(action: PackedFloat32Array) -> void:
    ///     position += Vector2(action[0], action[1]) * 5.0
    ///     add_reward(-position.length())  # It learns to go home
    /// ```
}

agent_class! {
    /// Something that observes, acts and earns rewards in a 3D game.
    LearningAgent3D: Node3D, INode3D, Node3DNotification;
    ///
    /// ```gdscript
    /// extends LearningAgent3D
    ///
    /// func _init() -> void:
    ///     max_steps = 100
    ///
    /// func _action_space() -> ActionSpace:
    ///     return ActionSpace.new().add_continuous("move", 2)
    ///
    /// func _reset() -> void:
    ///     position = Vector3(randf_range(-5, 5), 0, randf_range(-5, 5))
    ///
    /// func _observe() -> PackedFloat32Array:
    ///     return [position.x, position.z]
    ///
    /// func _act(action: PackedFloat32Array) -> void:
    ///     position += Vector3(action[0], 0, action[1]) * 0.2
    ///     add_reward(-position.length())  # It learns to go home
    /// ```
}
