//! A series of any length in a fixed amount of memory.

pub const MAX_POINTS: usize = 512;

/// The mean and the extremes of values that follow each other.
#[derive(Clone, Copy)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    pub low: f64,
    pub high: f64,
    count: u64,
}

impl Point {
    fn merged(self, next: Self) -> Self {
        let count = self.count + next.count;
        let share = next.count as f64 / count as f64;
        Self {
            x: self.x + (next.x - self.x) * share,
            y: self.y + (next.y - self.y) * share,
            low: self.low.min(next.low),
            high: self.high.max(next.high),
            count,
        }
    }
}

pub struct Curve {
    pub name: String,
    pub points: Vec<Point>,
    /// The last `x` and `y` that were added.
    pub latest: Option<(f64, f64)>,
    /// The values that make a whole point. It doubles whenever the list is full.
    stride: u64,
}

impl Curve {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), points: Vec::new(), latest: None, stride: 1 }
    }

    /// A smaller `x` than the last replaces all from there on, as after loading a checkpoint.
    pub fn add(&mut self, x: f64, y: f64) {
        if self.latest.replace((x, y)).is_some_and(|(last, _)| x < last) {
            self.points.retain(|point| point.x < x);
            if self.points.is_empty() {
                self.stride = 1;
            }
        }
        let new = Point { x, y, low: y, high: y, count: 1 };
        match self.points.last_mut() {
            Some(last) if last.count < self.stride => *last = last.merged(new),
            _ => {
                if self.points.len() == MAX_POINTS {
                    self.points =
                        self.points.chunks(2).map(|pair| pair[0].merged(pair[1])).collect();
                    self.stride *= 2;
                }
                self.points.push(new);
            }
        }
    }
}
