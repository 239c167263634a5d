//! A loaded file.

use std::collections::{BTreeMap, HashSet};
use std::sync::OnceLock;

use noggin_core::limits::check_room;
use noggin_core::nn::layers::Reshape;
use noggin_core::nn::{Module, NamedTensors, Spec, evaluating, row_width};
use noggin_core::tensor::element_count;
use noggin_core::{Result, Tensor, bail, ensure, error};
use parking_lot::Mutex;
use prost::Message;
use prost::bytes::Bytes;
use smallvec::SmallVec;

use crate::external::{self, Reader};
use crate::outline::{self, NodeOutline};
use crate::port::{self, Port, Size, listed};
use crate::proto::{Graph, ModelProto};
use crate::runtime::{Runtime, Tensors};
use crate::{census, chain};

/// Godot RL Agents passes a number through its policies under these names, and never reads it.
pub(crate) const STATE_IN: &str = "state_ins";
pub(crate) const STATE_OUT: &str = "state_outs";

/// In seconds.
pub const USUAL_TIME_LIMIT: f64 = 10.0;

pub struct Model {
    /// The file without its graph.
    header: ModelProto,
    graph: Graph,
    inputs: Vec<Port>,
    outputs: Vec<Port>,
    /// Which input is Godot RL Agents' dummy state.
    dummy: Option<usize>,
    /// The same as Noggin's layers, or why there are none.
    chain: Result<Module>,
    /// Whether `chain` is what runs.
    runs_as_layers: bool,
    /// If it is, this is needed only to show inner tensors.
    runtime: OnceLock<Result<Runtime>>,
    /// The seconds that one run on `runtime` may take.
    pub time_limit: Mutex<f64>,
}

pub(crate) fn decode(bytes: Vec<u8>) -> Result<(ModelProto, Graph)> {
    ensure!(
        !bytes.starts_with(b"version https://git-lfs"),
        FileUnrecognized: "it is a Git LFS pointer, not the model; run `git lfs pull`"
    );
    census::check(&bytes)?;
    let mut header = ModelProto::decode(Bytes::from(bytes))
        .map_err(|_| error!(FileCorrupt: "it is not an ONNX model, or it is damaged"))?;
    match header.graph.take() {
        Some(graph) if !graph.output.is_empty() && !header.opset_import.is_empty() => {
            Ok((header, graph))
        }
        _ => bail!(FileCorrupt: "it is not an ONNX model, or it is cut short"),
    }
}

/// Whether all that the graph does with `name` is to hand it back as the state.
fn is_dummy(graph: &Graph, name: &str) -> bool {
    let mut users = graph.node.iter().filter(|node| node.input.iter().any(|input| input == name));
    matches!(name, STATE_IN | STATE_OUT)
        && users.all(|node| node.op_type == "Identity" && node.output == [STATE_OUT])
}

impl Model {
    /// `read` fetches the files beside it that hold its weights, if there are any.
    pub fn load(bytes: Vec<u8>, read: Reader) -> Result<Self> {
        let (header, mut graph) = decode(bytes)?;
        external::gather(&mut graph, read)?;
        // A chain is compiled too, so that no setting of a node goes unread.
        let runtime = Runtime::new(&header, &graph)?;
        // Older files list their weights among the inputs.
        let weights: HashSet<_> = graph.initializer.iter().map(|tensor| &tensor.name).collect();
        let inputs = graph.input.iter().filter(|input| !weights.contains(&input.name));
        let inputs: Vec<_> = inputs.map(Port::read).collect();
        let mut model = Self {
            dummy: inputs.iter().position(|input| is_dummy(&graph, &input.name)),
            outputs: graph.output.iter().map(|info| runtime.typed(Port::read(info))).collect(),
            chain: Ok(Module::default()),
            runs_as_layers: false,
            runtime: OnceLock::new(),
            time_limit: USUAL_TIME_LIMIT.into(),
            inputs,
            header,
            graph,
        };
        model.chain = model.ends().and_then(|(input, output)| {
            chain::recognize(&model.graph, model.opset(), input, output)
        });
        model.runs_as_layers = model.chain.as_ref().is_ok_and(chain::runs_best_as_layers);
        if !model.runs_as_layers {
            model.runtime = Ok(runtime).into();
        }
        Ok(model)
    }

