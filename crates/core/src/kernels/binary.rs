//! Functions of two operands.

use super::{Element, Number, Truth, zip_into};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    /// Of floats only.
    Div,
    Pow,
    Minimum,
    Maximum,
}

impl Binary {
    pub fn name(self) -> &'static str {
        ["add", "sub", "mul", "div", "pow", "minimum", "maximum"][self as usize]
    }

    pub fn apply<T: Number>(self, operands: [&[T]; 2], out: &mut [T]) {
        match self {
            Self::Add => zip_into(operands, out, T::plus),
            Self::Sub => zip_into(operands, out, T::minus),
            Self::Mul => zip_into(operands, out, T::times),
            Self::Div => zip_into(operands, out, |a, b| a / b),
            Self::Pow => T::powers(operands, out),
            Self::Minimum => zip_into(operands, out, T::smaller),
            Self::Maximum => zip_into(operands, out, T::larger),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
}

impl Comparison {
    pub fn apply<T: Element>(self, [a, b]: [&[T]; 2], out: &mut [Truth]) {
        match self {
            Self::Less => zip_into([a, b], out, |a, b| Truth::from(a < b)),
            Self::LessOrEqual => zip_into([a, b], out, |a, b| Truth::from(a <= b)),
            Self::Greater => Self::Less.apply([b, a], out),
            Self::GreaterOrEqual => Self::LessOrEqual.apply([b, a], out),
            Self::Equal => zip_into([a, b], out, |a, b| Truth::from(a == b)),
            Self::NotEqual => zip_into([a, b], out, |a, b| Truth::from(a != b)),
        }
    }
}
