//! One node of a graph, as an `rten` model of its own.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use noggin_core::{Error, Result, error};
use prost::Message;
use rten::{ModelOptions, RunOptions, ThreadPool, Value, ValueOrView};

use crate::proto::{Graph, ModelProto, Node, Opset, ValueInfo};

/// What all kernels of one file are made with.
pub struct Loader<'a> {
    options: ModelOptions,
    opsets: &'a [Opset],
}

impl<'a> Loader<'a> {
    pub fn new(opsets: &'a [Opset]) -> Self {
        let mut options = ModelOptions::with_all_ops();
        // The optimizer would run parts of the graph, on threads that never end.
        options.enable_optimization(false);
        Self { options, opsets }
    }
}

pub struct Kernel(rten::Model);

impl Kernel {
    /// It takes and gives the node's inputs and outputs in order, less those without a name.
    pub fn new(Loader { options, opsets }: &Loader, mut node: Node) -> Result<Self, String> {
        let numbered = |names: &mut [String], prefix: &str| {
            let given = names.iter_mut().filter(|name| !name.is_empty()).enumerate();
            let rename = |(index, name): (usize, &mut String)| {
                *name = format!("{prefix}{index}");
                ValueInfo { name: name.clone(), kind: None }
            };
            given.map(rename).collect()
        };
        let (input, output) = (numbered(&mut node.input, "in"), numbered(&mut node.output, "out"));
        let model = ModelProto {
            ir_version: 8,
            opset_import: opsets.to_vec(),
            graph: Some(Graph { node: vec![node], input, output, ..Graph::default() }),
            ..ModelProto::default()
        };
        guarded(|| options.load(model.encode_to_vec()).map_err(|cause| cause.to_string())).map(Self)
    }

    /// An input that is given by value may be overwritten.
    pub fn run<'a>(
        &self,
        inputs: impl IntoIterator<Item = ValueOrView<'a>>,
        pool: &Arc<ThreadPool>,
    ) -> Result<Vec<Value>, String> {
        let inputs = self.0.input_ids().iter().copied().zip(inputs).collect();
        let options = Some(RunOptions::default().with_thread_pool(Some(pool.clone())));
        guarded(|| self.0.run(inputs, self.0.output_ids(), options).map_err(|why| why.to_string()))
    }
}

fn guarded<R>(work: impl FnOnce() -> Result<R, String>) -> Result<R, String> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("it is malformed".into()))
}

/// Why a graph's kernels cannot be made. All ops that `rten` lacks are named at once.
#[derive(Default)]
pub struct Refusals {
    unsupported: BTreeSet<String>,
    first: Option<String>,
}

impl Refusals {
    pub fn add(&mut self, op: String, cause: String) {
        if cause.contains("enabled") {
            self.unsupported.insert(op);
        }
        self.first.get_or_insert(cause);
    }

    pub fn into_error(self) -> Option<Error> {
        let (cause, ops) = (self.first?, Vec::from_iter(self.unsupported));
        Some(match ops.as_slice() {
            [] => error!(FileCorrupt: "its graph cannot be run: {cause}"),
            [op] => error!(FileUnrecognized: "the op {op} is not supported"),
            _ => error!(FileUnrecognized: "the ops {} are not supported", ops.join(", ")),
        })
    }
}
