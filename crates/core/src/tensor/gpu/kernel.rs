//! What every kernel has: its buffers, and the numbers that it is given.

use std::fmt::{self, Write};
use std::sync::atomic::Ordering::Relaxed;

use noggin_gpu::{Dispatch, GROUP, WORDS};
use smallvec::SmallVec;
use triomphe::Arc;

use super::wgsl::{self, type_of};
use crate::tensor::memory::{Memory, Remote, UNBOUNDED, held_as};
use crate::tensor::{Place, Tensor};
use crate::{DType, Device, Error, Result};

/// A `u32` that a kernel is given.
#[derive(Clone, Copy)]
pub struct Word(usize);

impl fmt::Display for Word {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "w[{}][{}]", self.0 / 4, self.0 % 4)
    }
}

/// The sizes and strides of some axes, outermost first.
pub type Axes = SmallVec<[(usize, usize); 4]>;

/// The same places in the same order, with as few axes as can be.
pub fn merged(axes: impl IntoIterator<Item = (usize, usize)>) -> Axes {
    let mut axes: Axes = axes.into_iter().filter(|(size, _)| *size != 1).collect();
    axes.dedup_by(|inner, outer| {
        let joins = outer.1 == inner.0.wrapping_mul(inner.1);
        if joins {
            *outer = (outer.0 * inner.0, inner.1);
        }
        joins
    });
    axes
}

struct Binding {
    remote: Arc<Remote>,
    element: &'static str,
    is_written: bool,
}

/// A failure is kept until `run`, so that the steps before need no checks.
pub struct Kernel {
    op: &'static str,
    pub(super) place: Place,
    bindings: SmallVec<[Binding; 6]>,
    words: Vec<u32>,
    failure: Option<Error>,
    /// Declarations, and then `main`.
    pub(super) text: String,
}

impl Kernel {
    pub fn new(op: &'static str, place: Place) -> Self {
        let (bindings, failure) = Default::default();
        let (words, text) = (Vec::with_capacity(32), String::with_capacity(1024));
        Self { op, place, bindings, words, failure, text }
    }

    pub fn require(&mut self, outcome: Result<()>) {
        self.failure = self.failure.take().or(outcome.err());
    }

    pub fn word(&mut self, value: usize) -> Word {
        self.words.push(value as u32);
        Word(self.words.len())
    }

    /// The name of `dtype` in WGSL.
    pub fn element(&mut self, dtype: DType) -> &'static str {
        self.require(self.place.check_holds(dtype));
        type_of(dtype)
    }

    /// An expression for the one value of a tensor on the CPU.
    pub fn constant(&mut self, single: &Tensor, dtype: DType) -> String {
        self.element(dtype);
        let held = single.converted(dtype).and_then(|value| value.converted(held_as(dtype)));
        let words = held.as_ref().map_or(&[][..], |held| bytemuck::cast_slice(held.bytes()));
        let words: SmallVec<[_; 4]> =
            words.iter().map(|it: &u32| self.word(*it as usize)).collect();
        self.require(held.map(drop));
        wgsl::from_words(&words, dtype)
    }

    pub fn float(&mut self, value: f64, dtype: DType) -> String {
        match dtype {
            DType::Float64 => {
                let words =
                    [0, 32].map(|shift| self.word((value.to_bits() >> shift) as u32 as usize));
                wgsl::from_words(&words, dtype)
            }
            _ => wgsl::from_words(&[self.word((value as f32).to_bits() as usize)], dtype),
        }
    }

    /// The name of the array that holds a tensor's storage.
    pub fn bind(&mut self, tensor: &Tensor, is_written: bool) -> String {
        let element = self.element(tensor.dtype);
        let Memory::Gpu(remote) = &tensor.memory else { return String::new() };
        let is_same = |it: &Binding| Arc::ptr_eq(&it.remote, remote) && it.element == element;
        let index = self.bindings.iter().position(is_same).unwrap_or_else(|| {
            self.bindings.push(Binding { remote: remote.clone(), element, is_written });
            self.bindings.len() - 1
        });
        if is_written {
            self.bindings[index].is_written = true;
            remote.bound.store(UNBOUNDED, Relaxed);
        }
        format!("b{index}")
    }

    /// Declares a function from a flat index along `axes` to an offset.
    pub fn declare_offsets(&mut self, name: &str, axes: &Axes) {
        let mut body = String::new();
        for (index, (size, stride)) in axes.iter().enumerate().rev() {
            let (size, stride) = (self.word(*size), self.word(*stride));
            let _ = match index {
                0 => write!(body, "sum += rest * {stride};"),
                _ => write!(body, "sum += rest % {size} * {stride}; rest /= {size};"),
            };
        }
        let _ = writeln!(
            self.text,
            "fn {name}(at: u32) -> u32 {{ var rest = at; var sum = 0u; {body} return sum; }}"
        );
    }

    /// Runs `body` in each thread, with its `group` and its `lane` in that. `work` is that of a group.
    pub fn run(self, body: &str, groups: usize, work: usize) -> Result<()> {
        let Self { op, place, bindings, words, failure, mut text } = self;
        let named = |error: Error| error.within(format_args!("{op} on {}", place.device));
        failure.map_or(Ok(()), |failure| Err(named(failure)))?;
        let Device::Gpu(gpu) = &place.device else { return Ok(()) };
        if place.is_outline || groups == 0 {
            return Ok(());
        }
        for (index, Binding { element, is_written, .. }) in bindings.iter().enumerate() {
            let (binding, access) = (index + 1, if *is_written { "read_write" } else { "read" });
            let _ = writeln!(
                text,
                "@group(0) @binding({binding}) var<storage, {access}> b{index}: array<{element}>;"
            );
        }
        let _ = write!(
            text,
            "@group(0) @binding(0) var<uniform> w: array<vec4u, {}>;
            @compute @workgroup_size({GROUP})
            fn main(@builtin(workgroup_id) local: vec3u, @builtin(local_invocation_index) lane: u32) {{
            let group = w[0][0] + local.x;\n{body}}}",
            WORDS / 4
        );
        let buffers: SmallVec<[_; 6]> =
            bindings.iter().map(|it| (&it.remote.buffer, it.is_written)).collect();
        let enabling = if gpu.info().has_float64 { "enable wgpu_f64;\n" } else { "" };
        let (source, work) = ((&[enabling, wgsl::FUNCTIONS][..], text.as_str()), work as u64);
        let dispatch = Dispatch { source, buffers: &buffers, words: &words, groups, work };
        gpu.dispatch(&dispatch).map_err(|failure| named(failure.into()))
    }
}
