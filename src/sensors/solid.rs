//! Where a ray enters a simple convex shape.

use godot::prelude::*;

/// Centred on the origin. Capsules and cylinders lie along y.
pub enum Shape {
    Ball {
        radius: real,
    },
    Box {
        half: Vector3,
    },
    /// `half` runs to the centre of a cap.
    Capsule {
        radius: real,
        half: real,
    },
    Cylinder {
        radius: real,
        half: real,
    },
    /// Its corners in the plane z = 0, either way round.
    Polygon(PackedVector2Array),
}

/// A shape at its place in the world.
pub struct Solid {
    shape: Shape,
    pose: Transform3D,
    /// The inverse of the pose's basis.
    unturn: Basis,
}

/// The multiples of a ray's step between which its line is inside something.
#[derive(Clone, Copy)]
struct Span(real, real);

impl Span {
    const ALL: Self = Self(real::NEG_INFINITY, real::INFINITY);
    const NONE: Self = Self(real::INFINITY, real::NEG_INFINITY);

    fn and(self, other: Self) -> Self {
        let both = Self(self.0.max(other.0), self.1.min(other.1));
        if both.0 <= both.1 { both } else { Self::NONE }
    }

    /// For the parts of one convex shape, whose spans leave no gap.
    fn or(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.max(other.1))
    }

    /// Where `start + t * step <= 0`.
    fn behind(start: real, step: real) -> Self {
        match step {
            0.0 if start <= 0.0 => Self::ALL,
            0.0 => Self::NONE,
            ..0.0 => Self(-start / step, real::INFINITY),
            _ => Self(real::NEG_INFINITY, -start / step),
        }
    }

    fn slab(start: real, step: real, half: real) -> Self {
        Self::behind(start - half, step).and(Self::behind(-start - half, -step))
    }

    fn ball(start: Vector3, step: Vector3, radius: real) -> Self {
        let speed = step.length_squared();
        if speed == 0.0 {
            return Self::behind(start.length() - radius, 0.0);
        }
        // From the closest point, which loses less to rounding than the quadratic formula.
        let closest = -start.dot(step) / speed;
        let room = radius * radius - (start + step * closest).length_squared();
        let half = (room / speed).sqrt();
        if room < 0.0 { Self::NONE } else { Self(closest - half, closest + half) }
    }

    fn cylinder(start: Vector3, step: Vector3, radius: real, half: real) -> Self {
        let across = Vector3::new(1.0, 0.0, 1.0);
        Self::ball(start * across, step * across, radius).and(Self::slab(start.y, step.y, half))
    }

    fn polygon(start: Vector2, step: Vector2, corners: &[Vector2]) -> Self {
        let edges = || corners.iter().zip(corners.iter().cycle().skip(1));
        let area: real = edges().map(|(a, b)| (*a - corners[0]).cross(*b - corners[0])).sum();
        if area == 0.0 {
            return Self::NONE;
        }
        edges().fold(Self::ALL, |span, (a, b)| {
            let outward = (*b - *a).orthogonal() * area.signum();
            span.and(Self::behind(outward.dot(start - *a), outward.dot(step)))
        })
    }
}

impl Solid {
    /// `None` for a scaled or sheared shape, which physics engines treat in their own ways.
    pub fn new(shape: Shape, pose: Transform3D) -> Option<Self> {
        let unturn = pose.basis.transposed();
        let mut rows = (unturn * pose.basis).rows.into_iter().zip(Basis::IDENTITY.rows);
        let is_rigid = rows.all(|(row, unit)| (row - unit).length_squared() < 1e-10);
        is_rigid.then_some(Self { shape, pose, unturn })
    }

    /// The rays from `origin` that enter it, by index, each with the share of its step up to there.
    /// One that starts inside does not enter.
    pub fn entries(
        &self,
        origin: Vector3,
        steps: &[Vector3],
    ) -> impl Iterator<Item = (usize, real)> {
        let (offset, own) = (self.pose.origin - origin, self.own_bounds());
        let start = self.unturn * -offset;
        // Most rays pass a ball around the shape, which is quick to see.
        let radius_squared = own.position.abs().coord_max(own.end().abs()).length_squared();
        let tangent_squared = offset.length_squared() * 0.999 - radius_squared;
        steps.iter().enumerate().filter_map(move |(index, step)| {
            let along = step.dot(offset).max(0.0);
            if along * along < tangent_squared * step.length_squared() {
                return None;
            }
            let Span(entry, _) = self.span(start, self.unturn * *step);
            (0.0..=1.0).contains(&entry).then_some((index, entry))
        })
    }

    fn span(&self, start: Vector3, step: Vector3) -> Span {
        match self.shape {
            Shape::Ball { radius } => Span::ball(start, step, radius),
            Shape::Box { half } => Span::slab(start.x, step.x, half.x)
                .and(Span::slab(start.y, step.y, half.y))
                .and(Span::slab(start.z, step.z, half.z)),
            Shape::Capsule { radius, half } => Span::cylinder(start, step, radius, half)
                .or(Span::ball(start + Vector3::UP * half, step, radius))
                .or(Span::ball(start - Vector3::UP * half, step, radius)),
            Shape::Cylinder { radius, half } => Span::cylinder(start, step, radius, half),
            Shape::Polygon(ref corners) => {
                let flat = |vector: Vector3| Vector2::new(vector.x, vector.y);
                Span::polygon(flat(start), flat(step), corners.as_slice())
            }
        }
    }

    /// A box around it, in the space that `from_world` leads to.
    pub fn bounds(&self, from_world: Transform3D) -> Aabb {
        (from_world * self.pose) * self.own_bounds()
    }

    fn own_bounds(&self) -> Aabb {
        let around = |half: Vector3| Aabb::new(-half, half * 2.0);
        match self.shape {
            Shape::Ball { radius } => around(Vector3::splat(radius)),
            Shape::Box { half } => around(half),
            Shape::Capsule { radius, half } => around(Vector3::new(radius, half + radius, radius)),
            Shape::Cylinder { radius, half } => around(Vector3::new(radius, half, radius)),
            Shape::Polygon(ref corners) => {
                bounds_of(corners.as_slice().iter().map(|at| Vector3::new(at.x, at.y, 0.0)))
            }
        }
    }
}

pub fn bounds_of(points: impl Iterator<Item = Vector3>) -> Aabb {
    let (low, high) = points.fold((Vector3::INF, -Vector3::INF), |(low, high), point| {
        (low.coord_min(point), high.coord_max(point))
    });
    Aabb::new(low, high - low)
}
