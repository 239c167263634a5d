//! Attention over a list of any length and order.
//!
//! One network gives each entity some scores and some values. Each score is for one head, which
//! takes the mean of its share of the values, weighed by the softmax of its scores. One more entity
//! with scores and values of 0 is always there, so a head can attend to nothing, and an empty list
//! gives zeros.

use std::iter::zip;
use std::sync::Arc;

use noggin_core::kernels::Unary;
use noggin_core::nn::{Module, Spec};
use noggin_core::tensor::Reduction;
use noggin_core::{Result, Tensor, ensure};

use crate::policy::orthogonalized;
use crate::{Layout, Shape};

pub const HEADS: usize = 8;
/// The values of one head.
pub const SHARE: usize = 4;
pub const FEATURES: usize = HEADS * SHARE;
/// An entity's scores, and then its values.
const OUTPUTS: usize = HEADS + FEATURES;
const HIDDEN: [usize; 2] = [32, 32];
const MOST_CONTEXT: usize = 32;

/// How many of the first values of the vectors are put before each entity's own, so that what
/// matters in an entity can depend on where the agent is and what it wants.
pub fn context_size(layout: &Layout) -> usize {
    let vectors = layout.parts().iter().map(|(_, shape)| *shape).filter(|shape| shape.is_vector());
    vectors.map(Shape::size).sum::<usize>().min(MOST_CONTEXT)
}

pub fn encoder(inputs: usize) -> Result<Module> {
    let sizes = [&[inputs], &HIDDEN[..], &[OUTPUTS]].concat();
    orthogonalized(Module::mlp(&sizes, &Spec::activation_named("relu")?)?, 1.0)
}

/// Each list's rows, of `width` values each.
fn lists<'a>(
    mut values: &'a [f32],
    counts: &'a [usize],
    width: usize,
) -> impl Iterator<Item = std::slice::ChunksExact<'a, f32>> {
    counts.iter().map(move |count| {
        values.split_off(..count * width).expect("a row for each").chunks_exact(width)
    })
}

/// The softmax of each head's scores within each list, as `[entities, HEADS]`.
fn weights(outputs: &[f32], counts: &[usize]) -> Result<Tensor> {
    // The last rows are for the entity that each list has beside its own.
    let entities = outputs.len() / OUTPUTS;
    let shifted = Tensor::build(&[entities + counts.len(), HEADS], |out: &mut [f32]| {
        let (own, absent) = out.as_chunks_mut::<HEADS>().0.split_at_mut(entities);
        let mut own = own.iter_mut();
        for (list, absent) in zip(lists(outputs, counts, OUTPUTS), absent) {
            let raise =
                |top: [f32; HEADS], row: &[f32]| std::array::from_fn(|at| top[at].max(row[at]));
            let top = list.clone().fold([0.0; HEADS], raise);
            *absent = top.map(|top| -top);
            zip(list, &mut own)
                .for_each(|(row, out)| *out = std::array::from_fn(|at| row[at] - top[at]));
        }
        Ok(())
    })?;
    let mut weights = shifted.unary(Unary::Exp)?;
    let (mut own, absent) =
        weights.values_mut::<f32>()?.as_chunks_mut::<HEADS>().0.split_at_mut(entities);
    for (count, total) in zip(counts, absent) {
        let list = own.split_off_mut(..*count).expect("a row for each");
        list.iter().for_each(|row| zip(&mut *total, row).for_each(|(total, own)| *total += own));
        list.iter_mut().for_each(|row| zip(row, &*total).for_each(|(own, total)| *own /= total));
    }
    Ok(weights)
}

