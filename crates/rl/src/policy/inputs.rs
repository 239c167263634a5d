//! From what a policy looks at to the scaled tensors that its networks take.

use std::iter::zip;
use std::ops::Range;
use std::sync::Arc;

use noggin_core::kernels::vectorized;
use noggin_core::{Result, Tensor};

use super::encoders::entities::context_size;
use super::{Moments, Trunk};
use crate::space::Sight;
use crate::{Layout, Shape};

/// For some decisions.
pub struct Inputs {
    /// A row each, which needs no encoder: the latest vectors; for each earlier observation, their
    /// change since then; and for each observation, each category as one-hot and how full each list
    /// of entities is.
    pub plain: Tensor,
    /// One for each encoder.
    pub encoded: Vec<Input>,
}

pub enum Input {
    /// The channels of the latest observation come first.
    Images(Tensor),
    /// The entities that are there, and the number of them in each observation of each decision.
    Entities { present: Tensor, counts: Arc<[usize]> },
}

impl From<Tensor> for Inputs {
    fn from(plain: Tensor) -> Self {
        Self { plain, encoded: Vec::new() }
    }
}

/// Each part's shape, and where it is: among a picture's bytes, or one observation's numbers.
fn places(layout: &Layout) -> impl Iterator<Item = (Shape, Range<usize>)> + Clone {
    layout.parts().iter().scan([0, 0], |ends, (_, shape)| {
        let end = &mut ends[usize::from(shape.is_image())];
        *end += shape.size();
        Some((*shape, *end - shape.size()..*end))
    })
}

fn present(rows: &[f32], features: usize) -> impl Iterator<Item = &[f32]> {
    rows.chunks_exact(features + 1).filter(|row| row[0] != 0.0).map(|row| &row[1..])
}

impl Trunk {
    fn vector_count(&self) -> usize {
        places(&self.layout).filter(|(shape, _)| shape.is_vector()).map(|(_, at)| at.len()).sum()
    }

    /// The width of `Inputs::plain`.
    pub(super) fn plain_count(&self) -> usize {
        let width = |(_, shape): &(_, Shape)| match *shape {
            Shape::Vector(width) | Shape::Category { options: width } => width,
            Shape::Entities { .. } => 1,
            Shape::Image(_) => 0,
        };
        self.n_stack * self.layout.parts().iter().map(width).sum::<usize>()
    }

