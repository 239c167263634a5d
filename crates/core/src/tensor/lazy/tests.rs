use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::*;
use crate::DType;

fn then(op: Op, operands: &[&Expression]) -> Expression {
    Expression::apply("op", op, operands.iter().copied().cloned().collect()).unwrap()
}

#[test]
fn a_shared_part_is_computed_once_for_each_evaluation_and_never_before() -> Result<()> {
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    let counted = Op::Other(Box::new(|x| {
        RUNS.fetch_add(x[0].is_on_host().into(), Relaxed);
        x[0].neg()
    }));
    let input = Variable::from(Tensor::vector(&[1.0_f32])?);
    let mut sum = then(counted, &[&Expression::input(&input)]);
    // As a tree, this would have 2^40 leaves.
    (0..40).for_each(|_| sum = then(Op::Binary(Binary::Add), &[&sum, &sum]));
    assert_eq!((sum.outline()?.shape(), RUNS.load(Relaxed)), (&[1][..], 0));
    assert_eq!(sum.evaluate()?.item()?, -2_f64.powi(40));
    input.assign(&Tensor::scalar(3.0_f32)?)?;
    assert_eq!((sum.evaluate()?.item()?, RUNS.load(Relaxed)), (-3.0 * 2_f64.powi(40), 2));
    Ok(())
}

#[test]
fn a_chain_of_100_000_ops_needs_no_stack_and_is_freed() -> Result<()> {
    let input = Variable::parameter(&Tensor::zeros(&[600], DType::Float32)?, true);
    let (first, one) =
        (Expression::input(&input), Expression::constant(input.value().number(1.0)?));
    let chain =
        (0..100_000).fold(first.clone(), |sum, _| then(Op::Binary(Binary::Add), &[&sum, &one]));
    assert_eq!(crate::tensor::no_grad(|| chain.evaluate())?.at(&[599])?, 100_000.0);
    let gradients = chain.evaluate()?.gradients(1.0, false)?;
    assert_eq!(gradients.of(&input).unwrap().at(&[0])?, 1.0);
    drop(chain);
    assert_eq!((Arc::strong_count(&first.0), Arc::strong_count(&one.0)), (1, 1));
    Ok(())
}

#[test]
fn shapes_are_checked_as_it_is_built_and_follow_the_inputs() -> Result<()> {
    let [a, b] = [2, 3].map(|size| Variable::from(Tensor::zeros(&[size], DType::Float32).unwrap()));
    let operands = [&a, &b].map(|it| then(Op::Unary(Unary::Exp), &[&Expression::input(it)]));
    let add = || Expression::apply("add", Op::Binary(Binary::Add), operands.to_vec());
    assert!(add().is_err());
    a.reshape_with(|own| own.append(&Tensor::scalar(0.0_f32)?))?;
    let sum = add()?;
    assert_eq!(sum.evaluate()?.to_vec::<f32>()?, [2.0; 3]);
    a.reshape_with(|own| own.append(&Tensor::scalar(0.0_f32)?))?;
    assert!(sum.evaluate().unwrap_err().to_string().starts_with("add: shapes [4] and [3]"));
    Ok(())
}
