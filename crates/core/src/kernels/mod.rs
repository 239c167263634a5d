//! Loops over slices, in SIMD, picked at run time. The only unsafe code in the core.

mod binary;
mod buffer;
mod cache;
mod dtype;
mod element;
mod integer;
mod isa;
mod math;
mod peak;
pub mod product;
mod quantized;
pub mod reduce;
mod transpose;
mod unary;

pub use binary::{Binary, Comparison};
pub use buffer::Buffer;
pub use cache::has_large_caches;
pub use dtype::DType;
pub use element::{Element, Number, Real, Truth};
pub use half::{bf16, f16};
pub use integer::IntegerMatrix;
pub use isa::{Arithmetic, Isa, update, update_with, vectorized, vectorized_with, zip_into};
pub use peak::multiply_add_burst;
pub use quantized::{LARGEST_BYTE, QuantizedLinear};
pub use transpose::transpose;
pub use unary::Unary;
