//! Predictions that are made beside the game.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use godot::prelude::*;
use noggin_core::nn::{Body, Module};
use noggin_core::{Error, Result, job};

use super::Sequential;
use crate::convert;
use crate::report::{self, Invalid, attempt};
use crate::script::{Shared, callable, stop_with_the_tree};

const CALL: &str = "Sequential.predict_async";

struct Request {
    model: Module,
    inputs: Vec<f32>,
    rows: usize,
    outputs: OnceLock<Result<Vec<f32>>>,
    is_failure_told: AtomicBool,
}

impl Request {
    fn new(model: &Module, inputs: &[f32], rows: usize) -> Result<Self> {
        model.check_flat(inputs, rows)?;
        // A copy shares the weights until they change, but a script's layer may be costly to copy.
        let has_scripts = model.leaves()?.iter().any(|it| matches!(it.body(), Body::Custom(_)));
        let model = if has_scripts { model.clone() } else { model.duplicate()? };
        let (outputs, is_failure_told) = Default::default();
        Ok(Self { model, inputs: inputs.into(), rows, outputs, is_failure_told })
    }

    /// The first thread to ask computes them, and any other waits.
    fn outputs(&self) -> &Result<Vec<f32>> {
        self.outputs.get_or_init(|| {
            let mut outputs = Vec::new();
            self.model.predict_into(&self.inputs, self.rows, &mut outputs).map(|()| outputs)
        })
    }
}

/// The outputs of [method Sequential.predict_async], which are on their way.
///
/// ```gdscript
/// var model := Sequential.mlp([2, 512, 512, 1])
/// var outputs: PackedFloat32Array = await model.predict_async([0.1, 0.2, 0.3, 0.4], 2).finished
/// print(outputs.size())  # 2
/// ```
#[derive(GodotClass)]
#[class(tool, init)]
pub struct PendingPrediction {
    request: Option<Arc<Request>>,
    base: Base<RefCounted>,
}

impl Invalid for PendingPrediction {
    fn invalid() -> Gd<Self> {
        let pending = Self::new_gd();
        Self::herald(&pending).call_deferred(&[]);
        pending
    }
}

impl PendingPrediction {
    /// Emits `finished`, and keeps the object alive until then, as an `await` does not.
    fn herald(this: &Gd<Self>) -> Callable {
        let this = Shared(this.clone());
        callable("finish", move |_: &[&Variant]| {
            let outputs = this.bind().result();
            this.0.clone().emit_signal("finished", vslice![outputs]);
        })
    }
}

#[godot_api]
impl PendingPrediction {
    /// Emitted once, on the main thread, and never before the code that started the prediction has
    /// returned or awaits. After a failure, `outputs` is empty.
    #[signal]
    fn finished(outputs: PackedFloat32Array);

    /// Returns false if the prediction was refused, or has failed.
    #[func]
    fn is_valid(&self) -> bool {
        self.request.as_ref().is_some_and(|it| it.outputs.get().is_none_or(Result::is_ok))
    }

    /// Returns whether [method result] would return at once.
    #[func]
    fn is_done(&self) -> bool {
        self.request.as_ref().is_none_or(|request| request.outputs.get().is_some())
    }

    /// Returns what [method Sequential.predict_batch] would. If that is not there yet, it waits.
    #[func]
    fn result(&self) -> PackedFloat32Array {
        attempt(CALL, || {
            let request = self.request.as_ref().ok_or_else(Error::reported)?;
            let outputs = request.outputs().as_ref().map_err(|error| {
                if !request.is_failure_told.swap(true, Relaxed) {
                    report::log(CALL, error);
                }
                Error::reported()
            });
            convert::packed_copy(outputs?)
        })
    }
}

#[godot_api(secondary)]
impl Sequential {
    /// Like [method predict_batch], but it returns at once and works beside the game, on any device.
    /// It uses the weights as they are now. Script layers are called on another thread. A web export
    /// without threads computes it at the end of the frame.
    #[func]
    fn predict_async(
        &self,
        inputs: Variant,
        #[opt(default = 1)] rows: i64,
    ) -> Gd<PendingPrediction> {
        self.attempt(CALL, || {
            let (model, rows) = (self.module()?, convert::count("rows", rows)?);
            let request =
                Arc::new(convert::with_floats(&inputs, |it| Request::new(model, it, rows))?);
            let pending =
                Gd::from_init_fn(|base| PendingPrediction { request: Some(request.clone()), base });
            let herald = PendingPrediction::herald(&pending);
            let from_thread = Shared(herald.clone());
            stop_with_the_tree();
            let task = move || {
                request.outputs();
                from_thread.call_deferred(&[]);
            };
            // Without threads, it is computed at the end of this frame.
            job::enqueue(task).unwrap_or_else(|_| herald.call_deferred(&[]));
            Ok(pending)
        })
    }
}
