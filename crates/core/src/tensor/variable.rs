//! A place that holds a tensor: what a script calls a `Tensor`, and a layer a parameter.

use parking_lot::RwLock;
use triomphe::Arc;

use super::graph::Origin;
use super::{Tensor, is_recording};
use crate::{Device, Result, ensure};

/// Clones are the same variable.
#[derive(Clone)]
pub struct Variable(Arc<RwLock<State>>);

struct State {
    /// Has an origin if it was computed while recording.
    value: Tensor,
    collects_grad: bool,
    /// A layer relies on its shape, its dtype and its order in storage.
    is_parameter: bool,
    grad: Grad,
    version: u64,
}

impl State {
    fn requires_grad(&self) -> bool {
        self.collects_grad || self.value.requires_grad()
    }
}

enum Grad {
    Never,
    /// Reads as zeros, but optimizers skip it, as PyTorch's do.
    Cleared,
    Some(Variable),
}

impl From<Tensor> for Variable {
    fn from(value: Tensor) -> Self {
        Self::new(value, false, false)
    }
}

impl Variable {
    fn new(value: Tensor, collects_grad: bool, is_parameter: bool) -> Self {
        let state = State { value, collects_grad, is_parameter, grad: Grad::Never, version: 0 };
        Self(Arc::new(RwLock::new(state)))
    }

    /// `value` must be dense.
    pub fn parameter(value: &Tensor, is_trainable: bool) -> Self {
        Self::new(value.detach(), is_trainable, true)
    }

    /// Equal for clones only.
    #[inline]
    pub fn id(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// Changes whenever the values do.
    pub fn version(&self) -> u64 {
        self.0.read().version
    }

    /// The current value, as an operand: gradients flow back through it.
    #[inline]
    pub fn get(&self) -> Tensor {
        let state = self.0.read();
        let mut value = state.value.detach();
        if state.collects_grad && is_recording() {
            value.origin = Some(Origin::Leaf(self.clone()));
        } else if state.value.origin.is_some() && is_recording() {
            value.origin = state.value.origin.clone();
        }
        value
    }

    /// The current value with no history.
    #[inline]
    pub fn value(&self) -> Tensor {
        self.inspect(Tensor::detach)
    }

    /// Lends the value under the lock, so `look` must not use this variable.
    #[inline]
    pub fn inspect<R>(&self, look: impl FnOnce(&Tensor) -> R) -> R {
        look(&self.0.read().value)
    }

    /// Changes values under the lock. The shape and dtype must stay.
    #[inline]
    pub fn update<R>(&self, change: impl FnOnce(&mut Tensor) -> R) -> R {
        let mut state = self.0.write();
        state.version += 1;
        change(&mut state.value)
    }

    /// Takes the values of `source`, broadcast, converted and moved to fit.
    pub fn assign(&self, source: &Tensor) -> Result<()> {
        self.update(|value| {
            let fitted =
                source.converted(value.dtype)?.beside(value)?.arranged(&value.layout.packed()?)?;
            *value = Tensor { origin: value.origin.take(), ..fitted };
            Ok(())
        })
    }

    /// Its value and its gradient on `device`, for `settle`. Making these may fail, and that cannot.
    pub(crate) fn copy_for(&self, device: &Device) -> Result<(Tensor, Option<Tensor>)> {
        let grad = self.pending_grad().map(|grad| grad.value().to(device)).transpose()?;
        Ok((self.value().to(device)?, grad))
    }

    pub(crate) fn settle(&self, (value, grad): (Tensor, Option<Tensor>)) {
        self.update(|own| *own = Tensor { origin: own.origin.take(), ..value });
        match self.pending_grad().zip(grad) {
            Some((own, grad)) => own.update(|own| *own = grad),
            None => self.zero_grad(),
        }
    }

    /// Changes the value in any way, which forgets its history and gradient.
    pub fn reshape_with(&self, change: impl FnOnce(&mut Tensor) -> Result<()>) -> Result<()> {
        let mut state = self.0.write();
        let shape = state.value.shape();
        ensure!(
            !state.is_parameter,
            "this is a layer's parameter, which must keep shape {shape:?}"
        );
        change(&mut state.value)?;
        state.version += 1;
        state.collects_grad &= state.value.dtype.has_fractions();
        let forgotten =
            (state.value.origin.take(), std::mem::replace(&mut state.grad, Grad::Never));
        // Dropping a graph can run a script's code, which must not find the lock held.
        drop(state);
        drop(forgotten);
        Ok(())
    }

    /// Takes the history of `source`, and keeps its own values.
    pub fn set_history(&self, source: &Tensor) {
        let mut state = self.0.write();
        state.collects_grad &= source.origin.is_none();
        let forgotten = std::mem::replace(&mut state.value.origin, source.origin.clone());
        drop(state);
        drop(forgotten);
    }

    pub fn requires_grad(&self) -> bool {
        self.0.read().requires_grad()
    }

    pub fn set_requires_grad(&self, required: bool) -> Result<()> {
        let mut state = self.0.write();
        if let Some(op) = state.value.op_name() {
            ensure!(required, "this tensor is the result of {op}; use detach() to stop gradients");
            return Ok(());
        }
        let dtype = state.value.dtype;
        ensure!(
            !required || dtype.has_fractions(),
            "this tensor is {dtype}; only floats have gradients"
        );
        state.collects_grad = required;
        Ok(())
    }

    /// The gradient as a user sees it: live, or zeros after `zero_grad`.
    pub fn grad(&self) -> Result<Option<Self>> {
        let state = self.0.read();
        Ok(match &state.grad {
            Grad::Never => None,
            Grad::Cleared => Some(state.value.full_beside(state.value.shape(), 0.0)?.into()),
            Grad::Some(grad) => Some(grad.clone()),
        })
    }

    /// The gradient that has been collected since `zero_grad`.
    pub fn pending_grad(&self) -> Option<Self> {
        match &self.0.read().grad {
            Grad::Some(grad) => Some(grad.clone()),
            _ => None,
        }
    }

    /// The values of `pending_grad`, unless the variable has been frozen since.
    #[inline]
    pub fn grad_to_follow(&self) -> Option<Tensor> {
        let state = self.0.read();
        match &state.grad {
            Grad::Some(grad) if state.requires_grad() => Some(grad.value()),
            _ => None,
        }
    }

    pub fn zero_grad(&self) {
        let mut state = self.0.write();
        if let Grad::Some(_) = state.grad {
            state.grad = Grad::Cleared;
        }
    }

    pub fn set_grad(&self, gradient: &Tensor) -> Result<()> {
        self.check_gradient(gradient)?;
        self.zero_grad();
        self.add_to_grad(gradient.converted(self.inspect(Tensor::dtype).or_float())?)
    }

    pub(super) fn check_gradient(&self, gradient: &Tensor) -> Result<()> {
        self.inspect(|value| {
            let (shape, given) = (value.shape(), gradient.shape());
            ensure!(
                shape.iter().eq(given),
                "a gradient of shape {given:?} does not fit a tensor of {shape:?}"
            );
            Ok(())
        })
    }

    pub(super) fn add_to_grad(&self, gradient: Tensor) -> Result<()> {
        let mut state = self.0.write();
        let gradient = gradient.beside(&state.value)?;
        if let Grad::Some(grad) = &state.grad {
            return grad.update(|sum| sum.add_in_place(&gradient));
        }
        let gradient = match state.value.layout.is_dense() {
            true => gradient.arranged_like(&state.value)?,
            false => gradient.row_major()?,
        };
        state.grad = Grad::Some(Self::new(gradient, false, true));
        Ok(())
    }
}
