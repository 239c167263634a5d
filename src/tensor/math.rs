//! Arithmetic, activations and products.

use godot::prelude::*;
use noggin_core::kernels::{Binary, Unary};
use noggin_core::tensor::Op;
use noggin_core::{Tensor as Value, bail};

use super::{Operand, Tensor, apply};
use crate::convert::{self, Optional};
use crate::report::attempt;

impl Tensor {
    fn unary(&self, call: &'static str, op: Unary) -> Gd<Self> {
        attempt(call, || apply(call, &[Operand::of(self)?], Op::Unary(op)))
    }

    pub fn binary(&self, call: &'static str, op: Binary, other: &Variant) -> Gd<Self> {
        self.pair(call, other, Op::Binary(op))
    }
}

#[godot_api(secondary)]
impl Tensor {
    /// Returns this tensor plus `other`.
    #[func]
    fn add(&self, other: Variant) -> Gd<Self> {
        self.binary("Tensor.add", Binary::Add, &other)
    }

    /// Returns this tensor minus `other`.
    #[func]
    fn sub(&self, other: Variant) -> Gd<Self> {
        self.binary("Tensor.sub", Binary::Sub, &other)
    }

    /// Returns this tensor times `other`, element by element.
    #[func]
    fn mul(&self, other: Variant) -> Gd<Self> {
        self.binary("Tensor.mul", Binary::Mul, &other)
    }

    /// Returns this tensor divided by `other`. Integers give floats.
    #[func]
    fn div(&self, other: Variant) -> Gd<Self> {
        self.binary("Tensor.div", Binary::Div, &other)
    }

    /// Returns each value raised to the power `other`.
    #[func]
    fn pow(&self, other: Variant) -> Gd<Self> {
        self.binary("Tensor.pow", Binary::Pow, &other)
    }

    /// Returns the smaller of this tensor and `other`, element by element.
    #[func]
    fn minimum(&self, other: Variant) -> Gd<Self> {
        self.binary("Tensor.minimum", Binary::Minimum, &other)
    }

    /// Returns the larger of this tensor and `other`, element by element.
    #[func]
    fn maximum(&self, other: Variant) -> Gd<Self> {
        self.binary("Tensor.maximum", Binary::Maximum, &other)
    }

    /// Returns each value negated.
    #[func]
    fn neg(&self) -> Gd<Self> {
        self.unary("Tensor.neg", Unary::Neg)
    }

    /// Returns each value without its sign.
    #[func]
    fn abs(&self) -> Gd<Self> {
        self.unary("Tensor.abs", Unary::Abs)
    }

    /// Returns -1, 0 or 1 for each value.
    #[func]
    fn sign(&self) -> Gd<Self> {
        self.unary("Tensor.sign", Unary::Sign)
    }

    /// Returns each value times itself.
    #[func]
    fn square(&self) -> Gd<Self> {
        self.unary("Tensor.square", Unary::Square)
    }

    /// Returns the square root of each value.
    #[func]
    fn sqrt(&self) -> Gd<Self> {
        self.unary("Tensor.sqrt", Unary::Sqrt)
    }

    /// Returns e to the power of each value.
    #[func]
    fn exp(&self) -> Gd<Self> {
        self.unary("Tensor.exp", Unary::Exp)
    }

    /// Returns the natural logarithm of each value.
    #[func]
    fn log(&self) -> Gd<Self> {
        self.unary("Tensor.log", Unary::Log)
    }

    /// Returns the sine of each value, in radians.
    #[func]
    fn sin(&self) -> Gd<Self> {
        self.unary("Tensor.sin", Unary::Sin)
    }

    /// Returns the cosine of each value, in radians.
    #[func]
    fn cos(&self) -> Gd<Self> {
        self.unary("Tensor.cos", Unary::Cos)
    }

    /// Returns each value rounded down.
    #[func]
    fn floor(&self) -> Gd<Self> {
        self.unary("Tensor.floor", Unary::Floor)
    }

    /// Returns each value rounded to the nearest whole number; halves go to the even one.
    #[func]
    fn round(&self) -> Gd<Self> {
        self.unary("Tensor.round", Unary::Round)
    }

    /// Returns `1 / (1 + exp(-x))` of each value.
    #[func]
    fn sigmoid(&self) -> Gd<Self> {
        self.unary("Tensor.sigmoid", Unary::Sigmoid)
    }

