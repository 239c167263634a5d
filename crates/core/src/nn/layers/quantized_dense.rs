use std::sync::Arc;

use super::Dense;
use super::prelude::*;
use crate::kernels::{IntegerMatrix, LARGEST_BYTE, QuantizedLinear};
use crate::nn::onnx::{FLOAT, ZERO_BYTE};
use crate::nn::quantized::{Stage, input_sizes, run_stages};
use crate::{bail, error};

/// A `Dense` in 8 bits. Its weights never change, so it holds them itself and has no slots.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct QuantizedDense {
    pub in_features: usize,
    pub out_features: usize,
    #[serde(skip)]
    weights: Weights,
}

#[derive(Clone)]
struct Weights(Arc<QuantizedLinear>);

impl Default for Weights {
    fn default() -> Self {
        let bytes = IntegerMatrix::new([1, 1], |_, _| 0).expect("there is room for one weight");
        let [input_scales, output_scales, bias] = [0.0; 3].map(|zero| vec![zero]);
        Self(Arc::new(QuantizedLinear { bytes, input_scales, output_scales, bias }))
    }
}

impl PartialEq for Weights {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0 == other.0
    }
}

impl std::fmt::Debug for Weights {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{:?} bytes", self.0.bytes.size())
    }
}

impl Default for QuantizedDense {
    fn default() -> Self {
        Self { in_features: 1, out_features: 1, weights: Weights::default() }
    }
}

impl QuantizedDense {
    /// The keys of `parts` in a file. The first is stored as bytes.
    pub const PARTS: [&str; 4] = ["weight", "weight_scale", "input_scale", "bias"];
    /// From this many weights on, up to one bit of each goes to keeping the pairs small that
    /// `IntegerMatrix::LARGEST_PAIR` describes.
    const LARGE: usize = 1 << 14;

    /// Rounds a `Dense`'s finite weights. Each output and each input gets a scale. An input that is
    /// always large, such as a position in pixels, has small weights, and its scale keeps it from
    /// crowding out the others when a sample is rounded.
    pub fn of(weight: &Tensor, bias: &Tensor) -> Result<Self> {
        let (width, by_input) = (bias.count(), weight.transpose()?.flat::<f32>()?);
        let rows = || by_input.values::<f32>().chunks_exact(width);
        let mut peaks = vec![QuantizedLinear::LEAST_PEAK; width];
        for (row, size) in rows().zip(input_sizes(by_input.values(), width)) {
            let sizes = row.iter().map(|weight| weight.abs() / size);
            peaks.iter_mut().zip(sizes).for_each(|(peak, size)| *peak = peak.max(size));
        }
        let largest_share = |row: &[f32]| {
            row.iter().zip(&peaks).map(|(weight, peak)| weight.abs() / peak).fold(0.0, f32::max)
        };
        let (input_scales, values) = (Vec::from_iter(rows().map(largest_share)), by_input.values());
        // From -1 to 1. An input whose weights are all zero gives NaN, which becomes the byte 0.
        let share = |input: usize, output: usize| -> f32 {
            let weight: f32 = values[input * width + output];
            weight / peaks[output] / input_scales[input]
        };
        let (depth, mut units) = (input_scales.len(), vec![LARGEST_BYTE; width]);
        for input in (1..depth).step_by(2).filter(|_| depth * width >= Self::LARGE) {
            for (output, unit) in units.iter_mut().enumerate() {
                let pair = share(input - 1, output) + share(input, output);
                *unit = unit.min(LARGEST_BYTE / pair.abs());
            }
        }
        let byte = |input, output| (share(input, output) * units[output]).round_ties_even() as i8;
        let bytes = IntegerMatrix::new([depth, width], byte)?;
        let output_scales = peaks.iter().zip(units).map(|(peak, unit)| peak / unit).collect();
        Ok(QuantizedLinear { bytes, input_scales, output_scales, bias: bias.to_vec()? }.into())
    }

    #[inline]
    pub fn linear(&self) -> &Arc<QuantizedLinear> {
        &self.weights.0
    }

    /// The weight from one input to one output, as a float.
    pub fn weight_at(&self, input: usize, output: usize) -> f32 {
        let QuantizedLinear { bytes, input_scales, output_scales, .. } = &**self.linear();
        f32::from(bytes.at(input, output)) * output_scales[output] * input_scales[input]
    }

    /// The weight and the bias of the `Dense` that it comes closest to.
    pub fn as_floats(&self) -> Result<[Tensor; 2]> {
        let weight = self.by_output(|input, output| self.weight_at(input, output))?;
        Ok([weight, Tensor::vector(&self.linear().bias)?])
    }

    fn by_output(&self, value: impl Fn(usize, usize) -> f32) -> Result<Tensor> {
        let [depth, width] = self.linear().bytes.size();
        Tensor::from_fn(&[width, depth], |at| value(at % depth, at / depth))
    }

    pub fn parts(&self) -> Result<[Tensor; 4]> {
        let QuantizedLinear { bytes, input_scales, output_scales, bias } = &**self.linear();
        Ok([
            self.by_output(|input, output| bytes.at(input, output).into())?,
            Tensor::vector(output_scales)?,
            Tensor::vector(input_scales)?,
            Tensor::vector(bias)?,
        ])
    }

