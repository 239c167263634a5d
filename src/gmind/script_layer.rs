//! Script layers in G-Mind's style: packed arrays in and out, and `calculate_derivative()`.

use godot::builtin::AnyArray;
use godot::prelude::*;
use noggin_core::nn::optimizer::{clipping_factor, scale_gradients, squared_gradient_norm};
use noggin_core::tensor::is_recording;
use noggin_core::{DType, Result, Tensor as Value, Variable, ensure};

use super::dense::rows_of;
use super::grad_funcs::anchor;
use crate::convert;
use crate::script::{self, Shared};
use crate::sequential::Sequential;

/// The declared type of each parameter of a script's `forward`, if it has one.
fn forward_parameters(layer: &Gd<Object>) -> Option<Vec<i32>> {
    let parameters: AnyArray = script::declaration(layer, "forward")?.get_or_nil("args").to();
    Some(
        parameters
            .iter_shared()
            .map(|entry| entry.to::<VarDictionary>().get_or_nil("type").to())
            .collect(),
    )
}

pub fn takes_packed_arrays(layer: &Gd<Object>) -> bool {
    let takes_a_tensor = |types: Vec<i32>| types == [VariantType::OBJECT.ord()];
    match forward_parameters(layer) {
        Some(types) => layer.has_method("calculate_derivative") && !takes_a_tensor(types),
        None => script::declaration(layer, "calculate_derivative").is_some(),
    }
}

/// G-Mind took this property to mean that a layer keeps and applies its own gradients.
fn is_self_trained(layer: &Gd<Object>) -> bool {
    layer.is_instance_valid()
        && !layer.has_method("parameters")
        && !layer.get("gradients_w").is_nil()
}

fn call_for_numbers(layer: &Gd<Object>, method: &str, arguments: &[Variant]) -> Result<Value> {
    let numbers = convert::operand(&script::call(layer, method, arguments)?);
    numbers
        .and_then(|numbers| numbers.converted(DType::Float32))
        .map_err(|error| error.within(format_args!("the result of {method}")))
}

/// Takes a batch one sample at a time.
pub fn forward_script_layer(layer: &Gd<Object>, input: &Value) -> Result<Value> {
    if input.rank() > 1 {
        let row = |index| forward_script_layer(layer, &input.narrow(0, index, 1)?.squeeze(0)?);
        return Value::stack(&(0..input.shape()[0]).map(row).collect::<Result<Vec<_>>>()?, 0);
    }
    let output =
        call_for_numbers(layer, "forward", &[convert::packed::<f32>(input)?.to_variant()])?;
    if !is_recording() {
        return Ok(output);
    }
    attach_derivative(layer, Some(output), |_| {
        if input.requires_grad() { Ok(input.clone()) } else { anchor(input) }
    })
}

/// Records the layer's latest `forward`. The derivative is taken now, so a later one cannot spoil
/// it. `input` is shown a tensor of the input's size and returns the one to differentiate.
pub fn attach_derivative(
    layer: &Gd<Object>,
    output: Option<Value>,
    input: impl FnOnce(&Value) -> Result<Value>,
) -> Result<Value> {
    // A vector holds each value's own slope; a matrix, as a Dense layer gives, is `[out][in]`.
    let slopes = call_for_numbers(layer, "calculate_derivative", &[])?;
    let shape = slopes.shape();
    ensure!(
        matches!(shape.len(), 1 | 2),
        "calculate_derivative gave shape {shape:?}; it must be [in] or [out, in]"
    );
    let input = input(&Value::zeros(&shape[shape.len() - 1..], DType::Float32)?)?;
    let is_loss = forward_parameters(layer).is_some_and(|types| types.len() > 1);
    let output = output
        .map_or_else(|| Value::zeros(&[if is_loss { 1 } else { shape[0] }], DType::Float32), Ok)?;
    let trained = is_self_trained(layer)
        .then(|| call_for_numbers(layer, "derivative_respect_weights", &[]))
        .transpose()?;
    let layer = Shared(layer.clone());
    Ok(output.with_derivative("script", &[&input], move |gradient| {
        if let Some(latest_input) = &trained {
            add_own_gradients(&layer, &gradient, latest_input)?;
        }
        Ok(vec![Some(if slopes.rank() == 1 {
            gradient.mul(&slopes)?
        } else {
            gradient.matmul(&slopes)?
        })])
    }))
}

fn add_own_gradients(layer: &Gd<Object>, gradient: &Value, input: &Value) -> Result<()> {
    ensure!(layer.is_instance_valid(), "a script layer has been freed");
    let (of_weights, of_biases) = (layer.get("gradients_w"), layer.get("gradients_b"));
    let sums = convert::operand(&of_weights)?.add(&gradient.unsqueeze(-1)?.mul(input)?)?;
    // In place, and row by row, to keep whatever array types the script declared.
    let rows = convert::list(&of_weights, "rows as gradients_w")?;
    for (index, (old, new)) in rows.iter_shared().zip(rows_of(&sums)?.iter_shared()).enumerate() {
        of_weights.call("set", vslice![index as i64, refilled(&old, &new)]);
    }
    if !of_biases.is_nil() {
        let sums = convert::packed(&convert::operand(&of_biases)?.add(gradient)?)?;
        layer.clone().set("gradients_b", &refilled(&of_biases, &sums));
    }
    Ok(())
}

/// `array`, of any kind, with these values.
fn refilled(array: &Variant, values: &PackedFloat32Array) -> Variant {
    let length = array.call("size", &[]).to::<i64>();
    for (index, value) in (0..length).zip(values.as_slice()) {
        array.call("set", vslice![index, *value]);
    }
    array.clone()
}

/// A model's script layers that keep and apply their own gradients.
#[derive(Default)]
pub struct SelfTrained(Vec<Shared<Gd<Object>>>);

impl SelfTrained {
    pub fn of(model: &Sequential) -> Self {
        if !model.module().is_ok_and(noggin_core::nn::Module::has_custom_layers) {
            return Self::default();
        }
        Self(model.objects().iter().filter(|layer| is_self_trained(layer)).cloned().collect())
    }

    fn call(&self, method: &str, arguments: impl Fn() -> Vec<Variant>) -> Result<()> {
        self.0.iter().try_for_each(|layer| script::call(layer, method, &arguments()).map(drop))
    }

    pub fn step(&self, learning_rate: f64, zero_gradients: bool) -> Result<()> {
        self.call("apply_gradients", || {
            vec![learning_rate.to_variant(), zero_gradients.to_variant()]
        })
    }

    pub fn zero_gradients(&self) -> Result<()> {
        self.call("gradients_2_zero", Vec::new)
    }

    /// Clips these layers' gradients together with those of `parameters`.
    pub fn clip_with(&self, parameters: &[Variable], max_norm: f64) -> Result<()> {
        let own = self
            .0
            .iter()
            .map(|layer| call_for_numbers(layer, "calculate_gradient_norm", &[])?.item());
        let squared_norm = squared_gradient_norm(parameters)? + own.sum::<Result<f64>>()?;
        let Some(factor) = clipping_factor(squared_norm, max_norm)? else { return Ok(()) };
        scale_gradients(parameters, factor)?;
        self.call("normalize_gradients", || vec![factor.to_variant()])
    }
}
