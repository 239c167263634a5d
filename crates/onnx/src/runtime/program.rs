//! A graph as steps that read and write numbered slots.

use std::collections::{HashMap, HashSet};

use noggin_core::{Result, ensure, error};
use rten::Value;

use super::kernel::{Kernel, Loader, Refusals};
use super::schedule::{Task, schedule};
use super::{rewrite, workers};
use crate::proto::{Attribute, Graph, ModelProto, Node, TensorProto, ValueInfo};

pub type Slot = usize;

pub struct Step {
    /// Without the graphs among its attributes.
    pub node: Node,
    pub inputs: Vec<Option<Slot>>,
    pub outputs: Vec<Option<Slot>>,
    /// Its inputs, and what its branches or its body take from outside.
    pub reads: Vec<Slot>,
    pub action: Action,
}

pub enum Action {
    Op(Box<Kernel>),
    If { then: Block, otherwise: Block },
    Loop { body: Block, stack: Box<Kernel> },
}

/// A branch, or a loop's body.
pub struct Block {
    pub inputs: Vec<Slot>,
    pub outputs: Vec<Slot>,
    pub steps: Vec<Step>,
    pub tasks: Vec<Task>,
    /// The slots from here on are its own.
    pub first_slot: Slot,
}

pub struct Program {
    pub steps: Vec<Step>,
    /// The tensors outside any block.
    pub names: HashMap<String, Slot>,
    /// One entry for every slot.
    pub weights: Vec<Option<Value>>,
}

impl Step {
    /// Whether it may give other results for the same inputs.
    pub fn draws(&self) -> bool {
        let draws = |block: &Block| block.steps.iter().any(Self::draws);
        let op = self.node.op_type.as_str();
        match &self.action {
            Action::Op(_) => op.starts_with("Random") || matches!(op, "Multinomial" | "Dropout"),
            Action::If { then, otherwise } => draws(then) || draws(otherwise),
            Action::Loop { body, .. } => draws(body),
        }
    }
}

impl Block {
    fn outside_reads(&self) -> impl Iterator<Item = Slot> {
        let inner = self.tasks.iter().flat_map(|task| &self.steps[task.step].reads);
        inner.chain(&self.outputs).copied().filter(|slot| *slot < self.first_slot)
    }
}

impl Program {
    pub fn new(header: &ModelProto, graph: &Graph) -> Result<Self> {
        let (scopes, weights, refusals) = Default::default();
        let (loader, opset) = (Loader::new(&header.opset_import), header.opset());
        let mut compiler = Compiler { loader, opset, scopes, weights, refusals };
        let compiled = compiler.enter(graph.clone());
        compiler.refusals.into_error().map_or(Ok(()), Err)?;
        let names = compiler.scopes.pop().unwrap_or_default();
        Ok(Self { steps: compiled?.1, names, weights: compiler.weights })
    }
}

struct Compiler<'a> {
    loader: Loader<'a>,
    opset: i64,
    scopes: Vec<HashMap<String, Slot>>,
    weights: Vec<Option<Value>>,
    refusals: Refusals,
}

