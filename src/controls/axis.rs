//! A plot's axis: its range, its round ticks and their labels.

use godot::builtin::real;

pub struct Axis {
    low: f64,
    high: f64,
    is_log: bool,
}

impl Axis {
    /// One that holds `values`, with `margin` of their range to spare at each end.
    pub fn around(values: impl Iterator<Item = f64>, is_log: bool, margin: f64) -> Option<Self> {
        let scaled = values.map(|value| if is_log { value.log10() } else { value });
        let ends = scaled.filter(|value| value.is_finite()).map(|value| (value, value));
        let (low, high) = ends.reduce(|all, next| (all.0.min(next.0), all.1.max(next.1)))?;
        let is_flat = high - low <= (high.abs() * 1e-6).max(1e-30);
        let spare = if is_flat { (high.abs() * 0.1).max(0.5) } else { (high - low) * margin };
        Some(Self { low: low - spare, high: high + spare, is_log })
    }

    /// From 0 to 1 along the axis. What lies outside it is put on its end.
    pub fn share(&self, value: f64) -> real {
        let scaled = if self.is_log { value.max(f64::MIN_POSITIVE).log10() } else { value };
        ((scaled - self.low) / (self.high - self.low)).clamp(0.0, 1.0) as real
    }

    /// At most about `room` round values, with their labels.
    pub fn ticks(&self, room: real) -> Vec<(f64, String)> {
        let room = f64::from(room).clamp(2.0, 10.0);
        let (values, step) = match self.is_log {
            false => round_values(self.low, self.high, room, 0.0),
            true if self.high - self.low < 0.7 => {
                round_values(10_f64.powf(self.low), 10_f64.powf(self.high), room, 0.0)
            }
            true => {
                let per_decade: &[f64] = match room / (self.high - self.low) {
                    3.0.. => &[1.0, 2.0, 5.0],
                    2.0.. => &[1.0, 3.0],
                    _ => &[1.0],
                };
                let (powers, _) = round_values(self.low.floor(), self.high, room + 1.0, 1.0);
                let all =
                    powers.iter().flat_map(|it| per_decade.iter().map(|f| f * 10_f64.powf(*it)));
                let inside = all.filter(|value| (self.low..=self.high).contains(&value.log10()));
                return inside.map(|value| (value, short(value, 3))).collect();
            }
        };
        let digits = |value: f64| (value.abs() / step).max(1.0).log10().round() as usize + 2;
        values.into_iter().map(|value| (value, short(value, digits(value)))).collect()
    }
}

/// The multiples of 1, 2 or 5 times a power of ten within a range, and that step.
fn round_values(low: f64, high: f64, room: f64, least_step: f64) -> (Vec<f64>, f64) {
    let wanted = ((high - low) / room).max(least_step);
    let unit = 10_f64.powf(wanted.log10().floor());
    let step = unit * [1.0, 2.0, 5.0].into_iter().find(|it| unit * it >= wanted).unwrap_or(10.0);
    let multiples = (low / step).ceil() as i64..=(high / step).floor() as i64;
    (multiples.take(12).map(|multiple| multiple as f64 * step).collect(), step)
}

/// A number with at most `digits` significant ones, such as `0.25`, `12.5k` or `3e-6`.
pub fn short(value: f64, digits: usize) -> String {
    let trimmed = |text: String| match text.contains('.') {
        true => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => text,
    };
    let (scaled, suffix) = match value.abs() {
        0.0 => return "0".into(),
        0.001..10_000.0 => (value, ""),
        10_000.0..1e6 => (value / 1e3, "k"),
        1e6..1e9 => (value / 1e6, "M"),
        _ => {
            let text = format!("{value:.*e}", digits - 1);
            let Some((mantissa, exponent)) = text.split_once('e') else { return text };
            return format!("{}e{exponent}", trimmed(mantissa.into()));
        }
    };
    let decimals = (digits as f64 - 1.0 - scaled.abs().log10().floor()).max(0.0) as usize;
    trimmed(format!("{scaled:.decimals$}")) + suffix
}
