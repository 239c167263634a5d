//! Draws in the middle of a tick. The renderer hears of some changes only at a frame's end, and
//! would draw the game's own windows too.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use godot::classes::rendering_server::ViewportUpdateMode;
use godot::classes::{
    Camera2D, Camera3D, CanvasItem, DirectionalLight3D, Engine, RemoteTransform2D,
    RemoteTransform3D, RenderingServer, Viewport, VisibleOnScreenNotifier2D,
    VisibleOnScreenNotifier3D, VisualInstance3D,
};
use godot::prelude::*;

/// From the nearest to the root.
pub fn viewports_above(node: &Node) -> impl Iterator<Item = Rid> + use<> {
    let above = |viewport: &Gd<Viewport>| viewport.get_parent()?.get_viewport();
    std::iter::successors(node.get_viewport(), above).map(|viewport| viewport.get_viewport_rid())
}

/// Nodes of one kind. Some may have left the tree since they were added.
#[derive(Default)]
struct Nodes(HashSet<InstanceId>);

impl Nodes {
    /// Those of a class. It forgets those that have left.
    fn present<T: Inherits<Node>>(&mut self) -> Vec<Gd<T>> {
        let mut nodes = Vec::with_capacity(self.0.len());
        self.0.retain(|id| {
            let node = Gd::<Node>::try_from_instance_id(*id).ok().filter(is_present);
            node.map(|node| nodes.extend(node.try_cast().ok())).is_some()
        });
        nodes
    }
}

fn is_present<T: Inherits<Node>>(node: &Gd<T>) -> bool {
    node.is_instance_valid() && node.upcast_ref::<Node>().is_inside_tree()
}

/// The nodes that need care.
#[derive(Default)]
struct Cast {
    /// Those that move other nodes, and then the cameras, which they often move.
    rigs: [Nodes; 2],
    solids: Nodes,
    suns: Nodes,
    /// Only in a game with physics interpolation.
    items: Nodes,
    notifiers: Nodes,
    foreign_cameras: Nodes,
}

impl Cast {
    fn add(&mut self, node: &Gd<Node>) {
        macro_rules! is {
            ($($Class:ty)|*) => { $(node.clone().try_cast::<$Class>().is_ok())||* };
        }
        if is!(DirectionalLight3D) {
            self.suns.0.insert(node.instance_id_unchecked());
        }
        let kind = if is!(VisibleOnScreenNotifier2D | VisibleOnScreenNotifier3D) {
            &mut self.notifiers
        } else if is!(VisualInstance3D) || node.is_class("GridMap") {
            // By name, since a Godot built without that module has no such class to compile against.
            &mut self.solids
        } else if is!(RemoteTransform2D | RemoteTransform3D) {
            &mut self.rigs[0]
        } else if is!(Camera2D | Camera3D) {
            &mut self.rigs[1]
        } else if node.has_method("get_camera_pixel_encoding") {
            &mut self.foreign_cameras
        } else if node.is_physics_interpolated_and_enabled() && is!(CanvasItem) {
            &mut self.items
        } else {
            return;
        };
        kind.0.insert(node.instance_id_unchecked());
        // A game whose cameras never look must not fill it up.
        if kind.0.len() == kind.0.capacity() {
            kind.0.retain(|id| id.lookup_validity());
        }
    }

    fn add_all(&mut self, node: &Gd<Node>) {
        self.add(node);
        let children = node.get_children_ex().include_internal(true).done();
        children.iter_shared().for_each(|child| self.add_all(&child));
    }
}

pub struct Stage {
    tree: Gd<SceneTree>,
    cast: Rc<RefCell<Cast>>,
    on_node_added: Callable,
    drawn_at: Cell<u64>,
}

impl Stage {
    pub fn new(mut tree: Gd<SceneTree>) -> Self {
        let cast = Rc::<RefCell<Cast>>::default();
        tree.get_root().into_iter().for_each(|root| cast.borrow_mut().add_all(&root.upcast()));
        let growing = cast.clone();
        let on_node_added = Callable::from_fn("note_node", move |arguments| {
            arguments[0].try_to().iter().for_each(|node| growing.borrow_mut().add(node));
        });
        tree.connect("node_added", &on_node_added);
        let drawn_at = Engine::singleton().get_physics_frames().into();
        Self { tree, cast, on_node_added, drawn_at }
    }

