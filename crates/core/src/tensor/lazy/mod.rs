//! Expressions that are built once, and computed whenever asked from their inputs' present values.

mod formula;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::Arc;

use formula::Formula;
use smallvec::SmallVec;

use super::{Tensor, Variable};
use crate::kernels::{Binary, Unary};
use crate::{Result, deep_drop};

/// How often each node is still needed as an operand, and its value until then.
type Uses = HashMap<*const Node, (usize, Option<Value>)>;

type Function = dyn Fn(&[Tensor]) -> Result<Tensor> + Send + Sync;

pub enum Op {
    Unary(Unary),
    Binary(Binary),
    /// Any other. It must take outlines too, as every op of `Tensor` does.
    Other(Box<Function>),
}

impl Op {
    pub fn other(function: impl Fn(&[Tensor]) -> Result<Tensor> + Send + Sync + 'static) -> Self {
        Self::Other(Box::new(function))
    }

    #[inline]
    pub fn run(&self, operands: &[Tensor]) -> Result<Tensor> {
        match self {
            Self::Unary(op) => operands[0].unary(*op),
            Self::Binary(op) => operands[0].binary(*op, &operands[1]),
            Self::Other(function) => function(operands),
        }
    }
}

/// Clones are the same expression, which one evaluation computes once.
#[derive(Clone)]
pub struct Expression(Arc<Node>);

struct Node {
    source: Source,
    operands: Vec<Expression>,
    /// As of when it was built.
    outline: Tensor,
}

enum Source {
    Input(Variable),
    Constant(Tensor),
    /// With its name, for errors.
    Op(&'static str, Op),
}

impl Drop for Node {
    fn drop(&mut self) {
        deep_drop(std::mem::take(&mut self.operands));
    }
}

/// What a node has come to.
enum Value {
    Ready(Tensor),
    /// Elementwise ops that wait for more of their kind.
    Pending(Formula),
}

impl Value {
    fn finish(self) -> Result<Tensor> {
        match self {
            Self::Ready(tensor) => Ok(tensor),
            Self::Pending(formula) => formula.run(),
        }
    }
}

impl Expression {
    pub fn input(variable: &Variable) -> Self {
        let (source, outline) =
            (Source::Input(variable.clone()), variable.inspect(Tensor::outline));
        Self(Arc::new(Node { source, operands: Vec::new(), outline }))
    }

    pub fn constant(value: Tensor) -> Self {
        // An op may look at it, as at a list of indices.
        let outline = if value.is_on_host() { value.clone() } else { value.outline() };
        Self(Arc::new(Node { source: Source::Constant(value), operands: Vec::new(), outline }))
    }

    /// Computes nothing, but fails where the op would for its operands' shapes, dtypes or devices.
    pub fn apply(name: &'static str, op: Op, operands: Vec<Self>) -> Result<Self> {
        let built = Vec::from_iter(operands.iter().map(|operand| operand.0.outline.clone()));
        let outline = op.run(&built).or_else(|_| {
            // An input may have changed its shape or its device since.
            op.run(&operands.iter().map(Self::outline).collect::<Result<Vec<_>>>()?)
        })?;
        Ok(Self(Arc::new(Node {
            source: Source::Op(name, op),
            operands,
            outline: outline.outline(),
        })))
    }

    /// The outline from when it was built, which takes no time.
    pub fn first_outline(&self) -> &Tensor {
        &self.0.outline
    }

    /// The shape, the dtype and the device that `evaluate` would give now.
    pub fn outline(&self) -> Result<Tensor> {
        self.walk(|variable| variable.inspect(Tensor::outline))
    }

    /// Records a graph, unless the thread is in `no_grad`.
    pub fn evaluate(&self) -> Result<Tensor> {
        self.walk(Variable::get)
    }

    /// Each node after its operands, and how often each is an operand. It uses no recursion.
    fn schedule(&self) -> (Vec<&Node>, Uses) {
        let (mut order, mut uses, mut path) = (Vec::new(), HashMap::new(), vec![(&*self.0, 0)]);
        while let Some((node, next)) = path.pop() {
            let Some(Self(operand)) = node.operands.get(next) else {
                order.push(node);
                continue;
            };
            path.push((node, next + 1));
            let (count, _) = uses.entry(Arc::as_ptr(operand)).or_insert((0, None));
            *count += 1;
            if *count == 1 {
                path.push((operand, 0));
            }
        }
        (order, uses)
    }

    fn walk(&self, read: impl Fn(&Variable) -> Tensor) -> Result<Tensor> {
        let (order, mut slots) = self.schedule();
        for node in order {
            let take = |Self(operand): &Self| {
                let (uses, value) = slots.get_mut(&Arc::as_ptr(operand)).expect("it is scheduled");
                *uses -= 1;
                match value {
                    Some(Value::Ready(tensor)) if *uses > 0 => Value::Ready(tensor.clone()),
                    last => last.take().expect("an operand comes first"),
                }
            };
            let operands = node.operands.iter().map(take).collect();
            let value = match &node.source {
                Source::Input(variable) => Value::Ready(read(variable)),
                Source::Constant(value) => Value::Ready(value.clone()),
                Source::Op(name, op) => {
                    combine(op, operands).map_err(|error| error.within(name))?
                }
            };
            match slots.get_mut(&std::ptr::from_ref(node)) {
                Some((1, slot)) => *slot = Some(value),
                Some((_, slot)) => *slot = Some(Value::Ready(value.finish()?)),
                None => return value.finish(),
            }
        }
        unreachable!("the last node is no operand")
    }
}

fn combine(op: &Op, operands: SmallVec<[Value; 2]>) -> Result<Value> {
    if let Some(outline) = Formula::would_take(op, &operands)? {
        return Formula::join(op, operands, outline).map(Value::Pending);
    }
    let operands: SmallVec<[_; 2]> =
        operands.into_iter().map(Value::finish).collect::<Result<_>>()?;
    op.run(&operands).map(Value::Ready)
}
