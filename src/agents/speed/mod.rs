//! Runs the game faster than real time: the same ticks and frames as in play, only more of them.
//!
//! Godot reads its pace once, before each frame. So the fast settings are put in after the last
//! script of one frame and taken out before the first of the next, and the game keeps its own
//! `Engine.time_scale`. A frame holds one tick, so that a change of it reaches the very next tick.

mod clock;
mod pace;
mod schedule;

use std::collections::BTreeSet;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use clock::Clock;
use godot::classes::SceneTreeTimer;
use godot::classes::{CanvasItem, Engine, InputEvent};
use godot::prelude::*;
use parking_lot::Mutex;

struct Run {
    /// Each trainer, and the factor that it asks for. The fastest wins.
    wishes: Vec<(InstanceId, f64)>,
    clock: Clock,
    /// The items to draw again for the next picture.
    outdated: BTreeSet<InstanceId>,
}

impl Run {
    fn redraw_outdated(&mut self) {
        let items = std::mem::take(&mut self.outdated).into_iter();
        items.flat_map(Gd::<CanvasItem>::try_from_instance_id).for_each(|mut it| it.queue_redraw());
    }
}

static RUN: Mutex<Option<Run>> = Mutex::new(None);
static IGNORES_WISHES: AtomicBool = AtomicBool::new(false);

fn tree() -> Option<Gd<SceneTree>> {
    Engine::singleton().get_main_loop()?.try_cast().ok()
}

/// For the command line, whose frames already follow each other at once.
pub fn ignore_wishes() {
    IGNORES_WISHES.store(true, Relaxed);
}

/// A factor of 1 withdraws the trainer's wish.
pub fn wish(trainer: InstanceId, factor: f64) {
    let factor = if IGNORES_WISHES.load(Relaxed) { 1.0 } else { factor };
    let mut state = RUN.lock();
    let run = state.get_or_insert_with(|| Run {
        wishes: Vec::new(),
        clock: Clock::new(),
        outdated: BTreeSet::new(),
    });
    run.wishes.retain(|(other, _)| *other != trainer);
    run.wishes.extend((factor != 1.0).then_some((trainer, factor)));
    if run.wishes.is_empty() {
        run.clock.start_frame();
        run.redraw_outdated();
        *state = None;
    } else if let Some(tree) = tree() {
        static FOLLOWING: Once = Once::new();
        FOLLOWING.call_once(|| follow_frames(tree));
    }
}

/// Like `queue_redraw`, but waits for a frame that is shown. In a fast game most are not.
pub fn redraw(mut item: Gd<CanvasItem>) {
    match &mut *RUN.lock() {
        Some(run) => run.outdated.extend([item.instance_id()]),
        None => item.queue_redraw(),
    }
}

/// Gives the game its own settings back, if this frame has not done so yet.
pub fn start_frame() {
    if let Some(run) = &mut *RUN.lock() {
        run.clock.start_frame();
    }
}

fn end_frame() {
    if let Some(run) = &mut *RUN.lock()
        && let Some(root) = tree().and_then(|tree| tree.get_root())
    {
        let fastest = run.wishes.iter().map(|(_, factor)| *factor).fold(0.0, f64::max);
        run.clock.end_frame(fastest, root.get_process_delta_time());
        if run.clock.draws() {
            run.redraw_outdated();
        }
    }
}

/// Nothing marks a frame's end. Timers come after `_process`, and what they defer after tweens.
#[allow(clippy::useless_conversion)]
fn await_end_of_frame() {
    if RUN.lock().is_some()
        && let Some(mut tree) = tree()
        // Whether it is optional depends on the version of Godot's API.
        && let Some::<Gd<SceneTreeTimer>>(mut timer) =
            tree.create_timer_ex(0.0).ignore_time_scale(true).done().into()
    {
        let defer = |_: &[&Variant]| Callable::from_fn("end", |_| end_frame()).call_deferred(&[]);
        timer.connect("timeout", &Callable::from_fn("defer", defer));
    }
}

/// Input is handled between two frames, and a key may well start or end slow motion.
fn before_input(event: &Gd<InputEvent>) {
    let motions = ["InputEventMouseMotion", "InputEventJoypadMotion", "InputEventScreenDrag"];
    if let Some(run) = &mut *RUN.lock()
        && !motions.into_iter().any(|class| event.is_class(class))
    {
        run.clock.drop_boost();
    }
}

fn follow_frames(mut tree: Gd<SceneTree>) {
    tree.connect("physics_frame", &Callable::from_fn("start", |_| start_frame()));
    let on_process = |_: &[&Variant]| {
        start_frame();
        await_end_of_frame();
    };
    tree.connect("process_frame", &Callable::from_fn("process", on_process));
    if let Some(mut root) = tree.get_root() {
        let on_input = |arguments: &[&Variant]| arguments[0].try_to().iter().for_each(before_input);
        root.connect("window_input", &Callable::from_fn("input", on_input));
    }
}
