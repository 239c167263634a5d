//! Shows a sensor in the editor, and in the game when collision shapes are visible.

use godot::classes::base_material_3d::{Flags, ShadingMode, Transparency};
use godot::classes::mesh::PrimitiveType;
use godot::classes::notify::{CanvasItemNotification, Node3DNotification};
use godot::classes::{ImmediateMesh, RenderingServer, StandardMaterial3D};
use godot::prelude::*;

use super::physics::Lift;

pub const CLEAR: Color = Color::from_rgba(0.2, 0.75, 0.9, 0.6);
pub const DETECTED: Color = Color::from_rgba(1.0, 0.35, 0.2, 1.0);

/// In the sensor's own space.
pub struct Line {
    pub ends: [Vector3; 2],
    pub color: Color,
}

fn is_shown(node: &Node) -> bool {
    node.is_inside_tree()
        && (godot::init::is_editor_hint() || node.get_tree().is_debugging_collisions_hint())
}

#[derive(Default)]
pub struct Drawing2D;

impl Drawing2D {
    pub fn refresh(&mut self, node: &Gd<Node2D>, _sketch: impl FnOnce() -> Vec<Line>) {
        if is_shown(node) {
            node.clone().queue_redraw();
        }
    }

    pub fn notified(
        &mut self,
        what: CanvasItemNotification,
        node: &Gd<Node2D>,
        sketch: impl FnOnce() -> Vec<Line>,
    ) {
        if what == CanvasItemNotification::DRAW && is_shown(node) {
            let lines = sketch();
            let ends = lines.iter().flat_map(|line| line.ends).map(Vector2::lower).collect();
            let colors = lines.iter().map(|line| line.color).collect();
            node.clone().draw_multiline_colors(&ends, &colors);
        }
    }
}

/// Goes straight to the renderer, so that the sensor has no child that the user did not add.
#[derive(Default)]
pub struct Drawing3D(Option<Instance>);

struct Instance {
    rid: Rid,
    mesh: Gd<ImmediateMesh>,
    material: Gd<StandardMaterial3D>,
}

impl Instance {
    fn new(node: &Gd<Node3D>) -> Option<Self> {
        let (mesh, mut material) = (ImmediateMesh::new_gd(), StandardMaterial3D::new_gd());
        material.set_shading_mode(ShadingMode::UNSHADED);
        material.set_transparency(Transparency::ALPHA);
        for flag in [Flags::ALBEDO_FROM_VERTEX_COLOR, Flags::SRGB_VERTEX_COLOR, Flags::DISABLE_FOG]
        {
            material.set_flag(flag, true);
        }
        let scenario = node.get_world_3d()?.get_scenario();
        let rid = RenderingServer::singleton().instance_create2(mesh.get_rid(), scenario);
        node.clone().set_notify_transform(true);
        Some(Self { rid, mesh, material })
    }

    fn follow(&self, node: &Gd<Node3D>) {
        let mut renderer = RenderingServer::singleton();
        renderer.instance_set_transform(self.rid, node.get_global_transform());
        renderer.instance_set_visible(self.rid, node.is_visible_in_tree());
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        RenderingServer::singleton().free_rid(self.rid);
    }
}

impl Drawing3D {
    pub fn refresh(&mut self, _node: &Gd<Node3D>, sketch: impl FnOnce() -> Vec<Line>) {
        let Some(Instance { mesh, material, .. }) = &mut self.0 else { return };
        mesh.clear_surfaces();
        mesh.surface_begin_ex(PrimitiveType::LINES).material(&*material).done();
        for line in sketch() {
            mesh.surface_set_color(line.color);
            line.ends.into_iter().for_each(|end| mesh.surface_add_vertex(end));
        }
        mesh.surface_end();
    }

    pub fn notified(
        &mut self,
        what: Node3DNotification,
        node: &Gd<Node3D>,
        sketch: impl FnOnce() -> Vec<Line>,
    ) {
        match what {
            Node3DNotification::ENTER_WORLD if is_shown(node) => {
                self.0 = Instance::new(node);
                self.refresh(node, sketch);
            }
            Node3DNotification::EXIT_WORLD => self.0 = None,
            Node3DNotification::TRANSFORM_CHANGED | Node3DNotification::VISIBILITY_CHANGED => {}
            _ => return,
        }
        self.0.iter().for_each(|instance| instance.follow(node));
    }
}