    fn observations<'a>(&self, sight: Sight<'a>) -> impl Iterator<Item = &'a [f32]> + use<'a> {
        let size = self.layout.numbers();
        (0..self.n_stack).map(move |age| &sight.numbers[age * size..][..size])
    }

    /// A row of `Inputs::plain`, not yet scaled. A change is small beside the value itself, so
    /// only as a column of its own can it be scaled to a size that is learned from.
    fn write_plain(&self, sight: Sight, row: &mut [f32]) {
        let count = self.vector_count();
        let (vectors, others) = row.split_at_mut(self.n_stack * count);
        others.fill(0.0);
        let (mut next_vector, mut next_other) = (0, 0);
        for numbers in self.observations(sight) {
            for (shape, at) in places(&self.layout) {
                match shape {
                    Shape::Vector(size) => {
                        vectors[next_vector..][..size].copy_from_slice(&numbers[at]);
                        next_vector += size;
                    }
                    Shape::Category { options } => {
                        others[next_other + (numbers[at.start] as usize).min(options - 1)] = 1.0;
                        next_other += options;
                    }
                    Shape::Entities { max_count, features } => {
                        others[next_other] =
                            present(&numbers[at], features).count() as f32 / max_count as f32;
                        next_other += 1;
                    }
                    Shape::Image(_) => {}
                }
            }
        }
        (count..vectors.len()).rev().for_each(|at| vectors[at] = vectors[at - count] - vectors[at]);
    }

    /// Brings the scaling up to date.
    pub(crate) fn absorb<'a>(&mut self, sights: impl Iterator<Item = Sight<'a>>) {
        let Some(mut scaling) = self.scaling.take() else { return };
        if self.is_plain() {
            sights.for_each(|sight| scaling.vectors.absorb(sight.numbers));
        } else {
            let mut row = vec![0.0; self.plain_count()];
            for sight in sights {
                self.write_plain(sight, &mut row);
                scaling.vectors.absorb(&row[..scaling.vectors.mean.len()]);
                let encoded = places(&self.layout).filter(|(shape, _)| shape.is_encoded());
                for ((shape, at), moments) in zip(encoded, &mut scaling.encoded) {
                    match shape {
                        Shape::Entities { features, .. } => {
                            present(&sight.numbers[at], features)
                                .for_each(|row| moments.absorb(row));
                        }
                        _ => moments.absorb_image(&sight.pictures[0].bytes[at]),
                    }
                }
            }
        }
        self.scaling = Some(scaling);
    }

    /// On its device.
    pub(crate) fn inputs<'a>(
        &self,
        sights: impl ExactSizeIterator<Item = Sight<'a>> + Clone,
    ) -> Result<Inputs> {
        let mut inputs = self.inputs_on_host(sights)?;
        if !self.device.is_cpu() {
            let encoded = inputs.encoded.iter_mut().map(|input| match input {
                Input::Images(values) | Input::Entities { present: values, .. } => values,
            });
            for values in encoded.chain([&mut inputs.plain]) {
                *values = values.to(&self.device)?;
            }
        }
        Ok(inputs)
    }

    pub(crate) fn inputs_on_host<'a>(
        &self,
        sights: impl ExactSizeIterator<Item = Sight<'a>> + Clone,
    ) -> Result<Inputs> {
        let (width, scaling) = (self.plain_count(), self.scaling.as_ref());
        let plain = Tensor::build(&[sights.len(), width], |rows: &mut [f32]| {
            let pairs = zip(rows.chunks_exact_mut(width.max(1)), sights.clone());
            match self.is_plain() {
                true => pairs.for_each(|(row, sight)| row.copy_from_slice(sight.numbers)),
                false => pairs.for_each(|(row, sight)| self.write_plain(sight, row)),
            }
            scaling.iter().for_each(|scaling| scaling.vectors.scale_columns(rows, width, 0));
            Ok(())
        })?;
        let encoded = places(&self.layout).filter(|(shape, _)| shape.is_encoded()).enumerate();
        let encoded = encoded.map(|(index, (shape, at))| {
            let moments = scaling.map(|scaling| &scaling.encoded[index]);
            match shape {
                Shape::Entities { features, .. } => {
                    self.entities(sights.clone(), (at, features), moments, plain.values())
                }
                Shape::Image(sides) => self.images(sights.clone(), (at, sides), index),
                _ => unreachable!("no other part has an encoder"),
            }
        });
        Ok(Inputs { encoded: encoded.collect::<Result<_>>()?, plain })
    }

    /// For each channel of an encoder's image, the gain and the shift from a byte to its input.
    pub fn pixel_lines(&self, encoder: usize, sides: [usize; 3]) -> Vec<[f32; 2]> {
        let Some(scaling) = &self.scaling else { return vec![[1.0 / 255.0, 0.0]; sides[0]] };
        let moments = &scaling.encoded[encoder];
        let lines = zip(moments.factors_for(Shape::Image(sides)), &moments.mean);
        lines
            .map(|(factor, mean)| [factor / 255.0, -mean * factor].map(|term| term as f32))
            .collect()
    }

    fn images<'a>(
        &self,
        sights: impl ExactSizeIterator<Item = Sight<'a>>,
        (at, sides @ [channels, height, width]): (Range<usize>, [usize; 3]),
        encoder: usize,
    ) -> Result<Input> {
        let lines = self.pixel_lines(encoder, sides);
        let shape = [sights.len(), self.n_stack * channels, height, width];
        let images = Tensor::build(&shape, |out: &mut [f32]| {
            let mut planes = out.chunks_exact_mut(height * width);
            for picture in sights.flat_map(|sight| sight.pictures) {
                let bytes = picture.bytes[at.clone()].chunks_exact(height * width);
                for ((bytes, &[gain, shift]), plane) in zip(zip(bytes, &lines), &mut planes) {
                    vectorized::<f32, _>(
                        #[inline(always)]
                        || {
                            zip(plane, bytes)
                                .for_each(|(x, byte)| *x = f32::from(*byte) * gain + shift)
                        },
                    );
                }
            }
            Ok(())
        })?;
        Ok(Input::Images(images))
    }

    fn entities<'a>(
        &self,
        sights: impl ExactSizeIterator<Item = Sight<'a>> + Clone,
        (at, features): (Range<usize>, usize),
        moments: Option<&Moments>,
        plain: &[f32],
    ) -> Result<Input> {
        let (context, plain_width) = (context_size(&self.layout), self.plain_count());
        let lists = || {
            let stacks = zip(sights.clone(), plain.chunks_exact(plain_width));
            stacks.flat_map(|(sight, plain)| {
                let rows = self.observations(sight).map(|numbers| &numbers[at.clone()]);
                rows.map(move |rows| (present(rows, features), &plain[..context]))
            })
        };
        let counts: Arc<[usize]> = lists().map(|(list, _)| list.count()).collect();
        let width = context + features;
        let present = Tensor::build(&[counts.iter().sum(), width], |out: &mut [f32]| {
            let mut rows = out.chunks_exact_mut(width);
            for (list, of_agent) in lists() {
                for (entity, row) in zip(list, &mut rows) {
                    row[..context].copy_from_slice(of_agent);
                    row[context..].copy_from_slice(entity);
                }
            }
            moments.iter().for_each(|moments| moments.scale_columns(out, width, context));
            Ok(())
        })?;
        Ok(Input::Entities { present, counts })
    }
}
