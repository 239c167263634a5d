//! The losses for classes, with a weight for each class, as in PyTorch.

use super::loss::{class_axis, class_indices};
use super::{Criterion, Loss};
use crate::kernels::Unary;
use crate::tensor::Reduction;
use crate::{Result, Tensor, bail, ensure};

/// `CrossEntropy` has a weight for each class. `BinaryCrossEntropy` has one for the yeses of each
/// output, or one for those of all.
#[derive(Clone)]
pub struct WeightedLoss {
    loss: Loss,
    weights: Tensor,
}

impl WeightedLoss {
    pub fn new(loss: Loss, weights: &Tensor) -> Result<Self> {
        let shape = weights.shape();
        ensure!(
            shape.len() <= 1 && weights.count() > 0,
            "got weights of shape {shape:?}; give a flat list of numbers"
        );
        let weights = weights.flat::<f32>()?.flatten()?;
        let is_wrong = |weight: &&f32| !(weight.is_finite() && **weight >= 0.0);
        if let Some(weight) = weights.values().iter().find(is_wrong) {
            bail!("got the weight {weight}; each must be finite, and 0 or more");
        }
        Ok(Self { loss, weights })
    }

    /// With the weights under which each class of `targets` counts as much as any other.
    /// `prediction` is for some of their rows.
    pub(super) fn balanced(
        loss: Option<Loss>,
        prediction: &Tensor,
        targets: &Tensor,
    ) -> Result<Self> {
        let Some(loss) = loss.filter(|loss| loss.takes_logits()) else {
            bail!("balance_classes needs CrossEntropyLoss or BCEWithLogitsLoss");
        };
        let (shape, targets) = (prediction.shape(), targets.flat::<f64>()?);
        let values = targets.values::<f64>();
        let weights: Vec<f64> = if loss == Loss::CrossEntropy {
            let mut counts = vec![0.0; shape[1]];
            if shape[1..] == targets.shape()[1..] {
                let run: usize = shape[2..].iter().product();
                (0..).zip(values).for_each(|(at, share)| counts[at / run % shape[1]] += share);
            } else {
                values.iter().for_each(|class| counts[*class as usize] += 1.0);
            }
            let present = counts.iter().filter(|count| **count > 0.0).count();
            let even = counts.iter().sum::<f64>() / present as f64;
            counts.iter().map(|count| if *count > 0.0 { even / count } else { 1.0 }).collect()
        } else {
            let outputs = targets.shape()[1..].last().map_or(1, |size| (*size).max(1));
            let rows = (values.len() / outputs) as f64;
            let yeses = |output| values.iter().skip(output).step_by(outputs).sum::<f64>();
            let ratio = |yeses| if 0.0 < yeses && yeses < rows { rows / yeses - 1.0 } else { 1.0 };
            (0..outputs).map(yeses).map(ratio).collect()
        };
        Self::new(loss, &Tensor::vector(&weights)?)
    }

    pub fn weights(&self) -> &Tensor {
        &self.weights
    }

    /// The weight of each row's true class, in the shape of `classes`.
    fn of_classes(&self, classes: &Tensor) -> Result<Tensor> {
        self.weights
            .clone()
            .beside(classes)?
            .index_select(0, &classes.flatten()?)?
            .reshape(classes.shape())
    }

    fn cross_entropy(&self, logits: &Tensor, target: &Tensor) -> Result<Tensor> {
        let (classes, axis) = (class_indices(logits, target)?, class_axis(logits));
        let (given, needed) = (self.weights.count(), logits.shape()[axis as usize]);
        ensure!(given == needed, "weight has {given} values, but there are {needed} classes");
        let scores = logits.log_softmax(axis)?;
        let Some(classes) = classes else {
            let mut along_classes = vec![1; logits.rank()];
            along_classes[axis as usize] = needed;
            let weighted =
                scores.mul(target)?.mul(&self.weights.reshape(&along_classes)?.beside(logits)?)?;
            return weighted.reduce(Reduction::Sum, &[axis], true)?.mean_all()?.neg();
        };
        let weights = self.of_classes(&classes)?;
        // A batch with only classes of weight 0 teaches nothing, where 0 / 0 would end training.
        let total = weights.sum_all()?;
        let total = total.add(&total.logical_not()?)?;
        scores.gather(axis, &classes)?.mul(&weights)?.sum_all()?.div(&total.neg()?)
    }

    fn binary_cross_entropy(&self, logits: &Tensor, target: &Tensor) -> Result<Tensor> {
        let (given, needed) = (self.weights.count(), logits.shape().last().copied().unwrap_or(1));
        ensure!(
            given == 1 || given == needed,
            "pos_weight has {given} values, but there are {needed} outputs"
        );
        let yes = target.as_dtype(logits.dtype())?;
        let weights = self.weights.clone().beside(logits)?;
        let missed = logits.neg()?.unary(Unary::Softplus)?.mul(&yes)?.mul(&weights)?;
        missed.add(&logits.unary(Unary::Softplus)?.mul(&yes.neg()?.shift(1.0)?)?)?.mean_all()
    }
}

impl Criterion for WeightedLoss {
    fn loss(&self, prediction: &Tensor, target: &Tensor) -> Result<Tensor> {
        let logits = self.loss.admitted(prediction, target)?;
        match self.loss {
            Loss::CrossEntropy => self.cross_entropy(&logits, target),
            _ => self.binary_cross_entropy(&logits, target),
        }
    }

    fn builtin(&self) -> Option<Loss> {
        Some(self.loss)
    }

    fn total_weight(&self, prediction: &Tensor, target: &Tensor) -> Result<Option<f64>> {
        if self.loss != Loss::CrossEntropy {
            return Ok(None);
        }
        let total = |classes| self.of_classes(&classes)?.sum_all()?.item();
        class_indices(prediction, target)?.map(total).transpose()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tensor::gradient_check::check;

    #[test]
    fn derivatives_match_finite_differences() {
        let weights = Tensor::vector(&[0.5_f32, 2.0, 0.0, 7.0]).unwrap();
        let classes = Tensor::vector(&[3_i64, 0, 1]).unwrap();
        for kind in [Loss::CrossEntropy, Loss::BinaryCrossEntropy] {
            let loss = WeightedLoss::new(kind, &weights).unwrap();
            check(&[&[3, 4], &[3, 4]], |x| loss.loss(&x[0], &x[1]));
        }
        let loss = WeightedLoss::new(Loss::CrossEntropy, &weights).unwrap();
        check(&[&[3, 4]], |x| loss.loss(&x[0], &classes));
    }
}
