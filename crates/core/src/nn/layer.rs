//! What a kind of layer says about itself. Running, shapes, the summary, the diagram, saving, ONNX
//! export and the editor's Add Layer all follow from it.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::onnx::Export;
use super::{Shape, Takes};
use crate::kernels::Unary;
use crate::limits::MAX_ELEMENTS;
use crate::random::Generator;
use crate::tensor::Dims;
use crate::{DType, Result, Tensor, Variable, ensure};

/// It is implemented by a struct of the layer's settings. A `Module` holds the tensors.
pub trait Layer {
    fn family(&self) -> Family;

    /// The settings as a summary shows them, such as `count=3, features=4`.
    fn describe(&self) -> String {
        String::new()
    }

    /// Refuses settings that make no sense. The other methods may assume that it has passed.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// The tensors that it holds, in the order and under the names of PyTorch's state dict.
    fn slots(&self) -> Vec<Slot> {
        Vec::new()
    }

    /// How many of its last tensors are measured from the data, and so are saved but not trained.
    fn statistics(&self) -> usize {
        0
    }

    fn takes(&self) -> Takes {
        Takes::Anything
    }

    /// The shape of the output for one sample, which is known to fit `takes`.
    fn gives(&self, sample: Shape) -> Result<Shape> {
        Ok(sample)
    }

    /// The settings that say how wide its input and its output are, which the editor keeps fitting.
    fn width_settings(&self) -> Option<[&'static str; 2]> {
        None
    }

    /// What an input of several axes says about the first being a batch.
    fn has_batch_axis(&self, input: &Tensor) -> Option<bool> {
        self.takes().axes().map(|axes| input.rank() > axes.len())
    }

    /// What it does to each value, if that is all it does.
    fn activation(&self) -> Option<Unary> {
        None
    }

    /// Whether `forward` applies `Context::activation`, which saves a pass over the output.
    fn absorbs_activation(&self) -> bool {
        false
    }

    /// `tensors` are the values in its `slots`.
    fn forward(&self, x: &Tensor, tensors: &[Tensor], context: Context) -> Result<Tensor>;

    /// Writes the nodes that compute it from the value called `x`, and returns the result's name.
    fn export(&self, x: &str, onnx: &mut Export) -> Result<String>;
}

/// The headings of the editor's Add Layer, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    Weights,
    Activations,
    Shape,
    Regularizers,
    Scalers,
}

/// What a layer knows of the call that it is part of.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The next layer, fused into this one.
    pub activation: Option<Unary>,
    pub training: bool,
    /// Whether the first axis is a batch, where that is known.
    pub batched: Option<bool>,
    /// While training, the places of its `statistics`, for a layer that keeps them up to date.
    pub statistics: &'a [Variable],
}

impl Context<'_> {
    /// The size of the first axis, unless that is known not to be a batch.
    pub fn batch_size(self, x: &Tensor) -> Option<usize> {
        x.shape().first().copied().filter(|_| self.batched != Some(false))
    }
}

/// The place for one of a layer's tensors.
#[derive(Clone, PartialEq)]
pub struct Slot {
    pub name: &'static str,
    pub shape: Dims,
    start: Start,
    storage: Storage,
}

/// The values that a new layer has. Follow PyTorch.
#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    Constant(f32),
    Normal,
    /// Within one over the square root of `fan_in`.
    Uniform {
        fan_in: usize,
    },
    /// Uniform, up to this far from zero.
    Within(f32),
}

/// The dtype, and the order in memory, that the kernels read.
#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    RowMajor,
    /// For `Tensor::linear`.
    Transposed,
    /// For `Tensor::convolve`.
    Kernel,
    Float64,
}

impl Slot {
    pub fn new(name: &'static str, shape: &[usize], start: Start) -> Self {
        Self { name, shape: Dims::from_slice(shape), start, storage: Storage::RowMajor }
    }

    pub fn stored(self, storage: Storage) -> Self {
        Self { storage, ..self }
    }

    pub(super) fn draw(&self, generator: &mut Generator) -> Result<Tensor> {
        let mut within = |bound: f32| {
            Tensor::from_fn(&self.shape, |_| (generator.random::<f32>() * 2.0 - 1.0) * bound)
        };
        match self.start {
            Start::Constant(value) => Tensor::from_fn(&self.shape, |_| value),
            Start::Normal => {
                Tensor::from_fn(&self.shape, |_| generator.sample::<f32, _>(StandardNormal))
            }
            Start::Uniform { fan_in } => within((fan_in as f32).sqrt().recip()),
            Start::Within(bound) => within(bound),
        }
    }

    /// `tensor` as this slot stores it.
    pub(super) fn accept(&self, tensor: &Tensor) -> Result<Tensor> {
        let (Self { name, shape, .. }, given) = (self, tensor.shape());
        ensure!(given == shape.as_slice(), "{name} has shape {given:?}; it must be {shape:?}");
        let floats = || tensor.on_host()?.converted(DType::Float32);
        match self.storage {
            Storage::RowMajor => floats()?.row_major(),
            Storage::Transposed => floats()?.transpose()?.row_major()?.transpose(),
            Storage::Kernel => floats()?.stored_as_kernel(),
            Storage::Float64 => tensor.flat::<f64>(),
        }
    }
}

/// For `Layer::check`: each of these settings must be at least 1.
pub(super) fn check_sizes(sizes: &[(&str, usize)]) -> Result<()> {
    sizes.iter().try_for_each(|&(name, size)| {
        ensure!(
            (1..=MAX_ELEMENTS).contains(&size),
            "{name} is {size}; it must be from 1 to {MAX_ELEMENTS}"
        );
        Ok(())
    })
}

pub(super) fn check_last_axis(x: &Tensor, size: usize) -> Result<()> {
    let shape = x.shape();
    ensure!(
        shape.last() == Some(&size),
        "got an input of shape {shape:?}, but the layer takes {size} values along the last axis"
    );
    Ok(())
}
