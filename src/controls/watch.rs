//! A connection to whichever signal a trainer tells its progress by.

use godot::prelude::*;
use noggin_core::{Result, bail};

use crate::convert;

/// It keeps neither side alive, and ends when it is dropped.
pub struct Watch {
    pub trainer: InstanceId,
    /// What `x` counts.
    pub unit: &'static str,
    /// The metrics that tell most.
    pub usual: &'static [&'static str],
    signal: &'static str,
    handler: Callable,
}

impl Watch {
    /// `on_metrics` is called on whichever thread trains.
    pub fn new(
        trainer: &Variant,
        on_metrics: impl Fn(&VarDictionary) + Send + Sync + 'static,
    ) -> Result<Self> {
        let (mut object, signal, unit, usual): (_, _, _, &[&str]) = match trainer
            .try_to::<Gd<Object>>()
        {
            Ok(it) if it.is_class("PolicyTrainer") => (it, "progressed", "steps", &["mean_return"]),
            Ok(it) if it.is_class("ModelTrainer") => {
                (it, "epoch_finished", "epochs", &["loss", "validation_loss"])
            }
            _ => bail!(
                "got {}; give a PolicyTrainer, a ModelTrainer or null",
                convert::describe(trainer)
            ),
        };
        let handler = crate::script::callable("plot", move |arguments| {
            if let Some(Ok(metrics)) = arguments.last().map(|last| last.try_to()) {
                on_metrics(&metrics);
            }
        });
        object.connect(signal, &handler);
        Ok(Self { trainer: object.instance_id(), unit, usual, signal, handler })
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        if let Ok(mut trainer) = Gd::<Object>::try_from_instance_id(self.trainer)
            && trainer.is_connected(self.signal, &self.handler)
        {
            trainer.disconnect(self.signal, &self.handler);
        }
    }
}
