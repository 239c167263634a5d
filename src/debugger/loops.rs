//! Training loops that a script runs itself, whose loss is whatever it called `backward` on.

use std::cell::Cell;

use godot::prelude::*;
use noggin_core::Tensor;

use super::{Kind, Run, is_attached};

thread_local!(static LOSS: Cell<Option<f64>> = const { Cell::new(None) });

#[inline]
pub fn note_backward(loss: &Tensor) {
    if is_attached() {
        LOSS.set((loss.count() == 1).then(|| loss.item().ok()).flatten());
    }
}

/// `stepper` is the optimizer, or a model that steps itself.
#[inline]
pub fn note_step(stepper: impl FnOnce() -> InstanceId) {
    if is_attached()
        && let Some(loss) = LOSS.take()
        && let Some(run) = Run::of(Kind::Optimizer, stepper())
    {
        run.report(None, [("loss", loss)]);
    }
}
