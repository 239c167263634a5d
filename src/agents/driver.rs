//! What the nodes that drive agents share: their name, their clock and `step()`.

#[path = "arenas/mod.rs"]
pub mod arenas;
#[path = "teaching/mod.rs"]
pub mod teaching;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use godot::classes::notify::NodeNotification;
use godot::obj::{Bounds, bounds};
use godot::prelude::*;
use noggin_core::{ensure, error};
use noggin_rl::{ActionSpace, Ending};
use parking_lot::Mutex;

use self::arenas::mirrors;
use super::speed;
use super::stepping::roster::{leader_of, note_mirrors};
use super::stepping::{Pass, Role, Stepper, claim};
use crate::editor::is_editing;
use crate::report::attempt;
use crate::script::Shared;

static INTERCEPTOR: Mutex<Option<Shared<Callable>>> = Mutex::new(None);

thread_local! {
    /// The mirror whose `step()` is being passed on to its leader.
    static ASKING: Cell<Option<InstanceId>> = const { Cell::new(None) };
}

/// Has every `step()` first call this with its driver, and do nothing more if it returns true.
pub fn intercept_steps(interceptor: Option<Callable>) {
    *INTERCEPTOR.lock() = interceptor.map(Shared);
}

/// The part of a driver that decides. No method is called while the object is bound, and any
/// script that a `Stepper` calls may free it.
pub trait Drives: Inherits<Node> + Bounds<Declarer = bounds::DeclUser> {
    const ROLE: Role;

    /// One step.
    fn drive(this: &mut Gd<Self>, stepper: &mut Stepper);

    /// Comes before every physics tick and every `step()`. Returns whether agents may be stepped.
    fn prepare(_this: &mut Gd<Self>) -> bool {
        true
    }

    /// Comes in place of a tick while it mirrors the driver of another copy of its scene.
    fn stand_by(_this: &mut Gd<Self>) {}

    /// Comes after every step, when a signal's handler is free to step again.
    fn conclude(_this: &mut Gd<Self>) {}

    /// What an `action_repeat` of 0 stands for.
    fn usual_action_repeat(&self) -> u32 {
        1
    }

    /// Comes when the game may be about to end: with `EXIT_TREE` (before `left_tree`),
    /// `WM_CLOSE_REQUEST` and `APPLICATION_PAUSED`. It must not free the node.
    fn notified(_this: &mut Gd<Self>, _what: NodeNotification) {}

    /// Whether packing or duplicating the node leaves this property out.
    fn hides(&self, _property: &StringName) -> bool {
        false
    }

    fn entered_tree(&mut self) {}

    fn left_tree(&mut self) {}
}

pub struct Driver {
    class: &'static str,
    role: Role,
    pub policy_name: RefCell<String>,
    pub action_repeat: Cell<u32>,
    pub auto_step: Cell<bool>,
    /// Whether the latest step came from `step()`, and not from a physics tick.
    by_hand: Cell<bool>,
    stepper: RefCell<Stepper>,
    /// Physics ticks until decisions are due.
    wait: Cell<u32>,
    on_tick: RefCell<Option<Callable>>,
}

impl Driver {
    pub fn new(class: &'static str, role: Role) -> Rc<Self> {
        Rc::new(Self {
            class,
            role,
            policy_name: RefCell::default(),
            action_repeat: role.least_action_repeat().into(),
            auto_step: true.into(),
            by_hand: false.into(),
            stepper: Stepper::new(class, role).into(),
            wait: 0.into(),
            on_tick: RefCell::default(),
        })
    }

    /// The tree's signal comes before any node's `_physics_process`, so the order of nodes does
    /// not matter, and a script that extends the driver cannot replace it.
    pub fn enter_tree<T: Drives>(self: &Rc<Self>, this: Gd<T>) {
        if is_editing() {
            return;
        }
        let node = this.clone().upcast::<Node>();
        self.claim(&node, &self.policy_name.borrow());
        let driver = Rc::downgrade(self);
        let on_tick = Callable::from_linked_fn("tick", &node, move |_| {
            if let Some(driver) = driver.upgrade() {
                driver.tick(this.clone());
            }
        });
        node.get_tree().connect("physics_frame", &on_tick);
        self.on_tick.replace(Some(on_tick));
    }

    fn claim(&self, node: &Gd<Node>, policy_name: &str) {
        claim(node, Some(policy_name.into()));
        mirrors::join(node, self.class, self.role, policy_name);
    }

    pub fn exit_tree(&self, node: &Gd<Node>) {
        mirrors::leave(node.instance_id());
        claim(node, None);
        if let Some(on_tick) = self.on_tick.take() {
            node.get_tree().disconnect("physics_frame", &on_tick);
        }
    }

    pub fn rename(&self, node: &Gd<Node>, policy_name: String) {
        if node.is_inside_tree() && !is_editing() && policy_name != *self.policy_name.borrow() {
            self.claim(node, &policy_name);
        }
        self.policy_name.replace(policy_name);
    }