    /// Returns the hyperbolic tangent of each value.
    #[func]
    fn tanh(&self) -> Gd<Self> {
        self.unary("Tensor.tanh", Unary::Tanh)
    }

    /// Returns each value, or 0 where it is negative.
    #[func]
    fn relu(&self) -> Gd<Self> {
        self.unary("Tensor.relu", Unary::Relu)
    }

    /// Returns each value, or `exp(x) - 1` where it is negative.
    #[func]
    fn elu(&self) -> Gd<Self> {
        self.unary("Tensor.elu", Unary::Elu)
    }

    /// Returns a smooth form of [method relu]: each value, times the chance that a draw of
    /// [method randn] is below it.
    #[func]
    fn gelu(&self) -> Gd<Self> {
        self.unary("Tensor.gelu", Unary::Gelu)
    }

    /// Returns each value times its sigmoid.
    #[func]
    fn silu(&self) -> Gd<Self> {
        self.unary("Tensor.silu", Unary::Silu)
    }

    /// Returns `log(1 + exp(x))` of each value, without overflow.
    #[func]
    fn softplus(&self) -> Gd<Self> {
        self.unary("Tensor.softplus", Unary::Softplus)
    }

    /// Returns each value, or `slope` times it where it is negative.
    #[func]
    fn leaky_relu(&self, #[opt(default = 0.01)] slope: f64) -> Gd<Self> {
        self.unary("Tensor.leaky_relu", Unary::LeakyRelu { slope })
    }

    /// Returns each value limited to the range from `low` to `high`. Either may be infinite.
    #[func]
    fn clamp(&self, low: f64, high: f64) -> Gd<Self> {
        self.unary("Tensor.clamp", Unary::Clamp { low, high })
    }

    /// Turns scores into probabilities that sum to 1 along `axis`. A higher score gets a higher
    /// probability.
    #[func]
    fn softmax(&self, #[opt(default = -1)] axis: i64) -> Gd<Self> {
        self.derive("Tensor.softmax", move |own| own.softmax(axis))
    }

    /// Returns the logarithm of [method softmax]. It stays finite even where a probability would
    /// round to 0.
    #[func]
    fn log_softmax(&self, #[opt(default = -1)] axis: i64) -> Gd<Self> {
        self.derive("Tensor.log_softmax", move |own| own.log_softmax(axis))
    }

    /// Returns the matrix product: shape `[n, k]` times `[k, m]` gives `[n, m]`. Either side may be
    /// a vector, or a batch of matrices.
    #[func]
    fn matmul(&self, other: Variant) -> Gd<Self> {
        self.pair("Tensor.matmul", &other, Op::other(|x| x[0].matmul(&x[1])))
    }

    /// Returns the dot product of two vectors.
    #[func]
    fn dot(&self, other: Variant) -> Gd<Self> {
        self.pair("Tensor.dot", &other, Op::other(|x| x[0].dot(&x[1])))
    }

    /// Returns `op(alpha_a * a, alpha_b * b) + beta * c`, in one pass over memory. `op` is `"+"`,
    /// `"-"`, `"*"`, `"/"`, `"min"` or `"max"`.
    #[func]
    fn combine(
        op: GString,
        a: Variant,
        b: Variant,
        #[opt(default = 1.0)] alpha_a: f64,
        #[opt(default = 1.0)] alpha_b: f64,
        #[opt(default = Optional::default())] c: Optional,
        #[opt(default = 0.0)] beta: f64,
    ) -> Gd<Self> {
        attempt("Tensor.combine", || {
            let op = match op.to_string().trim().to_lowercase().as_str() {
                "+" => Binary::Add,
                "-" => Binary::Sub,
                "*" => Binary::Mul,
                "/" => Binary::Div,
                "min" => Binary::Minimum,
                "max" => Binary::Maximum,
                _ => bail!("got the op \"{op}\"; use +, -, *, /, min or max"),
            };
            let a = Operand::from(&a, convert::operand)?;
            let (b, c) = (a.partner(&b)?, c.given().map(|c| a.partner(c)).transpose()?);
            let weights = [alpha_a, alpha_b, beta];
            let op = Op::other(move |x| Value::combine(op, [&x[0], &x[1]], x.get(2), weights));
            apply("Tensor.combine", &Vec::from_iter([a, b].into_iter().chain(c)), op)
        })
    }
}
