//! Fits a model's unfitted scalers to the training rows.

use super::Examples;
use super::measure::MEASURING_BATCH;
use crate::nn::{Module, Scaling, evaluating};
use crate::{Device, Result};

/// Each fitted scaler beside a copy from before. Unless they are kept, they become unfitted again.
#[derive(Default)]
pub struct Fitted(Vec<[Module; 2]>);

impl Fitted {
    pub fn keep(mut self) {
        self.0.clear();
    }
}

impl Drop for Fitted {
    fn drop(&mut self) {
        for [scaler, unfitted] in &self.0 {
            // It only takes over the other's body, which cannot fail.
            let _ = scaler.become_like(unfitted);
        }
    }
}

/// Each is fitted to what the layers before it give.
pub fn fit_unfitted(model: &Module, training: &Examples) -> Result<Fitted> {
    let mut fitted = Fitted::default();
    fit_within(model, Vec::new(), &training.on(&model.device()?), &mut fitted).map(|()| fitted)
}

/// `earlier` are the layers that lead to `list`.
fn fit_within(
    list: &Module,
    earlier: Vec<Module>,
    training: &Examples,
    fitted: &mut Fitted,
) -> Result<()> {
    let (first, stages) = (earlier.len(), [earlier, list.stages()?].concat());
    for (index, layer) in stages.iter().enumerate().skip(first) {
        if let Some(branch) = layer.branch() {
            fit_within(&branch, stages[..index].to_vec(), training, fitted)?;
        }
        let Some(scaling) = Scaling::awaited_by(layer) else { continue };
        let before = (index > 0).then(|| Module::sequence(stages[..index].to_vec())).transpose()?;
        let batches =
            training.rows().chunks(if training.is_uneven() { 1 } else { MEASURING_BATCH });
        let blocks = batches.map(|rows| match &before {
            Some(before) => evaluating(|| before.forward_batch(&training.joined_inputs(rows)?)),
            None => training.on(&Device::Cpu).joined_inputs(rows),
        });
        let (unfitted, measured) = (layer.duplicate()?, scaling.fitted_to_blocks(blocks)?);
        layer.become_like(&measured)?;
        fitted.0.push([layer.clone(), unfitted]);
    }
    Ok(())
}
