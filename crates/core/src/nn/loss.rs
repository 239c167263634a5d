//! The losses, each averaged.

use std::borrow::Cow;

use crate::kernels::{Binary, Comparison, Unary, reduce};
use crate::tensor::{Dims, Place, Reduction, gpu, wanted};
use crate::{DType, Result, Tensor, bail, ensure, with_real};

const ONE_CLASS: &str = "and CrossEntropyLoss needs one for each class, at least 2; \
    for a yes-or-no answer from one output, use BCEWithLogitsLoss";

/// What a trainer minimises.
pub trait Criterion: Send + Sync {
    fn loss(&self, prediction: &Tensor, target: &Tensor) -> Result<Tensor>;

    /// The share of right answers, for losses that classify.
    fn accuracy(&self, _prediction: &Tensor, _target: &Tensor) -> Result<Option<f64>> {
        Ok(None)
    }

    /// Which of our own losses it is, if any.
    fn builtin(&self) -> Option<Loss> {
        None
    }

    /// What a batch's loss was divided by, where that is not in step with its rows.
    fn total_weight(&self, _prediction: &Tensor, _target: &Tensor) -> Result<Option<f64>> {
        Ok(None)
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

impl Loss {
    /// Whether it is for classes, and so takes scores from before any Sigmoid or Softmax.
    pub fn takes_logits(self) -> bool {
        matches!(self, Self::BinaryCrossEntropy | Self::CrossEntropy)
    }

    /// The prediction as floats, if the target's shape may go with it.
    pub(super) fn admitted<'a>(
        self,
        prediction: &'a Tensor,
        target: &Tensor,
    ) -> Result<Cow<'a, Tensor>> {
        let (shape, given) = (prediction.shape(), target.shape());
        ensure!(prediction.count() > 0, "got an empty prediction, of shape {shape:?}");
        ensure!(
            self == Self::CrossEntropy || shape == given || (prediction.count(), given) == (1, &[]),
            "the prediction has shape {shape:?} and the target {given:?}; they must be the same"
        );
        Place::of(&[prediction, target])?;
        if let Some(complex) = [prediction, target].iter().find(|it| it.dtype().is_complex()) {
            return Err(complex.dtype().is_not(""));
        }
        prediction.as_dtype(prediction.dtype().or_float())
    }

    /// The classes that a loss for classes finds answered, and those that are true.
    pub(super) fn answers(self, prediction: &Tensor, target: &Tensor) -> Result<[Tensor; 2]> {
        if self == Self::BinaryCrossEntropy {
            let above = |x: &Tensor, limit: f64| x.compare(Comparison::Greater, &x.number(limit)?);
            return Ok([above(prediction, 0.0)?, above(target, 0.5)?]);
        }
        let axis = class_axis(prediction);
        let expected = match class_indices(prediction, target)? {
            Some(classes) => classes.squeeze(axis)?,
            None => target.arg_extreme(true, axis)?,
        };
        Ok([prediction.arg_extreme(true, axis)?, expected])
    }

    /// A whole data set's targets for a loss for classes, given a prediction for some of its rows.
    /// A list of yes-or-no answers becomes the column that one output gives.
    pub(super) fn checked_classes(self, prediction: &Tensor, targets: &Tensor) -> Result<Tensor> {
        let shape = prediction.shape();
        if self == Self::CrossEntropy {
            ensure!(
                shape.len() > 1 && shape[1] > 1,
                "the model gives one output for each row, {ONE_CLASS}"
            );
            if shape[1..] != targets.shape()[1..] {
                return targets.positions(shape[1], false);
            }
        }
        for reduction in [Reduction::Min, Reduction::Max] {
            let extreme = targets.flatten()?.reduce(reduction, &[0], false)?.item()?;
            ensure!(
                (0.0..=1.0).contains(&extreme),
                "y holds {extreme}, but this loss takes targets of the outputs' shape as \
                 probabilities, from 0 to 1"
            );
        }
        let lacks_column = targets.rank() == 1 && matches!(shape, [_, 1]);
        if lacks_column { targets.unsqueeze(1) } else { Ok(targets.clone()) }
    }
}

impl Criterion for Loss {
    fn loss(&self, prediction: &Tensor, target: &Tensor) -> Result<Tensor> {
        let prediction = &*self.admitted(prediction, target)?;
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
        if !self.takes_logits() {
            return Ok(None);
        }
        let [answers, expected] = self.answers(prediction, target)?;
        let hits = answers.compare(Comparison::Equal, &expected)?;
        Ok(Some(hits.sum_all()?.item()? / hits.count() as f64))
    }

    fn builtin(&self) -> Option<Loss> {
        Some(*self)
    }
}

fn mean_squared(prediction: &Tensor, target: &Tensor) -> Result<Tensor> {
    let errors = prediction.detach().sub(&target.detach())?;
    let (count, dtype) = (errors.count() as f64, errors.dtype());
    if dtype.is_half() {
        return mean_squared(&prediction.cast(DType::Float32)?, target)?.cast(dtype);
    }
    let mean = match errors.is_on_host() {
        true => with_real!(dtype, T => {
            Tensor::scalar(reduce::sum_of_squares::<T>(errors.values()) / count as T)
        }),
        false => {
            let squares = gpu::Fold { term: "x * x", ..gpu::Fold::new(Binary::Add, dtype) };
            gpu::Fold { divisor: Some(count), ..squares }.over(&errors, u64::MAX)
        }
    }?;
    Ok(mean.record("mse_loss", [prediction, target], |_| {
        move |gradient, needed| {
            let of_prediction = match errors.is_on_host() {
                true => errors.scaled(gradient.item()? * 2.0 / count),
                false => {
                    let operands = [&errors, &gradient, &errors.number(2.0 / count)?];
                    gpu::map("mse_loss", &operands, [dtype; 2], "a * b * c")
                }
            }?;
            let of_target = wanted(needed[1], || of_prediction.neg())?;
            Ok([Some(of_prediction), of_target])
        }
    }))
}

/// As in PyTorch: `[classes]`, or `[batch, classes, ...]`.
pub(super) fn class_axis(logits: &Tensor) -> i64 {
    i64::from(logits.rank() > 1)
}

/// The target as indices with a class axis of size 1, or `None` if it holds probabilities.
pub(super) fn class_indices(logits: &Tensor, target: &Tensor) -> Result<Option<Tensor>> {
    let (shape, given, axis) = (logits.shape(), target.shape(), class_axis(logits) as usize);
    ensure!(!shape.is_empty(), "got logits of shape []; they need an axis of classes");
    ensure!(shape[axis] > 1, "got logits of shape {shape:?}, which is one output, {ONE_CLASS}");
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
