//! Carries the signals of a trainer's thread to the main thread, in order.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use godot::prelude::*;
use parking_lot::{Condvar, Mutex};

use crate::script::Shared;

/// How soon a waiting thread notices that it was stopped.
const GLANCE: Duration = Duration::from_millis(1);
/// How long after `start` its caller may take to connect a handler, as `await` does.
const TIME_TO_CONNECT: Duration = Duration::from_millis(100);

pub enum Letter {
    Epoch(i64, VarDictionary),
    Finished(VarDictionary),
}

/// Whether `epoch_finished` has a handler, as the main thread last saw.
#[derive(Clone, Copy, Default)]
enum Audience {
    Present,
    ExpectedUntil(Instant),
    #[default]
    Absent,
}

#[derive(Default)]
struct State {
    letters: VecDeque<Shared<Letter>>,
    posted: u64,
    handled: u64,
    audience: Audience,
}

#[derive(Default)]
pub struct Outbox {
    state: Mutex<State>,
    handled: Condvar,
}

impl Audience {
    fn is_worth_waiting_for(self) -> bool {
        match self {
            Self::Present => true,
            Self::ExpectedUntil(deadline) => Instant::now() < deadline,
            Self::Absent => false,
        }
    }
}

impl State {
    fn is_awaited(&self) -> bool {
        self.handled < self.posted && self.audience.is_worth_waiting_for()
    }
}

fn has_handler(trainer: &Gd<Object>) -> bool {
    trainer.has_connections("epoch_finished")
}

impl Letter {
    pub fn emit(&self, trainer: &Gd<Object>) {
        match self {
            Self::Epoch(epoch, metrics) => {
                trainer.clone().emit_signal("epoch_finished", vslice![*epoch, *metrics])
            }
            Self::Finished(history) => trainer.clone().emit_signal("finished", vslice![*history]),
        };
    }
}

impl Outbox {
    pub fn begin_run(&self, trainer: &Gd<Object>) {
        self.state.lock().audience = match has_handler(trainer) {
            true => Audience::Present,
            false => Audience::ExpectedUntil(Instant::now() + TIME_TO_CONNECT),
        };
    }

    /// `courier` calls `deliver`.
    pub fn post(&self, letter: Letter, courier: &Callable) {
        let mut state = self.state.lock();
        state.letters.push_back(Shared(letter));
        state.posted += 1;
        drop(state);
        courier.call_deferred(&[]);
    }

    pub fn holds_up_training(&self) -> bool {
        matches!(self.state.lock().audience, Audience::Present)
    }

    /// Whether `wait_for_handlers` would wait.
    pub fn is_awaited(&self) -> bool {
        self.state.lock().is_awaited()
    }

    /// Lets the handlers see the weights of their own epoch, and stop there.
    pub fn wait_for_handlers(&self, stop: &AtomicBool) {
        let mut state = self.state.lock();
        while state.is_awaited() && !stop.load(Relaxed) {
            self.handled.wait_for(&mut state, GLANCE);
        }
    }

    /// Emits the letters that wait now, up to the first that `admits` refuses.
    pub fn deliver(&self, trainer: &Gd<Object>, admits: impl Fn(&Letter) -> bool) {
        let waiting = self.state.lock().letters.len();
        for _ in 0..waiting {
            let next = self.state.lock().letters.pop_front_if(|letter| admits(letter));
            let Some(letter) = next else { return };
            // An `await` disconnects itself, and may come back for the next epoch a frame later.
            let was_heard = has_handler(trainer);
            letter.emit(trainer);
            let is_heard = was_heard || has_handler(trainer);
            let mut state = self.state.lock();
            state.handled += 1;
            if let Letter::Epoch(..) = *letter {
                state.audience = if is_heard { Audience::Present } else { Audience::Absent };
            }
            self.handled.notify_all();
        }
    }
}
