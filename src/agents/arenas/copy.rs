//! One copy of a scene, in a viewport with its own worlds: physics, navigation and rendering.

use std::collections::HashMap;

use godot::classes::{
    CollisionShape2D, CollisionShape3D, SubViewport, SubViewportContainer, Viewport, World3D,
};
use godot::prelude::*;

/// On each copy's viewport: the id of its `TrainingArenas`.
const OWNER: &str = "noggin_arenas";
/// The project's settings reach only the main window.
const LOOKS: [&str; 8] = [
    "canvas_item_default_texture_filter",
    "canvas_item_default_texture_repeat",
    "snap_2d_transforms_to_pixel",
    "snap_2d_vertices_to_pixel",
    "msaa_2d",
    "msaa_3d",
    "screen_space_aa",
    "use_hdr_2d",
];
/// A level's terrain is large, and scripts seldom edit it.
const SHARED_SHAPES: [&str; 3] =
    ["ConcavePolygonShape2D", "ConcavePolygonShape3D", "HeightMapShape3D"];

/// The ids of the `TrainingArenas` and of the copy that a node in the tree is in.
pub fn around(node: &Gd<Node>) -> Option<(InstanceId, InstanceId)> {
    let outer = |viewport: &Gd<Viewport>| viewport.get_parent()?.get_viewport();
    let copy = std::iter::successors(node.get_viewport(), outer).find(|it| it.has_meta(OWNER))?;
    Some((copy.get_meta(OWNER).try_to().ok()?, copy.instance_id()))
}

#[derive(Clone)]
pub struct Arena {
    frame: Gd<SubViewportContainer>,
    viewport: Gd<SubViewport>,
    root: Gd<Node>,
}

impl Arena {
    /// `arenas` is in the tree.
    pub fn new(arenas: &Gd<Node>, root: Gd<Node>, index: usize) -> Self {
        let window = arenas.get_viewport().expect("it is in the tree");
        let (mut viewport, mut world) = (SubViewport::new_alloc(), World3D::new_gd());
        let fallback = window.find_world_3d().and_then(|outer| outer.get_fallback_environment());
        world.set_fallback_environment(fallback.as_ref());
        // It has a 2D world of its own already.
        viewport.set_world_3d(&world);
        viewport.set_name("World");
        viewport.set_meta(OWNER, &arenas.instance_id().to_variant());
        LOOKS.into_iter().for_each(|property| viewport.set(property, &window.get(property)));
        viewport.set_as_audio_listener_2d(index == 0);
        viewport.set_as_audio_listener_3d(index == 0);
        viewport.set_physics_object_picking(index == 0);
        separate_shapes(&root);
        viewport.add_child(&root);
        let mut frame = SubViewportContainer::new_alloc();
        frame.set_name(&index.to_string());
        frame.add_child(&viewport);
        let arena = Self { frame, viewport, root };
        // Its scripts may ask for the window's size as they start.
        arena.place(&window, index, 0);
        arena
    }

    pub fn frame(&self) -> Gd<SubViewportContainer> {
        self.frame.clone()
    }

    pub fn root(&self) -> Option<Gd<Node>> {
        Some(self.root.clone()).filter(Gd::is_instance_valid)
    }

    /// Each has the window's size, as it would in play. The first `shown` are scaled into a grid.
    pub fn place(&self, window: &Gd<Viewport>, index: usize, shown: usize) {
        let Self { mut frame, mut viewport, .. } = self.clone();
        if !(frame.is_instance_valid() && viewport.is_instance_valid()) {
            return;
        }
        let size = window.get_visible_rect().size;
        let columns = ((shown as real).sqrt().ceil() as usize).max(1);
        let cell = Vector2::new((index % columns) as real, (index / columns) as real);
        frame.set_visible(index < shown);
        frame.set_scale(Vector2::ONE / columns as real);
        frame.set_position(cell * size / columns as real);
        viewport.set_size(size.to_vector2i());
        frame.reset_size();
    }

    pub fn discard(mut self) {
        if self.frame.is_instance_valid() {
            self.frame.queue_free();
            self.frame.get_parent().into_iter().for_each(|mut it| it.remove_child(&self.frame));
        }
    }
}

/// Instances of a scene share its resources, so a level that resizes its floor would resize every
/// copy's. Within a copy, what shared a shape still does.
fn separate_shapes(root: &Gd<Node>) {
    let (mut waiting, mut own) = (vec![root.clone()], HashMap::new());
    while let Some(mut node) = waiting.pop() {
        waiting.extend(node.get_children().iter_shared());
        for property in shape_holders(&node) {
            let Ok(shape) = node.get(&property).try_to::<Gd<Resource>>() else { continue };
            if (shape.is_class("Shape2D") || shape.is_class("Shape3D"))
                && !(shape.is_local_to_scene()
                    || SHARED_SHAPES.iter().any(|it| shape.is_class(*it)))
            {
                let copy = own.entry(shape.instance_id());
                let copy = copy.or_insert_with(|| (shape.clone(), shape.duplicate_resource()));
                node.set(&property, &copy.1.to_variant());
            }
        }
    }
}

/// A collision shape's `shape`, and a script's exported resources.
fn shape_holders(node: &Gd<Node>) -> Vec<StringName> {
    let has_shape = node.clone().try_cast::<CollisionShape2D>().is_ok()
        || node.clone().try_cast::<CollisionShape3D>().is_ok();
    let declared = node.get_script().map(|script| script.get_script_property_list());
    let exported = declared.iter().flat_map(Array::iter_shared).filter_map(|property| {
        let hint = property.get("hint")?.try_to::<i32>().ok()?;
        let name = property.get("name")?.try_to::<GString>().ok()?;
        (hint == godot::register::info::PropertyHint::RESOURCE_TYPE.ord()).then(|| (&name).into())
    });
    exported.chain(has_shape.then(|| "shape".into())).collect()
}
