//! Sequences of uneven length. Those of one length go through the layers together, up to the
//! `SequencePool`, and all together from there. Nothing is padded, so no layer needs a mask, and a
//! sequence gives the same result alone as in any batch.

use std::collections::BTreeMap;

use super::plan::Plan;
use super::{Module, Spec, Takes};
use crate::{Result, Tensor, bail, ensure};

fn is_pool(spec: &Spec) -> bool {
    matches!(spec, Spec::SequencePool(_))
}

impl Plan {
    fn run_sequences(&self, sequences: &[Tensor]) -> Result<Tensor> {
        let mut by_length = BTreeMap::<usize, Vec<usize>>::new();
        for (index, sequence) in sequences.iter().enumerate() {
            by_length.entry(sequence.shape()[0]).or_default().push(index);
        }
        let (count, pool) =
            (self.specs().len(), self.specs().position(|it| it.is_some_and(is_pool)));
        // A script's layer may be what pools them.
        ensure!(
            pool.is_some() || self.specs().any(|spec| spec.is_none()),
            "got entries of uneven length, which need a SequencePool among the model's layers"
        );
        let end = pool.map_or(count, |pool| pool + 1);
        // It would measure each length apart from the others.
        ensure!(
            by_length.len() == 1
                || !self.specs().take(end).any(|it| matches!(it, Some(Spec::BatchNorm(_)))),
            "a BatchNorm cannot take sequences of uneven length; put it after the SequencePool, or use LayerNorm"
        );
        let (mut pooled, mut places) = (Vec::new(), vec![0; sequences.len()]);
        let device = self.device()?;
        for indices in by_length.values() {
            let group: Vec<_> = indices.iter().map(|index| sequences[*index].clone()).collect();
            let group = self.unflattened(Tensor::stack(&group, 0)?.to(&device)?)?;
            pooled.push(self.run_steps(0..end, &group, Some(true))?);
        }
        (0_i64..).zip(by_length.values().flatten()).for_each(|(place, at)| places[*at] = place);
        let rows = Tensor::concat(&pooled, 0)?.index_select(0, &Tensor::vector(&places)?)?;
        self.run_steps(end..count, &rows, Some(true))
    }

    /// Flat samples as the sequences that a pooling model takes, where its layers tell how wide a
    /// step is.
    pub(super) fn unflattened(&self, batch: Tensor) -> Result<Tensor> {
        if batch.rank() != 2 || !self.specs().flatten().any(is_pool) {
            return Ok(batch);
        }
        let mut demands = self.specs().map_while(|spec| Some(spec?.takes()));
        match demands.find(|takes| !matches!(takes, Takes::Anything | Takes::Sequence(None))) {
            Some(Takes::Features(features) | Takes::Sequence(Some(features))) => {
                let (rows, width) = (batch.shape()[0], batch.shape()[1]);
                ensure!(
                    width.is_multiple_of(features),
                    "got {width} values for a sequence, but the model takes steps of {features}"
                );
                batch.reshape(&[rows, width / features, features])
            }
            _ => Ok(batch),
        }
    }
}

pub(super) fn check_sequences(sequences: &[Tensor]) -> Result<()> {
    let Some(first) = sequences.first().map(Tensor::shape) else { bail!("got no sequences") };
    for (index, shape) in sequences.iter().map(Tensor::shape).enumerate() {
        ensure!(
            shape.first().is_some_and(|steps| *steps > 0),
            "entry {index} has shape {shape:?}; a sequence needs at least one step"
        );
        ensure!(
            shape[1..] == first[1..],
            "entry {index} has shape {shape:?} and the first {first:?}; only their lengths may differ"
        );
    }
    Ok(())
}

impl Module {
    pub fn pools_sequences(&self) -> Result<bool> {
        self.with_chain(|chain| Ok(chain.pools_sequences))
    }

    /// `forward_batch`, for samples whose first axis, time, differs in length.
    pub fn forward_sequences(&self, sequences: &[Tensor]) -> Result<Tensor> {
        check_sequences(sequences)?;
        self.with_forward_plan(false, |plan| plan.run_sequences(sequences))
    }
}
