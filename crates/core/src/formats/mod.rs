//! Files, as bytes. None holds code.

mod archive;
pub mod gmind;
mod structure;
pub mod tensorboard;
pub mod tensors;
mod write;

pub use archive::{Archive, UserData};
pub use write::{AFTER_WRITING, write_atomically};