/// From the outputs for all entities, list after list, to one row for each list.
pub fn attend(outputs: &Tensor, counts: &Arc<[usize]>) -> Result<Tensor> {
    let shape = [counts.iter().sum(), OUTPUTS];
    ensure!(outputs.shape() == shape, "its encoder of entities does not have {OUTPUTS} outputs");
    if !outputs.is_on_host() {
        return attend_padded(outputs, counts);
    }
    let rows = outputs.detach().row_major()?;
    let weights = weights(rows.values(), counts)?;
    let pooled = Tensor::build(&[counts.len(), FEATURES], |out: &mut [f32]| {
        out.fill(0.0);
        let mut weights = weights.values::<f32>().chunks_exact(HEADS);
        for (list, out) in
            zip(lists(rows.values(), counts, OUTPUTS), out.chunks_exact_mut(FEATURES))
        {
            for (row, weights) in zip(list, &mut weights) {
                (0..FEATURES).for_each(|at| out[at] += weights[at / SHARE] * row[HEADS + at]);
            }
        }
        Ok(())
    })?;

    let (means, counts) = (pooled.clone(), counts.clone());
    Ok(pooled.with_derivative("attend", &[outputs], move |gradient| {
        let gradient = gradient.row_major()?;
        let slopes = Tensor::build(&shape, |out: &mut [f32]| {
            let weights = weights.values::<f32>().chunks_exact(HEADS);
            let mut entities = zip(weights, out.chunks_exact_mut(OUTPUTS));
            let [means, gradients] =
                [&means, &gradient].map(|rows| rows.values::<f32>().chunks_exact(FEATURES));
            for (list, (mean, gradient)) in
                zip(lists(rows.values(), &counts, OUTPUTS), zip(means, gradients))
            {
                for (row, (weights, out)) in zip(list, &mut entities) {
                    let (by_scores, by_values) = out.split_at_mut(HEADS);
                    by_scores.fill(0.0);
                    for at in 0..FEATURES {
                        by_values[at] = weights[at / SHARE] * gradient[at];
                        by_scores[at / SHARE] += by_values[at] * (row[HEADS + at] - mean[at]);
                    }
                }
            }
            Ok(())
        })?;
        Ok(vec![Some(slopes)])
    }))
}

/// The same by ordinary ops, with each list padded to the longest.
fn attend_padded(outputs: &Tensor, counts: &[usize]) -> Result<Tensor> {
    let (entities, places) = (outputs.shape()[0], counts.iter().max().map_or(1, |most| most + 1));
    // The entity that is always there, and one that no head attends to.
    let is_shunned = |at: usize| (OUTPUTS..OUTPUTS + HEADS).contains(&at);
    let extras = Tensor::from_fn(&[2, OUTPUTS], |at| if is_shunned(at) { f32::MIN } else { 0.0 })?;
    let (mut rows, mut next) = (Vec::new(), 0);
    for count in counts {
        let list = (next..next + count).chain([entities]).chain(std::iter::repeat(entities + 1));
        rows.extend(list.take(places).map(|row| row as i64));
        next += count;
    }
    let all = Tensor::concat(&[outputs.clone(), extras.beside(outputs)?], 0)?;
    let padded =
        all.index_select(0, &Tensor::vector(&rows)?)?.reshape(&[counts.len(), places, OUTPUTS])?;
    let weights = padded.narrow(2, 0, HEADS)?.softmax(1)?.unsqueeze(3)?;
    let values =
        padded.narrow(2, HEADS, FEATURES)?.reshape(&[counts.len(), places, HEADS, SHARE])?;
    values.mul(&weights)?.reduce(Reduction::Sum, &[1], false)?.reshape(&[counts.len(), FEATURES])
}

#[cfg(test)]
mod tests {
    use noggin_core::{DType, Variable, random};

    use super::*;

    #[test]
    fn attention_matches_softmax_and_its_slopes_match_finite_differences() {
        let draw = |rows, width, seed| {
            random::using(random::seeded(seed), || Tensor::randn(&[rows, width], DType::Float32))
                .unwrap()
        };
        let (outputs, factors) = (draw(4, OUTPUTS, 1), draw(3, FEATURES, 2));
        let counts: Arc<[usize]> = [3, 0, 1].into();
        let pooled = attend(&outputs, &counts).unwrap();
        assert!(attend_padded(&outputs, &counts).unwrap().all_close(&pooled, 0.0, 1e-6).unwrap());
        let at = |row: i64, column: usize| outputs.at(&[row, column as i64]).unwrap();
        for column in 0..FEATURES {
            let chances = [0, 1, 2].map(|row| at(row, column / SHARE).exp());
            let sum: f64 =
                (0..).zip(chances).map(|(row, chance)| chance * at(row, HEADS + column)).sum();
            let expected = sum / (1.0 + chances.iter().sum::<f64>());
            assert!((pooled.at(&[0, column as i64]).unwrap() - expected).abs() < 1e-5);
            assert_eq!(pooled.at(&[1, column as i64]).unwrap(), 0.0);
        }

        let loss = |outputs: &Tensor| attend(outputs, &counts)?.mul(&factors)?.sum_all();
        let variable = Variable::parameter(&outputs, true);
        let gradients = loss(&variable.get()).unwrap().gradients(1.0, false).unwrap();
        for (index, slope) in gradients.of(&variable).unwrap().values::<f32>().iter().enumerate() {
            let [above, below] = [0.01, -0.01].map(|nudge| {
                let mut nudged = outputs.clone();
                nudged.values_mut::<f32>().unwrap()[index] += nudge;
                loss(&nudged).unwrap().item().unwrap()
            });
            assert!((f64::from(*slope) - (above - below) / 0.02).abs() < 1e-3, "{index}");
        }
    }
}
