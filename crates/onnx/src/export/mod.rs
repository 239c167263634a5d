//! Models as ONNX files.

mod layers;
mod policy;
mod writer;

use noggin_core::nn::{Body, Module, Spec, publication};
use noggin_core::{Result, Tensor, Variable, bail};
pub use policy::policy;
use writer::{Flow, Writer};

use crate::port::{Port, Size};
use crate::proto::element;

/// A built-in layer as it was at one moment. `key` is its place, as in `state_dict`.
struct Layer {
    key: String,
    spec: Spec,
    tensors: Vec<Tensor>,
}

/// A file with the input `input` and the output `output`, both with a batch axis of any size.
pub fn model(model: &Module) -> Result<Vec<u8>> {
    let layers = snapshot(model)?;
    let input = input_of(&layers);
    let mut writer = Writer::default();
    let result = writer.layers(&layers, Flow::of(&input))?;
    let output = writer.output("output", &result);
    Ok(writer.finish(&[input], &[output], Vec::new()))
}

fn snapshot(model: &Module) -> Result<Vec<Layer>> {
    fn add(module: &Module, key: String, layers: &mut Vec<Layer>) -> Result<()> {
        match module.body() {
            Body::Builtin { spec, tensors } => {
                layers.push(Layer {
                    key,
                    spec,
                    tensors: tensors.iter().map(Variable::value).collect(),
                });
            }
            Body::Sequence(inner) => {
                for (index, layer) in inner.iter().enumerate() {
                    add(layer, format!("{key}.{index}").trim_start_matches('.').into(), layers)?;
                }
            }
            Body::Custom(layer) => bail!(
                "layer {key} is the script {}, and only built-in layers can be written as ONNX",
                layer.name()
            ),
        }
        Ok(())
    }
    model.check_size()?;
    let (_steady, mut layers) = (publication::steady(), Vec::new());
    add(model, String::new(), &mut layers)?;
    Ok(layers)
}

/// A model has no stated input, but its layers up to the first reshaping imply one.
fn input_of(layers: &[Layer]) -> Port {
    let specs = || layers.iter().map(|layer| &layer.spec);
    let is_reshaping = |spec: &&Spec| matches!(spec, Spec::Flatten | Spec::Reshape { .. });
    let first = specs().find(|spec| !is_reshaping(spec));
    let takes_indices = matches!(first, Some(Spec::Embedding { .. }));

    let width = specs().find_map(|spec| match spec {
        Spec::Reshape { shape } => {
            let count = shape
                .iter()
                .try_fold(1_usize, |count, size| count.checked_mul(usize::try_from(*size).ok()?));
            Some(count.map_or(Size::free("features"), Size::Fixed))
        }
        Spec::Embedding { .. } => Some(Size::free("length")),
        _ => layers::width_taken(spec).map(Size::Fixed),
    });
    let width = width.unwrap_or(Size::free("features"));
    let image = |channels| vec![channels, Size::free("height"), Size::free("width")];
    let mut unshaped = specs().take_while(|spec| !is_reshaping(spec));
    let sample = unshaped.find_map(|spec| match spec {
        Spec::Embedding { .. } => Some(vec![width.clone()]),
        Spec::Conv2D { in_channels, .. } => Some(image(Size::Fixed(*in_channels))),
        Spec::MaxPool2D { .. } => Some(image(Size::free("channels"))),
        Spec::Gru { .. } | Spec::Lstm { .. } => Some(vec![Size::free("time"), width.clone()]),
        _ => None,
    });
    let shape = [vec![Size::free("batch")], sample.unwrap_or(vec![width])].concat();
    Port::new("input", if takes_indices { element::INT64 } else { element::FLOAT }, &shape)
}
