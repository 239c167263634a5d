//! Which steps some results need, in which order, and when each value can go.

use std::collections::{HashMap, HashSet};

use noggin_core::{Result, bail};

use super::program::{Slot, Step};

pub struct Task {
    pub step: usize,
    /// What earlier tasks or this one made, and no later one reads.
    pub frees: Vec<Slot>,
}

/// The tasks that make `wanted`. A slot that `is_known`, or that no step makes, is taken as given.
pub fn schedule(
    steps: &[Step],
    wanted: &[Slot],
    is_known: impl Fn(Slot) -> bool,
) -> Result<Vec<Task>> {
    let made_by = |(index, step): (usize, &Step)| {
        Vec::from_iter(step.outputs.iter().flatten().map(|slot| (*slot, index)))
    };
    let mut makers: HashMap<_, _> = steps.iter().enumerate().flat_map(made_by).collect();
    makers.retain(|slot, _| !is_known(*slot));

    let mut kept: HashSet<_> = wanted.iter().copied().collect();
    let task = |step: usize| {
        let used = steps[step].reads.iter().chain(steps[step].outputs.iter().flatten()).copied();
        Task {
            step,
            frees: used.filter(|slot| makers.contains_key(slot) && kept.insert(*slot)).collect(),
        }
    };
    let mut tasks: Vec<_> = in_order(steps, wanted, &makers)?.into_iter().rev().map(task).collect();
    tasks.reverse();
    Ok(tasks)
}

/// Depth first, with a stack of its own, since a graph may be very long.
fn in_order(steps: &[Step], wanted: &[Slot], makers: &HashMap<Slot, usize>) -> Result<Vec<usize>> {
    #[derive(Clone, Copy)]
    enum State {
        Unseen,
        Waiting,
        Done,
    }
    let first_visits = |slots: &[Slot]| {
        Vec::from_iter(slots.iter().rev().filter_map(|slot| Some((*makers.get(slot)?, false))))
    };
    let (mut states, mut order) = (vec![State::Unseen; steps.len()], Vec::new());
    let mut stack = first_visits(wanted);
    while let Some((step, has_its_inputs)) = stack.pop() {
        match states[step] {
            State::Unseen => {
                states[step] = State::Waiting;
                stack.push((step, true));
                stack.extend(first_visits(&steps[step].reads));
            }
            State::Waiting if has_its_inputs => {
                states[step] = State::Done;
                order.push(step);
            }
            State::Waiting => {
                bail!(FileCorrupt: "its {} node needs its own result", steps[step].node.op())
            }
            State::Done => {}
        }
    }
    Ok(order)
}
