//! A fit on another device than the model's.

use super::measure::Tally;
use super::{Examples, Fit, Learner};
use crate::device::Choice;
use crate::nn::publication::publish;
use crate::nn::state::snapshot;
use crate::{Device, Result, Tensor, random};

impl Learner {
    /// Where the model must go for a fit, if anywhere. One that is on a GPU stays there.
    pub(super) fn device_for(
        &self,
        choice: Choice,
        examples: &Examples,
        batch_size: usize,
    ) -> Result<Option<Device>> {
        if choice == Choice::Cpu || !self.model.device()?.is_cpu() {
            return Ok(None);
        }
        let rows = &examples.rows()[..batch_size.min(examples.rows().len())];
        // On a copy, and with numbers of its own, so that the trial changes nothing.
        let device = choice.open(|device| {
            let copy = Self { model: self.model.duplicate()?, ..self.clone() };
            copy.model.move_to(device)?;
            let (examples, parameters) = (examples.on(device), copy.model.parameters()?);
            Ok(move || {
                let loss = random::using(random::seeded(0), || {
                    Tally::new(&copy, &examples, false).add(rows)
                });
                let gradients = loss?.gradients(1.0, false)?;
                let last = parameters.iter().rev().find_map(|it| gradients.of(it));
                last.map_or(Ok(()), |last| last.on_host().map(drop))
            })
        })?;
        Ok(Some(device).filter(|device| !device.is_cpu()))
    }
}

pub struct Visit<'a> {
    fit: &'a Fit,
    /// The values that the model left with.
    before: Vec<Tensor>,
}

impl Fit {
    pub(super) fn visit(&self, device: &Device) -> Result<Visit<'_>> {
        let before = snapshot(&self.state);
        self.learner.model.move_to(device).map(|()| Visit { fit: self, before })
    }
}

impl Visit<'_> {
    /// Brings the model back. If the GPU was lost, the model gets the weights that it left with.
    pub fn end(self) -> Result<()> {
        let Fit { learner, state, .. } = self.fit;
        let returned = learner.model.move_to(&Device::Cpu);
        if returned.is_err() {
            publish(|| {
                state.iter().zip(self.before).for_each(|(it, value)| it.settle((value, None)))
            });
        }
        learner.optimizer.lock().follow_parameters();
        returned
    }
}
