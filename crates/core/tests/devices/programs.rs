//! Random programs, op by op and as lazy expressions, on both devices.

use noggin_core::kernels::{Binary, Comparison, Unary};
use noggin_core::random::{self, Generator};
use noggin_core::tensor::{Expression, Op, Reduction, no_grad};
use noggin_core::{DType, Device, Result, Tensor, Variable, device};
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::assert_alike;

const UNARY: [Unary; 14] = {
    use Unary::*;
    let (clamp, leaky) = (Clamp { low: -0.7, high: 0.9 }, LeakyRelu { slope: 0.3 });
    [Neg, Abs, Square, Sin, Cos, clamp, Sigmoid, Tanh, Relu, leaky, Elu, Gelu, Silu, Softplus]
};
const BINARY: [Binary; 5] =
    [Binary::Add, Binary::Sub, Binary::Mul, Binary::Minimum, Binary::Maximum];
const REDUCTIONS: [Reduction; 4] =
    [Reduction::Sum, Reduction::Mean, Reduction::Max, Reduction::Min];
const INPUTS: usize = 3;

#[derive(Clone, Copy, Debug)]
struct Line {
    kind: usize,
    choice: usize,
    axis: i64,
    operands: [usize; 2],
}

impl Line {
    fn op(self) -> (Op, usize) {
        let Self { kind, choice, axis, .. } = self;
        let positions = move |x: &Tensor, shape: &[usize]| {
            let size = x.shape().get(x.axis(axis)?).copied().unwrap_or(0).max(1);
            Tensor::from_fn(shape, |at| ((at * at + choice) % size) as i64)
        };
        let other = move |x: &[Tensor]| match (kind, &x[0], &x[1]) {
            (9, a, _) => a.reduce(REDUCTIONS[choice % 4], &[axis], choice % 3 == 0),
            (10, a, _) => a.reduce(Reduction::Sum, &[0, -1], true),
            (11, a, _) => a.swap_axes(axis, -1),
            (12, a, _) => a.slice(axis, choice as i64 % 2, 99, 1 + choice as i64 % 3),
            (13, a, b) => a.matmul(&b.transpose()?)?.scale(0.2),
            (14, a, b) => Tensor::concat(&[a.clone(), b.clone()], axis),
            (15, a, _) => {
                if choice % 2 == 0 {
                    a.softmax(axis)
                } else {
                    a.log_softmax(axis)
                }
            }
            (16, a, _) => a.index_select(axis, &positions(a, &[choice % 5])?),
            (17, a, _) => a.gather(axis, &positions(a, a.shape())?),
            (18, a, b) => Tensor::select(&a.compare(Comparison::Less, &a.number(0.123)?)?, a, b),
            (19, a, b) => a.div(&b.square()?.shift(1.0)?.unary(Unary::Sqrt)?),
            (20, a, b) => a.square()?.shift(0.5)?.binary(Binary::Pow, &b.unary(Unary::Tanh)?),
            (21, a, _) => a.unsqueeze(0)?.repeat(&vec![2; a.rank() + 1])?.flatten(),
            (22, a, b) => Tensor::complex(a, b)?.fourier(axis, true)?.square()?.imag(),
            (23, a, b) => Tensor::combine(Binary::Mul, [a, b], Some(a), [0.5, 2.0, -1.0]),
            (_, a, _) => a.unary(Unary::Tanh)?.unary(Unary::Exp)?.shift(1.0)?.unary(Unary::Log),
        };
        match kind {
            0..4 => (Op::Unary(UNARY[choice % UNARY.len()]), 1),
            4..9 => (Op::Binary(BINARY[choice % BINARY.len()]), 2),
            _ => (Op::Other(Box::new(other)), 2),
        }
    }

    fn run(self, values: &[Tensor]) -> Result<Tensor> {
        let operands = self.operands.map(|at| values[at].clone());
        match self.op().0 {
            Op::Unary(op) => operands[0].unary(op),
            Op::Binary(op) => operands[0].binary(op, &operands[1]),
            Op::Other(op) => op(&operands),
        }
    }

    fn build(self, values: &[Expression]) -> Result<Expression> {
        let (op, count) = self.op();
        Expression::apply(
            "op",
            op,
            self.operands[..count].iter().map(|at| values[*at].clone()).collect(),
        )
    }
}

