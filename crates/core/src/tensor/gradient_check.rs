//! Checks derivatives against central differences.

use super::{Tensor, Variable};
use crate::{DType, Result, random};

/// Checks `op` at seeded points between 0.3 and 1.3 from zero, on both sides if `signed`.
pub fn check_with(
    dtype: DType,
    signed: bool,
    shapes: &[&[usize]],
    op: impl Fn(&[Tensor]) -> Result<Tensor>,
) {
    let (step, tolerance) = if dtype == DType::Float64 { (1e-6, 1e-6) } else { (2e-3, 1e-2) };
    let draw = |seed, shape: &[usize]| {
        let unit = random::using(random::seeded(seed), || Tensor::rand(shape, DType::Float64));
        let spread = |u: f64| if signed && u < 0.5 { -0.3 - 2.0 * u } else { 0.3 + u };
        unit.unwrap().to_vec::<f64>().unwrap().into_iter().map(spread).collect::<Vec<_>>()
    };
    let tensor = |values: &[f64], shape| Tensor::from_slice(values, shape)?.cast(dtype);
    let points: Vec<_> = (0..).zip(shapes).map(|(seed, shape)| draw(seed, shape)).collect();
    // Unequal weights, since some ops have a constant sum.
    let weighted = |inputs: &[Tensor]| {
        let result = op(inputs).unwrap().cast(DType::Float64).unwrap();
        let weights = Tensor::from_slice(&draw(99, result.shape()), result.shape()).unwrap();
        result.mul(&weights).unwrap().sum_all().unwrap()
    };
    let inputs: Vec<_> = points.iter().zip(shapes).map(|(x, s)| tensor(x, s).unwrap()).collect();
    let leaves: Vec<_> = inputs.iter().map(|input| Variable::parameter(input, true)).collect();
    let tracked: Vec<_> = leaves.iter().map(Variable::get).collect();
    let gradients = weighted(&tracked).gradients(1.0, false).unwrap();

    for (which, leaf) in leaves.iter().enumerate() {
        let gradient = gradients.of(leaf).expect("every input gets a gradient");
        assert_eq!(gradient.shape(), shapes[which]);
        for (index, actual) in gradient.to_vec::<f64>().unwrap().into_iter().enumerate() {
            let moved = |by: f64| {
                let (mut point, mut inputs) = (points[which].clone(), inputs.clone());
                point[index] += by;
                inputs[which] = tensor(&point, shapes[which]).unwrap();
                weighted(&inputs).item().unwrap()
            };
            let expected = (moved(step) - moved(-step)) / (2.0 * step);
            let is_close = (actual - expected).abs() <= tolerance * (1.0 + expected.abs());
            assert!(is_close, "input {which}[{index}] of {shapes:?}: {actual}, not {expected}");
        }
    }
}

pub fn check(shapes: &[&[usize]], op: impl Fn(&[Tensor]) -> Result<Tensor>) {
    check_with(DType::Float64, true, shapes, op);
}

pub fn check_f32(shapes: &[&[usize]], op: impl Fn(&[Tensor]) -> Result<Tensor>) {
    check_with(DType::Float32, true, shapes, op);
}
