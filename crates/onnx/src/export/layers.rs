//! The nodes for each built-in layer, and the shape that it leaves.

use std::f64::consts::SQRT_2;

use noggin_core::nn::Spec;
use noggin_core::tensor::Cell;
use noggin_core::{Result, Tensor, ensure};

use super::Layer;
use super::writer::{Flow, Writer};
use crate::chain::gate_order;
use crate::port::{self, Size};
use crate::proto::{Attribute, element};

/// The size that a layer needs of its input's last axis.
pub(super) fn width_taken(spec: &Spec) -> Option<usize> {
    match *spec {
        Spec::Dense { in_features, .. }
        | Spec::Gru { in_features, .. }
        | Spec::Lstm { in_features, .. } => Some(in_features),
        Spec::LayerNorm { features, .. }
        | Spec::MinMaxScaler { features: features @ 2.. }
        | Spec::StandardScaler { features: features @ 2.. } => Some(features),
        _ => None,
    }
}

/// `None` if the layer cannot take `shape`. Free sizes that change are named after `key`.
fn shape_after(Layer { spec, key, .. }: &Layer, shape: &[Size]) -> Option<Vec<Size>> {
    let allows = |size: &Size, needed| size.fixed().is_none_or(|size| size == needed);
    let ((batch, sample), (last, leading)) = (shape.split_first()?, shape.split_last()?);
    if !width_taken(spec).is_none_or(|width| allows(last, width)) {
        return None;
    }
    let changed = |what: &str| Size::Free(format!("{what}_after_{key}"));
    let windows = |channels, [kernel, stride, padding]: [usize; 3]| {
        let [_, height, width] = sample else { return None };
        let after = |size: &Size, what| match size.fixed() {
            Some(size) => {
                Some(Size::Fixed(size.checked_add(2 * padding)?.checked_sub(kernel)? / stride + 1))
            }
            None => Some(changed(what)),
        };
        Some(vec![batch.clone(), channels, after(height, "height")?, after(width, "width")?])
    };
    let ending_in = |width| Some([leading, &[Size::Fixed(width)]].concat());
    let count = port::product(sample);
    match *spec {
        Spec::Dense { out_features, .. } => ending_in(out_features),
        Spec::Gru { hidden, .. } | Spec::Lstm { hidden, .. } => {
            ending_in(hidden).filter(|_| shape.len() == 3)
        }
        Spec::Embedding { features, .. } => Some([shape, &[Size::Fixed(features)]].concat()),
        Spec::Conv2D { in_channels, out_channels, kernel_size, stride, padding } => {
            windows(Size::Fixed(out_channels), [kernel_size, stride, padding])
                .filter(|_| allows(&sample[0], in_channels))
        }
        Spec::MaxPool2D { kernel_size: size } => windows(sample.first()?.clone(), [size, size, 0]),
        Spec::Flatten => Some(vec![batch.clone(), count.map_or(changed("features"), Size::Fixed)]),
        Spec::Reshape { shape: ref sizes } => {
            let given = sizes
                .iter()
                .map(|size| size.unsigned_abs() as usize)
                .fold(1, usize::saturating_mul);
            let free = count.map_or(changed("size"), |count| Size::Fixed(count / given));
            let sizes =
                sizes.iter().map(|size| usize::try_from(*size).map_or(free.clone(), Size::Fixed));
            let after: Vec<_> = std::iter::once(batch.clone()).chain(sizes).collect();
            (count.is_none() || port::product(&after[1..]) == count).then_some(after)
        }
        _ => Some(shape.to_vec()),
    }
}

impl Writer {
    pub(super) fn layers(&mut self, layers: &[Layer], input: Flow) -> Result<Flow> {
        layers.iter().try_fold(input, |x, layer| {
            self.layer(layer, &x).map_err(|error| {
                error.within(format_args!("layer {} ({})", layer.key, layer.spec.name()))
            })
        })
    }

