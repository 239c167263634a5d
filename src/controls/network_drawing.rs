//! How a `NetworkView` looks.

use godot::prelude::*;
use noggin_core::diagram::Column;

use super::canvas::{Anchor, Canvas, faded};

const MAX_COLUMNS: usize = 12;
/// Stands for a column whose size only the data can tell.
const UNKNOWN_NEURONS: usize = 5;
const LABELS: real = 0.78;
const CAPTIONS: real = 0.72;

pub struct Network<'a> {
    pub columns: &'a [Column],
    /// One list for each column, or none.
    pub activations: &'a [Vec<f32>],
    pub max_neurons: usize,
    pub input_labels: &'a [GString],
    pub output_labels: &'a [GString],
    pub positive: Color,
    pub negative: Color,
    pub background: Color,
    pub ink: Color,
}

/// The part of a column that is drawn.
struct Shown {
    column: usize,
    size: Option<usize>,
    neurons: Vec<usize>,
    /// From -1 to 1, relative to the strongest that is drawn.
    levels: Vec<f32>,
    places: Vec<Vector2>,
}

/// At most `most` of `0..count`, evenly spaced, with both ends.
fn spread(count: usize, most: usize) -> Vec<usize> {
    let kept = count.min(most);
    (0..kept).map(|index| index * (count - 1) / (kept - 1).max(1)).collect()
}

/// Divides by the largest magnitude, or by `least` if that is more. What is not finite becomes 0.
fn normalized(mut values: Vec<f32>, least: f32) -> Vec<f32> {
    values.iter_mut().filter(|value| !value.is_finite()).for_each(|value| *value = 0.0);
    let peak = values.iter().fold(least, |peak, value| peak.max(value.abs()));
    values.into_iter().map(|value| value / peak).collect()
}

