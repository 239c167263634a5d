//! A GRU or an LSTM over a whole sequence as one op, with PyTorch's equations and gate order.

mod remote;

use crate::kernels::product::{Matrix, Product, Start};
use crate::kernels::{DType, Real, Unary, update_with, vectorized};
use crate::tensor::graph::wanted;
use crate::tensor::{Place, Tensor};
use crate::{Result, ensure};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cell {
    Gru,
    Lstm,
}

impl Cell {
    pub fn gates(self) -> usize {
        match self {
            Self::Gru => 3,
            Self::Lstm => 4,
        }
    }

    /// The hidden state, and an LSTM's cell.
    pub fn states(self) -> usize {
        self.gates() - 2
    }
}

#[derive(Clone, Copy)]
struct Sizes {
    cell: Cell,
    steps: usize,
    batch: usize,
    hidden: usize,
}

/// What the backward pass needs of the forward one. All are time-major.
struct Trace {
    /// The first hidden state, the one after each step, then an LSTM's last cell.
    hidden: Tensor,
    /// After their activations.
    gates: Tensor,
    /// An LSTM's first cell and the one after each step; for a GRU, each step's `W_hn·h + b_hn`.
    inner: Tensor,
}

#[inline(always)]
fn split<const N: usize>(row: &[f32], hidden: usize) -> [&[f32]; N] {
    std::array::from_fn(|gate| &row[gate * hidden..][..hidden])
}

#[inline(always)]
fn split_mut<const N: usize>(row: &mut [f32], hidden: usize) -> [&mut [f32]; N] {
    let mut gates = row.chunks_exact_mut(hidden);
    std::array::from_fn(|_| &mut gates.next().expect("a row holds every gate")[..hidden])
}

/// One sample's step. `gates` comes as `W_h·h + b_h`, and `input` is `W_i·x + b_i`.
fn advance(
    cell: Cell,
    input: &[f32],
    gates: &mut [f32],
    before: [&[f32]; 2],
    after: [&mut [f32]; 2],
) {
    let ([h_before, c_before], [h, inner]) = (before, after);
    let hidden = h.len();
    let summed = if cell == Cell::Gru { 2 * hidden } else { 4 * hidden };
    update_with(&mut gates[..summed], input, |a, b| a + b);
    Unary::Sigmoid.apply(&mut gates[..2 * hidden]);
    if cell == Cell::Gru {
        let [reset, keep, new] = split_mut(gates, hidden);
        inner.copy_from_slice(new);
        update_with(new, reset, |a, b| a * b);
        update_with(new, &input[summed..], |a, b| a + b);
        Unary::Tanh.apply(new);
        for (((h, before), keep), new) in h.iter_mut().zip(h_before).zip(keep).zip(new) {
            *h = *new + *keep * (before - *new);
        }
    } else {
        let [admit, keep, new, show] = split_mut(gates, hidden);
        Unary::Tanh.apply(new);
        Unary::Sigmoid.apply(show);
        for unit in 0..hidden {
            inner[unit] = keep[unit] * c_before[unit] + admit[unit] * new[unit];
        }
        h.copy_from_slice(inner);
        Unary::Tanh.apply(h);
        update_with(h, show, |a, b| a * b);
    }
}

/// One sample's step of a GRU, backward. Leaves in `dh` the part that bypasses the gates.
#[inline(always)]
fn retreat_gru(gates: &[f32], [before, inner]: [&[f32]; 2], dh: &mut [f32], out: [&mut [f32]; 2]) {
    let hidden = dh.len();
    let ([reset, keep, new], [of_input, of_hidden]) = (split(gates, hidden), out);
    let [d_reset, d_keep, d_new] = split_mut(of_input, hidden);
    let (before, inner) = (&before[..hidden], &inner[..hidden]);
    for unit in 0..hidden {
        let (r, z, n) = (reset[unit], keep[unit], new[unit]);
        d_new[unit] = dh[unit] * (1.0 - z) * (1.0 - n * n);
        d_keep[unit] = dh[unit] * (before[unit] - n) * z * (1.0 - z);
        d_reset[unit] = d_new[unit] * inner[unit] * r * (1.0 - r);
        dh[unit] *= z;
    }
    of_hidden.copy_from_slice(of_input);
    of_hidden[2 * hidden..].iter_mut().zip(reset).for_each(|(d, r)| *d *= r);
}

