//! A tree of elementwise ops on floats that runs as one pass over memory: on the CPU a chunk at a
//! time, in the first-level cache, and on a GPU as one kernel.

use std::borrow::Cow;
use std::fmt::Write;

use smallvec::SmallVec;

use super::{Op, Value};
use crate::kernels::{Binary, Buffer, Real, Unary};
use crate::tensor::gpu::Pass;
use crate::tensor::graph::tracks;
use crate::tensor::ops::elementwise::{CHUNK, layout_for, prepare};
use crate::tensor::{Place, Tensor};
use crate::{DType, Result, with_real};

/// A kernel can count on 8 buffers, one of which is the result's.
const MOST_TENSORS: usize = 7;
const MOST_STEPS: usize = 64;

/// Each takes its operands from the top of a stack, and leaves its result there.
#[derive(Clone, Copy)]
enum Step {
    /// The next input.
    Input,
    Unary(Unary),
    Binary(Binary),
}

pub struct Formula {
    inputs: Vec<Tensor>,
    steps: Vec<Step>,
    outline: Tensor,
}

impl Formula {
    /// The outline of the op's result, if it is better run as a part of a formula.
    pub fn would_take(op: &Op, operands: &[Value]) -> Result<Option<Tensor>> {
        // The derivatives need the values between the steps.
        let is_plain = |value: &Value| match value {
            Value::Ready(tensor) => !tracks(&[tensor]) && !tensor.is_outline(),
            Value::Pending(_) => true,
        };
        let is_worth_it = |value: &Value| match value {
            Value::Ready(tensor) => tensor.count() > CHUNK || !tensor.is_on_host(),
            Value::Pending(_) => true,
        };
        if matches!(op, Op::Other(_))
            || !operands.iter().all(is_plain)
            || !operands.iter().any(is_worth_it)
        {
            return Ok(None);
        }
        let outline = |value: &Value| match value {
            Value::Ready(tensor) | Value::Pending(Self { outline: tensor, .. }) => tensor.outline(),
        };
        let result = op.run(&operands.iter().map(outline).collect::<SmallVec<[_; 2]>>())?;
        let has_complex = operands.iter().any(|value| outline(value).dtype.is_complex());
        Ok(Some(result)
            .filter(|it| matches!(it.dtype, DType::Float32 | DType::Float64) && !has_complex))
    }

    pub fn join(op: &Op, operands: SmallVec<[Value; 2]>, outline: Tensor) -> Result<Self> {
        let (mut joined, last) =
            (Self { inputs: Vec::new(), steps: Vec::new(), outline }, operands.len() - 1);
        for (index, operand) in operands.into_iter().enumerate() {
            match operand {
                Value::Pending(part) if joined.has_room_for(&part, last - index) => {
                    joined.inputs.extend(part.inputs);
                    joined.steps.extend(part.steps);
                }
                other => {
                    joined.inputs.push(other.finish()?);
                    joined.steps.push(Step::Input);
                }
            }
        }
        joined.steps.push(match op {
            Op::Unary(op) => Step::Unary(*op),
            Op::Binary(op) => Step::Binary(*op),
            Op::Other(_) => unreachable!("no formula takes it"),
        });
        Ok(joined)
    }

    /// A part of a smaller shape would be computed again for each of its copies.
    fn has_room_for(&self, part: &Self, operands_to_come: usize) -> bool {
        let tensors = self.inputs.iter().chain(&part.inputs).filter(|input| !input.is_number);
        let (own, theirs) = (&self.outline, &part.outline);
        (own.shape(), own.dtype) == (theirs.shape(), theirs.dtype)
            && tensors.count() + operands_to_come <= MOST_TENSORS
            && self.steps.len() + part.steps.len() < MOST_STEPS
    }

    pub fn run(self) -> Result<Tensor> {
        let inputs = Vec::from_iter(&self.inputs);
        match Place::of(&inputs)? {
            None => with_real!(self.outline.dtype, T => self.run_in_chunks::<T>(&inputs)),
            Some(_) => self.run_as_kernel(&inputs),
        }
    }