    fn layer(&mut self, layer: &Layer, input: &Flow) -> Result<Flow> {
        let Some(shape) = shape_after(layer, &input.shape) else {
            noggin_core::bail!(
                "it cannot take shape {}; a model of images or sequences starts with a Reshape",
                port::written(&input.shape)
            );
        };
        let (x, spec) = (input.name.as_str(), &layer.spec);
        let name = match *spec {
            Spec::Relu | Spec::Tanh | Spec::Sigmoid | Spec::Elu | Spec::Softmax | Spec::Flatten => {
                self.op(spec.name(), &[x])
            }
            Spec::LeakyRelu { negative_slope } => {
                self.node("LeakyRelu", &[x], vec![Attribute::float("alpha", negative_slope)])
            }
            Spec::Silu => {
                let gate = self.op("Sigmoid", &[x]);
                self.op("Mul", &[x, &gate])
            }
            Spec::Gelu => self.gelu(x)?,
            // It drops nothing there, and ONNX allows no ratio of 1.
            Spec::Dropout { probability } if probability as f32 == 1.0 => self.op("Identity", &[x]),
            Spec::Dropout { probability } => self.with_number("Dropout", x, probability)?,
            Spec::Reshape { ref shape } => {
                let sizes = self.constant(&Tensor::vector(&[&[0], &shape[..]].concat())?)?;
                self.op("Reshape", &[x, &sizes])
            }
            Spec::Dense { .. } if shape.len() == 2 => {
                self.weighted("Gemm", layer, x, vec![Attribute::int("transB", 1)])?
            }
            Spec::Dense { .. } => {
                let weight = self.part(layer, "weight", &layer.tensors[0].transpose()?)?;
                let bias = self.part(layer, "bias", &layer.tensors[1])?;
                let product = self.op("MatMul", &[x, &weight]);
                self.op("Add", &[&product, &bias])
            }
            Spec::LayerNorm { eps, .. } => self.weighted(
                "LayerNormalization",
                layer,
                x,
                vec![Attribute::float("epsilon", eps)],
            )?,
            Spec::Conv2D { kernel_size, stride, padding, .. } => {
                self.weighted("Conv", layer, x, window([kernel_size, stride, padding]))?
            }
            Spec::MaxPool2D { kernel_size: size } => {
                self.node("MaxPool", &[x], window([size, size, 0]))
            }
            Spec::Embedding { .. } => {
                let to_whole = vec![Attribute::int("to", element::INT64.into())];
                let indices =
                    if input.is_whole { x.into() } else { self.node("Cast", &[x], to_whole) };
                let table = self.part(layer, "weight", &layer.tensors[0])?;
                self.op("Gather", &[&table, &indices])
            }
            Spec::Gru { hidden, .. } => self.recurrent(layer, x, Cell::Gru, hidden)?,
            Spec::Lstm { hidden, .. } => self.recurrent(layer, x, Cell::Lstm, hidden)?,
            Spec::MinMaxScaler { .. } | Spec::StandardScaler { .. } => self.scaler(layer, x)?,
        };
        let is_whole = input.is_whole && matches!(spec, Spec::Flatten | Spec::Reshape { .. });
        Ok(Flow { name, shape, is_whole })
    }

    fn part(&mut self, layer: &Layer, name: &str, tensor: &Tensor) -> Result<String> {
        self.weights(format!("{}.{name}", layer.key), tensor)
    }

    fn weighted(
        &mut self,
        op: &str,
        layer: &Layer,
        x: &str,
        settings: Vec<Attribute>,
    ) -> Result<String> {
        let weight = self.part(layer, "weight", &layer.tensors[0])?;
        let bias = self.part(layer, "bias", &layer.tensors[1])?;
        Ok(self.node(op, &[x, &weight, &bias], settings))
    }

    /// Spelled out, since the op is newer than the runtimes that games carry.
    fn gelu(&mut self, x: &str) -> Result<String> {
        let scaled = self.with_number("Div", x, SQRT_2)?;
        let erf = self.op("Erf", &[&scaled]);
        let gate = self.with_number("Add", &erf, 1.0)?;
        let twice = self.op("Mul", &[x, &gate]);
        self.with_number("Mul", &twice, 0.5)
    }

    fn scaler(&mut self, layer: &Layer, x: &str) -> Result<String> {
        let (offset, second) = (&layer.tensors[0], &layer.tensors[1]);
        ensure!(offset.count() > 0, "the scaler has seen no data; call fit first");
        let is_range = matches!(layer.spec, Spec::MinMaxScaler { .. });
        let spread = if is_range { second.sub(offset)? } else { second.clone() }.flat::<f32>()?;
        // A constant column is divided by 1.
        let spread = self.part(layer, "spread", &spread.add(&spread.logical_not()?)?)?;
        let offset = self.part(layer, "offset", offset)?;
        let centred = self.op("Sub", &[x, &offset]);
        Ok(self.op("Div", &[&centred, &spread]))
    }

    fn recurrent(&mut self, layer: &Layer, x: &str, cell: Cell, hidden: usize) -> Result<String> {
        let swap = || vec![Attribute::ints("perm", &[1, 0, 2])];
        let by_time = self.node("Transpose", &[x], swap());
        let steps = self.recurrent_steps(layer, [&by_time, ""], cell, hidden)?;
        Ok(self.node("Transpose", &[&steps], swap()))
    }

    /// From `[time, batch, features]` to `[time, batch, hidden]`. No first state means zeros.
    pub(super) fn recurrent_steps(
        &mut self,
        layer: &Layer,
        [x, state]: [&str; 2],
        cell: Cell,
        hidden: usize,
    ) -> Result<String> {
        let mut weights = |name, tensors: &[Tensor]| {
            let gates = tensors.iter().flat_map(|tensor| {
                gate_order(cell).iter().map(|gate| tensor.narrow(0, gate * hidden, hidden))
            });
            let joined = Tensor::concat(&gates.collect::<Result<Vec<_>>>()?, 0)?;
            self.part(layer, name, &joined.unsqueeze(0)?)
        };
        let tensors = &layer.tensors;
        let (w, r) = (weights("W", &tensors[..1])?, weights("R", &tensors[1..2])?);
        let b = weights("B", &tensors[2..])?;
        let mut settings = vec![Attribute::int("hidden_size", hidden as i64)];
        settings.extend((cell == Cell::Gru).then(|| Attribute::int("linear_before_reset", 1)));
        let steps = self.node(layer.spec.name(), &[x, &w, &r, &b, "", state], settings);
        let direction_axis = self.constant(&Tensor::vector(&[1_i64])?)?;
        Ok(self.op("Squeeze", &[&steps, &direction_axis]))
    }
}

fn window([kernel, stride, padding]: [usize; 3]) -> Vec<Attribute> {
    vec![
        Attribute::ints("kernel_shape", &[kernel; 2]),
        Attribute::ints("strides", &[stride; 2]),
        Attribute::ints("pads", &[padding; 4]),
    ]
}