/// Inputs that broadcast, and lines that the CPU takes.
fn draw(generator: &mut Generator) -> (Vec<Tensor>, Vec<Line>) {
    let sizes = [0, 1, 2, 3, 3, 5, 9, 9, 16, 16, 37, 37];
    let whole = [(); 3].map(|()| *sizes.choose(generator).unwrap());
    let input = |at: usize| {
        let sizes = whole[generator.random_range(0..=at + at / 2)..].iter();
        let shape =
            Vec::from_iter(sizes.map(|size| if generator.random_bool(0.15) { 1 } else { *size }));
        random::using(random::seeded(generator.random()), || {
            Tensor::randn(&shape, DType::Float32).unwrap()
        })
    };
    let (mut values, mut lines) = (Vec::from_iter((0..INPUTS).map(input)), Vec::new());
    while lines.len() < 8 {
        let (kind, choice) = (generator.random_range(0..25), generator.random_range(0..840));
        let operands = [values.len() - 1, generator.random_range(0..values.len())];
        let line = Line { kind, choice, axis: generator.random_range(-2..2), operands };
        let is_tame = |it: &Tensor| {
            it.count() < 60_000 && it.to_vec::<f32>().unwrap().iter().all(|x| x.abs() < 30.0)
        };
        if let Some(value) = line.run(&values).ok().filter(is_tame) {
            values.push(value);
            lines.push(line);
        }
    }
    values.truncate(INPUTS);
    (values, lines)
}

/// The result without a graph, the result with one, and each input's gradient.
fn results(
    inputs: &[Tensor],
    lines: &[Line],
    device: &Device,
    is_lazy: bool,
) -> Result<Vec<Tensor>> {
    let leaves =
        Vec::from_iter(inputs.iter().map(|it| Variable::parameter(&it.to(device).unwrap(), true)));
    let mut expressions = Vec::from_iter(leaves.iter().map(Expression::input));
    lines.iter().try_for_each(|line| line.build(&expressions).map(|it| expressions.push(it)))?;
    let last = &expressions[expressions.len() - 1];
    let run = || {
        let mut values = Vec::from_iter(leaves.iter().map(Variable::get));
        match is_lazy {
            true => last.evaluate(),
            false => lines
                .iter()
                .try_for_each(|line| line.run(&values).map(|it| values.push(it)))
                .map(|()| values.pop().unwrap()),
        }
    };
    let (plain, tracked, outline) = (no_grad(run)?, run()?, last.outline()?);
    assert!(plain.device() == *device && outline.device() == *device, "{lines:?}");
    assert_eq!((outline.shape(), outline.dtype()), (plain.shape(), plain.dtype()), "{lines:?}");
    let weights = Tensor::from_fn(tracked.shape(), |at| (at as f32).sin())?.to(device)?;
    let gradients = tracked.mul(&weights)?.gradients(1.0, false)?;
    Ok([plain, tracked]
        .into_iter()
        .chain(leaves.iter().filter_map(|it| gradients.of(it).cloned()))
        .collect())
}

#[test]
fn values_and_gradients_agree_on_the_cpu_lazily_and_on_the_gpu() {
    let mut ways = vec![(Device::Cpu, true)];
    ways.extend(
        device::for_tests().iter().flat_map(|gpu| [(gpu.clone(), false), (gpu.clone(), true)]),
    );
    let (mut empty, mut large) = (0, 0);
    for seed in 0..200 {
        let (inputs, lines) = draw(&mut random::seeded(seed));
        let expected = results(&inputs, &lines, &Device::Cpu, false).unwrap();
        empty += usize::from(inputs[0].count() == 0);
        large += usize::from(expected[0].count() > 1000);
        for (device, is_lazy) in &ways {
            let case = format!("seed {seed} on {device}, lazy {is_lazy}: {lines:?}");
            let actual = results(&inputs, &lines, device, *is_lazy).expect(&case);
            assert_eq!(actual.len(), expected.len(), "{case}");
            actual
                .iter()
                .zip(&expected)
                .for_each(|(actual, expected)| assert_alike(actual, expected, &case));
        }
    }
    assert!(empty > 10 && large > 10, "{empty} empty, {large} large");
}