    pub fn set_action_repeat(&self, ticks: i64) {
        attempt(self.class, || {
            let least = self.role.least_action_repeat().into();
            ensure!(
                (least..=1 << 20).contains(&ticks),
                "action_repeat is {ticks}; it must be from {least} to {}",
                1 << 20
            );
            self.action_repeat.set(ticks as u32);
            Ok(())
        });
    }

    pub fn is_stepped_by_hand(&self) -> bool {
        self.by_hand.get()
    }

    fn tick<T: Drives>(&self, mut this: Gd<T>) {
        if leader_of(this.instance_id_unchecked()).is_some() {
            return T::stand_by(&mut this);
        }
        self.by_hand.set(false);
        speed::start_frame();
        let node = this.clone().upcast::<Node>();
        let is_running = |node: &Gd<Node>| node.is_instance_valid() && node.is_inside_tree();
        if !(is_running(&node)
            && T::prepare(&mut this)
            && is_running(&node)
            && self.auto_step.get())
        {
            return;
        }
        let Ok(mut stepper) = self.stepper.try_borrow_mut() else { return };
        if !node.can_process() {
            return stepper.miss_tick();
        }
        let repeat = match self.action_repeat.get() {
            0 => this.bind().usual_action_repeat(),
            repeat => repeat,
        };
        let wait = self.wait.get().min(repeat - 1);
        let pass = if wait == 0 { Pass::Due } else { Pass::Between };
        self.wait.set(wait.checked_sub(1).unwrap_or(repeat - 1));
        if pass == Pass::Between && !stepper.is_settling() {
            return;
        }
        stepper.begin(node, pass, true);
        note_mirrors(stepper.agents());
        if this.is_instance_valid() {
            T::drive(&mut this, &mut stepper);
        }
        // If all were reset, their first decision sets the beat.
        if pass == Pass::Due && stepper.is_settling() && !stepper.has_decided() {
            self.wait.set(0);
        }
        drop(stepper);
        if this.is_instance_valid() {
            T::conclude(&mut this);
        }
    }

    /// The episodes that are over, unless a step is under way. Their signals and resets come with
    /// the next step.
    pub fn take_endings(&self, node: Gd<Node>) -> Vec<Ending> {
        match self.stepper.try_borrow_mut() {
            Ok(mut stepper) if node.is_inside_tree() && !is_editing() => {
                stepper.begin(node, Pass::Endings, self.auto_step.get());
                stepper.end_episodes()
            }
            _ => Vec::new(),
        }
    }

    /// Like `take_endings`, but it calls no script and needs no tree, so most of these endings
    /// have no observation. With `all`, the episodes under way are given as cut short too. Their
    /// agents are not reset for that: if they go on, their next decision counts as a first one.
    pub fn close_episodes(&self, all: bool) -> Vec<Ending> {
        match self.stepper.try_borrow_mut() {
            Ok(mut stepper) => stepper.close_episodes(all, self.auto_step.get()),
            Err(_) => Vec::new(),
        }
    }

    pub fn is_stepping(&self) -> bool {
        self.stepper.try_borrow_mut().is_err()
    }

    pub fn first_agents_space(&self, node: Gd<Node>) -> Option<ActionSpace> {
        let mut stepper = self.stepper.try_borrow_mut().ok().filter(|_| node.is_inside_tree())?;
        stepper.begin(node, Pass::Endings, self.auto_step.get());
        Some(stepper.agents().first()?.space.clone())
    }

    /// Each copy of a scene has its own turns, so it steps only the agents of the copy that asks.
    pub fn step<T: Drives>(&self, mut this: Gd<T>) {
        let asking = ASKING.take();
        attempt(self.class, || {
            let node = this.clone().upcast::<Node>();
            ensure!(
                node.is_inside_tree(),
                "step() needs the node to be in the scene tree; add it beside its agents"
            );
            // A tick has no handler in the editor, but a tool script can get here.
            ensure!(!is_editing(), "step() does nothing in the editor; run the scene");
            let busy =
                |_| error!(Busy: "step() was called during a step; use step.call_deferred()");
            drop(self.stepper.try_borrow_mut().map_err(busy)?);
            let interceptor = INTERCEPTOR.lock().clone();
            if interceptor.is_some_and(|intercept| intercept.call(vslice![node]).booleanize()) {
                return Ok(());
            }
            if let Some(leader) = leader_of(node.instance_id_unchecked()) {
                let leader = Gd::<Node>::try_from_instance_id(leader).ok();
                if let Some(mut leader) = leader.filter(|leader| leader.is_inside_tree()) {
                    ASKING.set(Some(node.instance_id_unchecked()));
                    leader.call("step", &[]);
                }
                return Ok(());
            }
            self.by_hand.set(true);
            if T::prepare(&mut this) && node.is_instance_valid() && node.is_inside_tree() {
                let mut stepper = self.stepper.borrow_mut();
                stepper.begin(node, Pass::Manual, false);
                note_mirrors(stepper.agents());
                for marks in stepper.agents().iter().map(|agent| &agent.marks) {
                    marks.sits_out.set(marks.mirror.get() != asking);
                }
                if this.is_instance_valid() {
                    T::drive(&mut this, &mut stepper);
                }
                stepper.agents().iter().for_each(|agent| agent.marks.sits_out.set(false));
                drop(stepper);
                if this.is_instance_valid() {
                    T::conclude(&mut this);
                }
            }
            Ok(())
        });
    }
}

