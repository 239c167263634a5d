//! Reductions along axes.

use godot::prelude::*;
use noggin_core::tensor::Reduction;

use super::Tensor;
use crate::convert::{self, Optional};

impl Tensor {
    fn reduce(
        &self,
        call: &'static str,
        reduction: Reduction,
        axes: &Optional,
        keep_dims: bool,
    ) -> Gd<Self> {
        let axes =
            || axes.given().map_or(Ok(Default::default()), |it| convert::integers("axes", it));
        self.derive_with(call, axes, move |own, axes| own.reduce(reduction, axes, keep_dims))
    }
}

#[godot_api(secondary)]
impl Tensor {
    /// Returns the sum along one axis or an array of axes. With `null` it sums all values. The
    /// summed axes are left out of the result; with `keep_dims` they stay, with a size of 1.
    #[func]
    fn sum(
        &self,
        #[opt(default = Optional::default())] axes: Optional,
        #[opt(default = false)] keep_dims: bool,
    ) -> Gd<Self> {
        self.reduce("Tensor.sum", Reduction::Sum, &axes, keep_dims)
    }

    /// Returns the mean. The arguments are those of [method sum].
    #[func]
    fn mean(
        &self,
        #[opt(default = Optional::default())] axes: Optional,
        #[opt(default = false)] keep_dims: bool,
    ) -> Gd<Self> {
        self.reduce("Tensor.mean", Reduction::Mean, &axes, keep_dims)
    }

    /// Returns the largest value. The arguments are those of [method sum].
    #[func]
    fn max(
        &self,
        #[opt(default = Optional::default())] axes: Optional,
        #[opt(default = false)] keep_dims: bool,
    ) -> Gd<Self> {
        self.reduce("Tensor.max", Reduction::Max, &axes, keep_dims)
    }

    /// Returns the smallest value. The arguments are those of [method sum].
    #[func]
    fn min(
        &self,
        #[opt(default = Optional::default())] axes: Optional,
        #[opt(default = false)] keep_dims: bool,
    ) -> Gd<Self> {
        self.reduce("Tensor.min", Reduction::Min, &axes, keep_dims)
    }

    /// Returns the variance: the squared distances of n values from their mean, summed and divided
    /// by n - 1. The arguments are those of [method sum].
    #[func]
    fn variance(
        &self,
        #[opt(default = Optional::default())] axes: Optional,
        #[opt(default = false)] keep_dims: bool,
    ) -> Gd<Self> {
        self.reduce("Tensor.variance", Reduction::Variance, &axes, keep_dims)
    }

    /// Returns the standard deviation, which is the square root of [method variance].
    #[func]
    fn std(
        &self,
        #[opt(default = Optional::default())] axes: Optional,
        #[opt(default = false)] keep_dims: bool,
    ) -> Gd<Self> {
        self.reduce("Tensor.std", Reduction::Std, &axes, keep_dims)
    }

    /// Returns the first position of the largest value along `axis`, as [constant INT64].
    #[func]
    fn argmax(&self, #[opt(default = -1)] axis: i64) -> Gd<Self> {
        self.derive("Tensor.argmax", move |own| own.arg_extreme(true, axis))
    }

    /// Returns the first position of the smallest value along `axis`, as [constant INT64].
    #[func]
    fn argmin(&self, #[opt(default = -1)] axis: i64) -> Gd<Self> {
        self.derive("Tensor.argmin", move |own| own.arg_extreme(false, axis))
    }
}
