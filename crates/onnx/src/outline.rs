//! A graph's nodes as a list for people to read.

use std::collections::HashMap;

use crate::proto::Graph;

pub struct NodeOutline {
    pub op: String,
    /// What its first result is called.
    pub output: String,
    /// The shapes of the stored tensors that it is the first to use, apart from whole numbers,
    /// which are shapes and axes.
    pub weights: Vec<Vec<i64>>,
}

/// The outer graph's nodes in the file's order, without the constants.
pub(crate) fn nodes(graph: &Graph) -> Vec<NodeOutline> {
    use crate::proto::element::{BOOL, INT64};
    let stored = graph.initializer.iter().filter(|it| ![INT64, BOOL].contains(&it.data_type));
    let mut unused: HashMap<_, _> = stored.map(|tensor| (&tensor.name, &tensor.dims)).collect();
    let nodes = graph.node.iter().filter(|node| node.op_type != "Constant");
    nodes
        .map(|node| NodeOutline {
            op: node.op(),
            output: node.output.first().cloned().unwrap_or_default(),
            weights: node.input.iter().filter_map(|name| unused.remove(name).cloned()).collect(),
        })
        .collect()
}
