//! Runs the engine faster than real time, with the same physics step, and puts it back.

use godot::classes::Engine;
use godot::prelude::*;
use parking_lot::Mutex;

#[derive(Clone, Copy)]
struct Pace {
    time_scale: f64,
    ticks_per_second: i32,
    most_ticks_per_frame: i32,
}

/// A trainer, and the factor that it asks for.
type Wish = (InstanceId, f64);

/// The game's own pace, and each trainer's wish. The fastest wins.
static WISHES: Mutex<Option<(Pace, Vec<Wish>)>> = Mutex::new(None);

impl Pace {
    fn current() -> Self {
        let engine = Engine::singleton();
        Self {
            time_scale: engine.get_time_scale(),
            ticks_per_second: engine.get_physics_ticks_per_second(),
            most_ticks_per_frame: engine.get_max_physics_steps_per_frame(),
        }
    }

    fn apply(self) {
        let mut engine = Engine::singleton();
        engine.set_time_scale(self.time_scale);
        engine.set_physics_ticks_per_second(self.ticks_per_second);
        engine.set_max_physics_steps_per_frame(self.most_ticks_per_frame);
    }

    /// As the engine computes it.
    fn delta(self) -> f64 {
        1.0 / f64::from(self.ticks_per_second) * self.time_scale
    }

    /// About `factor` times as fast. A delta that differed in its last bit would be another game.
    fn times(self, factor: f64) -> Self {
        let wanted = (f64::from(self.ticks_per_second) * factor).round().max(1.0) as i32;
        let most_ticks_per_frame =
            (f64::from(self.most_ticks_per_frame) * factor.max(1.0)).ceil() as i32;
        let mut candidates = (wanted..wanted.saturating_add(64)).flat_map(|ticks_per_second| {
            let scale =
                self.time_scale * f64::from(ticks_per_second) / f64::from(self.ticks_per_second);
            [scale, scale.next_up(), scale.next_down()].map(|time_scale| Self {
                time_scale,
                ticks_per_second,
                most_ticks_per_frame,
            })
        });
        let nearest = candidates.clone().next().unwrap_or(self);
        candidates.find(|pace| pace.delta() == self.delta()).unwrap_or(nearest)
    }
}

/// A factor of 1 withdraws the trainer's wish.
pub fn wish(trainer: InstanceId, factor: f64) {
    let mut state = WISHES.lock();
    let (own, wishes) = state.get_or_insert_with(|| (Pace::current(), Vec::new()));
    wishes.retain(|(other, _)| *other != trainer);
    wishes.extend((factor != 1.0).then_some((trainer, factor)));
    match wishes.iter().map(|(_, factor)| *factor).reduce(f64::max) {
        Some(fastest) => own.times(fastest).apply(),
        None => {
            own.apply();
            *state = None;
        }
    }
}
