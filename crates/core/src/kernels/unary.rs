//! Functions of one operand, each beside its derivative.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use super::{Real, update, update_with};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unary {
    Neg,
    Abs,
    Sign,
    Square,
    Sqrt,
    Exp,
    Log,
    Sin,
    Cos,
    Floor,
    Round,
    Clamp { low: f64, high: f64 },
    Sigmoid,
    Tanh,
    Relu,
    LeakyRelu { slope: f64 },
    Elu,
    Gelu,
    Silu,
    Softplus,
}

/// What to do with the slices: evaluate in place, or turn a gradient into the operand's.
enum Pass<'a, T> {
    Forward(&'a mut [T]),
    Backward(&'a mut [T], &'a [T]),
}

impl Unary {
    pub fn name(self) -> &'static str {
        match self {
            Self::Neg => "neg",
            Self::Abs => "abs",
            Self::Sign => "sign",
            Self::Square => "square",
            Self::Sqrt => "sqrt",
            Self::Exp => "exp",
            Self::Log => "log",
            Self::Sin => "sin",
            Self::Cos => "cos",
            Self::Floor => "floor",
            Self::Round => "round",
            Self::Clamp { .. } => "clamp",
            Self::Sigmoid => "sigmoid",
            Self::Tanh => "tanh",
            Self::Relu => "relu",
            Self::LeakyRelu { .. } => "leaky_relu",
            Self::Elu => "elu",
            Self::Gelu => "gelu",
            Self::Silu => "silu",
            Self::Softplus => "softplus",
        }
    }

    /// Whether the derivative is written in terms of the result, so the operand need not be kept.
    pub fn derives_from_result(self) -> bool {
        matches!(self, Self::Sqrt | Self::Exp | Self::Sigmoid | Self::Tanh | Self::Relu | Self::Elu)
    }

    pub fn apply<T: Real>(self, values: &mut [T]) {
        self.run(Pass::Forward(values));
    }

    /// Multiplies `gradients` by the derivative. `kept` is as `derives_from_result` says.
    pub fn backpropagate<T: Real>(self, gradients: &mut [T], kept: &[T]) {
        self.run(Pass::Backward(gradients, kept));
    }

    fn run<T: Real>(self, pass: Pass<T>) {
        // A choice between the old value and a new one would compile to a masked store, which is
        // very slow on AMD. Multiplying by a 1 that the compiler cannot see prevents that.
        let hidden_one = std::hint::black_box(T::one());
        macro_rules! rule {
            (|$x:ident| $value:expr, $($derivative:tt)+) => {
                rule!(sliced |values| update(values, #[inline(always)] move |$x: T| $value * hidden_one),
                    $($derivative)+)
            };
            (sliced $forward:expr, |$g:tt, $kept:tt| $gradient:expr) => {
                match pass {
                    Pass::Forward(values) => $forward(values),
                    Pass::Backward(gradients, kept) => {
                        update_with(gradients, kept, #[inline(always)] move |$g, $kept| $gradient * hidden_one)
                    }
                }
            };
        }
        let (zero, one) = (T::zero(), T::one());
        match self {
            Self::Neg => rule!(|x| -x, |g, _| -g),
            Self::Abs => rule!(|x| x.abs(), |g, x| g * sign(x)),
            Self::Sign => rule!(|x| sign(x), |_, _| zero),
            Self::Square => rule!(|x| x * x, |g, x| g * (x + x)),
            Self::Sqrt => rule!(|x| x.sqrt(), |g, y| g / (y + y)),
            Self::Exp => rule!(|x| x.exponential(), |g, y| g * y),
            Self::Log => rule!(|x| x.logarithm(), |g, x| g / x),
            Self::Sin => wave(pass, T::sines, T::cosines, one),
            Self::Cos => wave(pass, T::cosines, T::sines, -one),
            Self::Floor => rule!(|x| x.floor(), |_, _| zero),
            Self::Round => rule!(|x| x.nearest_even(), |_, _| zero),
            Self::Clamp { low, high } => {
                let (low, high) = (T::from_f64(low), T::from_f64(high));
                rule!(|x| x.larger(low).smaller(high), |g, x| only((x >= low) & (x <= high), g))
            }
            Self::Sigmoid => rule!(|x| x.sigmoid(), |g, y| g * y * (one - y)),
            Self::Tanh => rule!(sliced T::hyperbolic_tangents, |g, y| g * (one - y * y)),
            Self::Relu => rule!(|x| if x < zero { zero } else { x }, |g, y| only(y > zero, g)),
            Self::LeakyRelu { slope } => {
                let slope = T::from_f64(slope);
                let slope_at = move |x: T| if x > zero { one } else { slope };
                rule!(|x| x * slope_at(x), |g, x| g * slope_at(x))
            }
            Self::Elu => rule!(|x| elu(x), |g, y| g * one.smaller(y + one)),
            Self::Gelu => rule!(|x| x * normal_cdf(x), |g, x| g * gelu_slope(x)),
            Self::Silu => rule!(|x| x * x.sigmoid(), |g, x| g * silu_slope(x)),
            Self::Softplus => rule!(|x| softplus(x), |g, x| g * x.sigmoid()),
        }
    }
}

fn wave<T: Real>(pass: Pass<T>, value: fn(&mut [T]), slope: fn(&mut [T]), sign: T) {
    const CHUNK: usize = 256;
    match pass {
        Pass::Forward(values) => value(values),
        Pass::Backward(gradients, angles) => {
            let mut slopes = [T::zero(); CHUNK];
            for (gradients, angles) in gradients.chunks_mut(CHUNK).zip(angles.chunks(CHUNK)) {
                let slopes = &mut slopes[..angles.len()];
                slopes.copy_from_slice(angles);
                slope(slopes);
                update_with(gradients, slopes, move |g, slope| g * slope * sign);
            }
        }
    }
}

#[inline(always)]
fn only<T: Real>(condition: bool, value: T) -> T {
    if condition { value } else { T::zero() }
}

#[inline(always)]
fn sign<T: Real>(x: T) -> T {
    only(x > T::zero(), T::one()) - only(x < T::zero(), T::one())
}

#[inline(always)]
fn elu<T: Real>(x: T) -> T {
    let curved = x.exponential_minus_one();
    if x > T::zero() { x } else { curved }
}

#[inline(always)]
fn normal_cdf<T: Real>(x: T) -> T {
    T::from_f64(0.5) * (x * T::from_f64(-FRAC_1_SQRT_2)).erfc()
}

#[inline(always)]
fn gelu_slope<T: Real>(x: T) -> T {
    let peak = T::from_f64(0.5 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2);
    normal_cdf(x) + x * peak * (T::from_f64(-0.5) * x * x).exponential()
}

#[inline(always)]
fn silu_slope<T: Real>(x: T) -> T {
    let gate = x.sigmoid();
    gate * (T::one() + x * (T::one() - gate))
}

/// ln(1 + eˣ), arranged so that a large x cannot overflow and a small sum keeps its digits.
#[inline(always)]
fn softplus<T: Real>(x: T) -> T {
    let small = (-x.abs()).exponential();
    let sum = T::one() + small;
    x.larger(T::zero()) + (sum.logarithm() - ((sum - T::one()) - small) / sum)
}
