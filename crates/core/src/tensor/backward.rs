//! Walks a graph from a result back to its leaves, newest node first.

use std::collections::BTreeMap;
use std::sync::Arc;

use smallvec::SmallVec;

use super::graph::{Edge, Node, Origin};
use super::{Tensor, Variable, no_grad};
use crate::{Result, bail, ensure};

/// What one backward pass found for each leaf.
pub struct Gradients(Sums<Variable>);

impl Gradients {
    pub fn of(&self, leaf: &Variable) -> Option<&Tensor> {
        Some(&self.0.entries[self.0.position(leaf.id() as u64)?].2)
    }

    /// Adds each gradient to its leaf's `grad`.
    pub fn accumulate(self) -> Result<()> {
        self.0.entries.into_iter().try_for_each(|(_, leaf, gradient)| leaf.add_to_grad(gradient))
    }
}

/// The sums of the gradients that have reached some nodes or leaves. A short list is searched,
/// which is faster than a map; a long one gets a map as well.
struct Sums<Target> {
    entries: Vec<(u64, Target, Tensor)>,
    positions: BTreeMap<u64, usize>,
}

impl<Target: Clone> Sums<Target> {
    const SHORT: usize = 16;

    fn new() -> Self {
        Self { entries: Vec::with_capacity(6), positions: BTreeMap::new() }
    }

    fn position(&self, key: u64) -> Option<usize> {
        match self.positions.is_empty() {
            true => self.entries.iter().position(|entry| entry.0 == key),
            false => self.positions.get(&key).copied(),
        }
    }

    fn add(&mut self, key: u64, target: &Target, gradient: Tensor) -> Result<()> {
        if let Some(position) = self.position(key) {
            return self.entries[position].2.add_in_place(&gradient);
        }
        self.entries.push((key, target.clone(), gradient));
        if self.entries.len() > Self::SHORT || !self.positions.is_empty() {
            let unmapped = self.entries.iter().enumerate().skip(self.positions.len());
            self.positions.extend(unmapped.map(|(position, entry)| (entry.0, position)));
        }
        Ok(())
    }

    fn take_last(&mut self) -> Option<(Target, Tensor)> {
        let mapped = self.positions.pop_last().map(|(_, position)| position);
        let position =
            mapped.or_else(|| (0..self.entries.len()).max_by_key(|at| self.entries[*at].0))?;
        let (_, target, sum) = self.entries.swap_remove(position);
        if let Some(moved) =
            self.entries.get(position).and_then(|moved| self.positions.get_mut(&moved.0))
        {
            *moved = position;
        }
        Some((target, sum))
    }
}

struct Frontier {
    nodes: Sums<Arc<Node>>,
    leaves: Sums<Variable>,
}

impl Frontier {
    fn send(&mut self, edge: &Edge, mut gradient: Tensor) -> Result<()> {
        gradient.origin = None;
        if !gradient.shape().iter().eq(&edge.shape) || gradient.dtype != edge.dtype {
            gradient = gradient.sum_to(&edge.shape)?.cast(edge.dtype)?;
        }
        if gradient.device() != edge.device {
            gradient = gradient.to(&edge.device)?;
        }
        match &edge.origin {
            Origin::Op(node) => self.nodes.add(node.order, node, gradient),
            Origin::Leaf(leaf) => {
                leaf.check_gradient(&gradient)?;
                self.leaves.add(leaf.id() as u64, leaf, gradient)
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
        let mut frontier = Frontier { nodes: Sums::new(), leaves: Sums::new() };
        let mut visited: SmallVec<[Arc<Node>; 16]> = SmallVec::new();
        frontier.send(&root, self.full_beside(self.shape(), scale)?)?;
        while let Some((node, gradient)) = frontier.nodes.take_last() {
            let Some(rule) = node.rule.lock().clone() else {
                bail!(
                    "an earlier backward freed this graph at {}; pass keep_graph = true to that call",
                    node.name
                );
            };
            let mut send = |edge: &Option<Edge>, gradient| match (edge, gradient) {
                (Some(edge), Some(gradient)) => frontier.send(edge, gradient),
                _ => Ok(()),
            };
            no_grad(|| (rule.derivative)(gradient, &rule.inputs, &mut send))?;
            visited.push(node);
        }
        for node in visited.iter().filter(|_| !keep_graph) {
            let rule = node.rule.lock().take();
            drop(rule);
        }
        Ok(Gradients(frontier.leaves))
    }

    /// Adds the gradient of this tensor's sum, divided by `batch_size`, to each leaf's `grad`.
    pub fn backward(&self, batch_size: f64, keep_graph: bool) -> Result<()> {
        let is_usable = batch_size > 0.0 && batch_size.is_finite();
        ensure!(is_usable, "got a batch_size of {batch_size}; it must be above 0");
        self.gradients(1.0 / batch_size, keep_graph)?.accumulate()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wide_graph_that_reuses_its_nodes_matches_finite_differences() {
        crate::tensor::gradient_check::check(&[&[2][..]; 40], |x| {
            let squares: Vec<_> = x.iter().map(Tensor::square).collect::<Result<_>>()?;
            let mixed = (0..40).map(|at| squares[at * 7 % 40].mul(&squares[at])?.add(&x[at / 2]));
            Tensor::stack(&mixed.collect::<Result<Vec<_>>>()?, 0)
        });
    }
}
