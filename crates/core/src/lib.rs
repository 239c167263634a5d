//! Everything numerical in Noggin. It knows nothing of Godot.

#![deny(unsafe_code)]

mod deep_drop;
pub mod device;
pub mod diagram;
mod error;
pub mod evolution;
pub mod formats;
pub mod job;
#[allow(unsafe_code)]
pub mod kernels;
pub mod limits;
pub mod nn;
pub mod random;
pub mod slices;
pub mod table;
pub mod tensor;
pub mod threads;

pub use deep_drop::deep_drop;
pub use device::Device;
pub use error::{Error, ErrorKind, Result};
pub use kernels::DType;
pub use tensor::{Tensor, Variable};
