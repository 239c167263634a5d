//! Methods that make tensors.

use godot::classes::Image;
use godot::prelude::*;
use noggin_core::{DType, Result, Tensor as Value, ensure};

use super::Tensor;
use crate::convert::{self, Optional};
use crate::habits::{GMind, Habits};
use crate::report::attempt;

fn filled(
    call: &str,
    shape: &Variant,
    dtype: i64,
    fill: impl FnOnce(&[usize], DType) -> Result<Value>,
) -> Gd<Tensor> {
    Tensor::make(call, || fill(&convert::counts("shape", shape)?, convert::dtype(dtype)?))
}

#[godot_api(secondary)]
impl Tensor {
    /// Makes a tensor from a number, nested Arrays, a packed array, vectors or colours.
    ///
    /// As in G-Mind, the second argument may instead be a list for [member grad_funcs].
    #[func]
    fn create(
        #[opt(default = Optional::empty_list())] values: Optional,
        #[opt(default = Optional::of(0))] dtype: Optional,
    ) -> Gd<Self> {
        attempt("Tensor.create", || {
            if dtype.0.get_type() == VariantType::INT {
                return Ok(Self::wrap(convert::nested(&values.0, convert::dtype(dtype.0.to())?)?));
            }
            let is_list = dtype.0.get_type() == VariantType::ARRAY;
            ensure!(
                is_list,
                "got {} as the dtype; use a constant such as Tensor.FLOAT32",
                convert::describe(&dtype.0)
            );
            let tensor = Self::wrap(convert::nested(&values.0, DType::Float32)?);
            GMind::set_grad_funcs(&tensor.to_variant(), &dtype.0)?;
            Ok(tensor)
        })
    }

    /// Makes a tensor of `shape` from a packed array, row by row. Its dtype matches the type of the
    /// array.
    #[func]
    fn from_packed(data: Variant, shape: Variant) -> Gd<Self> {
        Self::make("Tensor.from_packed", || {
            convert::from_packed(&data)?.reshape_inferring(&convert::integers("shape", &shape)?)
        })
    }

    /// Makes a tensor of `[channels, height, width]` from an [Image], with values from 0 to 1.
    #[func]
    fn from_image(image: Variant) -> Gd<Self> {
        Self::make("Tensor.from_image", || convert::from_image(&*convert::object::<Image>(&image)?))
    }

    /// Makes a tensor of zeros.
    #[func]
    fn zeros(shape: Variant, #[opt(default = 0)] dtype: i64) -> Gd<Self> {
        filled("Tensor.zeros", &shape, dtype, Value::zeros)
    }

    /// Makes a tensor of ones.
    #[func]
    fn ones(shape: Variant, #[opt(default = 0)] dtype: i64) -> Gd<Self> {
        filled("Tensor.ones", &shape, dtype, |shape, dtype| Value::full(shape, 1.0, dtype))
    }

    /// Makes a tensor in which every element is `value`.
    #[func]
    fn full(shape: Variant, value: Variant, #[opt(default = 0)] dtype: i64) -> Gd<Self> {
        filled("Tensor.full", &shape, dtype, |shape, dtype| {
            convert::nested(&value, dtype)?.reshape(&[])?.expand(shape)?.row_major()
        })
    }

    /// Makes a tensor of random values, spread evenly from 0 up to but not including 1.
    #[func]
    fn rand(shape: Variant, #[opt(default = 0)] dtype: i64) -> Gd<Self> {
        filled("Tensor.rand", &shape, dtype, Value::rand)
    }

    /// Makes a tensor of random values from a bell curve, with mean 0 and standard deviation 1.
    #[func]
    fn randn(shape: Variant, #[opt(default = 0)] dtype: i64) -> Gd<Self> {
        filled("Tensor.randn", &shape, dtype, Value::randn)
    }

    /// Makes a table of `n` rows and `n` columns, with ones on its diagonal and zeros elsewhere.
    #[func]
    fn eye(n: i64, #[opt(default = 0)] dtype: i64) -> Gd<Self> {
        Self::make("Tensor.eye", || {
            Value::eye(convert::count("n", n)?)?.converted(convert::dtype(dtype)?)
        })
    }

    /// Makes the vector `start`, `start + step` and so on, stopping before `end`.
    #[func]
    fn arange(
        start: f64,
        end: f64,
        #[opt(default = 1.0)] step: f64,
        #[opt(default = 0)] dtype: i64,
    ) -> Gd<Self> {
        Self::make("Tensor.arange", || Value::arange(start, end, step, convert::dtype(dtype)?))
    }

    /// Makes a vector of `count` evenly spaced values. The first is `start` and the last is `end`.
    #[func]
    fn linspace(start: f64, end: f64, count: i64, #[opt(default = 0)] dtype: i64) -> Gd<Self> {
        Self::make("Tensor.linspace", || {
            Value::linspace(start, end, convert::count("count", count)?, convert::dtype(dtype)?)
        })
    }

    /// Returns zeros of this tensor's shape and dtype, on its device.
    #[func]
    fn zeros_like(&self) -> Gd<Self> {
        self.derive("Tensor.zeros_like", Value::zeros_like)
    }

    /// Returns ones of this tensor's shape and dtype, on its device.
    #[func]
    fn ones_like(&self) -> Gd<Self> {
        self.derive("Tensor.ones_like", |own| own.full_beside(own.shape(), 1.0))
    }

    /// Like [method rand], with this tensor's shape.
    #[func]
    fn rand_like(&self) -> Gd<Self> {
        self.derive("Tensor.rand_like", |own| own.drawn_like(Value::rand))
    }

    /// Like [method randn], with this tensor's shape.
    #[func]
    fn randn_like(&self) -> Gd<Self> {
        self.derive("Tensor.randn_like", |own| own.drawn_like(Value::randn))
    }
}