impl Compiler<'_> {
    fn define(&mut self, name: &str) -> Result<Slot> {
        let (slot, scope) = (self.weights.len(), self.scopes.last_mut().expect("within a graph"));
        self.weights.push(None);
        ensure!(
            scope.insert(name.into(), slot).is_none(),
            FileCorrupt: "its graph makes {name:?} twice"
        );
        Ok(slot)
    }

    fn find(&self, name: &str) -> Result<Slot> {
        let found = self.scopes.iter().rev().find_map(|scope| scope.get(name).copied());
        found.ok_or_else(|| error!(FileCorrupt: "its graph uses {name:?}, which nothing makes"))
    }

    fn find_all(&self, names: &[String]) -> Result<Vec<Option<Slot>>> {
        names.iter().map(|name| (!name.is_empty()).then(|| self.find(name)).transpose()).collect()
    }

    /// Opens the graph's scope, and returns its inputs and its steps.
    fn enter(&mut self, graph: Graph) -> Result<(Vec<Slot>, Vec<Step>)> {
        self.scopes.push(HashMap::new());
        let as_node = |tensor: TensorProto| {
            Node::new(
                "Constant",
                &[],
                &tensor.name.clone(),
                vec![Attribute::tensor("value", tensor)],
            )
        };
        let opset = self.opset;
        let mut nodes: Vec<_> = graph.initializer.into_iter().map(as_node).collect();
        let is_weights: HashSet<_> = nodes.iter().map(|node| node.output[0].clone()).collect();
        // Older files list their weights among the inputs.
        let inputs = graph.input.iter().filter(|input| !is_weights.contains(&input.name));
        let inputs = inputs.map(|input| self.define(&input.name)).collect::<Result<_>>()?;
        nodes.extend(graph.node.into_iter().flat_map(|node| rewrite::for_rten(node, opset)));
        for name in nodes.iter().flat_map(|node| &node.output).filter(|name| !name.is_empty()) {
            self.define(name)?;
        }
        let steps = nodes.into_iter().filter_map(|node| self.step(node).transpose());
        Ok((inputs, steps.collect::<Result<_>>()?))
    }

    fn block(&mut self, node: &mut Node, name: &str) -> Result<Block> {
        let mut attributes = node.attribute.iter_mut().filter(|attribute| attribute.name == name);
        let mut graph = attributes
            .find_map(|attribute| attribute.g.take())
            .ok_or_else(|| error!(FileCorrupt: "its {} node has no {name}", node.op_type))?;
        let (first_slot, results) = (self.weights.len(), std::mem::take(&mut graph.output));
        let (inputs, steps) = self.enter(graph)?;
        let find = |output: &ValueInfo| self.find(&output.name);
        let outputs: Vec<_> = results.iter().map(find).collect::<Result<_>>()?;
        self.scopes.pop();
        let tasks = schedule(&steps, &outputs, |_| false)?;
        Ok(Block { inputs, outputs, steps, tasks, first_slot })
    }

    fn kernel(&mut self, node: Node) -> Option<Box<Kernel>> {
        let op = node.op();
        let kernel = Kernel::new(&self.loader, node);
        kernel.map_err(|cause| self.refusals.add(op, cause)).ok().map(Box::new)
    }

    /// `None` for a constant, and for a node that is refused.
    fn step(&mut self, mut node: Node) -> Result<Option<Step>> {
        let (inputs, outputs) = (self.find_all(&node.input)?, self.find_all(&node.output)?);
        let mut reads: Vec<_> = inputs.iter().flatten().copied().collect();
        let action = match (node.op().as_str(), &outputs[..]) {
            ("Constant", &[Some(slot)]) => {
                let Some(kernel) = self.kernel(node) else { return Ok(None) };
                let made = kernel.run([], &workers::pool());
                let mut made = made.map_err(|cause| error!(FileCorrupt: "a constant: {cause}"))?;
                self.weights[slot] = made.pop();
                None
            }
            ("If", _) => {
                let then = self.block(&mut node, "then_branch")?;
                let otherwise = self.block(&mut node, "else_branch")?;
                reads.extend(then.outside_reads().chain(otherwise.outside_reads()));
                Some((node, Action::If { then, otherwise }))
            }
            ("Loop", _) => {
                let body = self.block(&mut node, "body")?;
                reads.extend(body.outside_reads());
                let along_a_new_axis =
                    vec![Attribute::int("axis", 0), Attribute::int("new_axis", 1)];
                let stack = Node::new("ConcatFromSequence", &["parts"], "whole", along_a_new_axis);
                self.kernel(stack).map(|stack| (node, Action::Loop { body, stack }))
            }
            _ => self.kernel(node.clone()).map(|kernel| (node, Action::Op(kernel))),
        };
        Ok(action.map(|(node, action)| Step { node, inputs, outputs, reads, action }))
    }
}
