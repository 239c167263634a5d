//! The ops' kernels for a GPU, written as WGSL for the operands at hand. Shapes are given to a kernel
//! as numbers, so one serves every size.
//!
//! There are two forms: a [`Pass`] has a thread for each value, and a [`Product`] works in tiles.
//! Given outlines, both check their operands and run nothing.

mod elementwise;
mod fold;
mod fourier;
mod index;
mod kernel;
mod pass;
mod product;
mod wgsl;

pub use elementwise::{binary, combine, compare, convert, copy, map, polar, through, unary};
pub use fold::{Fold, arg_extreme, softmax};
pub use fourier::fourier;
pub use index::{gather, one_hot, scatter, spread};
pub use kernel::Kernel;
pub use pass::Pass;
pub use product::{Matrix, Product, matmul};
