//! What the fuzzers share: changes that keep a file well-formed, and uses of what has loaded.

pub mod mutate;
pub mod uses;