impl Network<'_> {
    pub fn draw(&self, canvas: &mut Canvas, room: Rect2) {
        let em = canvas.em;
        if self.columns.is_empty() || room.size.x < em * 3.0 || room.size.y < em * 2.0 {
            let text = canvas.fitted("No model yet", LABELS, room.size.x);
            canvas.text(&text, room.center(), Anchor::Middle, LABELS, faded(self.ink, 0.45));
            return;
        }
        let height = room.size.y - em * 1.2;
        let most = self.max_neurons.min((height / (em * 0.6)) as usize).max(2);
        let columns = spread(self.columns.len(), MAX_COLUMNS).into_iter();
        let mut shown: Vec<_> = columns.map(|column| self.pick(column, most)).collect();
        let tallest = shown.iter().map(|it| it.neurons.len()).fold(1, usize::max) as real;
        let pitch = (height / tallest).min(room.size.x / shown.len() as real);
        let radius = (pitch * 0.32).min(em * 0.55);

        let (first, last) = (&shown[0], &shown[shown.len() - 1]);
        let inputs = self.labels(canvas, first, self.input_labels, room);
        let outputs = self.labels(canvas, last, self.output_labels, room);
        let widest = |labels: &[String]| {
            labels.iter().map(|label| canvas.width(label, LABELS)).fold(0.0, real::max)
        };
        let (gap, label_room) = (radius + em * 0.45, widest(&outputs));
        let left = room.position.x + widest(&inputs) + gap;
        let value_room = if self.activations.is_empty() { 0.0 } else { em * 2.4 };
        let right = room.end().x - label_room - gap - value_room;
        let steps = (shown.len() - 1).max(1) as real;
        for (index, column) in shown.iter_mut().enumerate() {
            let x = left + (right - left) * index as real / steps;
            let count = column.neurons.len() as real;
            let pitch = (height / count).min(height / tallest * 2.0).min(em * 3.0);
            let top = room.position.y + (height - pitch * (count - 1.0)) / 2.0;
            column.places = (0..column.neurons.len())
                .map(|row| Vector2::new(x, top + pitch * row as real))
                .collect();
        }

        shown.windows(2).for_each(|pair| self.draw_links(canvas, &pair[0], &pair[1]));
        shown.iter().for_each(|column| self.draw_neurons(canvas, column, radius));
        for column in &shown {
            let Some(place) = column.places.first() else { continue };
            let caption = column.size.map_or_else(|| "?".into(), |size| size.to_string());
            let at = Vector2::new(place.x, room.end().y - em * 0.35);
            canvas.text(&caption, at, Anchor::Middle, CAPTIONS, faded(self.ink, 0.55));
        }
        let (first, last) = (&shown[0], &shown[shown.len() - 1]);
        let has_room = |column: &Shown| column.neurons.len() as real * em * LABELS <= height;
        let (beside, ink) = (Vector2::new(gap, 0.0), faded(self.ink, 0.75));
        for (label, place) in inputs.iter().zip(&first.places).filter(|_| has_room(first)) {
            canvas.text(label, *place - beside, Anchor::Right, LABELS, ink);
        }
        for (row, place) in last.places.iter().enumerate().filter(|_| has_room(last)) {
            let ink = faded(self.ink, 0.6 + 0.4 * last.levels[row].max(0.0));
            canvas.text(&outputs[row], *place + beside, Anchor::Left, LABELS, ink);
            if let Some(values) = self.activations.last() {
                let value = values[last.neurons[row]];
                let text = match value.abs() {
                    ..10.0 => format!("{value:.2}"),
                    _ => super::axis::short(value.into(), 2),
                };
                canvas.text(&text, Vector2::new(room.end().x, place.y), Anchor::Right, LABELS, ink);
            }
        }
    }

    fn pick(&self, column: usize, most: usize) -> Shown {
        let values = self.activations.get(column);
        let size = values.map(Vec::len).or(self.columns[column].size);
        let neurons = spread(size.unwrap_or(UNKNOWN_NEURONS), most);
        let levels = neurons.iter().map(|at| values.map_or(0.0, |values| values[*at])).collect();
        // The ends have units of their own, so that a weak output looks weak.
        let is_end = column == 0 || column + 1 == self.columns.len();
        let levels = normalized(levels, if is_end { 1.0 } else { f32::MIN_POSITIVE });
        Shown { column, size, neurons, levels, places: Vec::new() }
    }

    fn labels(&self, canvas: &Canvas, column: &Shown, all: &[GString], room: Rect2) -> Vec<String> {
        let fitted =
            |label: &GString| canvas.fitted(&label.to_string(), LABELS, room.size.x * 0.28);
        column.neurons.iter().map(|at| all.get(*at).map(fitted).unwrap_or_default()).collect()
    }

    fn color(&self, level: f32) -> Color {
        if level < 0.0 { self.negative } else { self.positive }
    }

    /// A link shows what flows along it, or its weight while there is no input.
    fn draw_links(&self, canvas: &mut Canvas, from: &Shown, to: &Shown) {
        let weights = from
            .size
            .filter(|_| from.column + 1 == to.column)
            .and_then(|size| self.columns[to.column].weights(size, &from.neurons, &to.neurons));
        let is_lit = !self.activations.is_empty();
        let flows = weights.unwrap_or_default().into_iter().zip(from.levels.iter().cycle());
        let flows = flows.map(|(weight, level)| if is_lit { weight * level } else { weight });
        let mut flows = normalized(flows.collect(), f32::MIN_POSITIVE).into_iter();
        let brightest = if is_lit { 0.85 } else { 0.35 };
        for end in &to.places {
            for start in &from.places {
                let flow = flows.next().unwrap_or(0.0);
                canvas.line(*start, *end, faded(self.ink, 0.06), 1.0);
                if flow.abs() > 0.1 {
                    let color = faded(self.color(flow), flow.abs().powf(1.7) * brightest);
                    let width = canvas.em * real::from_f32(0.06 + 0.05 * flow.abs());
                    canvas.line(*start, *end, color, width);
                }
            }
        }
    }

    fn draw_neurons(&self, canvas: &mut Canvas, column: &Shown, radius: real) {
        let dark = Color { a: 1.0, ..self.background };
        for (place, level) in column.places.iter().zip(&column.levels) {
            let (color, strength) = (self.color(*level), level.abs());
            let rim = dark.lerp(self.ink, 0.35).lerp(color, strength.sqrt().into());
            canvas.disc(
                *place,
                radius * 0.5,
                radius * 1.7,
                faded(color, 0.5 * strength * strength),
            );
            canvas.disc(*place, radius, 1.0, rim);
            canvas.disc(*place, (radius - 1.6).max(0.5), 1.0, dark.lerp(color, strength.into()));
        }
    }
}
