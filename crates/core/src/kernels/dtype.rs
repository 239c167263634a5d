//! The dtypes, how they promote, and the way from one to its Rust type.
//!
//! `describe` and the macros name every dtype, so a new one does not compile until each has an answer.

use std::fmt;

use crate::{Error, error};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DType {
    Bool,
    UInt8,
    Int8,
    UInt16,
    Int16,
    UInt32,
    Int32,
    UInt64,
    Int64,
    Float16,
    BFloat16,
    Float32,
    Float64,
    Complex64,
    Complex128,
}

/// Each holds the values of those before it, more or less.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Bool,
    Unsigned,
    Signed,
    Float,
    Complex,
}

use DType::*;

impl DType {
    /// In the order of the `Tensor` class's constants.
    pub const ALL: [Self; 15] = [
        Float32, Float64, Int64, Bool, UInt8, Int8, UInt16, Int16, UInt32, Int32, UInt64, Float16,
        BFloat16, Complex64, Complex128,
    ];

    #[inline]
    const fn describe(self) -> (Kind, usize) {
        match self {
            Bool => (Kind::Bool, 1),
            UInt8 => (Kind::Unsigned, 1),
            UInt16 => (Kind::Unsigned, 2),
            UInt32 => (Kind::Unsigned, 4),
            UInt64 => (Kind::Unsigned, 8),
            Int8 => (Kind::Signed, 1),
            Int16 => (Kind::Signed, 2),
            Int32 => (Kind::Signed, 4),
            Int64 => (Kind::Signed, 8),
            Float16 | BFloat16 => (Kind::Float, 2),
            Float32 => (Kind::Float, 4),
            Float64 => (Kind::Float, 8),
            Complex64 => (Kind::Complex, 8),
            Complex128 => (Kind::Complex, 16),
        }
    }

    #[inline]
    fn kind(self) -> Kind {
        self.describe().0
    }

    #[inline]
    pub fn bytes(self) -> usize {
        self.describe().1
    }

    #[inline]
    pub fn is_integer(self) -> bool {
        matches!(self.kind(), Kind::Unsigned | Kind::Signed)
    }

    #[inline]
    pub fn is_unsigned(self) -> bool {
        self.kind() <= Kind::Unsigned
    }

    #[inline]
    pub fn is_float(self) -> bool {
        self.kind() == Kind::Float
    }

    /// Such floats are computed in 32 bits, and each result is rounded.
    #[inline]
    pub fn is_half(self) -> bool {
        self.describe() == (Kind::Float, 2)
    }

    #[inline]
    pub fn is_complex(self) -> bool {
        self.kind() == Kind::Complex
    }

    /// Whether it is a float or complex, and so can have a gradient.
    #[inline]
    pub fn has_fractions(self) -> bool {
        self.kind() >= Kind::Float
    }

    /// The least and the greatest value of an integer type.
    pub fn range(self) -> [i128; 2] {
        let count = 1_i128 << (8 * self.bytes().min(8));
        if self.is_unsigned() { [0, count - 1] } else { [-count / 2, count / 2 - 1] }
    }

    /// The dtype of a result that mixes the two, as in PyTorch's `promote_types` and, for the
    /// unsigned types that it has no rule for, in NumPy's.
    #[inline]
    pub fn promote(self, other: Self) -> Self {
        if self == other { self } else { self.promote_unequal(other) }
    }

    fn promote_unequal(self, other: Self) -> Self {
        let (low, high) =
            if self.describe() < other.describe() { (self, other) } else { (other, self) };
        match (low, high.kind()) {
            (Float16 | BFloat16, _) if high.is_half() => Float32,
            (UInt64, Kind::Signed) => Float64,
            (UInt32, Kind::Signed) => Int64,
            (UInt16, Kind::Signed) => high.promote(Int32),
            (UInt8, Kind::Signed) => high.promote(Int16),
            (UInt32 | UInt64 | Float64, Kind::Complex) => Complex128,
            _ => high,
        }
    }

    /// `promote` with an operand that counts only if it is of a higher kind, as a plain number does.
    pub fn promote_weakly(self, weak: Self) -> Self {
        let rank = |dtype: Self| if dtype.is_integer() { Kind::Signed } else { dtype.kind() };
        match rank(weak) > rank(self) {
            true if self.is_float() => self.complex(),
            true => weak,
            false => self,
        }
    }

    /// The dtype of a result that may have a fraction.
    #[inline]
    pub fn or_float(self) -> Self {
        if self.has_fractions() { self } else { Float32 }
    }

    /// The dtype to do arithmetic in, which bools have none of.
    #[inline]
    pub fn or_integer(self) -> Self {
        if self == Bool { Int64 } else { self }
    }

