//! Records how a tensor was computed.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::shape::dims;
use super::{Dims, Tensor, Variable};
use crate::{DType, Device, Result, deep_drop};

thread_local!(static RECORDING: Cell<bool> = const { Cell::new(true) });

#[inline]
pub fn is_recording() -> bool {
    RECORDING.get()
}

/// Runs `work` with this thread recording no graph.
#[inline]
pub fn no_grad<R>(work: impl FnOnce() -> R) -> R {
    let _restore = scopeguard::guard(RECORDING.replace(false), |outer| RECORDING.set(outer));
    work()
}

#[derive(Clone)]
pub(super) enum Origin {
    Leaf(Variable),
    Op(Arc<Node>),
}

pub(super) struct Node {
    pub name: &'static str,
    /// Larger than that of every node that this one was computed from.
    pub order: u64,
    /// `None` once `backward` has freed the graph.
    pub rule: Mutex<Option<Arc<Rule>>>,
}

impl Drop for Node {
    fn drop(&mut self) {
        if let Some(rule) = self.rule.get_mut().take() {
            deep_drop(rule);
        }
    }
}

/// An input that needs a gradient, and the form that it needs it in.
pub(super) struct Edge {
    pub origin: Origin,
    pub shape: Dims,
    pub dtype: DType,
    pub device: Device,
}

/// Takes an input's gradient, which may have the broadcast shape, the promoted dtype and the
/// result's device: the backward walk undoes those.
type Sink<'a> = &'a mut dyn FnMut(&Option<Edge>, Option<Tensor>) -> Result<()>;
type Derivative = dyn Fn(Tensor, &[Option<Edge>], Sink) -> Result<()> + Send + Sync;

pub(super) struct Rule<Function: ?Sized = Derivative> {
    pub inputs: SmallVec<[Option<Edge>; 3]>,
    pub derivative: Function,
}

/// Computes a gradient only if its input needs one.
#[inline]
pub fn wanted(needed: bool, gradient: impl FnOnce() -> Result<Tensor>) -> Result<Option<Tensor>> {
    needed.then(gradient).transpose()
}

/// Whether an op on these inputs is recorded.
#[inline]
pub fn tracks(inputs: &[&Tensor]) -> bool {
    inputs.iter().any(|input| input.origin.is_some()) && is_recording()
}

impl Tensor {
    #[inline]
    pub fn requires_grad(&self) -> bool {
        self.origin.is_some()
    }

    /// The name of the op that made it, if that was recorded.
    pub fn op_name(&self) -> Option<&'static str> {
        self.origin.as_ref().map(|origin| match origin {
            Origin::Leaf(_) => "alias",
            Origin::Op(node) => node.name,
        })
    }

    /// Makes this the result of an op. `derivative` is given the result, and called only if a
    /// graph is recorded; what it returns must capture detached tensors only.
    #[inline]
    pub(crate) fn record<const N: usize, Function>(
        self,
        name: &'static str,
        inputs: [&Self; N],
        derivative: impl FnOnce(&Self) -> Function,
    ) -> Self
    where
        Function: Fn(Self, [bool; N]) -> Result<[Option<Self>; N]> + Send + Sync + 'static,
    {
        if !tracks(&inputs) {
            return self;
        }
        let derivative = derivative(&self);
        self.attach(name, &inputs, move |gradient, edges, send| {
            let needed = std::array::from_fn(|index| edges[index].is_some());
            derivative(gradient, needed)?
                .into_iter()
                .zip(edges)
                .try_for_each(|(gradient, edge)| send(edge, gradient))
        })
    }

    /// `record` for an op with one input.
    #[inline]
    pub(crate) fn record_unary<Function>(
        self,
        name: &'static str,
        input: &Self,
        derivative: impl FnOnce(&Self) -> Function,
    ) -> Self
    where
        Function: Fn(Self) -> Result<Self> + Send + Sync + 'static,
    {
        self.record(name, [input], |result| {
            let derivative = derivative(result);
            move |gradient, _| Ok([Some(derivative(gradient)?)])
        })
    }

    /// These values as the result of an op on any number of inputs.
    pub fn with_derivative(
        &self,
        name: &'static str,
        inputs: &[&Self],
        derivative: impl Fn(Self) -> Result<Vec<Option<Self>>> + Send + Sync + 'static,
    ) -> Self {
        match tracks(inputs) {
            true => self.detach().attach(name, inputs, move |gradient, edges, send| {
                derivative(gradient)?
                    .into_iter()
                    .zip(edges)
                    .try_for_each(|(gradient, edge)| send(edge, gradient))
            }),
            false => self.detach(),
        }
    }

    fn attach(
        mut self,
        name: &'static str,
        inputs: &[&Self],
        derivative: impl Fn(Self, &[Option<Edge>], Sink) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        static NEXT_ORDER: AtomicU64 = AtomicU64::new(0);
        if self.dtype.has_fractions() {
            let mut edges = SmallVec::new();
            inputs.iter().for_each(|input| edges.push(input.edge()));
            let rule: Arc<Rule> = Arc::new(Rule { inputs: edges, derivative });
            let order = NEXT_ORDER.fetch_add(1, Relaxed);
            self.origin = Some(Origin::Op(Arc::new(Node { name, order, rule: Some(rule).into() })));
        }
        self
    }

    #[inline]
    pub(super) fn edge(&self) -> Option<Edge> {
        let origin = self.origin.clone()?;
        Some(Edge { origin, shape: dims(self.shape()), dtype: self.dtype, device: self.device() })
    }

    /// These values with the history of `other`, whose gradient will have this shape.
    pub fn with_history_of(&self, other: &Self) -> Self {
        Self { origin: other.origin.clone(), ..self.detach() }
    }
}
