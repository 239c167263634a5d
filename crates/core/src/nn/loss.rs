//! The losses, each averaged.

use crate::kernels::{Binary, Comparison, Unary, reduce};
use crate::tensor::{Dims, Reduction, wanted};
use crate::{Result, Tensor, bail, ensure, with_real};

/// What a trainer minimises.
pub trait Criterion: Send + Sync {
    fn loss(&self, prediction: &Tensor, target: &Tensor) -> Result<Tensor>;

    /// The share of right answers, for losses that classify.
    fn accuracy(&self, _prediction: &Tensor, _target: &Tensor) -> Result<Option<f64>> {
        Ok(None)
    }

    /// Checks all of a data set's targets, given a prediction for some of its rows.
    fn check_targets(&self, _prediction: &Tensor, _targets: &Tensor) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loss {
    MeanSquared,
    L1,
    Huber { delta: f64 },
    BinaryCrossEntropy,
    CrossEntropy,
}

impl Criterion for Loss {
    fn loss(&self, prediction: &Tensor, target: &Tensor) -> Result<Tensor> {
        let (shape, given) = (prediction.shape(), target.shape());
        ensure!(prediction.count() > 0, "got an empty prediction, of shape {shape:?}");
        let prediction = &*prediction.as_dtype(prediction.dtype().or_float())?;
        ensure!(
            *self == Self::CrossEntropy
                || shape == given
                || (prediction.count(), given) == (1, &[]),
            "the prediction has shape {shape:?} and the target {given:?}; they must be the same"
        );
        match *self {
            Self::MeanSquared => mean_squared(prediction, target),
            Self::L1 => prediction.sub(target)?.unary(Unary::Abs)?.mean_all(),
            Self::Huber { delta } => {
                let distance = prediction.sub(target)?.unary(Unary::Abs)?;
                let near = distance.binary(Binary::Minimum, &distance.number(delta)?)?;
                near.mul(&distance.sub(&near.scale(0.5)?)?)?.mean_all()
            }
            Self::BinaryCrossEntropy => {
                prediction.unary(Unary::Softplus)?.sub(&prediction.mul(target)?)?.mean_all()
            }
            Self::CrossEntropy => {
                let axis = class_axis(prediction);
                let picked = match class_indices(prediction, target)? {
                    Some(classes) => prediction.log_softmax(axis)?.gather(axis, &classes)?,
                    None => prediction.log_softmax(axis)?.mul(target)?.reduce(
                        Reduction::Sum,
                        &[axis],
                        true,
                    )?,
                };
                picked.mean_all()?.neg()
            }
        }
    }

    fn accuracy(&self, prediction: &Tensor, target: &Tensor) -> Result<Option<f64>> {
        let (answers, expected) = match self {
            Self::CrossEntropy => {
                let axis = class_axis(prediction);
                let expected = match class_indices(prediction, target)? {
                    Some(classes) => classes.squeeze(axis)?,
                    None => target.arg_extreme(true, axis)?,
                };
                (prediction.arg_extreme(true, axis)?, expected)
            }
            Self::BinaryCrossEntropy => {
                let above =
                    |x: &Tensor, limit: f64| x.compare(Comparison::Greater, &x.number(limit)?);
                (above(prediction, 0.0)?, above(target, 0.5)?)
            }
            _ => return Ok(None),
        };
        let hits = answers.compare(Comparison::Equal, &expected)?;
        Ok(Some(hits.sum_all()?.item()? / hits.count() as f64))
    }

    fn check_targets(&self, prediction: &Tensor, targets: &Tensor) -> Result<()> {
        if *self == Self::CrossEntropy && prediction.shape().get(1..) != targets.shape().get(1..) {
            targets.positions(prediction.shape()[class_axis(prediction) as usize], false)?;
        }
        Ok(())
    }
}

fn mean_squared(prediction: &Tensor, target: &Tensor) -> Result<Tensor> {
    let errors = prediction.detach().sub(&target.detach())?;
    let count = errors.count() as f64;
    let mean = with_real!(errors.dtype(), T => {
        Tensor::scalar(reduce::sum_of_squares::<T>(errors.values()) / count as T)
    })?;
    Ok(mean.record("mse_loss", [prediction, target], |_| {
        move |gradient, needed| {
            let factor = gradient.item()? * 2.0 / count;
            let of_prediction = errors.scaled(factor)?;
            let of_target = wanted(needed[1], || of_prediction.neg())?;
            Ok([Some(of_prediction), of_target])
        }
    }))
}

/// As in PyTorch: `[classes]`, or `[batch, classes, ...]`.
fn class_axis(logits: &Tensor) -> i64 {
    i64::from(logits.rank() > 1)
}

/// The target as indices with a class axis of size 1, or `None` if it holds probabilities.
fn class_indices(logits: &Tensor, target: &Tensor) -> Result<Option<Tensor>> {
    let (shape, given, axis) = (logits.shape(), target.shape(), class_axis(logits) as usize);
    ensure!(!shape.is_empty(), "got logits of shape []; they need an axis of classes");
    if shape == given {
        return Ok(None);
    }
    let (mut kept, mut dropped) = (Dims::from_slice(shape), Dims::from_slice(shape));
    kept[axis] = 1;
    dropped.remove(axis);
    if given != kept.as_slice() && given != dropped.as_slice() {
        bail!(
            "the logits have shape {shape:?}, with classes along axis {axis}, and the target {given:?}; \
             give class indices of shape {dropped:?} or probabilities of shape {shape:?}"
        );
    }
    target.positions(shape[axis], false)?.reshape(&kept).map(Some)
}

#[cfg(test)]
mod tests {
    use super::Loss::*;
    use super::*;
    use crate::tensor::gradient_check::check;

    #[test]
    fn derivatives_match_finite_differences() {
        for loss in [MeanSquared, L1, Huber { delta: 0.8 }, BinaryCrossEntropy, CrossEntropy] {
            check(&[&[3, 4], &[3, 4]], |x| loss.loss(&x[0], &x[1]));
        }
        let classes = Tensor::vector(&[3_i64, 0, 1]).unwrap();
        check(&[&[3, 4]], |x| CrossEntropy.loss(&x[0], &classes));
    }
}
