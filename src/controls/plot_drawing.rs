//! How a `TrainingPlot` looks.

use godot::prelude::*;

use super::axis::{Axis, short};
use super::canvas::{Anchor, Canvas, faded};
use super::curve::{Curve, Point};

const TITLE: real = 0.95;
const LEGEND: real = 0.82;
const TICKS: real = 0.72;

pub struct Plot<'a> {
    pub curves: &'a [Curve],
    pub colors: &'a [Color],
    pub title: String,
    pub x_label: String,
    pub log_scale: bool,
    pub ink: Color,
    /// Where the mouse is, from the left.
    pub pointer: Option<real>,
}

/// The axes, and the rectangle that they span.
struct Frame {
    area: Rect2,
    x: Axis,
    y: Axis,
}

impl Frame {
    fn place(&self, x: f64, y: f64) -> Vector2 {
        self.area.position + self.area.size * Vector2::new(self.x.share(x), 1.0 - self.y.share(y))
    }
}

impl Plot<'_> {
    pub fn draw(&self, canvas: &mut Canvas, room: Rect2) {
        let em = canvas.em;
        let (entries, header_height) = self.lay_out_header(canvas, room);
        let body = room.grow_individual(0.0, -header_height, 0.0, -em * 1.1);
        let points = || self.curves.iter().flat_map(|curve| &curve.points);
        let x = Axis::around(points().map(|point| point.x), false, 0.0);
        let y = Axis::around(points().map(|point| point.y), self.log_scale, 0.06);
        let mut shown: Vec<_> = self.curves.iter().map(|curve| curve.latest).collect();
        match x.zip(y) {
            _ if body.size.x < em * 4.0 || body.size.y < em => {}
            Some((x, y)) => {
                let frame = self.draw_axes(canvas, body, x, y);
                for (index, curve) in self.curves.iter().enumerate() {
                    draw_curve(canvas, &frame, &curve.points, self.color(index));
                }
                if let Some(pointer) = self.pointer {
                    shown = self.draw_read_out(canvas, &frame, pointer);
                }
            }
            None => {
                let text = if points().count() > 0 { "No values above 0" } else { "No data yet" };
                canvas.text(text, body.center(), Anchor::Middle, LEGEND, faded(self.ink, 0.45));
            }
        }
        for (index, (at, name)) in entries.into_iter().enumerate() {
            canvas.disc(at + Vector2::new(em * 0.25, 0.0), em * 0.22, 1.0, self.color(index));
            let mut at = at + Vector2::new(em * 0.75, 0.0);
            at.x += canvas.text(&name, at, Anchor::Left, LEGEND, faded(self.ink, 0.7));
            if let Some((_, value)) = shown[index] {
                canvas.text(&short(value, 3), at, Anchor::Left, LEGEND, self.ink);
            }
        }
    }

    fn color(&self, index: usize) -> Color {
        self.colors.iter().copied().cycle().nth(index).unwrap_or(self.ink)
    }

    /// Draws the title. Returns the place and name of each legend entry that fits, and the height.
    fn lay_out_header(&self, canvas: &mut Canvas, room: Rect2) -> (Vec<(Vector2, String)>, real) {
        let em = canvas.em;
        let mut at = room.position + Vector2::new(0.0, em * 0.5);
        if !self.title.is_empty() {
            let title = canvas.fitted(&self.title, TITLE, room.size.x);
            at.x += canvas.text(&title, at, Anchor::Left, TITLE, self.ink) + em;
        }
        // A value's room is fixed, so that the legend stands still.
        let beside_name = em * 4.2;
        let mut entries = Vec::new();
        for curve in self.curves {
            let mut name = canvas.fitted(&curve.name, LEGEND, room.size.x - beside_name) + "  ";
            if self.curves.len() == 1 && curve.name.eq_ignore_ascii_case(&self.title) {
                name.clear();
            }
            let width = canvas.width(&name, LEGEND) + beside_name;
            if at.x > room.position.x && at.x + width - em * 0.6 > room.end().x {
                if at.y + em * 1.2 > room.center().y {
                    break;
                }
                at = Vector2::new(room.position.x, at.y + em * 1.2);
            }
            entries.push((at, name));
            at.x += width;
        }
        (entries, at.y + em * 1.1 - room.position.y)
    }

    fn draw_axes(&self, canvas: &mut Canvas, body: Rect2, x: Axis, y: Axis) -> Frame {
        let (em, grid, ink) = (canvas.em, faded(self.ink, 0.09), faded(self.ink, 0.55));
        let levels = y.ticks(body.size.y / (em * 1.6));
        let widths = levels.iter().map(|(_, label)| canvas.width(label, TICKS));
        let gutter = widths.fold(em * 1.4, real::max) + em * 0.4;
        let frame = Frame { area: body.grow_individual(-gutter, 0.0, -em * 0.3, 0.0), x, y };
        let (start, end) = (frame.area.position, frame.area.end());
        for (value, label) in levels {
            let left = Vector2::new(start.x, frame.place(0.0, value).y);
            canvas.rule(left, Vector2::new(end.x, left.y), grid);
            canvas.text(&label, left - Vector2::new(em * 0.4, 0.0), Anchor::Right, TICKS, ink);
        }
        canvas.rule(Vector2::new(start.x, end.y), end, faded(self.ink, 0.25));

        let corner = Vector2::new(body.end().x, end.y + em * 0.8);
        let x_label = canvas.fitted(&self.x_label, TICKS, body.size.x / 3.0);
        let taken = canvas.text(&x_label, corner, Anchor::Right, TICKS, ink);
        let free = corner.x - if taken > 0.0 { taken + em * 0.4 } else { -em * 0.55 };
        let is_whole = |point: &Point| point.x.fract() == 0.0;
        let counts = self.curves.iter().all(|curve| curve.points.iter().all(is_whole));
        for (value, label) in frame.x.ticks(frame.area.size.x / (em * 3.5)) {
            let at = Vector2::new(frame.place(value, 1.0).x, corner.y);
            if !counts || value.fract() == 0.0 {
                canvas.rule(Vector2::new(at.x, start.y), Vector2::new(at.x, end.y), grid);
                if at.x + canvas.width(&label, TICKS) / 2.0 < free {
                    canvas.text(&label, at, Anchor::Middle, TICKS, ink);
                }
            }
        }
        frame
    }

    /// Marks each curve's point nearest to the mouse, and returns those.
    fn draw_read_out(
        &self,
        canvas: &mut Canvas,
        frame: &Frame,
        pointer: real,
    ) -> Vec<Option<(f64, f64)>> {
        let distance = |&(x, y): &(f64, f64)| (frame.place(x, y).x - pointer).abs();
        let nearer = |a: &(f64, f64), b: &(f64, f64)| distance(a).total_cmp(&distance(b));
        let nearest = |curve: &Curve| curve.points.iter().map(|it| (it.x, it.y)).min_by(nearer);
        let marks: Vec<_> = self.curves.iter().map(nearest).collect();
        if let Some((x, y)) = marks.iter().flatten().copied().min_by(nearer) {
            let top = Vector2::new(frame.place(x, y).x, frame.area.position.y);
            canvas.rule(top, Vector2::new(top.x, frame.area.end().y), faded(self.ink, 0.4));
            let is_left = top.x < frame.area.center().x;
            let (anchor, side) = if is_left { (Anchor::Left, 0.3) } else { (Anchor::Right, -0.3) };
            canvas.text(
                &short(x, 4),
                top + Vector2::new(side, 0.3) * canvas.em,
                anchor,
                TICKS,
                self.ink,
            );
        }
        for (index, mark) in marks.iter().enumerate() {
            if let Some((x, y)) = *mark {
                canvas.disc(frame.place(x, y), canvas.em * 0.22, 1.0, self.color(index));
            }
        }
        marks
    }
}

fn draw_curve(canvas: &mut Canvas, frame: &Frame, points: &[Point], color: Color) {
    let extremes = |point: &Point| [point.low, point.high].map(|y| frame.place(point.x, y));
    canvas.strip(points.iter().map(extremes), [faded(color, 0.2); 2]);
    let mut path: Vec<_> = points.iter().map(|point| frame.place(point.x, point.y)).collect();
    path.dedup();
    canvas.polyline(&path, color, canvas.em * 0.08);
    if let Some(&last) = path.last() {
        canvas.disc(last, 0.0, canvas.em * 0.55, faded(color, 0.5));
        canvas.disc(last, canvas.em * 0.15, 1.0, color);
    }
}