    /// The dtype that sums and comparisons are made in.
    #[inline]
    pub fn wide(self) -> Self {
        match self {
            Float16 | BFloat16 => Float32,
            _ if self == UInt64 || self.has_fractions() => self,
            _ => Int64,
        }
    }

    /// The dtype of each part of a complex number. Any other dtype stays.
    #[inline]
    pub fn real(self) -> Self {
        match self {
            Complex64 => Float32,
            Complex128 => Float64,
            other => other,
        }
    }

    pub fn complex(self) -> Self {
        if self.real() == Float64 { Complex128 } else { Complex64 }
    }

    #[cold]
    pub fn is_not(self, needed: &str) -> Error {
        match self.is_complex() {
            true => error!("got a tensor of dtype {self}; take its real(), imag() or abs() first"),
            false => error!("got a tensor of dtype {self}; cast it to {needed} first"),
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_uppercase())
    }
}

/// Evaluates `$body` with `$T` as the Rust type of a dtype. For a complex one, which has none, the
/// enclosing function returns an error.
#[macro_export]
macro_rules! with_element {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::match_dtype!(
            $dtype, $T => $body; Bool: $crate::kernels::Truth, UInt8: u8, Int8: i8, UInt16: u16,
            Int16: i16, UInt32: u32, Int32: i32, UInt64: u64, Int64: i64,
            Float16: $crate::kernels::f16, BFloat16: $crate::kernels::bf16, Float32: f32, Float64: f64;
            Complex64 | Complex128 => "a real type"
        )
    };
}

/// Like `with_element`, for the dtypes that have arithmetic of their own.
#[macro_export]
macro_rules! with_number {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::match_dtype!(
            $dtype, $T => $body; UInt8: u8, Int8: i8, UInt16: u16, Int16: i16, UInt32: u32,
            Int32: i32, UInt64: u64, Int64: i64, Float32: f32, Float64: f64;
            Bool | Float16 | BFloat16 | Complex64 | Complex128 => "an integer type or FLOAT32"
        )
    };
}

/// Like `with_element`, for the `wide` dtypes.
#[macro_export]
macro_rules! with_wide {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::match_dtype!(
            $dtype, $T => $body; UInt64: u64, Int64: i64, Float32: f32, Float64: f64;
            Bool | UInt8 | Int8 | UInt16 | Int16 | UInt32 | Int32 | Float16 | BFloat16 | Complex64
                | Complex128 => "INT64 or FLOAT32"
        )
    };
}

/// Like `with_element`, for `f32` and `f64`.
#[macro_export]
macro_rules! with_real {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::match_dtype!(
            $dtype, $T => $body; Float32: f32, Float64: f64;
            Bool | UInt8 | Int8 | UInt16 | Int16 | UInt32 | Int32 | UInt64 | Int64 | Float16
                | BFloat16 | Complex64 | Complex128 => "FLOAT32 or FLOAT64"
        )
    };
}

/// Evaluates `$body` with `$T` as some type of a dtype's size, for work that only moves values.
#[macro_export]
macro_rules! with_bits {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::match_dtype!(
            $dtype, $T => $body; Bool | UInt8 | Int8: u8, UInt16 | Int16 | Float16 | BFloat16: u16,
            UInt32 | Int32 | Float32: u32, UInt64 | Int64 | Float64 | Complex64: u64,
            Complex128: [u64; 2]
        )
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! match_dtype {
    (
        $dtype:expr, $T:ident => $body:expr; $($($Taken:ident)|+: $Type:ty),+
        $(; $($Refused:ident)|+ => $needed:literal)?
    ) => {
        match $dtype {
            $($($crate::DType::$Taken)|+ => {
                type $T = $Type;
                $body
            })+
            $($(refused @ $crate::DType::$Refused)|+ => return Err(refused.is_not($needed)),)?
        }
    };
}

#[cfg(test)]
mod tests {
    use super::DType::{self, *};
    use crate::{Result, Tensor};

    #[test]
    fn promotion_does_not_depend_on_the_order_of_the_operands() {
        for a in DType::ALL {
            assert_eq!((a.promote(a), a.promote(Bool)), (a, a));
            DType::ALL.into_iter().for_each(|b| assert_eq!(a.promote(b), b.promote(a)));
        }
    }

    #[test]
    fn a_float_kernel_refuses_other_dtypes_and_leaves_their_values() -> Result<()> {
        let mut whole = Tensor::vector(&[3_i64, 4])?;
        let error = whole.scale_in_place(0.5).unwrap_err().to_string();
        assert!(error.contains("INT64"), "{error}");
        assert_eq!(whole.values::<i64>(), [3, 4]);
        Ok(())
    }
}
