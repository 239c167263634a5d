//! Makes a Godot node of a layout.

/// Each of the class's own properties is the layout's field of that name, lifted to 3D.
macro_rules! sensor_class {
    (layers = $layers:ident; $($class:tt)*) => {
        sensor_class! {
            {
                /// The physics layers that it sees.
                collision_mask: i64 [$layers],
                /// Whether it sees physics bodies, which includes tile maps and grid maps.
                collide_with_bodies: bool,
                /// Whether it sees areas.
                collide_with_areas: bool,
                /// Each of these node groups adds a channel, which is 1 where the body or area
                /// that was detected is in the group. Assign the list whole.
                detected_groups: PackedStringArray,
                /// Whether it looks through the nearest physics body above it in the tree, and
                /// through the areas on the way there.
                ignore_own_body: bool,
            }
            $($class)*
        }
    };
    (
        { $($(#[doc = $filter_doc:tt])* $filter:ident: $Filter:ident $([$filter_hint:ident])?,)* }
        $(#[doc = $class_doc:tt])*
        $Class:ident: $D:tt, $Notification:ident, $Layout:ident::$start:ident;
        $($(#[doc = $doc:tt])* $name:ident: $Type:ident [$hint:ident $range:tt],)*
    ) => { pastey::paste! {
        $(#[doc = $class_doc])*
        #[derive(GodotClass)]
        #[class(tool, base = [<Node $D>])]
        pub struct $Class {
            $($(#[doc = $doc])*
            #[var(get, set = $name, hint = $hint, hint_string = $range, usage_flags = [STORAGE, EDITOR])]
            $name: PhantomVar<$Type>,)*
            $($(#[doc = $filter_doc])*
            #[var(get, set = $filter, $(hint = $filter_hint,)? usage_flags = [STORAGE, EDITOR])]
            $filter: PhantomVar<$Filter>,)*

            state: Mutex<(Sensor<$Layout, [<Physics $D>]>, [<Drawing $D>])>,
            base: Base<[<Node $D>]>,
        }

        shared_setters!($Class { $($name: $Type,)* $($filter: $Filter,)* });

        impl $Class {
            fn edit(&self, member: &str, change: impl FnOnce(&mut Settings<$Layout>) -> Result<()>) {
                attempt(&format!("{}.{member}", stringify!($Class)), || {
                    let (sensor, drawing) = &mut *self.state.lock();
                    sensor.edit(change).map(|()| drawing.refresh(&self.base(), || sensor.sketch()))
                });
                self.base().clone().update_configuration_warnings();
            }

            fn assign(&self, member: &str, change: impl FnOnce(&mut Settings<$Layout>)) {
                self.edit(member, |settings| {
                    change(settings);
                    Ok(())
                });
            }

            fn rid_of(node: &Variant) -> Result<Rid> {
                let rid = node.try_to().ok().and_then(|node| [<Physics $D>]::rid_of(&node));
                rid.ok_or_else(|| error!("got {}; give a CollisionObject{}", describe(node), $D))
            }
        }

        #[godot_api]
        impl [<INode $D>] for $Class {
            fn init(base: Base<[<Node $D>]>) -> Self {
                Self {
                    $($name: PhantomVar::default(),)*
                    $($filter: PhantomVar::default(),)*
                    state: Mutex::new((Sensor::new($Layout::$start), Default::default())),
                    base,
                }
            }

            // Not `_draw` and `_enter_tree`, which a script that extends the sensor would replace.
            fn on_notification(&mut self, what: $Notification) {
                if matches!(what, $Notification::POSTINITIALIZE | $Notification::PREDELETE) {
                    return;
                }
                let node = self.base().clone();
                let (sensor, drawing) = self.state.get_mut();
                if what == $Notification::ENTER_TREE {
                    sensor.entered_tree();
                }
                drawing.notified(what, &node, || sensor.sketch());
            }

            fn get_configuration_warnings(&self) -> PackedStringArray {
                let node = self.base().clone();
                self.state.lock().0.warnings(&node.clone().upcast(), node.is_set_as_top_level())
            }
        }

        #[godot_api]
        impl $Class {
            /// Asks the physics engine now, and returns [method get_observation_size] values from
            /// 0 to 1. A sensor does no work between calls.
            #[func]
            fn observe(&self) -> PackedFloat32Array {
                attempt(concat!(stringify!($Class), ".observe"), || {
                    let ((sensor, drawing), node) = (&mut *self.state.lock(), self.base());
                    let values = sensor.observe(&node, node.is_set_as_top_level())?.into();
                    drawing.refresh(&node, || sensor.sketch());
                    Ok(values)
                })
            }

            /// Returns how many values [method observe] gives.
            #[func]
            fn get_observation_size(&self) -> i64 {
                self.state.lock().0.size() as i64
            }

            /// Has the sensor look through this body or area, such as the agent's own hit box.
            #[func]
            fn add_exception(&self, node: Variant) {
                self.edit("add_exception", |settings| {
                    let rid = Self::rid_of(&node)?;
                    settings.exceptions.retain(|other| *other != rid);
                    settings.exceptions.push(rid);
                    Ok(())
                });
            }

            /// Undoes [method add_exception].
            #[func]
            fn remove_exception(&self, node: Variant) {
                self.edit("remove_exception", |settings| {
                    Self::rid_of(&node).map(|rid| settings.exceptions.retain(|other| *other != rid))
                });
            }

            /// Undoes every [method add_exception].
            #[func]
            fn clear_exceptions(&self) {
                self.assign("clear_exceptions", |settings| settings.exceptions.clear());
            }

            $(#[func]
            fn [<get_ $name>](&self) -> $Type {
                Lift::lower(self.state.lock().0.settings().layout.$name)
            }

            #[func]
            fn [<set_ $name>](&self, value: $Type) {
                self.assign(stringify!($name), |settings| settings.layout.$name = value.lift());
            })*

            $(#[func]
            fn [<get_ $filter>](&self) -> $Filter {
                Clone::clone(&self.state.lock().0.settings().$filter)
            }

            #[func]
            fn [<set_ $filter>](&self, value: $Filter) {
                self.assign(stringify!($filter), |settings| settings.$filter = value);
            })*
        }
    }};
}
pub(super) use sensor_class;