    pub fn foreign_cameras(&self) -> Vec<Gd<Node>> {
        self.cast.borrow_mut().foreign_cameras.present()
    }

    /// Tells the renderer where things are now. Scripts may be notified.
    pub fn catch_up(&self) {
        let rigs = self.cast.borrow_mut().rigs.each_mut().map(Nodes::present::<Node>);
        for mut node in rigs.into_iter().flatten().filter(is_present) {
            node.call("force_update_transform", &[]);
        }
        let solids = self.cast.borrow_mut().solids.present::<Node3D>();
        let is_interpolated = self.tree.is_physics_interpolation_enabled();
        for mut solid in solids.into_iter().filter(is_present) {
            solid.force_update_transform();
            // The renderer has it somewhere between two earlier ticks, until the next frame.
            if is_interpolated
                && is_present(&solid)
                && let Ok(visual) = solid.try_cast::<VisualInstance3D>()
                && !visual.is_class("CPUParticles3D")
            {
                let pose = visual.get_global_transform();
                RenderingServer::singleton().instance_set_transform(visual.get_instance(), pose);
            }
        }
    }

    /// The shadows of a sun are drawn anew for each view, on a map far larger than the view.
    pub fn without_sun_shadows(&self, work: impl FnOnce()) {
        let suns = self.cast.borrow_mut().suns.present::<DirectionalLight3D>();
        let mut renderer = RenderingServer::singleton();
        suns.iter().for_each(|sun| renderer.light_set_shadow(sun.get_base(), false));
        work();
        for sun in suns.iter().filter(|sun| sun.is_instance_valid()) {
            renderer.light_set_shadow(sun.get_base(), sun.has_shadow());
        }
    }

    /// Draws whichever viewports are due, with these `modes` for the time. Scripts may be called.
    pub fn draw(&self, mut modes: HashMap<Rid, ViewportUpdateMode>) {
        let mut renderer = RenderingServer::singleton();
        // The next frame draws the game's other views in 3D, unless this drawing takes their turn.
        if renderer.is_render_loop_enabled() {
            let cameras = self.cast.borrow_mut().rigs[1].present::<Camera3D>();
            for viewport in cameras.iter().filter_map(|camera| camera.get_viewport()) {
                modes.entry(viewport.get_viewport_rid()).or_insert(ViewportUpdateMode::DISABLED);
            }
        }
        // A notifier that one drawing leaves out tells its game that it has left the screen.
        if !self.cast.borrow_mut().notifiers.present::<Node>().is_empty() {
            modes.retain(|_, mode| *mode != ViewportUpdateMode::DISABLED);
        }
        for (viewport, mode) in &mut modes {
            let passing = std::mem::replace(mode, renderer.viewport_get_update_mode(*viewport));
            renderer.viewport_set_update_mode(*viewport, passing);
        }
        let items = self.cast.borrow_mut().items.present::<CanvasItem>();
        for item in &items {
            renderer.canvas_item_set_interpolated(item.get_canvas_item(), false);
        }
        let seconds = self.seconds_to_add();
        renderer.force_draw_ex().swap_buffers(false).frame_step(seconds).done();
        for item in items.iter().filter(|item| item.is_instance_valid()) {
            let is_interpolated = item.is_physics_interpolated();
            renderer.canvas_item_set_interpolated(item.get_canvas_item(), is_interpolated);
        }
        for (viewport, mode) in modes {
            renderer.viewport_set_update_mode(viewport, mode);
        }
    }

    /// Where no frames are drawn, nothing else moves particles and a shader's `TIME` on.
    fn seconds_to_add(&self) -> f64 {
        let now = Engine::singleton().get_physics_frames();
        let ticks = now - self.drawn_at.replace(now);
        match self.tree.get_root() {
            Some(root) if !RenderingServer::singleton().is_render_loop_enabled() => {
                ticks as f64 * root.get_physics_process_delta_time()
            }
            _ => 0.0,
        }
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        if self.tree.is_instance_valid() {
            self.tree.disconnect("node_added", &self.on_node_added);
        }
    }
}
