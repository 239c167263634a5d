//! What each built-in layer does to its input.

use rand::RngExt;

use super::{Body, Module, Spec, publication, scaler};
use crate::kernels::Unary;
use crate::tensor::{Dims, Reduction};
use crate::{DType, Result, Tensor, Variable, ensure, random};

/// What a layer's input says about there being a batch axis.
pub(super) fn has_batch_axis(spec: &Spec, input: &Tensor) -> Option<bool> {
    match spec {
        _ if input.rank() <= 1 => Some(false),
        Spec::Conv2D { .. } | Spec::MaxPool2D { .. } => Some(input.rank() > 3),
        Spec::Gru { .. } | Spec::Lstm { .. } => Some(input.rank() > 2),
        Spec::Reshape { shape } => {
            let count = shape.iter().fold(1_i64, |count, size| count.saturating_mul(*size));
            Some(input.shape()[0] == 1 || count != input.count() as i64)
        }
        _ => None,
    }
}

#[derive(Clone, Copy)]
pub(super) struct Context {
    /// The next layer, fused into this one.
    pub activation: Option<Unary>,
    pub training: bool,
    pub batched: Option<bool>,
}

pub(super) fn apply(
    spec: &Spec,
    tensors: &[Tensor],
    x: &Tensor,
    context: Context,
) -> Result<Tensor> {
    let batch = x.shape().first().copied().filter(|_| context.batched != Some(false));
    match *spec {
        Spec::Dense { .. } => x.linear(&tensors[0], &tensors[1], context.activation),
        Spec::Conv2D { stride, padding, .. } => {
            x.convolve([&tensors[0], &tensors[1]], [stride, padding], context.activation)
        }
        Spec::MaxPool2D { kernel_size } => x.max_pool(kernel_size),
        Spec::Softmax => x.softmax(-1),
        Spec::Flatten => match batch {
            Some(batch) => x.reshape(&[batch, x.shape()[1..].iter().product()]),
            None => x.flatten(),
        },
        Spec::Reshape { ref shape } => {
            let sizes = batch.map(|batch| batch as i64).into_iter().chain(shape.iter().copied());
            x.reshape_inferring(&sizes.collect::<smallvec::SmallVec<[i64; 8]>>())
        }
        Spec::Dropout { probability } if context.training && probability > 0.0 => {
            let kept = (1.0 - probability as f32).recip();
            let mask = random::with(|generator| {
                Tensor::from_fn(x.shape(), |_| {
                    if generator.random_bool(probability) { 0.0 } else { kept }
                })
            });
            x.mul(&mask?)
        }
        Spec::Dropout { .. } => Ok(x.clone()),
        Spec::LayerNorm { features, eps } => {
            check_last_axis(x, features)?;
            let x = x.as_dtype(DType::Float32)?;
            let centred = x.sub(&x.reduce(Reduction::Mean, &[-1], true)?)?;
            let variance = centred.square()?.reduce(Reduction::Mean, &[-1], true)?;
            centred
                .div(&variance.shift(eps)?.unary(Unary::Sqrt)?)?
                .mul(&tensors[0])?
                .add(&tensors[1])
        }
        Spec::Embedding { count, features } => {
            let rows = tensors[0].index_select(0, &x.positions(count, false)?.flatten()?)?;
            rows.reshape(&x.shape().iter().copied().chain([features]).collect::<Dims>())
        }
        Spec::Gru { in_features, .. } | Spec::Lstm { in_features, .. } => {
            let (shape, cell) = (x.shape(), spec.cell().expect("a recurrent layer"));
            ensure!(
                matches!(*shape, [_, features] | [_, _, features] if features == in_features),
                "got an input of shape {shape:?}, but the layer takes [time, {in_features}] or a batch of those"
            );
            match shape.len() {
                2 => x.unsqueeze(0)?.recur(cell, tensors, &[])?.0.squeeze(0),
                _ => Ok(x.recur(cell, tensors, &[])?.0),
            }
        }
        Spec::MinMaxScaler { .. } | Spec::StandardScaler { .. } => {
            let [offset, spread] = scaler::offset_and_spread(spec, tensors, x)?;
            x.sub(&offset)?.div(&spread)
        }
        _ => x.unary(spec.activation().expect("all other layers are activations")),
    }
}

pub(super) fn check_last_axis(x: &Tensor, size: usize) -> Result<()> {
    let shape = x.shape();
    ensure!(
        shape.last() == Some(&size),
        "got an input of shape {shape:?}, but the layer takes {size} values along the last axis"
    );
    Ok(())
}

impl Module {
    /// One step of a GRU or an LSTM, for a vector or a batch of them. `state` is empty at first.
    /// Returns the next state, of which the first tensor is the output.
    pub fn step(&self, input: &Tensor, state: &[Tensor]) -> Result<Vec<Tensor>> {
        let Body::Builtin { spec, tensors } = self.body() else {
            unreachable!("a recurrent layer")
        };
        let (cell, shape) = (spec.cell().expect("a recurrent layer"), input.shape());
        let tensors: Vec<_> = {
            let _steady = publication::steady();
            tensors.iter().map(Variable::get).collect()
        };
        let (features, hidden) = (tensors[0].shape()[1], tensors[1].shape()[1]);
        ensure!(
            matches!(*shape, [size] | [_, size] if size == features),
            "got an input of shape {shape:?}, but a step takes [{features}] or a batch of those"
        );
        let (rows, mut state_shape) = (input.count() / features, shape.to_vec());
        state_shape[shape.len() - 1] = hidden;
        let as_rows = |state: &Tensor| {
            let given = state.shape();
            ensure!(
                given == state_shape,
                "got a state of shape {given:?}; it must be {state_shape:?}"
            );
            state.reshape(&[rows, hidden])
        };
        let state: Vec<_> = state.iter().map(as_rows).collect::<Result<_>>()?;
        let (_, next) = input.reshape(&[rows, 1, features])?.recur(cell, &tensors, &state)?;
        next[..cell.states()].iter().map(|state| state.reshape(&state_shape)).collect()
    }
}
