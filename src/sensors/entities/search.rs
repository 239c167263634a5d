//! An entity sensor's settings, and the rows that it makes of the nodes that it finds.

use godot::prelude::*;
use noggin_core::{Result, bail, ensure};
use smallvec::SmallVec;

use super::census::{Census, Found};
use super::motion::declared_velocity;
use crate::sensors::drawing::{CLEAR, Line};
use crate::sensors::observed::Shape;
use crate::sensors::scene_class::SceneSensor;
use crate::sensors::spatial::Spatial;
use crate::sensors::surroundings::Groups;
use crate::{convert, script};

const MAX_COUNT: i64 = 256;
const MAX_EXTRA_FEATURES: i64 = 64;
const FEATURES_METHOD: &str = "_entity_features";

#[derive(Clone)]
pub struct Search {
    pub detected_groups: PackedStringArray,
    pub max_count: i64,
    pub radius: f64,
    pub extra_features: i64,
    axes: usize,
}

impl Search {
    pub fn in_2d() -> Self {
        let detected_groups = PackedStringArray::new();
        Self { detected_groups, max_count: 16, radius: 400.0, extra_features: 0, axes: 2 }
    }

    pub fn in_3d() -> Self {
        Self { radius: 10.0, axes: 3, ..Self::in_2d() }
    }

    fn features(&self) -> usize {
        2 * self.axes + self.detected_groups.len() + self.extra_features as usize
    }

    fn write_extras(node: &Spatial, method: &StringName, extras: &mut [f32]) -> Result<()> {
        if extras.is_empty() || !node.is_present() || !node.node().has_method(method) {
            return Ok(());
        }
        let (object, name) = (Gd::<Object>::from_instance_id(node.id()), node.node().get_name());
        let copy = |given: &[f32]| {
            let (count, wanted) = (given.len(), extras.len());
            ensure!(count == wanted, "got {count} numbers, but extra_features is {wanted}");
            extras.copy_from_slice(given);
            Ok(())
        };
        script::call(&object, FEATURES_METHOD, &[])
            .and_then(|given| convert::with_floats(&given, copy))
            .map_err(|error| error.within(format!("{FEATURES_METHOD} of \"{name}\"")))
    }
}

impl SceneSensor for Search {
    fn check(&self) -> Result<()> {
        let Self { max_count, radius, extra_features, .. } = *self;
        let (groups, most) = (self.detected_groups.len(), Groups::BITS as usize);
        ensure!(groups <= most, "got {groups} groups; a sensor detects at most {most}");
        ensure!(
            (1..=MAX_COUNT).contains(&max_count),
            "max_count is {max_count}; it must be from 1 to {MAX_COUNT}"
        );
        ensure!((1e-3..=1e9).contains(&radius), "radius is {radius}; it must be from 0.001 to 1e9");
        ensure!(
            (0..=MAX_EXTRA_FEATURES).contains(&extra_features),
            "extra_features is {extra_features}; it must be from 0 to {MAX_EXTRA_FEATURES}"
        );
        Ok(())
    }

    fn shape(&self) -> Shape {
        Shape::Entities { max_count: self.max_count as usize, features: self.features() }
    }

    /// A circle or, in 3D, three.
    fn sketch(&self) -> Vec<Line> {
        const SEGMENTS: usize = 48;
        let point = |plane: usize, index: usize| {
            let (sin, cos) = (real_consts::TAU * index as real / SEGMENTS as real).sin_cos();
            let mut point = [cos, sin, 0.0];
            point.rotate_right(plane);
            Vector3::from_array(point) * self.radius as real
        };
        let line = |index: usize| {
            let ends = [index, index + 1].map(|end| point(index / SEGMENTS, end));
            Line { ends, color: CLEAR }
        };
        (0..SEGMENTS * if self.axes == 2 { 1 } else { 3 }).map(line).collect()
    }

    fn enter(&self, node: &Spatial) {
        Census::with(node, |census| census.enter(node, &self.detected_groups));
    }

    fn leave(node: &Spatial) {
        Census::leave(node);
    }

    fn request(&self, node: &Spatial, is_alone: bool) {
        if node.is_present() {
            Census::with(node, |census| census.outdate(is_alone));
        }
    }

    fn read(&self, node: &Spatial, row: &mut [f32]) -> Result<()> {
        let (pose, radius) = (node.pose()?, self.radius as real);
        if self.detected_groups.is_empty() {
            bail!("detected_groups is empty; name the groups whose nodes it should list");
        }
        let above = |node: &Spatial| Spatial::of(node.node().get_parent()?);
        let carriers: SmallVec<[_; 8]> = std::iter::successors(Some(node.clone()), above).collect();
        let (found, followed, names) = Census::with(node, |census| {
            census.enter(node, &self.detected_groups);
            let found = census.nearest(&carriers, pose, radius, self.max_count as usize);
            (found, census.followed_velocity(node), census.names.clone())
        });
        // From here on a script's getter or method may do anything.
        let declared = carriers.iter().find_map(|it| declared_velocity(it, &names.velocities));
        let (own, from_world) = (declared.unwrap_or(followed), pose.basis.inverse());
        let (mut seen, mut undeclared) = (0, 0);
        row.fill(0.0);
        for (found, row) in found.iter().zip(row.chunks_mut(1 + self.features())) {
            let Found { node, place, groups, followed } = found;
            let declared = declared_velocity(node, &names.velocities);
            seen |= groups;
            undeclared |= if declared.is_none() { *groups } else { 0 };
            let velocity = from_world * (declared.unwrap_or(*followed) - own);
            let vectors =
                [*place, velocity].map(|vector| (vector / radius).to_array().map(RealConv::as_f32));
            let flags = (0..self.detected_groups.len()).map(|bit| (groups >> bit & 1) as f32);
            let vectors = vectors.iter().flat_map(|vector| &vector[..self.axes]).copied();
            let (fixed, extras) = row.split_at_mut(row.len() - self.extra_features as usize);
            for (slot, value) in fixed.iter_mut().zip([1.0].into_iter().chain(vectors).chain(flags))
            {
                *slot = value;
            }
            Self::write_extras(node, &names.features, extras)?;
        }
        if node.is_present() {
            Census::with(node, |census| census.note_velocities(node, seen, undeclared));
        }
        Ok(())
    }
}

/// Made once, since making a `StringName` costs more than the call that it names.
pub struct Names {
    velocities: [StringName; 2],
    features: StringName,
}

impl Default for Names {
    fn default() -> Self {
        let velocities = ["velocity", "linear_velocity"].map(StringName::from);
        Self { velocities, features: FEATURES_METHOD.into() }
    }
}
