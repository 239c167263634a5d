//! The shape of one sample after each layer, worked out without running any.

use std::collections::HashSet;

use super::leaves;
use crate::nn::{Module, Spec};
use crate::{Result, Tensor, ensure};

/// A size is `None` where only the data can tell. No sizes at all means that nothing is known.
pub type Shape = Vec<Option<usize>>;

pub struct Row {
    pub layer: Module,
    pub output: Shape,
    pub parameters: usize,
    /// Why it cannot take what the layer before it gives.
    pub misfit: Option<String>,
}

/// A row for each of a list's own layers. It calls no script, so their parameters are not counted.
pub struct Outline {
    pub input: Shape,
    pub rows: Vec<Row>,
    pub parameters: usize,
}

impl Outline {
    pub fn of(model: &Module, mut input: Shape) -> Result<Self> {
        let all = leaves(model)?;
        if input.is_empty() {
            input = first_demand(&all);
        }
        let (mut shape, mut rows) = (input.clone(), Vec::new());
        for layer in model.layers() {
            let (inner, mut misfit) = (leaves(&layer)?, None);
            for leaf in &inner {
                let problem;
                (shape, problem) = after(leaf, shape);
                misfit = misfit.or(problem);
            }
            let parameters = parameter_count(&inner);
            rows.push(Row { layer, output: shape.clone(), parameters, misfit });
        }
        Ok(Self { input, rows, parameters: parameter_count(&all) })
    }
}

fn parameter_count(leaves: &[Module]) -> usize {
    let trained = leaves.iter().filter(|leaf| leaf.spec().is_some_and(|spec| spec.is_trainable()));
    let mut seen = HashSet::new();
    let tensors = trained.flat_map(Module::tensors).filter(|tensor| seen.insert(tensor.id()));
    tensors.map(|tensor| tensor.inspect(Tensor::count)).sum()
}

pub(super) fn count(shape: &[Option<usize>]) -> Option<usize> {
    let product = shape.iter().try_fold(1_usize, |count, size| count.checked_mul((*size)?));
    product.filter(|_| !shape.is_empty())
}

/// What the first layer that cares must be given.
pub(super) fn first_demand(leaves: &[Module]) -> Shape {
    let cares = |spec: &Option<Spec>| spec.as_ref().is_none_or(|spec| !demand(spec).is_empty());
    leaves.iter().map(Module::spec).find(cares).flatten().as_ref().map(demand).unwrap_or_default()
}

/// The least that a layer takes.
fn demand(spec: &Spec) -> Shape {
    match *spec {
        Spec::Dense { in_features: features, .. } | Spec::LayerNorm { features, .. } => {
            vec![Some(features)]
        }
        Spec::MinMaxScaler { features } | Spec::StandardScaler { features } if features > 1 => {
            vec![Some(features)]
        }
        Spec::Conv2D { in_channels, .. } => vec![Some(in_channels), None, None],
        Spec::MaxPool2D { .. } => vec![None; 3],
        Spec::Gru { in_features, .. } | Spec::Lstm { in_features, .. } => {
            vec![None, Some(in_features)]
        }
        Spec::Reshape { ref shape } => vec![count(&sizes(shape))],
        Spec::Flatten | Spec::Embedding { .. } => vec![None],
        _ => Vec::new(),
    }
}

fn sizes(shape: &[i64]) -> Shape {
    shape.iter().map(|size| usize::try_from(*size).ok()).collect()
}

/// After a misfit it goes on as if the layer had been given what it takes.
pub(super) fn after(leaf: &Module, input: Shape) -> (Shape, Option<String>) {
    let Some(spec) = leaf.spec() else { return (Shape::new(), None) };
    match through(&spec, if input.is_empty() { demand(&spec) } else { input }) {
        Ok(output) => (output, None),
        Err(error) => (through(&spec, demand(&spec)).unwrap_or_default(), Some(error.to_string())),
    }
}

fn through(spec: &Spec, mut shape: Shape) -> Result<Shape> {
    let needed = demand(spec);
    match *spec {
        Spec::Flatten => return Ok(vec![count(&shape)]),
        Spec::Reshape { shape: ref wanted } => return reshaped(count(&shape), sizes(wanted)),
        Spec::Embedding { features, .. } => return Ok([shape, vec![Some(features)]].concat()),
        _ if needed.is_empty() => return Ok(shape),
        _ => {}
    }
    let layout = if needed.len() == 3 { "[channels, height, width]" } else { "[time, features]" };
    ensure!(
        needed.len() == 1 || needed.len() == shape.len(),
        "it takes {layout}; put a Reshape before it"
    );
    let start = shape.len() - needed.len();
    for (given, needed) in shape[start..].iter_mut().zip(&needed) {
        if let (Some(given), Some(needed)) = (*given, *needed) {
            let unit = if layout.contains("channels") { "channels" } else { "values" };
            ensure!(given == needed, "it takes {needed} {unit}, but gets {given}");
        }
        *given = given.or(*needed);
    }
    let last = shape.len() - 1;
    match *spec {
        Spec::Dense { out_features: size, .. }
        | Spec::Gru { hidden: size, .. }
        | Spec::Lstm { hidden: size, .. } => shape[last] = Some(size),
        Spec::Conv2D { out_channels, kernel_size, stride, padding, .. } => {
            shape[0] = Some(out_channels);
            slide(&mut shape[1..], kernel_size, stride, padding)?;
        }
        Spec::MaxPool2D { kernel_size } => slide(&mut shape[1..], kernel_size, kernel_size, 0)?,
        _ => {}
    }
    Ok(shape)
}

