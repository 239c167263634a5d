//! The Rust types behind the dtypes, and the arithmetic that kernels need of them.

use std::fmt;
use std::ops::{Add, Mul, Sub};

use half::{bf16, f16};

use super::{DType, math};

pub trait Element: bytemuck::Pod + PartialOrd + Default + fmt::Debug + Send + Sync {
    const DTYPE: DType;

    fn from_f64(value: f64) -> Self;
    fn from_i64(value: i64) -> Self;
    fn as_f64(self) -> f64;
    fn cast<Other: Element>(self) -> Other;

    #[inline(always)]
    fn is_unordered(self) -> bool {
        self.partial_cmp(&self).is_none()
    }

    /// Keeps a NaN from either side, as PyTorch does.
    #[inline(always)]
    fn larger(self, other: Self) -> Self {
        if (self > other) | self.is_unordered() { self } else { other }
    }

    #[inline(always)]
    fn smaller(self, other: Self) -> Self {
        if (self < other) | self.is_unordered() { self } else { other }
    }
}

/// A bool that any byte is valid for. It holds 0 or 1.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Truth(u8);

impl From<bool> for Truth {
    #[inline(always)]
    fn from(value: bool) -> Self {
        Self(value.into())
    }
}

impl Truth {
    #[inline(always)]
    pub fn holds(self) -> bool {
        self.0 != 0
    }
}

impl fmt::Debug for Truth {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.holds().fmt(formatter)
    }
}

/// Each row has the ways from an f64 and from an i64, and then those to an f64 and to `$Other`.
macro_rules! elements {
    (|$x:ident, $Other:ident| $($T:ty, $dtype:ident: $from_f64:expr, $from_i64:expr, $as_f64:expr, $cast:expr;)*) => {
        $(#[allow(clippy::unnecessary_cast)]
        impl Element for $T {
            const DTYPE: DType = DType::$dtype;

            #[inline(always)]
            fn from_f64($x: f64) -> Self {
                $from_f64
            }

            #[inline(always)]
            fn from_i64($x: i64) -> Self {
                $from_i64
            }

            #[inline(always)]
            fn as_f64(self) -> f64 {
                let $x = self;
                $as_f64
            }

            #[inline(always)]
            fn cast<$Other: Element>(self) -> $Other {
                let $x = self;
                $cast
            }
        })*
    };
}

// As in PyTorch, a float becomes a whole number that then wraps, and a half by way of an f32.
elements! { |x, Other|
    f32, Float32: x as f32, x as f32, x.into(), Other::from_f64(x.into());
    f64, Float64: x, x as f64, x, Other::from_f64(x);
    f16, Float16: Self::from_f32(x as f32), Self::from_f32(x as f32), x.into(), x.to_f32().cast();
    bf16, BFloat16: Self::from_f32(x as f32), Self::from_f32(x as f32), x.into(), x.to_f32().cast();
    Truth, Bool: (x != 0.0).into(), (x != 0).into(), x.0.into(), Other::from_i64(x.0.into());
    u8, UInt8: x as i64 as u8, x as u8, x.into(), Other::from_i64(x.into());
    i8, Int8: x as i64 as i8, x as i8, x.into(), Other::from_i64(x.into());
    u16, UInt16: x as i64 as u16, x as u16, x.into(), Other::from_i64(x.into());
    i16, Int16: x as i64 as i16, x as i16, x.into(), Other::from_i64(x.into());
    u32, UInt32: x as i64 as u32, x as u32, x.into(), Other::from_i64(x.into());
    i32, Int32: x as i64 as i32, x as i32, x.into(), Other::from_i64(x.into());
    i64, Int64: x as i64, x, x as f64, Other::from_i64(x);
    u64, UInt64: if x < 0.0 { x as i64 as u64 } else { x as u64 }, x as u64, x as f64,
        if Other::DTYPE.is_float() { Other::from_f64(x as f64) } else { Other::from_i64(x as i64) };
}

/// Arithmetic that wraps for integers.
pub trait Number: Element + ndarray::LinalgScalar {
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn powers(operands: [&[Self]; 2], out: &mut [Self]);
}

macro_rules! number {
    ($T:ty, $add:ident, $sub:ident, $mul:ident, $powers:expr) => {
        impl Number for $T {
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.$add(other)
            }

            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.$sub(other)
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self.$mul(other)
            }

            fn powers(operands: [&[Self]; 2], out: &mut [Self]) {
                $powers(operands, out)
            }
        }
    };
}

number!(f32, add, sub, mul, math::powers);
number!(f64, add, sub, mul, |operands, out| super::zip_into(operands, out, f64::powf));

macro_rules! whole_numbers {
    ($($T:ty),*) => { $(number!($T, wrapping_add, wrapping_sub, wrapping_mul, whole_powers);)* };
}

whole_numbers!(u8, i8, u16, i16, u32, i32, u64, i64);

/// A negative exponent truncates toward zero, as in PyTorch.
fn whole_powers<T: Number>(operands: [&[T]; 2], out: &mut [T]) {
    super::zip_into(operands, out, |mut base, exponent| {
        let (mut power, mut bits) = (T::one(), exponent.cast::<u64>());
        if exponent < T::zero() && base.as_f64().abs() != 1.0 {
            return T::zero();
        }
        while bits > 0 {
            power = if bits & 1 == 1 { power.times(base) } else { power };
            (base, bits) = (base.times(base), bits >> 1);
        }
        power
    });
}

/// For f32 these have no branches or calls, so loops over them vectorize.
pub trait Real: Number + num_traits::Float {
    fn exponential(self) -> Self;
    fn exponential_minus_one(self) -> Self;
    fn logarithm(self) -> Self;
    fn erfc(self) -> Self;
    fn hyperbolic_tangent(self) -> Self;
    fn nearest_even(self) -> Self;
    fn hyperbolic_tangents(values: &mut [Self]);
    fn sines(values: &mut [Self]);
    fn cosines(values: &mut [Self]);

    #[inline(always)]
    fn sigmoid(self) -> Self {
        Self::one() / (Self::one() + (-self).exponential())
    }
}

macro_rules! real {
    ($T:ty; $($scalar:ident: $of_one:expr),*; $($sliced:ident: $of_many:expr),*) => {
        impl Real for $T {
            $(#[inline(always)]
            fn $scalar(self) -> Self {
                $of_one(self)
            })*

            $(fn $sliced(values: &mut [Self]) {
                $of_many(values)
            })*
        }
    };
}

real!(f32;
    exponential: math::exp, exponential_minus_one: math::exp_m1, logarithm: math::ln,
    erfc: math::erfc, hyperbolic_tangent: |x| math::tanh(super::Arithmetic::PLAIN, x), nearest_even: f32::round_ties_even;
    hyperbolic_tangents: math::tanhs, sines: math::sines, cosines: math::cosines
);

real!(f64;
    exponential: f64::exp, exponential_minus_one: f64::exp_m1, logarithm: f64::ln,
    erfc: libm::erfc, hyperbolic_tangent: f64::tanh, nearest_even: f64::round_ties_even;
    hyperbolic_tangents: |values| super::update(values, f64::tanh),
    sines: |values| super::update(values, f64::sin),
    cosines: |values| super::update(values, f64::cos)
);