    /// One file, with all the weights in it.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        check_room(self.graph.encoded_len())?;
        Ok(ModelProto { graph: Some(self.graph.clone()), ..self.header.clone() }.into_bytes())
    }

    pub fn inputs(&self) -> &[Port] {
        &self.inputs
    }

    pub fn outputs(&self) -> &[Port] {
        &self.outputs
    }

    pub fn opset(&self) -> i64 {
        self.header.opset()
    }

    pub fn producer(&self) -> String {
        format!("{} {}", self.header.producer_name, self.header.producer_version).trim().into()
    }

    pub fn metadata(&self) -> impl Iterator<Item = (&str, &str)> {
        self.header.metadata_props.iter().map(|entry| (entry.key.as_str(), entry.value.as_str()))
    }

    /// How often each op appears, in branches and loops too.
    pub fn ops(&self) -> BTreeMap<String, usize> {
        let (mut counts, mut graphs) = (BTreeMap::new(), vec![&self.graph]);
        while let Some(graph) = graphs.pop() {
            for node in &graph.node {
                *counts.entry(node.op()).or_default() += 1;
                graphs.extend(node.attribute.iter().filter_map(|inner| inner.g.as_ref()));
            }
        }
        counts
    }

    pub fn nodes(&self) -> Vec<NodeOutline> {
        outline::nodes(&self.graph)
    }

    /// The same as layers, which must not be changed, or why there are none.
    pub fn chain(&self) -> Result<Module> {
        self.chain.clone()
    }

    pub fn is_chain(&self) -> bool {
        self.chain.is_ok()
    }

    pub(crate) fn running_chain(&self) -> Option<&Module> {
        self.chain.as_ref().ok().filter(|_| self.runs_as_layers)
    }

    pub(crate) fn graph(&self) -> &Graph {
        &self.graph
    }

    pub(crate) fn has_dummy_state(&self) -> bool {
        self.dummy.is_some()
    }

    fn runtime(&self) -> Result<&Runtime> {
        let runtime = self.runtime.get_or_init(|| Runtime::new(&self.header, &self.graph));
        runtime.as_ref().map_err(Clone::clone)
    }

    /// The only input and the only output, apart from the dummy state.
    pub fn ends(&self) -> Result<(&Port, &Port)> {
        let dummy = self.dummy.map(|index| self.inputs[index].name.as_str());
        let mut inputs = self.inputs.iter().filter(|input| Some(input.name.as_str()) != dummy);
        let mut outputs = self.outputs.iter().filter(|output| output.name != STATE_OUT);
        match (inputs.next(), inputs.next(), outputs.next(), outputs.next()) {
            (Some(input), None, Some(output), None) => Ok((input, output)),
            _ => bail!(
                "this needs one input and one output, but the file has the inputs {} and the \
                 outputs {}; use run",
                listed(&self.inputs),
                listed(&self.outputs)
            ),
        }
    }

    /// The graph as layers with weights of their own, which take flat samples if they can.
    pub fn to_layers(&self) -> Result<Module> {
        self.flat_chain()?.duplicate()
    }

    /// `chain`, made to take flat samples if it can.
    pub fn flat_chain(&self) -> Result<Module> {
        let mut layers = self.chain()?.layers();
        let sample = self.ends()?.0.sample().unwrap_or_default();
        let is_shaped =
            matches!(layers.first().and_then(Module::spec), Some(Spec::Flatten | Spec::Reshape(_)));
        if sample.len() > 1 && port::product(sample).is_some() && !is_shaped {
            let shape = sample.iter().filter_map(Size::fixed).map(|size| size as i64).collect();
            layers.insert(0, Module::new(Spec::Reshape(Reshape { shape }))?);
        }
        Module::sequence(layers)
    }

    /// Returns the tensors named in `wanted`, which may be inner ones, or else all outputs.
    pub fn run(&self, given: &NamedTensors, wanted: &[String]) -> Result<Vec<(String, Tensor)>> {
        let expected = || listed(&self.inputs);
        let is_unknown = |name: &&String| self.inputs.iter().all(|input| input.name != **name);
        if let Some(name) = given.keys().find(is_unknown) {
            bail!("got the input {name:?}, but the file expects {}", expected());
        }
        let mut inputs = SmallVec::<[_; 4]>::new();
        for port in &self.inputs {
            let Some(tensor) = given.get(&port.name) else {
                bail!("the input {:?} is missing; the file expects {}", port.name, expected());
            };
            inputs.push((port, port.accept(tensor)?));
        }
        let mut names: SmallVec<[_; 8]> = match wanted {
            [] => self.outputs.iter().map(|output| output.name.as_str()).collect(),
            _ => wanted.iter().map(String::as_str).collect(),
        };
        if wanted.len() > 1 {
            let mut seen = HashSet::new();
            names.retain(|name| seen.insert(*name));
        }
        let results = self.compute(&inputs, &names)?;
        Ok(names.into_iter().map(String::from).zip(results).collect())
    }

    /// `inputs` are as their ports accepted them.
    pub(crate) fn compute(&self, inputs: &[(&Port, Tensor)], names: &[&str]) -> Result<Tensors> {
        if let Some(chain) = self.running_chain() {
            let (input, output) = self.ends()?;
            let given =
                |is_main| inputs.iter().find(|(port, _)| (port.name == input.name) == is_main);
            let result = |name: &&str| match *name {
                STATE_OUT => given(false).map(|(_, state)| Ok(state.clone())),
                name if name == output.name => {
                    given(true).map(|(_, x)| evaluating(|| chain.forward_batch(x)))
                }
                _ => None,
            };
            if let Some(results) = names.iter().map(result).collect() {
                return results;
            }
        }
        let declared = |(name, tensor): (&&str, Tensor)| {
            let port = self.outputs.iter().find(|output| output.name == *name);
            tensor.converted(port.and_then(Port::own_dtype).unwrap_or(tensor.dtype()))
        };
        let time_limit = *self.time_limit.lock();
        names.iter().zip(self.runtime()?.run(inputs, names, time_limit)?).map(declared).collect()
    }

    /// Runs `rows` flat samples. `output` is asked, once, for room for all of the results.
    #[inline]
    pub fn predict<'out>(
        &self,
        inputs: &[f32],
        rows: usize,
        output: impl FnOnce(usize) -> Result<&'out mut [f32]>,
    ) -> Result<()> {
        let ends = self.ends()?;
        let Some(width) = row_width(inputs, rows)? else { return output(0).map(drop) };
        if let (Some(chain), Some([_, Size::Fixed(own)])) =
            (self.running_chain(), ends.0.shape.as_deref())
            && *own == width
        {
            return chain.predict(inputs, rows, output);
        }
        self.predict_shaped(ends, inputs, rows, output)
    }

    fn predict_shaped<'out>(
        &self,
        (input, output): (&Port, &Port),
        values: &[f32],
        rows: usize,
        room: impl FnOnce(usize) -> Result<&'out mut [f32]>,
    ) -> Result<()> {
        // A file made for one sample runs once for each.
        let at_once = if input.fixed_rows() == Some(1) { 1 } else { rows };
        let width = values.len() / rows;
        let (shape, mut results, mut count) = (input.shape_for(at_once, width)?, Tensors::new(), 0);
        for first in (0..rows).step_by(at_once) {
            let batch = Tensor::from_slice(&values[first * width..][..at_once * width], &shape)?;
            let inputs = [(input, input.accept(&batch)?)];
            let result = self.compute(&inputs, &[&output.name])?[0].flat::<f32>()?;
            count = element_count(&[count + result.count()])?;
            results.push(result);
        }
        let mut room = room(count)?;
        for result in results {
            let own = room.split_off_mut(..result.count()).expect("the counts add up");
            own.copy_from_slice(result.values());
        }
        Ok(())
    }
}
