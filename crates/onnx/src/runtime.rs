//! General graphs, on `rten`.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

use noggin_core::{DType, Result, Tensor, bail, error, random};
use prost::Message;
use rand::RngExt;
use rten::{ModelOptions, NodeId, RunOptions, Value, ValueOrView, ValueView};
use rten_tensor::prelude::*;

use crate::port::Port;
use crate::proto::{Graph, ModelProto, Node, element};
use crate::{rewrite, workers};

pub struct Runtime {
    model: rten::Model,
    /// What does not depend on the inputs. The first run computes it, since loading runs nothing.
    folded: OnceLock<Vec<(NodeId, Value)>>,
    draws: bool,
}

impl Runtime {
    pub fn new(header: &ModelProto, graph: &Graph) -> Result<Self> {
        let (mut graph, mut examples) = (graph.clone(), BTreeMap::new());
        graph.visit_mut(&mut |graph| {
            let respelled = |node| rewrite::for_rten(node, header.opset());
            graph.node = graph.node.drain(..).flat_map(respelled).collect();
            for node in &graph.node {
                examples.entry(node.op()).or_insert_with(|| Node {
                    op_type: node.op_type.clone(),
                    domain: node.domain.clone(),
                    ..Node::default()
                });
            }
        });
        let draws = examples
            .keys()
            .any(|op| op.starts_with("Random") || matches!(op.as_str(), "Multinomial" | "Dropout"));
        let model = load(header, graph).map_err(|cause| {
            examples.retain(|_, node| is_unsupported(header, node));
            let ops: Vec<_> = examples.into_keys().collect();
            match ops.as_slice() {
                [] => error!(FileCorrupt: "its graph cannot be run: {cause}"),
                [op] => error!(FileUnrecognized: "the op {op} is not supported"),
                _ => error!(FileUnrecognized: "the ops {} are not supported", ops.join(", ")),
            }
        })?;
        Ok(Self { model, folded: OnceLock::new(), draws })
    }

    /// `inputs` are as their ports accepted them. Any tensor of the graph can be an output.
    pub fn run(&self, inputs: &[(&Port, Tensor)], outputs: &[&str]) -> Result<Vec<Tensor>> {
        let id = |name: &str| {
            self.model.find_node(name).ok_or_else(|| error!("the graph has no tensor {name:?}"))
        };
        let wanted: Vec<_> = outputs.iter().map(|name| id(name)).collect::<Result<_>>()?;
        let feed =
            |(port, tensor): &(&Port, Tensor)| Ok((id(&port.name)?, to_value(port, tensor)?));
        let mut fed: Vec<(_, ValueOrView)> = inputs.iter().map(feed).collect::<Result<_>>()?;

        let seed = self.draws.then(|| random::with(|generator| generator.random()));
        let pool = workers::pool();
        let options = || Some(RunOptions::default().with_thread_pool(Some(pool.clone())));
        let results = guarded(|| {
            let fold = || self.model.partial_run(Vec::new(), self.model.output_ids(), options());
            // A failure there comes up again in the run, if it matters to these outputs.
            let folded = self.folded.get_or_init(|| fold().unwrap_or_default());
            fed.extend(folded.iter().map(|(id, value)| (*id, value.as_view().into())));
            pool.run(|| {
                // Random ops draw from the generator of the thread that runs the graph.
                seed.into_iter().for_each(fastrand::seed);
                self.model.run(fed, &wanted, options()).map_err(|cause| cause.to_string())
            })
        });
        let results = results.map_err(|cause| error!("the graph failed: {cause}"))?;
        results.iter().map(|value| to_tensor(value.as_view())).collect()
    }
}

fn load(header: &ModelProto, graph: Graph) -> Result<rten::Model, String> {
    let bytes = ModelProto { graph: Some(graph), ..header.clone() }.encode_to_vec();
    let mut options = ModelOptions::with_all_ops();
    // The optimizer would run parts of the graph, on threads that never end.
    options.enable_optimization(false);
    guarded(|| options.load(bytes).map_err(|cause| cause.to_string()))
}

fn guarded<R>(work: impl FnOnce() -> Result<R, String>) -> Result<R, String> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("it is malformed".into()))
}

/// `rten` has no list of its ops, and stops at the first that it lacks, so each is tried alone.
fn is_unsupported(header: &ModelProto, node: &Node) -> bool {
    let alone = Graph { node: vec![node.clone()], ..Graph::default() };
    load(header, alone).is_err_and(|cause| cause.contains("enabled"))
}

fn to_value(port: &Port, tensor: &Tensor) -> Result<ValueOrView<'static>> {
    fn narrowed<T>(tensor: &Tensor, narrow: fn(i64) -> T) -> Result<rten_tensor::Tensor<T>> {
        let values: Vec<_> = tensor.to_vec()?.into_iter().map(narrow).collect();
        Ok(rten_tensor::Tensor::from_data(tensor.shape(), values))
    }
    let value: Value = match (port.element, tensor.dtype()) {
        (element::UINT8, _) => narrowed(tensor, |value| value as u8)?.into(),
        (element::INT8, _) => narrowed(tensor, |value| value as i8)?.into(),
        (_, DType::Int64 | DType::Bool) => narrowed(tensor, |value| value as i32)?.into(),
        _ => rten_tensor::Tensor::from_data(tensor.shape(), tensor.to_vec::<f32>()?).into(),
    };
    Ok(value.into())
}

fn to_tensor(value: ValueView) -> Result<Tensor> {
    fn widened<T: Copy + Into<i64>>(view: rten_tensor::TensorView<T>) -> Result<Tensor> {
        let values = view.to_slice();
        Tensor::from_fn(view.shape(), |index| -> i64 { values[index].into() })
    }
    match value {
        ValueView::FloatTensor(view) => Tensor::from_slice(&view.to_slice(), view.shape()),
        ValueView::Int32Tensor(view) => widened(view),
        ValueView::Int8Tensor(view) => widened(view),
        ValueView::UInt8Tensor(view) => widened(view),
        _ => bail!("an output is a sequence; only tensors are supported"),
    }
}
