//! Drawing on a control: text in its theme's font, and smooth shapes that go out as one batch.

use godot::builtin::real_consts::TAU;
use godot::classes::{Control, Font, RenderingServer, StyleBoxFlat, ThemeDb};
use godot::prelude::*;

const CIRCLE_CORNERS: usize = 20;
/// Characters of a user's text, so that measuring it takes a bounded time.
const MAX_TEXT: usize = 80;

pub fn faded(color: Color, opacity: f32) -> Color {
    Color { a: color.a * opacity, ..color }
}

/// Which part of a text lies at the given point.
#[derive(Clone, Copy)]
pub enum Anchor {
    Left,
    Middle,
    Right,
}

pub struct Canvas {
    control: Gd<Control>,
    font: Option<Gd<Font>>,
    /// The theme's font size, which every length is a multiple of.
    pub em: real,
    corners: Vec<Vector2>,
    colors: Vec<Color>,
    triangles: Vec<i32>,
}

impl Canvas {
    /// Draws the panel, and returns the room within its margins.
    pub fn begin(mut control: Gd<Control>, background: Color) -> (Self, Rect2) {
        let em = control.get_theme_default_font_size().max(4) as real;
        let whole = Rect2::new(Vector2::ZERO, control.get_size());
        let mut panel = StyleBoxFlat::new_gd();
        panel.set_bg_color(background);
        panel.set_corner_radius_all((em * 0.4) as i32);
        control.draw_style_box(&panel, whole);
        let font =
            control.get_theme_default_font().or_else(|| ThemeDb::singleton().get_fallback_font());
        let (corners, colors, triangles) = Default::default();
        (Self { control, font, em, corners, colors, triangles }, whole.grow(-em * 0.65))
    }

    fn font_size(&self, scale: real) -> i32 {
        (self.em * scale).round() as i32
    }

    pub fn width(&self, text: &str, scale: real) -> real {
        self.font.as_ref().map_or(0.0, |font| {
            font.get_string_size_ex(text).font_size(self.font_size(scale)).done().x
        })
    }

    /// `text`, cut short if it is wider than `room`.
    pub fn fitted(&self, text: &str, scale: real, room: real) -> String {
        let mut kept: Vec<char> = text.chars().take(MAX_TEXT).collect();
        let mut shown = String::from_iter(&kept);
        while !kept.is_empty() && self.width(&shown, scale) > room {
            kept.truncate(kept.len() * 7 / 8);
            shown = kept.iter().chain(kept.first().map(|_| &'…')).collect();
        }
        shown
    }

    /// One line, centred on the height of `at`. Returns its width.
    pub fn text(
        &mut self,
        text: &str,
        at: Vector2,
        anchor: Anchor,
        scale: real,
        color: Color,
    ) -> real {
        self.flush();
        let width = self.width(text, scale);
        let start = at + Vector2::new(-width * 0.5 * anchor as u8 as real, self.em * scale * 0.36);
        if let Some(font) = &self.font {
            let drawing = self.control.draw_string_ex(font, start.round(), text);
            drawing.font_size(self.font_size(scale)).modulate(color).done();
        }
        width
    }

    pub fn polyline(&mut self, points: &[Vector2], color: Color, width: real) {
        self.flush();
        if points.len() > 1 {
            // Separate segments, since the mitres of a noisy curve would stick out as spikes.
            let points: PackedVector2Array = points.windows(2).flatten().copied().collect();
            self.control.draw_multiline_ex(&points, color).width(width).antialiased(true).done();
        }
    }

    /// The area between two paths, given rung by rung, with a colour for each path.
    pub fn strip(&mut self, rungs: impl IntoIterator<Item = [Vector2; 2]>, colors: [Color; 2]) {
        for (index, rung) in rungs.into_iter().enumerate() {
            let next = self.corners.len() as i32;
            self.corners.extend(rung);
            self.colors.extend(colors);
            if index > 0 {
                self.triangles.extend([next - 2, next - 1, next, next - 1, next + 1, next]);
            }
        }
    }

    /// A line that fades towards its sides, so that it needs no antialiasing.
    pub fn line(&mut self, from: Vector2, to: Vector2, color: Color, width: real) {
        let across = (to - from).normalized_or_zero().orthogonal() * width.max(1.0);
        for side in [across, -across] {
            self.strip([[from, from + side], [to, to + side]], [color, faded(color, 0.0)]);
        }
    }

    /// A level or upright line of one pixel.
    pub fn rule(&mut self, from: Vector2, to: Vector2, color: Color) {
        let across = if from.y == to.y { Vector2::DOWN } else { Vector2::RIGHT };
        self.strip([from, to].map(|end| [end.floor(), end.floor() + across]), [color; 2]);
    }

    /// A disc whose rim fades out over `blur`.
    pub fn disc(&mut self, centre: Vector2, radius: real, blur: real, color: Color) {
        let ring = |radii: [real; 2]| {
            (0..=CIRCLE_CORNERS).map(move |corner| {
                let direction = Vector2::from_angle(TAU * corner as real / CIRCLE_CORNERS as real);
                radii.map(|radius| centre + direction * radius)
            })
        };
        self.strip(ring([0.0, radius]), [color; 2]);
        self.strip(ring([radius, radius + blur]), [color, faded(color, 0.0)]);
    }

    fn flush(&mut self) {
        if !self.triangles.is_empty() {
            RenderingServer::singleton().canvas_item_add_triangle_array(
                self.control.get_canvas_item(),
                &self.triangles[..].into(),
                &self.corners[..].into(),
                &self.colors[..].into(),
            );
        }
        self.triangles.clear();
        self.corners.clear();
        self.colors.clear();
    }
}

impl Drop for Canvas {
    fn drop(&mut self) {
        self.flush();
    }
}
