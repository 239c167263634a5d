//! The 2D and the 3D physics server behind one interface.

use godot::classes::{
    BoxShape3D, CircleShape2D, CollisionObject2D, CollisionObject3D, PhysicsDirectSpaceState2D,
    PhysicsDirectSpaceState3D, PhysicsRayQueryParameters2D, PhysicsRayQueryParameters3D,
    PhysicsShapeQueryParameters2D, PhysicsShapeQueryParameters3D, RectangleShape2D, SoftBody3D,
    SphereShape3D, physics_server_2d, physics_server_3d,
};
use godot::prelude::*;

use super::server::Server;
use super::solid::{Shape, Solid};
use super::spatial::Spatial;

/// A 2D value and its 3D counterpart, or a 3D value and itself.
pub trait Lift<Lifted> {
    fn lift(self) -> Lifted;
    fn lower(lifted: Lifted) -> Self;
}

impl<T> Lift<T> for T {
    fn lift(self) -> T {
        self
    }

    fn lower(lifted: T) -> T {
        lifted
    }
}

impl Lift<Vector3> for Vector2 {
    fn lift(self) -> Vector3 {
        Vector3::new(self.x, self.y, 0.0)
    }

    fn lower(lifted: Vector3) -> Self {
        Self::new(lifted.x, lifted.y)
    }
}

impl Lift<Transform3D> for Transform2D {
    fn lift(self) -> Transform3D {
        Transform3D::from_cols(self.a.lift(), self.b.lift(), Vector3::BACK, self.origin.lift())
    }

