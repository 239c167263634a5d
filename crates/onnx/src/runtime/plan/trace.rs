//! What one run on the `Machine` shows of all runs with inputs of the same shapes.

use std::sync::Arc;

use noggin_core::Result;
use rten::Value;
use rten_tensor::prelude::*;

use crate::runtime::array::Shape;
use crate::runtime::machine::Machine;
use crate::runtime::program::{Program, Slot};
use crate::runtime::schedule::{Task, schedule};
use crate::runtime::{Request, Tensors, workers};

pub struct Trace {
    pub inputs: Vec<Slot>,
    pub wanted: Vec<Slot>,
    /// Those that must run each time, in order.
    pub steps: Vec<usize>,
    /// By slot: the shape of each value that may change from run to run.
    pub live: Vec<Option<Shape>>,
    /// By slot: the computed values that never change, as far as `steps` need them.
    pub folded: Vec<Option<Arc<Value>>>,
}

impl Trace {
    /// Also returns the run's results.
    pub fn new(program: &Program, request: &Request) -> Result<(Self, Tensors)> {
        let (pool, wanted) = (workers::pool(), request.wanted(program)?);
        let mut machine = Machine::new([&program.weights, &[]], &pool, request.clock);
        let inputs = request.feed(program, &mut machine)?;
        let shape = |value: &Value| Shape::from_iter(value.shape().iter().copied());
        let (mut live, mut steps) = (vec![None; program.kinds.len()], Vec::new());
        for slot in &inputs {
            live[*slot] = Some(shape(machine.get(*slot)?));
        }

        let mut is_kept = vec![false; live.len()];
        request.on(&pool, || {
            for Task { step: index, mut frees } in schedule(&program.steps, &wanted, |_| false) {
                let step = &program.steps[index];
                let reads_values = !matches!(step.node.op_type.as_str(), "Shape" | "Size");
                let is_live = step.draws()
                    || reads_values && step.reads.iter().any(|slot| live[*slot].is_some());
                if is_live {
                    steps.push(index);
                    step.reads.iter().for_each(|slot| is_kept[*slot] = live[*slot].is_none());
                }
                frees.retain(|slot| !is_kept[*slot]);
                machine.step(step, &frees)?;
                for slot in step.outputs.iter().flatten().filter(|_| is_live) {
                    live[*slot] = Some(shape(machine.get(*slot)?));
                }
                machine.free(&frees);
            }
            Result::<()>::Ok(())
        })?;

        let results = machine.tensors(program, &wanted)?;
        let folded = machine.into_slots().into_iter().zip(&live);
        let folded = folded.map(|(value, live)| value.filter(|_| live.is_none()).map(Arc::new));
        Ok((Self { inputs, wanted, steps, folded: folded.collect(), live }, results))
    }
}
