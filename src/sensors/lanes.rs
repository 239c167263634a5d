//! Where eight rays at once are inside a convex shape. It has no branches, which a fan of rays
//! would make unpredictable.

use godot::prelude::*;
pub use wide::f32x8 as Lanes;

pub const LANES: usize = 8;

/// In a double-precision Godot too: lengths here begin at the sensor, so they are small.
#[inline]
fn splat(length: real) -> Lanes {
    Lanes::splat(length.as_f32())
}

/// Eight rays, from a common origin to their ends.
#[derive(Clone, Copy)]
pub struct Steps {
    pub x: Lanes,
    pub y: Lanes,
    pub z: Lanes,
}

impl Steps {
    /// Spare lanes repeat the last step.
    pub fn of(steps: &[Vector3]) -> Self {
        let steps: [Vector3; LANES] = std::array::from_fn(|lane| steps[lane.min(steps.len() - 1)]);
        Self {
            x: steps.map(|step| step.x.as_f32()).into(),
            y: steps.map(|step| step.y.as_f32()).into(),
            z: steps.map(|step| step.z.as_f32()).into(),
        }
    }

    #[inline]
    pub fn dot(&self, other: Vector3) -> Lanes {
        self.x * splat(other.x) + self.y * splat(other.y) + self.z * splat(other.z)
    }

    #[inline]
    fn length_squared(&self) -> Lanes {
        self.x * self.x + self.y * self.y + self.z * self.z
    }
}

/// The multiples of each step between which its line is inside something. Empty if out of order.
#[derive(Clone, Copy)]
pub struct Span {
    entry: Lanes,
    exit: Lanes,
}

impl Span {
    const ALL: Self = Self { entry: Lanes::NEG_INFINITY, exit: Lanes::INFINITY };
    const NONE: Self = Self { entry: Lanes::INFINITY, exit: Lanes::NEG_INFINITY };

    /// The share of each step up to the shape. Infinite for a miss, or a start inside.
    #[inline]
    pub fn hit(self) -> Lanes {
        let last = self.exit.fast_min(Lanes::ONE);
        (self.entry.simd_ge(0.0) & self.entry.simd_le(last)).select(self.entry, Lanes::INFINITY)
    }

    #[inline]
    fn choose(condition: Lanes, then: Self, otherwise: Self) -> Self {
        Self {
            entry: condition.select(then.entry, otherwise.entry),
            exit: condition.select(then.exit, otherwise.exit),
        }
    }

    /// For a step that leads neither in nor out.
    #[inline]
    fn still(is_inside: bool) -> Self {
        if is_inside { Self::ALL } else { Self::NONE }
    }

    #[inline]
    pub fn and(self, other: Self) -> Self {
        Self { entry: self.entry.fast_max(other.entry), exit: self.exit.fast_min(other.exit) }
    }

    /// For the parts of one convex shape, whose spans leave no gap.
    #[inline]
    pub fn or(self, other: Self) -> Self {
        let [a, b] =
            [self, other].map(|span| Self::choose(span.entry.simd_le(span.exit), span, Self::NONE));
        Self { entry: a.entry.fast_min(b.entry), exit: a.exit.fast_max(b.exit) }
    }

    /// Where `start + t * step <= 0`.
    #[inline]
    fn behind(start: real, step: Lanes) -> Self {
        let crossing = splat(-start) / step;
        let (inward, outward) =
            (Self { entry: crossing, ..Self::ALL }, Self { exit: crossing, ..Self::ALL });
        let moving = Self::choose(step.simd_lt(0.0), inward, outward);
        Self::choose(step.simd_eq(0.0), Self::still(start <= 0.0), moving)
    }

    #[inline]
    pub fn slab(start: real, step: Lanes, half: real) -> Self {
        let (a, b) = (splat(-half - start) / step, splat(half - start) / step);
        let moving = Self { entry: a.fast_min(b), exit: a.fast_max(b) };
        Self::choose(step.simd_eq(0.0), Self::still(start.abs() <= half), moving)
    }

    #[inline]
    pub fn ball(start: Vector3, steps: &Steps, radius: real) -> Self {
        let speed = steps.length_squared();
        // From the closest point, which loses less to rounding than the quadratic formula.
        let closest = -steps.dot(start) / speed;
        let to_closest = Steps {
            x: steps.x * closest + splat(start.x),
            y: steps.y * closest + splat(start.y),
            z: steps.z * closest + splat(start.z),
        };
        let room = splat(radius * radius) - to_closest.length_squared();
        let half = (room / speed).sqrt();
        let through = Self { entry: closest - half, exit: closest + half };
        let moving = Self::choose(room.simd_ge(0.0), through, Self::NONE);
        let is_inside = start.length_squared() <= radius * radius;
        Self::choose(speed.simd_eq(0.0), Self::still(is_inside), moving)
    }

    /// Along y.
    #[inline]
    pub fn cylinder(start: Vector3, steps: &Steps, radius: real, half: real) -> Self {
        Self::ball(Vector3 { y: 0.0, ..start }, &Steps { y: Lanes::ZERO, ..*steps }, radius)
            .and(Self::slab(start.y, steps.y, half))
    }

    /// In the plane z = 0, with its corners either way round.
    pub fn polygon(start: Vector3, steps: &Steps, corners: &[Vector2]) -> Self {
        let edges = || corners.iter().zip(corners.iter().cycle().skip(1));
        let area: real = edges().map(|(a, b)| (*a - corners[0]).cross(*b - corners[0])).sum();
        if area == 0.0 {
            return Self::NONE;
        }
        edges().fold(Self::ALL, |span, (a, b)| {
            let outward = (*b - *a).orthogonal() * area.signum();
            let distance = outward.dot(Vector2::new(start.x, start.y) - *a);
            span.and(Self::behind(
                distance,
                steps.x * splat(outward.x) + steps.y * splat(outward.y),
            ))
        })
    }
}