/// Declares a node with `policy_name`, `action_repeat`, `auto_step`, `step()` and
/// `episode_finished`, then these fields and members. It must implement `Drives`.
macro_rules! driver_class {
    ($(#[doc = $doc:tt])* $Class:ident { $($fields:tt)* } impl { $($members:tt)* }) => {
        $(#[doc = $doc])*
        #[derive(GodotClass)]
        // A tool only for its warnings: it never steps in the editor.
        #[class(tool, init, base = Node)]
        pub struct $Class {
            /// It drives the agents under its parent that have this `policy_name`, or all of them if
            /// this is empty. If several drivers could take an agent, only the nearest does.
            #[export]
            #[var(get, set)]
            policy_name: PhantomVar<GString>,
            /// With [member auto_step], the agents decide once in this many physics ticks. A
            /// [PolicyRunner] also takes 0, its default, which means as in the policy's training.
            #[export(range = (<$Class as $crate::agents::driver::Drives>::ROLE.least_action_repeat().into(), 60.0, or_greater))]
            #[var(get, set)]
            action_repeat: PhantomVar<i64>,
            /// Whether it steps by itself, on physics ticks. A turn-based game turns this off and
            /// calls [method step].
            #[export]
            #[var(get, set)]
            auto_step: PhantomVar<bool>,

            $($fields)*

            #[init(val = $crate::agents::driver::Driver::new(stringify!($Class), <$Class as $crate::agents::driver::Drives>::ROLE))]
            driver: std::rc::Rc<$crate::agents::driver::Driver>,
            base: Base<Node>,
        }

        #[godot_api]
        impl INode for $Class {
            fn on_notification(&mut self, what: godot::classes::notify::NodeNotification) {
                use godot::classes::notify::NodeNotification;
                let may_be_last = [
                    NodeNotification::EXIT_TREE,
                    NodeNotification::WM_CLOSE_REQUEST,
                    NodeNotification::APPLICATION_PAUSED,
                ];
                if may_be_last.contains(&what) && !$crate::editor::is_editing() {
                    let mut this = self.to_gd();
                    let _unbound = self.base_mut();
                    $crate::agents::driver::Drives::notified(&mut this, what);
                }
                if what == NodeNotification::ENTER_TREE {
                    self.driver.enter_tree(self.to_gd());
                    $crate::agents::driver::Drives::entered_tree(self);
                } else if what == NodeNotification::EXIT_TREE {
                    self.driver.exit_tree(&self.to_gd().upcast());
                    $crate::agents::driver::Drives::left_tree(self);
                }
            }

            fn on_validate_property(&self, property: &mut godot::register::info::PropertyInfo) {
                if $crate::agents::driver::Drives::hides(self, &property.property_name) {
                    property.usage = godot::register::info::PropertyUsageFlags::NONE;
                }
            }

            #[func(gd_self)]
            fn get_configuration_warnings(this: Gd<Self>) -> PackedStringArray {
                $crate::editor::warnings_of(this.upcast())
            }
        }

        #[godot_api]
        impl $Class {
            /// Emitted when an agent's episode is over, just before the agent is reset.
            /// `episode_return` is the sum of the episode's rewards, and `length` is the number of
            /// its decisions. `agent` is null if it has been freed.
            #[signal]
            fn episode_finished(agent: Gd<Node>, episode_return: f64, length: i64);

            /// Takes one step now: finishes the episodes that have ended and resets their agents,
            /// then has all active agents observe, and then act. It also works while the game is paused.
            #[func(gd_self)]
            fn step(this: Gd<Self>) {
                let driver = this.bind().driver.clone();
                driver.step(this);
            }

            #[func]
            fn get_policy_name(&self) -> GString {
                GString::from(&*self.driver.policy_name.borrow())
            }

            #[func]
            fn set_policy_name(&mut self, policy_name: GString) {
                self.driver.rename(&self.to_gd().upcast(), policy_name.to_string());
            }

            #[func]
            fn get_action_repeat(&self) -> i64 {
                self.driver.action_repeat.get().into()
            }

            #[func]
            fn set_action_repeat(&mut self, action_repeat: i64) {
                self.driver.set_action_repeat(action_repeat);
            }

            #[func]
            fn get_auto_step(&self) -> bool {
                self.driver.auto_step.get()
            }

            #[func]
            fn set_auto_step(&mut self, auto_step: bool) {
                self.driver.auto_step.set(auto_step);
            }

            $($members)*
        }
    };
}
pub(super) use driver_class;
