//! Buffers, kernels and submissions on a GPU. It knows nothing of tensors.
//!
//! Calls only record commands. They are submitted when a result is read, or once enough have gathered.

#![forbid(unsafe_code)]

#[cfg(not(feature = "wgpu"))]
mod absent;
#[cfg(feature = "wgpu")]
mod present;

#[cfg(not(feature = "wgpu"))]
pub use absent::{Buffer, Gpu, Reading, adapters, shut_down};
#[cfg(feature = "wgpu")]
pub use present::{Buffer, Gpu, Reading, adapters, shut_down};

pub type Result<T> = std::result::Result<T, Failure>;

/// The threads in a kernel's workgroup.
pub const GROUP: usize = 256;
/// The words in a kernel's uniform. The first is the number of the dispatch's first workgroup.
pub const WORDS: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    /// The driver's reason. Only the first call that meets a loss gets it.
    Lost(Option<String>),
    /// The bytes that were asked for.
    Full(u64),
    /// The bytes that were asked for, and the most that one buffer can have.
    TooLarge([u64; 2]),
    Refused(String),
}

/// Best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Discrete,
    Integrated,
    Other,
    /// A program that imitates a GPU on the CPU.
    Software,
}

#[derive(Clone, Debug)]
pub struct Info {
    pub name: String,
    pub driver: String,
    pub backend: &'static str,
    pub kind: Kind,
    pub max_buffer_bytes: u64,
    pub shared_bytes: u32,
    pub has_int64: bool,
    pub has_float64: bool,
}

/// One run of a kernel, whose entry point is `main`.
pub struct Dispatch<'a> {
    /// WGSL: what many kernels share, and then its own part, which alone identifies it.
    pub source: (&'a [&'static str], &'a str),
    /// For the bindings from 1 on, each with whether the kernel writes it.
    pub buffers: &'a [(&'a Buffer, bool)],
    /// The uniform at binding 0, from its second word on.
    pub words: &'a [u32],
    pub groups: usize,
    /// About how many multiplications one workgroup is worth.
    pub work: u64,
}

/// What a GPU has been given since it was opened.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub dispatches: u64,
    pub submissions: u64,
    pub reads: u64,
    /// What its buffers take now, the idle ones included.
    pub bytes: u64,
}