    /// The reverse of `parts`, for a layer of these sizes.
    pub fn with_parts(&self, parts: &[Tensor]) -> Result<Self> {
        let Self { in_features: depth, out_features: width, .. } = *self;
        self.check_sizes()?;
        let shapes: [&[usize]; 4] = [&[width, depth], &[width], &[depth], &[width]];
        for ((name, part), shape) in Self::PARTS.into_iter().zip(parts).zip(shapes) {
            let given = part.shape();
            ensure!(given == shape, "{name} has shape {given:?}; it must be {shape:?}");
            ensure!(part.is_finite_everywhere()?, "{name} holds NaN or infinity");
        }
        let weight = parts[0].flat::<f32>()?;
        let values = weight.values::<f32>();
        if let Some(stray) = values.iter().find(|value| f32::from(**value as i8) != **value) {
            bail!("weight holds {stray}; it must hold whole numbers from -128 to 127");
        }
        let byte = |input, output| values[output * depth + input] as i8;
        let linear = QuantizedLinear {
            bytes: IntegerMatrix::new([depth, width], byte)?,
            output_scales: parts[1].to_vec()?,
            input_scales: parts[2].to_vec()?,
            bias: parts[3].to_vec()?,
        };
        Ok(linear.into())
    }

    fn dense(&self) -> Dense {
        Dense { in_features: self.in_features, out_features: self.out_features }
    }

    fn check_sizes(&self) -> Result<()> {
        let (given, most) = (self.in_features, QuantizedLinear::MAX_INPUTS);
        ensure!(given <= most, "in_features is {given}; it must be at most {most}");
        self.dense().check()
    }
}

impl From<QuantizedLinear> for QuantizedDense {
    fn from(linear: QuantizedLinear) -> Self {
        let [in_features, out_features] = linear.bytes.size();
        Self { in_features, out_features, weights: Weights(linear.into()) }
    }
}

impl Layer for QuantizedDense {
    fn family(&self) -> Family {
        Family::Weights
    }

    fn describe(&self) -> String {
        self.dense().describe()
    }

    fn check(&self) -> Result<()> {
        ensure!(
            self.linear().bytes.size() == [self.in_features, self.out_features],
            "a quantized layer cannot change its size; change the original and quantize it again"
        );
        Ok(())
    }

    fn takes(&self) -> Takes {
        self.dense().takes()
    }

    fn gives(&self, sample: Shape) -> Result<Shape> {
        self.dense().gives(sample)
    }

    fn absorbs_activation(&self) -> bool {
        true
    }

    fn forward(&self, x: &Tensor, _: &[Tensor], context: Context) -> Result<Tensor> {
        check_last_axis(x, self.in_features)?;
        ensure!(
            x.is_on_host(),
            "8-bit weights run on the CPU only, and got a tensor on {}",
            x.device()
        );
        let (rows, shape) = (x.flat::<f32>()?, [&x.shape()[..x.rank() - 1], &[self.out_features]]);
        let stage = Stage { linear: self.linear().clone(), activation: context.activation };
        let result =
            Tensor::build(&shape.concat(), |out| run_stages(&[stage], rows.values(), out))?;
        Ok(result.with_derivative("quantized_linear", &[x], |_| {
            Err(error!("no gradient passes a layer with 8-bit weights; train the original model"))
        }))
    }

    /// The steps of `QuantizedLinear::apply`, so that other runtimes round as it does. Both sides are
    /// unsigned, since ONNX Runtime clamps sums of unsigned by signed bytes on AVX2.
    fn export(&self, x: &str, onnx: &mut Export) -> Result<String> {
        let [bytes, weight_scale, input_scale, bias] = self.parts()?;
        let bytes = onnx.bytes("weight", &bytes.transpose()?)?;
        let weight_scale = onnx.weights("weight_scale", &weight_scale)?;
        let input_scale = onnx.weights("input_scale", &input_scale)?;
        let bias = onnx.weights("bias", &bias)?;
        let zero = onnx.graph.add_bytes(format!("{}.zero_point", onnx.key), &[], vec![ZERO_BYTE]);
        let one = onnx.constant(&Tensor::scalar(1.0_f32)?)?;
        let largest = onnx.constant(&Tensor::scalar(LARGEST_BYTE)?)?;

        let scaled = onnx.op("Mul", &[x, &input_scale]);
        let sizes = onnx.op("Abs", &[&scaled]);
        let last_axis = [("axes", Attribute::Ints(vec![onnx.rank - 1]))];
        let peak = onnx.node("ReduceMax", &[&sizes], &last_axis);
        let peak = onnx.with_number("Max", &peak, QuantizedLinear::LEAST_PEAK.into())?;
        let factor = onnx.op("Div", &[&largest, &peak]);
        let stretched = onnx.op("Mul", &[&scaled, &factor]);
        let rounded = onnx.op("QuantizeLinear", &[&stretched, &one, &zero]);

        let sums = onnx.op("MatMulInteger", &[&rounded, &bytes, &zero, &zero]);
        let sums = onnx.node("Cast", &[&sums], &[("to", Attribute::Int(FLOAT))]);
        let step = onnx.op("Div", &[&peak, &largest]);
        let weighted = onnx.op("Mul", &[&sums, &weight_scale]);
        let restored = onnx.op("Mul", &[&weighted, &step]);
        Ok(onnx.op("Add", &[&restored, &bias]))
    }
}
