//! The built-in layers: their settings, and the tensors that each holds.

use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use crate::kernels::Unary;
use crate::limits::{MAX_ELEMENTS, MAX_RANK};
use crate::random::Generator;
use crate::tensor::{Cell, Dims, element_count};
use crate::{DType, Result, Tensor, ensure};

/// Saved files hold these names and fields, so they must not change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type")]
pub enum Spec {
    Dense {
        in_features: usize,
        out_features: usize,
    },
    Sigmoid,
    Tanh,
    Relu,
    LeakyRelu {
        negative_slope: f64,
    },
    Elu,
    Gelu,
    Silu,
    Softmax,
    Flatten,
    Reshape {
        shape: smallvec::SmallVec<[i64; 4]>,
    },
    Dropout {
        probability: f64,
    },
    LayerNorm {
        features: usize,
        eps: f64,
    },
    Embedding {
        count: usize,
        features: usize,
    },
    Conv2D {
        in_channels: usize,
        out_channels: usize,
        kernel_size: usize,
        stride: usize,
        padding: usize,
    },
    MaxPool2D {
        kernel_size: usize,
    },
    #[serde(rename = "GRU")]
    Gru {
        in_features: usize,
        hidden: usize,
    },
    #[serde(rename = "LSTM")]
    Lstm {
        in_features: usize,
        hidden: usize,
    },
    /// No features until it is fitted; one serves every column.
    MinMaxScaler {
        features: usize,
    },
    StandardScaler {
        features: usize,
    },
}

