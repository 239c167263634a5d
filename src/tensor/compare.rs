//! Comparisons and logic.

use godot::prelude::*;
use noggin_core::kernels::Comparison;
use noggin_core::tensor::{Logical, Op};
use noggin_core::{DType, Tensor as Value};

use super::{Operand, Tensor, apply};
use crate::convert;
use crate::report::attempt;

impl Tensor {
    fn compare(&self, call: &'static str, comparison: Comparison, other: &Variant) -> Gd<Self> {
        self.pair(call, other, Op::other(move |x| x[0].compare(comparison, &x[1])))
    }

    fn logical(&self, call: &'static str, op: Logical, other: &Variant) -> Gd<Self> {
        self.pair(call, other, Op::other(move |x| x[0].logical(op, &x[1])))
    }
}

#[godot_api(secondary)]
impl Tensor {
    /// Returns a [constant BOOL] tensor: where each value is less than `other`.
    #[func]
    fn lt(&self, other: Variant) -> Gd<Self> {
        self.compare("Tensor.lt", Comparison::Less, &other)
    }

    /// Returns a [constant BOOL] tensor: where each value is at most `other`.
    #[func]
    fn le(&self, other: Variant) -> Gd<Self> {
        self.compare("Tensor.le", Comparison::LessOrEqual, &other)
    }

    /// Returns a [constant BOOL] tensor: where each value is greater than `other`.
    #[func]
    fn gt(&self, other: Variant) -> Gd<Self> {
        self.compare("Tensor.gt", Comparison::Greater, &other)
    }

    /// Returns a [constant BOOL] tensor: where each value is at least `other`.
    #[func]
    fn ge(&self, other: Variant) -> Gd<Self> {
        self.compare("Tensor.ge", Comparison::GreaterOrEqual, &other)
    }

    /// Returns a [constant BOOL] tensor: where each value is equal to `other`.
    #[func]
    fn eq(&self, other: Variant) -> Gd<Self> {
        self.compare("Tensor.eq", Comparison::Equal, &other)
    }

    /// Returns a [constant BOOL] tensor: where each value is not equal to `other`.
    #[func]
    fn ne(&self, other: Variant) -> Gd<Self> {
        self.compare("Tensor.ne", Comparison::NotEqual, &other)
    }

    /// Returns a [constant BOOL] tensor: where both this tensor and `other` are not zero.
    #[func]
    fn logical_and(&self, other: Variant) -> Gd<Self> {
        self.logical("Tensor.logical_and", Logical::And, &other)
    }

    /// Returns a [constant BOOL] tensor: where this tensor or `other` is not zero.
    #[func]
    fn logical_or(&self, other: Variant) -> Gd<Self> {
        self.logical("Tensor.logical_or", Logical::Or, &other)
    }

    /// Returns a [constant BOOL] tensor: where exactly one of this tensor and `other` is not zero.
    #[func]
    fn logical_xor(&self, other: Variant) -> Gd<Self> {
        self.logical("Tensor.logical_xor", Logical::Xor, &other)
    }

    /// Returns a [constant BOOL] tensor: where this tensor is zero or false.
    #[func]
    fn logical_not(&self) -> Gd<Self> {
        self.derive("Tensor.logical_not", Value::logical_not)
    }

    /// Returns a [constant BOOL] tensor: where this tensor is NaN.
    #[func]
    fn is_nan(&self) -> Gd<Self> {
        self.derive("Tensor.is_nan", Value::is_nan)
    }

    /// Returns a [constant BOOL] tensor: where this tensor is infinite.
    #[func]
    fn is_inf(&self) -> Gd<Self> {
        self.derive("Tensor.is_inf", Value::is_inf)
    }

    /// Returns whether every value is true. Any number but zero counts as true.
    #[func]
    fn all(&self) -> bool {
        attempt("Tensor.all", || self.value()?.all())
    }

    /// Returns whether at least one value is true. Any number but zero counts as true.
    #[func]
    fn any(&self) -> bool {
        attempt("Tensor.any", || self.value()?.any())
    }

    /// Returns whether every value is within `atol + rtol * abs(other)` of `other`.
    #[func]
    fn all_close(
        &self,
        other: Variant,
        #[opt(default = 1e-5)] rtol: f64,
        #[opt(default = 1e-8)] atol: f64,
    ) -> bool {
        attempt("Tensor.all_close", || {
            let own = self.value()?;
            own.all_close(&convert::operand_beside(&own, &other)?, rtol, atol)
        })
    }

    /// Returns `a` where `condition` is true, and `b` elsewhere. Either may be a number.
    #[func(rename = where)]
    fn select(condition: Variant, a: Variant, b: Variant) -> Gd<Self> {
        attempt("Tensor.where", || {
            let leader =
                [&a, &b, &condition].into_iter().find(|it| it.get_type() == VariantType::OBJECT);
            let leader = leader.map(|it| Operand::from(it, convert::tensor)).transpose()?;
            let beside = |value: &Variant| match &leader {
                Some(leader) => leader.partner(value),
                None => Operand::from(value, convert::operand),
            };
            let operands = [beside(&condition)?, beside(&a)?, beside(&b)?];
            // Two plain numbers give the default dtype.
            let are_plain = [&a, &b].iter().all(|it| it.get_type() != VariantType::OBJECT);
            let op = move |x: &[Value]| {
                let result = Value::select(&x[0], &x[1], &x[2])?;
                if are_plain { result.cast(DType::Float32) } else { Ok(result) }
            };
            apply("Tensor.where", &operands, Op::other(op))
        })
    }
}
