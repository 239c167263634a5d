//! Inputs with their targets, and their split into training and validation rows.

use std::collections::HashMap;
use std::sync::Arc;

use twox_hash::XxHash64;

use crate::nn::Module;
use crate::nn::sequences::check_sequences;
use crate::{DType, Device, Result, Tensor, ensure};

#[derive(Clone)]
pub enum Inputs {
    /// A sample for each index along the first axis.
    Rows(Tensor),
    /// Samples whose first axis, time, differs in length.
    Sequences(Arc<[Tensor]>),
}

/// Some rows of a data set. Clones share the data.
#[derive(Clone)]
pub struct Examples {
    inputs: Inputs,
    targets: Tensor,
    rows: Arc<[i64]>,
    /// Where batches go. The whole set stays on the CPU, so it may be larger than a GPU.
    device: Device,
}

fn picked(sequences: &[Tensor], rows: &[i64]) -> Vec<Tensor> {
    rows.iter().map(|row| sequences[*row as usize].clone()).collect()
}

impl Examples {
    pub fn new(inputs: Inputs, targets: &Tensor) -> Result<Self> {
        let checked = |name: &str, data: &Tensor| {
            ensure!(
                data.is_finite_everywhere()?,
                "{name} holds NaN or infinity; it must be finite"
            );
            data.on_host()?.row_major()
        };
        let (count, given) = match &inputs {
            Inputs::Rows(x) => (x.shape().first().copied(), format!("shape {:?}", x.shape())),
            Inputs::Sequences(all) => (Some(all.len()), format!("{} sequences", all.len())),
        };
        let (count, y) = (count.unwrap_or(0), targets.shape());
        ensure!(
            count > 0 && y.first() == Some(&count),
            "x has {given} and y shape {y:?}; both need the same number of rows, at least 1"
        );
        let inputs = match inputs {
            Inputs::Rows(x) => Inputs::Rows(checked("x", &x)?),
            Inputs::Sequences(all) => {
                check_sequences(&all).map_err(|error| error.within("x"))?;
                Inputs::Sequences(all.iter().map(|x| checked("x", x)).collect::<Result<_>>()?)
            }
        };
        let (targets, rows) = (checked("y", targets)?, (0..count as i64).collect());
        Ok(Self { inputs, targets, rows, device: Device::Cpu })
    }

    pub(super) fn on(&self, device: &Device) -> Self {
        Self { device: device.clone(), ..self.clone() }
    }

    pub(super) fn rows(&self) -> &[i64] {
        &self.rows
    }

    pub(super) fn is_uneven(&self) -> bool {
        matches!(self.inputs, Inputs::Sequences(_))
    }

    pub(super) fn outputs(&self, model: &Module, rows: &[i64]) -> Result<Tensor> {
        match &self.inputs {
            Inputs::Rows(_) => model.forward_batch(&self.joined_inputs(rows)?),
            Inputs::Sequences(all) => model.forward_sequences(&picked(all, rows)),
        }
    }

    /// Sequences must be of one length for this.
    pub(super) fn joined_inputs(&self, rows: &[i64]) -> Result<Tensor> {
        self.sent(match &self.inputs {
            Inputs::Rows(x) => x.index_select(0, &Tensor::vector(rows)?),
            Inputs::Sequences(all) => Tensor::stack(&picked(all, rows), 0),
        }?)
    }

    /// A batch on the device. Layers compute in 32 bits, so a GPU gets no more.
    #[inline]
    pub(super) fn sent(&self, batch: Tensor) -> Result<Tensor> {
        let dtype = match batch.dtype() {
            _ if self.device.is_cpu() => return Ok(batch),
            DType::Float64 => DType::Float32,
            other => self.device.nearest(other),
        };
        batch.into_dtype(dtype)?.to(&self.device)
    }

    /// On the CPU.
    pub(super) fn targets_of(&self, rows: &[i64]) -> Result<Tensor> {
        self.targets.index_select(0, &Tensor::vector(rows)?)
    }

    pub(super) fn targets(&self) -> Result<Tensor> {
        self.targets_of(&self.rows)
    }

    /// The targets of the whole data set, whichever rows these are.
    pub(super) fn all_targets(&mut self) -> &mut Tensor {
        &mut self.targets
    }

    /// The training rows and the validation rows, neither empty.
    ///
    /// A row's own values decide its side. It so stays there in every later fit, by any trainer on
    /// any day, whichever rows have been added, removed or moved since.
    pub(super) fn split(&self, fraction: f64) -> Result<[Self; 2]> {
        ensure!(self.rows.len() > 1, "got 1 row; a validation split needs at least 2");
        let lots = self.lots()?;
        let (least, most) = (lots.iter().min(), lots.iter().max());
        let limit = ((fraction * u64::MAX as f64) as u64)
            .max(least.map_or(0, |least| least.saturating_add(1)))
            .min(most.copied().unwrap_or(0));
        Ok([false, true].map(|is_held_out| {
            let rows = self.rows.iter().filter(|row| (lots[**row as usize] < limit) == is_held_out);
            Self { rows: rows.copied().collect(), ..self.clone() }
        }))
    }

    /// An evenly spread number for each row. Equal rows get different ones, since a table with few
    /// distinct rows would otherwise hide some of them from training altogether.
    fn lots(&self) -> Result<Vec<u64>> {
        let mut copies = HashMap::<u64, u64>::new();
        let mut lot = |values: &[f32]| {
            let hash = XxHash64::oneshot(0, bytemuck::cast_slice(values));
            let copy = copies.entry(hash).and_modify(|copy| *copy += 1).or_default();
            XxHash64::oneshot(*copy, &hash.to_le_bytes())
        };
        match &self.inputs {
            Inputs::Rows(x) => {
                let (x, count) = (x.flat::<f32>()?, x.shape()[0]);
                let width = x.count() / count;
                Ok((0..count).map(|row| lot(&x.values()[row * width..][..width])).collect())
            }
            Inputs::Sequences(all) => {
                all.iter().map(|x| Ok(lot(x.flat::<f32>()?.values()))).collect()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn held_out(values: impl Iterator<Item = u16>, fraction: f64) -> Vec<u16> {
        let values: Vec<_> = values.collect();
        let x = Tensor::from_fn(&[values.len(), 1], |row| f32::from(values[row])).unwrap();
        let [training, validation] =
            Examples::new(Inputs::Rows(x.clone()), &x).unwrap().split(fraction).unwrap();
        assert_eq!(training.rows.len() + validation.rows.len(), values.len());
        validation.rows.iter().map(|row| values[*row as usize]).collect()
    }

    #[test]
    fn a_row_keeps_its_side_when_others_are_added_or_moved() {
        let before: HashSet<_> = held_out(0..2000, 0.25).into_iter().collect();
        assert!((440..560).contains(&before.len()), "{}", before.len());
        let after = held_out((0..5000).rev(), 0.25).into_iter().filter(|value| *value < 2000);
        assert_eq!(before, after.collect());
    }

    #[test]
    fn copies_of_a_row_are_on_both_sides() {
        let held = held_out((0..800).map(|row| row % 4), 0.25);
        for value in 0..4 {
            assert!((30..70).contains(&held.iter().filter(|held| **held == value).count()));
        }
    }

    #[test]
    fn neither_side_is_ever_empty() {
        for fraction in [1e-30, 0.5, 0.999_999] {
            for first in 0..20 {
                assert_eq!(held_out(first..first + 2, fraction).len(), 1);
            }
        }
    }
}
