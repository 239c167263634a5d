//! A fan of rays.

use godot::prelude::*;
use noggin_core::{Result, ensure};

use super::drawing::{CLEAR, DETECTED, Line};
use super::lanes::{LANES, Lanes, Steps};
use super::observed::Shape;
use super::physics::{Physics, Probe};
use super::sensor::Layout;
use super::solid::{Solid, bounds_of};
use super::surroundings::{Groups, Surroundings};

const MAX_RAYS: i64 = 4096;

#[derive(Clone)]
pub struct Fan {
    pub ray_count: i64,
    pub row_count: i64,
    pub ray_length: f64,
    pub field_of_view: f64,
    pub vertical_field_of_view: f64,
    forward: Vector3,
    right: Vector3,
}

impl Fan {
    pub const IN_2D: Self = Self {
        ray_count: 16,
        row_count: 1,
        ray_length: 200.0,
        field_of_view: 360.0,
        vertical_field_of_view: 60.0,
        forward: Vector3::new(1.0, 0.0, 0.0),
        right: Vector3::new(0.0, 1.0, 0.0),
    };
    pub const IN_3D: Self =
        Self { ray_length: 10.0, forward: Vector3::FORWARD, right: Vector3::RIGHT, ..Self::IN_2D };
}

/// The middles of `count` equal slices of an angle around zero, as sine and cosine.
fn slices(degrees: f64, count: i64) -> impl Iterator<Item = (real, real)> {
    (0..count).map(move |index| {
        let angle = degrees.to_radians() * ((index as f64 + 0.5) / count as f64 - 0.5);
        (angle.sin() as real, angle.cos() as real)
    })
}

/// By up to 0.1 %, so that the rounding errors of turning do not resize the probe at every call.
fn rounded_up(length: real) -> real {
    real::from_bits(length.to_bits() | 0x1fff)
}

/// A ball or a box around the rays, and its centre's offset from their origin. In 3D it must be
/// centred there, since a query passes over one-sided faces that its centre is behind.
fn enclosing(steps: &[Vector3], is_flat: bool) -> (Probe, Vector3) {
    let longest = steps.iter().map(|step| step.length_squared()).fold(0.0, real::max).sqrt();
    // With some thickness, even for a single ray.
    let bounds = bounds_of(steps.iter().copied().chain([Vector3::ZERO])).grow(longest * 0.005);
    match is_flat && bounds.size.x * bounds.size.y < real_consts::PI * longest * longest {
        true => (Probe::Box { size: bounds.size }, bounds.center()),
        false => (Probe::Ball { radius: rounded_up(longest * 1.005) }, Vector3::ZERO),
    }
}

/// For each ray, the share of its step up to the nearest solid, and that one's groups.
fn first_hits(
    solids: &[(Solid, Groups)],
    origin: Vector3,
    steps: &Steps,
) -> [(real, Groups); LANES] {
    let (mut nearest, mut groups) = (Lanes::INFINITY, Lanes::ZERO);
    for (solid, its_groups) in solids {
        let shares = solid.hits(origin, steps);
        let is_nearer = shares.simd_lt(nearest);
        nearest = is_nearer.select(shares, nearest);
        // The groups' bits ride in a float, and are only ever copied.
        groups = is_nearer.select(Lanes::splat(f32::from_bits(*its_groups)), groups);
    }
    std::array::from_fn(|lane| {
        (real::from_f32(nearest.as_array()[lane]), groups.as_array()[lane].to_bits())
    })
}

impl Layout for Fan {
    fn check(&self) -> Result<()> {
        let Self { ray_count, row_count, ray_length, .. } = *self;
        ensure!(ray_count >= 1, "ray_count is {ray_count}; it must be at least 1");
        ensure!(row_count >= 1, "row_count is {row_count}; it must be at least 1");
        let rays = ray_count.saturating_mul(row_count);
        ensure!(rays <= MAX_RAYS, "that makes {rays} rays; a sensor has at most {MAX_RAYS}");
        ensure!(
            (1e-3..=1e9).contains(&ray_length),
            "ray_length is {ray_length}; it must be from 0.001 to 1e9"
        );
        for (name, degrees, most) in [
            ("field_of_view", self.field_of_view, 360.0),
            ("vertical_field_of_view", self.vertical_field_of_view, 180.0),
        ] {
            ensure!(
                (0.0..=most).contains(&degrees),
                "{name} is {degrees}; it must be from 0 to {most} degrees"
            );
        }
        Ok(())
    }

    /// Where the rays end.
    fn points(&self) -> Vec<Vector3> {
        let row = |(down, level): (real, real)| {
            slices(self.field_of_view, self.ray_count).map(move |(right, forward)| {
                let direction = (self.forward * forward + self.right * right) * level;
                (direction + Vector3::DOWN * down) * self.ray_length as real
            })
        };
        slices(self.vertical_field_of_view, self.row_count).flat_map(row).collect()
    }

    fn shape(&self, channels: usize) -> Shape {
        Shape::Vector((self.ray_count * self.row_count) as usize * channels)
    }

    fn reach(&self) -> real {
        self.ray_length as real
    }

    fn read<P: Physics>(
        &self,
        points: &[Vector3],
        pose: Transform3D,
        world: &mut Surroundings<P>,
        values: &mut [f32],
    ) {
        let origin = pose.origin;
        let turned = |end: &Vector3| Vector3::from_array(pose.basis.rows.map(|row| row.dot(*end)));
        let steps: Vec<_> = points.iter().map(turned).collect();
        let mut hits = vec![(real::INFINITY, 0); steps.len()];
        let (probe, offset) = enclosing(&steps, P::IS_FLAT);
        // A shape in the survey costs about half as much as a ray that the engine casts.
        if let Some(solids) = world.survey(probe, origin + offset, 2 * steps.len()) {
            for (hits, steps) in hits.chunks_mut(LANES).zip(steps.chunks(LANES)) {
                hits.copy_from_slice(&first_hits(&solids, origin, &Steps::of(steps))[..hits.len()]);
            }
        } else {
            for (hit, step) in hits.iter_mut().zip(&steps) {
                *hit = world.cast(origin, *step).unwrap_or(*hit);
            }
        }
        for (ray, (share, groups)) in values.chunks_mut(1 + world.groups.len()).zip(hits) {
            ray[0] = (1.0 - share).max(0.0).as_f32();
            for (bit, flag) in ray[1..].iter_mut().enumerate() {
                *flag = (groups >> bit & 1) as f32;
            }
        }
    }

    fn sketch(&self, points: &[Vector3], values: &[f32]) -> Vec<Line> {
        let line = |(end, ray): (&Vector3, &[f32])| {
            let color = if ray[0] > 0.0 { DETECTED } else { CLEAR };
            Line { ends: [Vector3::ZERO, *end * real::from_f32(1.0 - ray[0])], color }
        };
        points.iter().zip(values.chunks(values.len() / points.len())).map(line).collect()
    }
}
