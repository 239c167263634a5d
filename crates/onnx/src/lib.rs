//! Reads, runs and writes ONNX files. A graph that is a chain of Noggin's layers runs on Noggin's
//! kernels, and any other on `rten`.

#![deny(unsafe_code)]

mod chain;
mod constant;
pub mod export;
pub mod external;
mod model;
mod outline;
pub mod policy;
mod port;
mod proto;
mod rewrite;
mod runtime;
mod workers;

pub use model::Model;
pub use outline::NodeOutline;
pub use port::{Port, Size};
pub use workers::shut_down;