/// One sample's step of an LSTM, backward. Turns `dc` into the earlier cell's gradient.
#[inline(always)]
fn retreat_lstm(gates: &[f32], cells: [&[f32]; 2], [dh, dc]: [&mut [f32]; 2], out: &mut [f32]) {
    let hidden = dh.len();
    let [admit, keep, new, show] = split(gates, hidden);
    let [d_admit, d_keep, d_new, d_show] = split_mut(out, hidden);
    let (before, after, dc) = (&cells[0][..hidden], &cells[1][..hidden], &mut dc[..hidden]);
    for unit in 0..hidden {
        let (i, f, g, o) = (admit[unit], keep[unit], new[unit], show[unit]);
        let squashed = after[unit].hyperbolic_tangent();
        let d_cell = dc[unit] + dh[unit] * o * (1.0 - squashed * squashed);
        d_admit[unit] = d_cell * g * i * (1.0 - i);
        d_keep[unit] = d_cell * before[unit] * f * (1.0 - f);
        d_new[unit] = d_cell * i * (1.0 - g * g);
        d_show[unit] = dh[unit] * squashed * o * (1.0 - o);
        (dh[unit], dc[unit]) = (0.0, d_cell * f);
    }
}

impl Sizes {
    /// Room for a forward pass, from what `make` gives for each shape.
    fn trace(self, make: impl Fn(&[usize], DType) -> Result<Tensor>) -> Result<Trace> {
        let Self { cell, steps, batch, hidden } = self;
        let room = |count, width| make(&[count, batch, width], DType::Float32);
        Ok(Trace {
            hidden: room(steps + 2, hidden)?,
            gates: room(steps, cell.gates() * hidden)?,
            inner: room(steps + 1, hidden)?,
        })
    }

    fn forward(
        self,
        input: &Tensor,
        first: [&Tensor; 2],
        [weight, bias]: [&Tensor; 2],
    ) -> Result<Trace> {
        let Self { cell, steps, batch, hidden } = self;
        let (state, width) = (batch * hidden, cell.gates() * hidden);
        let mut trace = self.trace(Tensor::zeros)?;
        let (h, inner) = (trace.hidden.values_mut::<f32>()?, trace.inner.values_mut::<f32>()?);
        h[..state].copy_from_slice(first[0].flat::<f32>()?.values());
        inner[..state].copy_from_slice(first[1].flat::<f32>()?.values());
        let (input, panels) = (input.row_major()?, weight.panels(batch)?);
        let all_gates = trace.gates.values_mut::<f32>()?;
        for step in 0..steps {
            let (h_before, h) = h[step * state..].split_at_mut(state);
            let (c_before, inner) = inner[step * state..].split_at_mut(state);
            let gates = &mut all_gates[step * batch * width..][..batch * width];
            let product =
                Product::new(Matrix::new(h_before, batch, hidden), weight.matrix().transposed());
            product.packed(panels).plus(Start::Bias(bias.values())).write(gates)?;
            for (sample, gates) in gates.chunks_exact_mut(width).enumerate() {
                let input = &input.values()[(step * batch + sample) * width..][..width];
                let units = || sample * hidden..(sample + 1) * hidden;
                let before = [&h_before[units()], &c_before[units()]];
                advance(cell, input, gates, before, [&mut h[units()], &mut inner[units()]]);
            }
        }
        h[(steps + 1) * state..].copy_from_slice(&inner[steps * state..]);
        Ok(trace)
    }

    /// The gradients of `W_i·x + b_i`, of `W_h·h + b_h`, and of both first states.
    fn backward(self, trace: &Trace, weight: &Tensor, gradient: &Tensor) -> Result<[Tensor; 4]> {
        let Self { cell, steps, batch, hidden } = self;
        let (state, width) = (batch * hidden, cell.gates() * hidden);
        let (gradient, weight) = (gradient.row_major()?, weight.row_major()?);
        let of_states = gradient.values::<f32>();
        let mut of_input = Tensor::zeros(&[steps, batch, width], DType::Float32)?;
        let mut of_hidden = of_input.clone();
        let mut of_h = Tensor::zeros(&[batch, hidden], DType::Float32)?;
        let mut of_c = Tensor::from_slice(&of_states[(steps + 1) * state..], &[batch, hidden])?;
        let (d_input, d_hidden) = (of_input.values_mut::<f32>()?, of_hidden.values_mut::<f32>()?);
        let (dh, dc) = (of_h.values_mut::<f32>()?, of_c.values_mut::<f32>()?);
        let [h, gates, inner] =
            [&trace.hidden, &trace.gates, &trace.inner].map(Tensor::values::<f32>);
        for step in (0..steps).rev() {
            update_with(dh, &of_states[(step + 1) * state..], |a, b| a + b);
            vectorized::<f32, _>(
                #[inline(always)]
                || {
                    for sample in 0..batch {
                        let (row, units) =
                            (step * batch + sample, sample * hidden..(sample + 1) * hidden);
                        let (span, at) = (|| row * width..(row + 1) * width, row * hidden);
                        let (gates, dh) = (&gates[span()], &mut dh[units.clone()]);
                        let (d_input, d_hidden) = (&mut d_input[span()], &mut d_hidden[span()]);
                        if cell == Cell::Gru {
                            retreat_gru(
                                gates,
                                [&h[at..], &inner[at + state..]],
                                dh,
                                [d_input, d_hidden],
                            );
                        } else {
                            let cells = [&inner[at..], &inner[at + state..]];
                            retreat_lstm(gates, cells, [dh, &mut dc[units]], d_input);
                            d_hidden.copy_from_slice(d_input);
                        }
                    }
                },
            );
            let of_gates = Matrix::new(&d_hidden[step * batch * width..], batch, width);
            Product::new(of_gates, weight.matrix()).plus(Start::Output).write(dh)?;
        }
        update_with(dh, of_states, |a, b| a + b);
        Ok([of_input, of_hidden, of_h, of_c])
    }
}