    fn lower(Transform3D { basis, origin }: Transform3D) -> Self {
        let [a, b, origin] = [basis.col_a(), basis.col_b(), origin].map(Vector2::lower);
        Self::from_cols(a, b, origin)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Kinds {
    pub bodies: bool,
    pub areas: bool,
}

/// The shape whose overlaps are asked for.
#[derive(Clone, Copy, PartialEq)]
pub enum Probe {
    Box { size: Vector3 },
    Ball { radius: real },
}

impl Probe {
    pub fn bounds(self, centre: Vector3) -> Aabb {
        let size = match self {
            Self::Box { size } => size,
            Self::Ball { radius } => Vector3::splat(2.0 * radius),
        };
        Aabb::new(centre - size / 2.0, size)
    }
}

pub trait Physics: Default {
    type Node: GodotClass + Inherits<Node>;
    const IS_FLAT: bool;
    const BODY_CLASS: &str;

    fn spatial(node: &Gd<Self::Node>) -> Spatial;
    fn rid_of(node: &Gd<Node>) -> Option<Rid>;
    /// Turns to the node's world and gives its place there, unless that takes no queries now.
    fn enter(&mut self, node: &Gd<Self::Node>) -> Option<Transform3D>;
    fn set_filter(&mut self, mask: u32, kinds: Kinds);
    fn set_excluded(&mut self, excluded: &[Rid]);
    fn intersect_ray(&mut self, from: Vector3, to: Vector3) -> Option<Variant>;
    fn point(value: &Variant) -> Option<Vector3>;
    fn set_probe(&mut self, probe: Probe, kinds: Kinds);
    fn intersect_probe(&mut self, pose: Transform3D, most: usize) -> AnyArray;
    /// One shape of a body or an area, if it is a simple one.
    fn solid(&self, owner: Rid, index: i32, is_area: bool) -> Option<Solid>;
    /// Whether the collider is listed among the bodies, though the server has no shapes for it.
    fn is_soft(collider: impl FnOnce() -> Option<Gd<Node>>) -> bool;
}

macro_rules! physics {
    ($D:tt, $d:tt, $Vector:ty, $Box:ty, $Ball:ty, $($rest:item)*) => { pastey::paste! {
        pub struct [<Physics $D>] {
            server: Server<[<Transform $D>]>,
            space: Option<Gd<[<PhysicsDirectSpaceState $D>]>>,
            ray: Gd<[<PhysicsRayQueryParameters $D>]>,
            overlap: Gd<[<PhysicsShapeQueryParameters $D>]>,
            cuboid: Gd<$Box>,
            ball: Gd<$Ball>,
            probing: Option<(Probe, Kinds)>,
        }

        impl Default for [<Physics $D>] {
            fn default() -> Self {
                Self {
                    server: Server::default(),
                    space: None,
                    ray: [<PhysicsRayQueryParameters $D>]::new_gd(),
                    overlap: [<PhysicsShapeQueryParameters $D>]::new_gd(),
                    cuboid: Self::cuboid(),
                    ball: <$Ball>::new_gd(),
                    probing: None,
                }
            }
        }

        impl Physics for [<Physics $D>] {
            type Node = [<Node $D>];
            const BODY_CLASS: &str = concat!("PhysicsBody", $D);

            fn rid_of(node: &Gd<Node>) -> Option<Rid> {
                Some(node.clone().try_cast::<[<CollisionObject $D>]>().ok()?.get_rid())
            }

            fn enter(&mut self, node: &Gd<Self::Node>) -> Option<Transform3D> {
                self.space = Some(node.[<get_world_ $d>]()?.get_direct_space_state()?);
                self.server.catch_up(self.ball.get_rid());
                Some(node.get_global_transform().lift())
            }

            fn set_filter(&mut self, mask: u32, kinds: Kinds) {
                self.ray.set_collision_mask(mask);
                self.ray.set_collide_with_bodies(kinds.bodies);
                self.ray.set_collide_with_areas(kinds.areas);
                self.overlap.set_collision_mask(mask);
            }

            fn set_excluded(&mut self, excluded: &[Rid]) {
                let excluded: Array<Rid> = excluded.iter().copied().collect();
                self.ray.set_exclude(&excluded);
                self.overlap.set_exclude(&excluded);
            }

            fn intersect_ray(&mut self, from: Vector3, to: Vector3) -> Option<Variant> {
                self.ray.set_from(Lift::lower(from));
                self.ray.set_to(Lift::lower(to));
                let hit = self.space.as_mut().expect("a world was entered").intersect_ray(&self.ray);
                (!hit.is_empty()).then(|| hit.to_variant())
            }

            fn point(value: &Variant) -> Option<Vector3> {
                value.try_to::<$Vector>().ok().map(Lift::lift)
            }

            fn set_probe(&mut self, probe: Probe, kinds: Kinds) {
                if self.probing.replace((probe, kinds)) == Some((probe, kinds)) {
                    return;
                }
                self.overlap.set_shape_rid(match probe {
                    Probe::Box { size } => {
                        self.cuboid.set_size(Lift::lower(size));
                        self.cuboid.get_rid()
                    }
                    Probe::Ball { radius } => {
                        // With double precision, a circle takes an f64 and a sphere still an f32.
                        self.ball.set_radius(radius as _);
                        self.ball.get_rid()
                    }
                });
                self.overlap.set_collide_with_bodies(kinds.bodies);
                self.overlap.set_collide_with_areas(kinds.areas);
                self.server.catch_up(self.ball.get_rid());
            }

            fn intersect_probe(&mut self, pose: Transform3D, most: usize) -> AnyArray {
                self.overlap.set_transform(Lift::lower(pose));
                let space = self.space.as_mut().expect("a world was entered");
                space.intersect_shape_ex(&self.overlap).max_results(most as i32).done().upcast_any_array()
            }

            fn solid(&self, owner: Rid, index: i32, is_area: bool) -> Option<Solid> {
                let (shape, pose) = self.server.placed_shape(owner, index, is_area)?;
                Solid::new(self.shape(shape)?, pose.lift())
            }

            $($rest)*
        }
    }};
}

physics! {
    "2D", "2d", Vector2, RectangleShape2D, CircleShape2D,

    const IS_FLAT: bool = true;

    fn spatial(node: &Gd<Node2D>) -> Spatial {
        Spatial::Flat(node.clone())
    }

    fn is_soft(_: impl FnOnce() -> Option<Gd<Node>>) -> bool {
        false
    }
}

physics! {
    "3D", "3d", Vector3, BoxShape3D, SphereShape3D,

    const IS_FLAT: bool = false;

    fn spatial(node: &Gd<Node3D>) -> Spatial {
        Spatial::Deep(node.clone())
    }

    fn is_soft(collider: impl FnOnce() -> Option<Gd<Node>>) -> bool {
        collider().is_none_or(|node| node.try_cast::<SoftBody3D>().is_ok())
    }
}

impl Physics2D {
    fn cuboid() -> Gd<RectangleShape2D> {
        RectangleShape2D::new_gd()
    }

    fn shape(&self, shape: Rid) -> Option<Shape> {
        use physics_server_2d::ShapeType;
        let data = || self.server.shape_data(shape);
        Some(match self.server.shape_type(shape)? {
            ShapeType::CIRCLE => Shape::Ball { radius: data().try_to().ok()? },
            ShapeType::RECTANGLE => Shape::Box { half: Self::point(&data())? + Vector3::BACK },
            ShapeType::CAPSULE => {
                // Versions of Godot differ in which comes first, but the height is never the less.
                let sizes: Vector2 = data().try_to().ok()?;
                let (radius, height) = (sizes.x.min(sizes.y), sizes.x.max(sizes.y));
                Shape::Capsule { radius, half: height / 2.0 - radius }
            }
            ShapeType::CONVEX_POLYGON => {
                Shape::Polygon(data().try_to::<PackedVector2Array>().ok()?.as_slice().into())
            }
            _ => return None,
        })
    }
}

impl Physics3D {
    fn cuboid() -> Gd<BoxShape3D> {
        let mut cuboid = BoxShape3D::new_gd();
        // Jolt rounds a box's edges by this.
        cuboid.set_margin(0.0);
        cuboid
    }

    fn shape(&self, shape: Rid) -> Option<Shape> {
        use physics_server_3d::ShapeType;
        let data = || self.server.shape_data(shape);
        let radius_and_height = || {
            let data: VarDictionary = data().try_to().ok()?;
            let size = |key| data.get_or_nil(key).try_to::<real>().ok();
            size("radius").zip(size("height"))
        };
        match self.server.shape_type(shape)? {
            ShapeType::SPHERE => Some(Shape::Ball { radius: data().try_to().ok()? }),
            ShapeType::BOX => Some(Shape::Box { half: Self::point(&data())? }),
            ShapeType::CAPSULE => radius_and_height()
                .map(|(radius, height)| Shape::Capsule { radius, half: height / 2.0 - radius }),
            ShapeType::CYLINDER => radius_and_height()
                .map(|(radius, height)| Shape::Cylinder { radius, half: height / 2.0 }),
            _ => None,
        }
    }
}