    fn run_as_kernel(&self, inputs: &[&Tensor]) -> Result<Tensor> {
        let dtype = self.outline.dtype;
        let (mut pass, result) = Pass::making("a lazy expression", inputs, dtype)?;
        let (mut body, mut stack, mut inputs) = (String::new(), Vec::new(), inputs.iter());
        for (index, step) in self.steps.iter().enumerate() {
            let mut pop = || stack.pop().expect("an operand comes first");
            let _ = match *step {
                Step::Input => {
                    pass.read_as(&format!("v{index}"), inputs.next().expect("one for each"), dtype);
                    Ok(())
                }
                Step::Unary(op) => {
                    let [value, _] = pass.kernel.unary(op, dtype);
                    writeln!(body, "{{ let x = v{}; y = {value}; }} let v{index} = y;", pop())
                }
                Step::Binary(op) => {
                    let (b, a, sets_y) = (pop(), pop(), pass.kernel.binary(op, dtype));
                    writeln!(body, "{{ let a = v{a}; let b = v{b}; {sets_y} }} let v{index} = y;")
                }
            };
            stack.push(index);
        }
        pass.in_dtype(dtype);
        pass.run(&body).map(|()| result)
    }

    fn run_in_chunks<T: Real>(&self, inputs: &[&Tensor]) -> Result<Tensor> {
        let layout = layout_for(inputs)?;
        let mut ready = Vec::from_iter(inputs.iter().copied().map(Cow::Borrowed));
        ready.iter_mut().try_for_each(|input| prepare::<T>(input, &layout))?;
        let inputs = Vec::from_iter(ready.iter().map(|input| input.values::<T>()));
        let (count, mut result) = (layout.count(), Tensor::unfilled(layout, T::DTYPE)?);

        /// A chunk of an input, or of room that a step has filled.
        enum Item<'a, T> {
            Given(&'a [T]),
            Made(&'a mut [T]),
        }
        let mut scratch = Buffer::new((inputs.len() + 1) * CHUNK * size_of::<T>())?;
        let mut free = Vec::from_iter(scratch.slice_mut::<T>().chunks_exact_mut(CHUNK));
        let mut stack = Vec::with_capacity(inputs.len());
        for (chunk, out) in result.values_mut::<T>()?.chunks_mut(CHUNK).enumerate() {
            let (length, mut inputs) = (out.len(), inputs.iter());
            for (index, step) in self.steps.iter().enumerate() {
                let (is_last, mut pop) =
                    (index + 1 == self.steps.len(), || stack.pop().expect("an operand"));
                let item = match *step {
                    Step::Input => {
                        let values = inputs.next().expect("one for each");
                        Item::Given(
                            &values[if values.len() == count { chunk * CHUNK } else { 0 }..],
                        )
                    }
                    Step::Unary(op) => {
                        let room = match pop() {
                            Item::Made(room) => room,
                            Item::Given(values) => {
                                let room = free.pop().expect("room for each input");
                                room[..length].copy_from_slice(&values[..length]);
                                room
                            }
                        };
                        op.apply(&mut room[..length]);
                        if is_last {
                            out.copy_from_slice(&room[..length]);
                        }
                        Item::Made(room)
                    }
                    Step::Binary(op) => {
                        let ([b, a], room) =
                            ([pop(), pop()], free.pop().expect("room for one more"));
                        let values = [&a, &b].map(|item| match item {
                            Item::Given(values) => &values[..length],
                            Item::Made(room) => &room[..length],
                        });
                        op.apply(values, if is_last { &mut *out } else { &mut room[..length] });
                        for item in [a, b] {
                            if let Item::Made(room) = item {
                                free.push(room);
                            }
                        }
                        Item::Made(room)
                    }
                };
                match item {
                    Item::Made(room) if is_last => free.push(room),
                    item => stack.push(item),
                }
            }
        }
        Ok(result)
    }
}