fn slide(sides: &mut [Option<usize>], kernel: usize, stride: usize, padding: usize) -> Result<()> {
    for side in sides.iter_mut().flatten() {
        let padded = side.saturating_add(2 * padding);
        ensure!(padded >= kernel, "its kernel of {kernel} does not fit into {padded} pixels");
        *side = (padded - kernel) / stride + 1;
    }
    Ok(())
}

fn reshaped(given: Option<usize>, mut wanted: Shape) -> Result<Shape> {
    let Some(given) = given else { return Ok(wanted) };
    let fixed = wanted.iter().flatten().fold(1_usize, |count, size| count.saturating_mul(*size));
    match wanted.iter_mut().find(|size| size.is_none()) {
        Some(free) => {
            ensure!(
                given.is_multiple_of(fixed),
                "it takes a multiple of {fixed} values, but gets {given}"
            );
            *free = Some(given / fixed);
        }
        None => ensure!(given == fixed, "it takes {fixed} values, but gets {given}"),
    }
    Ok(wanted)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::nn::evaluating;
    use crate::{DType, random};

    fn model(specs: &[Spec]) -> Module {
        Module::sequence(specs.iter().map(|spec| Module::new(spec.clone()).unwrap()).collect())
            .unwrap()
    }

    #[test]
    fn shapes_and_misfits_are_those_of_running_the_layers() {
        let (mut generator, mut fitting) = (random::seeded(1), 0);
        for _ in 0..3000 {
            let mut draw = |most| generator.random_range(1..=most);
            let input: Vec<usize> = (0..draw(3)).map(|_| draw(4)).collect();
            let (first, second) = (draw(4), draw(4));
            let spec = match draw(9) {
                1 => Spec::Dense { in_features: first, out_features: second },
                2 => Spec::LayerNorm { features: first, eps: 1e-5 },
                3 => Spec::Embedding { count: first, features: second },
                4 => Spec::Flatten,
                5 => Spec::Reshape { shape: [first as i64, [-1, 2][second % 2]][..].into() },
                6 => Spec::Relu,
                // One axis fewer would pass for a sample without its batch.
                7 if input.len() != 1 => Spec::Gru { in_features: first, hidden: second },
                8 if input.len() != 2 => Spec::MaxPool2D { kernel_size: first },
                9 if input.len() != 2 => Spec::Conv2D {
                    in_channels: first,
                    out_channels: second,
                    kernel_size: draw(4),
                    stride: draw(2),
                    padding: draw(2) - 1,
                },
                _ => continue,
            };
            let model = model(std::slice::from_ref(&spec));
            let outline = Outline::of(&model, input.iter().copied().map(Some).collect()).unwrap();
            let batch = Tensor::zeros(&[&[2], &input[..]].concat(), DType::Float32).unwrap();
            let (row, ran) = (&outline.rows[0], evaluating(|| model.forward_batch(&batch)));
            assert_eq!(row.misfit.is_none(), ran.is_ok(), "{spec} on {input:?}");
            assert_eq!(outline.parameters, model.parameter_count().unwrap());
            if let Ok(output) = ran {
                let shape: Shape = output.shape()[1..].iter().copied().map(Some).collect();
                assert_eq!(row.output, shape, "{spec} on {input:?}");
                fitting += 1;
            }
        }
        assert!(fitting > 500);
    }

    #[test]
    fn the_input_is_inferred_and_a_misfit_is_blamed_on_one_layer() {
        let dense = |in_features, out_features| Spec::Dense { in_features, out_features };
        let model = model(&[Spec::Relu, dense(3, 8), dense(9, 4), dense(4, 2)]);
        let outline = Outline::of(&model, Shape::new()).unwrap();
        let misfits: Vec<_> = outline.rows.iter().map(|row| row.misfit.as_deref()).collect();
        assert_eq!(outline.input, [Some(3)]);
        assert_eq!(misfits, [None, None, Some("it takes 9 values, but gets 8"), None]);
    }
}