impl Spec {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Dense { .. } => "Dense",
            Self::Sigmoid => "Sigmoid",
            Self::Tanh => "Tanh",
            Self::Relu => "Relu",
            Self::LeakyRelu { .. } => "LeakyRelu",
            Self::Elu => "Elu",
            Self::Gelu => "Gelu",
            Self::Silu => "Silu",
            Self::Softmax => "Softmax",
            Self::Flatten => "Flatten",
            Self::Reshape { .. } => "Reshape",
            Self::Dropout { .. } => "Dropout",
            Self::LayerNorm { .. } => "LayerNorm",
            Self::Embedding { .. } => "Embedding",
            Self::Conv2D { .. } => "Conv2D",
            Self::MaxPool2D { .. } => "MaxPool2D",
            Self::Gru { .. } => "GRU",
            Self::Lstm { .. } => "LSTM",
            Self::MinMaxScaler { .. } => "MinMaxScaler",
            Self::StandardScaler { .. } => "StandardScaler",
        }
    }

    /// An activation by its name, in any letter case, with or without underscores.
    pub fn activation_named(name: &str) -> Result<Self> {
        let leaky = Self::LeakyRelu { negative_slope: 0.01 };
        let known =
            [Self::Relu, Self::Tanh, Self::Sigmoid, leaky, Self::Elu, Self::Gelu, Self::Silu];
        let plain = name.trim().replace('_', "");
        known.into_iter().find(|spec| spec.name().eq_ignore_ascii_case(&plain)).ok_or_else(|| {
            crate::error!("got the activation {name:?}; use relu, tanh, sigmoid, leaky_relu, elu, gelu or silu")
        })
    }

    /// What it does to each value, if that is all it does.
    #[inline]
    pub fn activation(&self) -> Option<Unary> {
        Some(match *self {
            Self::Sigmoid => Unary::Sigmoid,
            Self::Tanh => Unary::Tanh,
            Self::Relu => Unary::Relu,
            Self::LeakyRelu { negative_slope } => Unary::LeakyRelu { slope: negative_slope },
            Self::Elu => Unary::Elu,
            Self::Gelu => Unary::Gelu,
            Self::Silu => Unary::Silu,
            _ => return None,
        })
    }

    pub fn cell(&self) -> Option<Cell> {
        match self {
            Self::Gru { .. } => Some(Cell::Gru),
            Self::Lstm { .. } => Some(Cell::Lstm),
            _ => None,
        }
    }

    /// A scaler's tensors are saved with a model, but not trained.
    pub fn is_trainable(&self) -> bool {
        !matches!(self, Self::MinMaxScaler { .. } | Self::StandardScaler { .. })
    }

    pub fn check(&self) -> Result<()> {
        let at_least_one = |sizes: &[(&str, usize)]| {
            sizes.iter().try_for_each(|&(name, size)| {
                ensure!(
                    (1..=MAX_ELEMENTS).contains(&size),
                    "{name} is {size}; it must be from 1 to {MAX_ELEMENTS}"
                );
                Ok(())
            })
        };
        match *self {
            Self::Dense { in_features, out_features } => {
                at_least_one(&[("in_features", in_features), ("out_features", out_features)])?;
            }
            Self::LeakyRelu { negative_slope: slope } => {
                ensure!(slope.is_finite(), "negative_slope is {slope}; it must be finite");
            }
            Self::Reshape { ref shape } => ensure!(
                shape.len() < MAX_RANK
                    && shape.iter().all(|size| *size == -1 || *size > 0)
                    && shape.iter().filter(|size| **size == -1).count() <= 1,
                "got shape {shape:?}; give under {MAX_RANK} sizes of at least 1, of which one may be -1"
            ),
            Self::Dropout { probability: p } => {
                ensure!((0.0..=1.0).contains(&p), "probability is {p}; it must be from 0 to 1");
            }
            Self::LayerNorm { features, eps } => {
                at_least_one(&[("features", features)])?;
                ensure!(eps >= 0.0 && eps.is_finite(), "eps is {eps}; it must be 0 or more");
            }
            Self::Embedding { count, features } => {
                at_least_one(&[("count", count), ("features", features)])?;
            }
            Self::Conv2D { in_channels, out_channels, kernel_size, stride, padding } => {
                at_least_one(&[("in_channels", in_channels), ("out_channels", out_channels)])?;
                at_least_one(&[("kernel_size", kernel_size), ("stride", stride)])?;
                ensure!(
                    padding <= MAX_ELEMENTS,
                    "padding is {padding}; it must be at most {MAX_ELEMENTS}"
                );
            }
            Self::MaxPool2D { kernel_size } => at_least_one(&[("kernel_size", kernel_size)])?,
            Self::Gru { in_features, hidden } | Self::Lstm { in_features, hidden } => {
                at_least_one(&[("in_features", in_features), ("hidden", hidden)])?;
            }
            _ => {}
        }
        self.tensors().iter().try_for_each(|(_, shape)| element_count(shape).map(drop))
    }

    /// Each tensor's name and shape, as in PyTorch.
    pub fn tensors(&self) -> Vec<(&'static str, Dims)> {
        let named = |list: &[(&'static str, &[usize])]| {
            list.iter().map(|(name, shape)| (*name, Dims::from_slice(shape))).collect()
        };
        match *self {
            Self::Dense { in_features, out_features } => {
                named(&[("weight", &[out_features, in_features]), ("bias", &[out_features])])
            }
            Self::LayerNorm { features, .. } => {
                named(&[("weight", &[features]), ("bias", &[features])])
            }
            Self::Embedding { count, features } => named(&[("weight", &[count, features])]),
            Self::Conv2D { in_channels, out_channels, kernel_size: size, .. } => named(&[
                ("weight", &[out_channels, in_channels, size, size]),
                ("bias", &[out_channels]),
            ]),
            Self::Gru { in_features, hidden } | Self::Lstm { in_features, hidden } => {
                let width = self.cell().map_or(0, Cell::gates) * hidden;
                named(&[
                    ("weight_ih_l0", &[width, in_features]),
                    ("weight_hh_l0", &[width, hidden]),
                    ("bias_ih_l0", &[width]),
                    ("bias_hh_l0", &[width]),
                ])
            }
            Self::MinMaxScaler { features } => named(&[("min", &[features]), ("max", &[features])]),
            Self::StandardScaler { features } => {
                named(&[("mean", &[features]), ("std", &[features])])
            }
            _ => Vec::new(),
        }
    }

    /// PyTorch's starting values.
    pub(super) fn initial_tensors(&self, generator: &mut Generator) -> Result<Vec<Tensor>> {
        let fan_in = match *self {
            Self::Dense { in_features, .. } => in_features,
            Self::Conv2D { in_channels, kernel_size, .. } => {
                in_channels * kernel_size * kernel_size
            }
            Self::Gru { hidden, .. } | Self::Lstm { hidden, .. } => hidden,
            _ => 1,
        };
        let bound = (fan_in as f32).sqrt().recip();
        let draw = |(name, shape): (&str, Dims)| {
            Tensor::from_fn(&shape, |_| match self {
                Self::LayerNorm { .. } => f32::from(name == "weight"),
                Self::Embedding { .. } => generator.sample(StandardNormal),
                _ => (generator.random::<f32>() * 2.0 - 1.0) * bound,
            })
        };
        self.tensors().into_iter().map(draw).collect()
    }

    /// One of its tensors in the dtype, and the order in storage, that the kernels read.
    pub(super) fn stored(&self, tensor: &Tensor) -> Result<Tensor> {
        let tensor =
            tensor.converted(if self.is_trainable() { DType::Float32 } else { DType::Float64 })?;
        match (self, tensor.rank()) {
            (Self::Embedding { .. }, _) | (_, 1) => tensor.row_major(),
            (Self::Conv2D { .. }, _) => tensor.stored_as_kernel(),
            _ => tensor.transpose()?.row_major()?.transpose(),
        }
    }
}
