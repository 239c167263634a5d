//! The cell through which gdext lends an object to each call.
//!
//! gdext's threaded cell signals a condition variable, a system call, on every `&self` call, and
//! its blocking can fail under contention. This one has the same interface over a reader-writer
//! lock: an uncontended call costs two atomic operations.

pub mod blocking;

/// What gdext asks for in a build without threads, where this cell never has to wait.
pub use blocking as panicking;