impl Tensor {
    /// Runs `[batch, time, features]` from `first` states of `[batch, hidden]`, or from zeros if
    /// there are none. `weights` are PyTorch's: `weight_ih`, `weight_hh`, `bias_ih`, `bias_hh`.
    /// Returns every step's output, and the last states; a GRU's second is of no use.
    pub fn recur(&self, cell: Cell, weights: &[Self], first: &[Self]) -> Result<(Self, [Self; 2])> {
        let (batch, steps, hidden) = (self.shape()[0], self.shape()[1], weights[1].shape()[1]);
        let zeros = weights[1].full_beside(&[batch, hidden], 0.0)?;
        let first = [0, 1].map(|index| first.get(index).unwrap_or(&zeros));
        for given in first.map(Self::shape) {
            ensure!(
                given == zeros.shape(),
                "got a state of shape {given:?}; it must be [{batch}, {hidden}]"
            );
        }
        let (weight, bias) = (&weights[1], &weights[3]);
        let input = self.permuted(&[1, 0, 2]).linear(&weights[0], &weights[2], None)?;
        let sizes = Sizes { cell, steps, batch, hidden };
        let is_remote = Place::of(&[&input, weight, bias, first[0], first[1]])?.is_some();
        let forward = if is_remote { Sizes::forward_remotely } else { Sizes::forward };
        let backward = if is_remote { Sizes::backward_remotely } else { Sizes::backward };
        let trace = forward(sizes, &input, first, [weight, bias])?;
        let name = if cell == Cell::Gru { "gru" } else { "lstm" };
        let states =
            trace.hidden.clone().record(name, [&input, weight, bias, first[0], first[1]], |_| {
                let (weight, width) = (weight.detach(), cell.gates() * hidden);
                move |gradient, needed| {
                    let [of_input, of_hidden, of_h, of_c] =
                        backward(sizes, &trace, &weight, &gradient)?;
                    let of_weight = wanted(needed[1], || {
                        let before =
                            trace.hidden.narrow(0, 0, steps)?.reshape(&[steps * batch, hidden])?;
                        let of_hidden = of_hidden.reshape(&[steps * batch, width])?;
                        before.transpose()?.matmul(&of_hidden)?.transpose()
                    })?;
                    let of_bias = wanted(needed[2], || of_hidden.column_sums(width))?;
                    Ok([Some(of_input), of_weight, of_bias, Some(of_h), Some(of_c)])
                }
            });
        let state = |slot| states.narrow(0, slot, 1)?.squeeze(0);
        Ok((states.narrow(0, 1, steps)?.permuted(&[1, 0, 2]), [state(steps)?, state(steps + 1)?]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tensor::gradient_check::check_f32;

    #[test]
    fn derivatives_match_finite_differences() {
        for cell in [Cell::Gru, Cell::Lstm] {
            let width = cell.gates() * 3;
            let shapes: [&[usize]; 7] =
                [&[2, 4, 2], &[width, 2], &[width, 3], &[width], &[width], &[2, 3], &[2, 3]];
            check_f32(&shapes[..5 + cell.states()], |x| {
                let (outputs, last) = x[0].recur(cell, &x[1..5], &x[5..])?;
                outputs.add(&last[cell.states() - 1].unsqueeze(1)?)
            });
        }
    }
}
