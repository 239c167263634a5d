//! Ops on tensors. Each keeps its forward pass, its derivative and its test together.

mod arithmetic;
mod batch_norm;
mod compare;
mod complex;
mod convolution;
mod edit;
pub(super) mod elementwise;
mod fourier;
mod index;
mod join;
mod linear;
mod matmul;
mod patches;
mod pool;
mod recurrent;
mod reduce;
mod shape;
mod softmax;
mod unary;

pub use compare::Logical;
pub use recurrent::Cell;
pub use reduce::Reduction;
