//! Walks a graph from a result back to its leaves, newest node first.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use smallvec::SmallVec;

use super::graph::{Edge, Node, Origin};
use super::{Tensor, Variable, no_grad};
use crate::{Result, bail, ensure};

/// What one backward pass found for each leaf.
pub struct Gradients(Vec<(Variable, Tensor)>);

impl Gradients {
    pub fn of(&self, leaf: &Variable) -> Option<&Tensor> {
        let index = self.0.binary_search_by_key(&leaf.id(), |(leaf, _)| leaf.id()).ok()?;
        Some(&self.0[index].1)
    }

    /// Adds each gradient to its leaf's `grad`.
    pub fn accumulate(self) -> Result<()> {
        self.0.into_iter().try_for_each(|(leaf, gradient)| leaf.add_to_grad(gradient))
    }
}

/// The gradients that have reached a node or a leaf so far.
#[derive(Default)]
struct Frontier {
    nodes: BTreeMap<u64, (Arc<Node>, Tensor)>,
    leaves: BTreeMap<usize, (Variable, Tensor)>,
}

impl Frontier {
    fn send(&mut self, edge: &Edge, mut gradient: Tensor) -> Result<()> {
        fn add<Key: Ord, To: Clone>(
            entry: Entry<Key, (To, Tensor)>,
            to: &To,
            gradient: Tensor,
        ) -> Result<()> {
            match entry {
                Entry::Occupied(mut sum) => return sum.get_mut().1.add_in_place(&gradient),
                Entry::Vacant(first) => first.insert((to.clone(), gradient)),
            };
            Ok(())
        }
        if gradient.shape() != edge.shape.as_slice() || gradient.dtype != edge.dtype {
            gradient = gradient.sum_to(&edge.shape)?.converted(edge.dtype)?;
        }
        match &edge.origin {
            Origin::Op(node) => add(self.nodes.entry(node.order), node, gradient),
            Origin::Leaf(leaf) => {
                leaf.check_gradient(&gradient)?;
                add(self.leaves.entry(leaf.id()), leaf, gradient)
            }
        }
    }
}

impl Tensor {
    /// Differentiates `scale` times the sum of this tensor. An error leaves the graph as it was.
    pub fn gradients(&self, scale: f64, keep_graph: bool) -> Result<Gradients> {
        let Some(root) = self.edge() else {
            bail!("this tensor comes from none with requires_grad; call with_grad() on an input");
        };
        let mut frontier = Frontier::default();
        let mut visited: SmallVec<[Arc<Node>; 16]> = SmallVec::new();
        frontier.send(&root, Self::full(self.shape(), scale, self.dtype)?)?;
        while let Some((_, (node, gradient))) = frontier.nodes.pop_last() {
            let Some(rule) = node.rule.lock().clone() else {
                bail!(
                    "an earlier backward freed this graph at {}; pass keep_graph = true to that call",
                    node.name
                );
            };
            let gradients = no_grad(|| (rule.derivative)(gradient, &rule.inputs))?;
            for (edge, gradient) in rule.inputs.iter().zip(gradients) {
                if let (Some(edge), Some(mut gradient)) = (edge, gradient) {
                    gradient.origin = None;
                    frontier.send(edge, gradient)?;
                }
            }
            visited.push(node);
        }
        for node in visited.iter().filter(|_| !keep_graph) {
            let rule = node.rule.lock().take();
            drop(rule);
        }
        Ok(Gradients(frontier.leaves.into_values().collect()))
    }

    /// Adds the gradient of this tensor's sum, divided by `batch_size`, to each leaf's `grad`.
    pub fn backward(&self, batch_size: f64, keep_graph: bool) -> Result<()> {
        let is_usable = batch_size > 0.0 && batch_size.is_finite();
        ensure!(is_usable, "got a batch_size of {batch_size}; it must be above 0");
        self.gradients(1.0 / batch_size, keep_graph)?.accumulate()
    }
}
