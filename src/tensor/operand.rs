//! The operands of a `Tensor` method, and whether the op runs now or becomes a lazy tensor.

use godot::prelude::*;
use noggin_core::tensor::{Expression, Op};
use noggin_core::{Result, Tensor as Value, Variable};
use smallvec::SmallVec;

use super::Tensor;
use crate::convert;

pub enum Operand {
    /// A lazy expression reads it anew each time.
    Stored(Variable),
    Lazy(Expression),
    /// From numbers.
    Plain(Value),
}

impl Operand {
    #[inline]
    pub fn of(tensor: &Tensor) -> Result<Self> {
        match &tensor.expression {
            Some(expression) => Ok(Self::Lazy(expression.clone())),
            None => tensor.variable().cloned().map(Self::Stored),
        }
    }

    /// A tensor, or whatever `plain` makes of anything else.
    #[inline]
    pub fn from(value: &Variant, plain: impl FnOnce(&Variant) -> Result<Value>) -> Result<Self> {
        convert::with_instance(value, Self::of).unwrap_or_else(|| plain(value).map(Self::Plain))
    }

    /// As `convert::operand_beside`.
    #[inline]
    pub fn partner(&self, value: &Variant) -> Result<Self> {
        Self::from(value, |value| match self {
            Self::Stored(variable) => convert::operand_beside(&variable.value(), value),
            Self::Lazy(expression) => convert::operand_beside(expression.first_outline(), value),
            Self::Plain(own) => convert::operand_beside(own, value),
        })
    }

    pub fn expression(&self) -> Expression {
        match self {
            Self::Stored(variable) => Expression::input(variable),
            Self::Lazy(expression) => expression.clone(),
            Self::Plain(value) => Expression::constant(value.clone()),
        }
    }

    #[inline]
    fn value(&self) -> Option<Value> {
        match self {
            Self::Stored(variable) => Some(variable.get()),
            Self::Lazy(_) => None,
            Self::Plain(value) => Some(value.clone()),
        }
    }
}

/// The result of the method `call`, which is lazy if an operand is.
#[inline]
pub fn apply(call: &'static str, operands: &[Operand], op: Op) -> Result<Gd<Tensor>> {
    match operands.iter().map(Operand::value).collect::<Option<SmallVec<[_; 2]>>>() {
        Some(values) => op.run(&values).map(Tensor::wrap),
        None => {
            let operands = operands.iter().map(Operand::expression).collect();
            Expression::apply(call.trim_start_matches("Tensor."), op, operands)
                .map(Tensor::wrap_lazy)
        }
    }
}
