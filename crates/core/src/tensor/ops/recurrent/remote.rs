//! The same on a GPU: one product and one pass over the units for each step, in each direction.

use super::{Cell, Sizes, Trace};
use crate::tensor::Tensor;
use crate::tensor::gpu::{self, Pass};
use crate::{DType, Result};

const GRU: &str = "
    g0 = sigmoid(x0 + s0); g1 = sigmoid(x1 + s1); g2 = bounded_tanh(x2 + g0 * s2);
    inner = s2; h = g2 + g1 * (before - g2);";
const LSTM: &str = "
    g0 = sigmoid(x0 + s0); g1 = sigmoid(x1 + s1); g2 = bounded_tanh(x2 + s2); g3 = sigmoid(x3 + s3);
    inner = g1 * before + g0 * g2; h = g3 * bounded_tanh(inner);";
/// `carried` is the part of the hidden state's gradient that bypasses the gates.
const GRU_BACKWARD: &str = "
    let dh = given + through + carried;
    d2 = dh * (1.0 - g1) * (1.0 - g2 * g2); d1 = dh * (before - g2) * g1 * (1.0 - g1);
    d0 = d2 * inner * g0 * (1.0 - g0); carried = dh * g1;
    e0 = d0; e1 = d1; e2 = d2 * g0;";
/// `carried` is the cell's gradient.
const LSTM_BACKWARD: &str = "
    let dh = given + through; let squashed = bounded_tanh(inner);
    let dc = carried + dh * g3 * (1.0 - squashed * squashed);
    d0 = dc * g2 * g0 * (1.0 - g0); d1 = dc * before * g1 * (1.0 - g1);
    d2 = dc * g0 * (1.0 - g2 * g2); d3 = dh * squashed * g3 * (1.0 - g3); carried = dc * g1;";

fn at(all: &Tensor, step: usize) -> Result<Tensor> {
    all.detach().narrow(0, step, 1)?.squeeze(0)
}

impl Sizes {
    /// Each gate's columns of `rows`, named by a letter and the gate's number.
    fn gates_of(self, letter: char, rows: &Tensor) -> Result<Vec<(String, Tensor)>> {
        let gate = |gate| rows.narrow(1, gate * self.hidden, self.hidden);
        (0..self.cell.gates()).map(|at| Ok((format!("{letter}{at}"), gate(at)?))).collect()
    }

    /// What a step starts from: an LSTM's cell, or a GRU's hidden state.
    fn before(self, trace: &Trace, step: usize) -> Result<Tensor> {
        at(if self.cell == Cell::Gru { &trace.hidden } else { &trace.inner }, step)
    }

    pub(super) fn forward_remotely(
        self,
        input: &Tensor,
        first: [&Tensor; 2],
        [weight, bias]: [&Tensor; 2],
    ) -> Result<Trace> {
        let Self { cell, steps, batch, hidden } = self;
        let trace = self.trace(|shape, dtype| input.place().blank(shape, dtype))?;
        gpu::copy(first[0], &at(&trace.hidden, 0)?)?;
        gpu::copy(first[1], &at(&trace.inner, 0)?)?;
        for step in 0..steps {
            let sums = at(&trace.hidden, step)?.linear(&weight.detach(), &bias.detach(), None)?;
            let mut pass = Pass::new("a recurrent layer", input.place(), &[batch, hidden]);
            pass.write("h", &at(&trace.hidden, step + 1)?);
            pass.write("inner", &at(&trace.inner, step + 1)?);
            for (name, gate) in self.gates_of('g', &at(&trace.gates, step)?)? {
                pass.write(&name, &gate);
            }
            let given = [self.gates_of('x', &at(input, step)?)?, self.gates_of('s', &sums)?];
            for (name, gate) in given.iter().flatten() {
                pass.read(name, gate);
            }
            pass.read("before", &self.before(&trace, step)?);
            pass.run(if cell == Cell::Gru { GRU } else { LSTM })?;
        }
        gpu::copy(&at(&trace.inner, steps)?, &at(&trace.hidden, steps + 1)?)?;
        Ok(trace)
    }

    pub(super) fn backward_remotely(
        self,
        trace: &Trace,
        weight: &Tensor,
        gradient: &Tensor,
    ) -> Result<[Tensor; 4]> {
        let (Self { cell, steps, batch, hidden }, is_gru) = (self, self.cell == Cell::Gru);
        let blank = || gradient.place().blank(trace.gates.shape(), DType::Float32);
        let of_input = blank()?;
        let of_hidden = if is_gru { blank()? } else { of_input.clone() };
        let (mut through, carried) = (
            gradient.full_beside(&[batch, hidden], 0.0)?,
            gradient.full_beside(&[batch, hidden], 0.0)?,
        );
        let of_last_cell = at(gradient, steps + 1)?;
        if cell == Cell::Lstm {
            gpu::copy(&of_last_cell, &carried)?;
        }
        for step in (0..steps).rev() {
            let mut pass = Pass::new("a recurrent layer", gradient.place(), &[batch, hidden]);
            pass.change("carried", &carried).read("through", &through);
            pass.read("given", &at(gradient, step + 1)?).read("before", &self.before(trace, step)?);
            pass.read("inner", &at(&trace.inner, step + 1)?);
            for (name, gate) in self.gates_of('g', &at(&trace.gates, step)?)? {
                pass.read(&name, &gate);
            }
            for (letter, all) in
                [('d', &of_input), ('e', &of_hidden)].into_iter().take(1 + usize::from(is_gru))
            {
                for (name, gate) in self.gates_of(letter, &at(all, step)?)? {
                    pass.write(&name, &gate);
                }
            }
            pass.run(if is_gru { GRU_BACKWARD } else { LSTM_BACKWARD })?;
            through = at(&of_hidden, step)?.matmul(weight)?;
        }
        let of_h = through.add(&at(gradient, 0)?)?;
        Ok(match cell {
            Cell::Gru => [of_input, of_hidden, of_h.add(&carried)?, of_last_cell],
            Cell::Lstm => [of_input, of_hidden, of_h, carried],
        })
    }
}
