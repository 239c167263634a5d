//! Between a `Variant` and one of our objects with no `Gd`, whose every cast compares class names
//! as text, and whose every use takes a global lock. That is a tenth of a small training step.

use godot::obj::{Bounds, WithBaseField, bounds};
use godot::prelude::*;
use godot::private::{Storage, as_storage};
use godot::sys::{self, GodotFfi};

/// Lends the `T` that `value` holds, if it holds one, with or without a script.
#[inline]
pub fn with_instance<T, R>(value: &Variant, look: impl FnOnce(&T) -> R) -> Option<R>
where
    T: GodotClass + Bounds<Declarer = bounds::DeclUser, Memory = bounds::MemRefCounted>,
{
    let instance = instance_of(value, T::class_id())?;
    // SAFETY: gdext binds a `T`'s storage to each object of that class, and `value` keeps a
    // reference-counted object alive.
    Some(look(&unsafe { as_storage::<T>(instance) }.get()))
}

fn instance_of(
    value: &Variant,
    class: godot::meta::ClassId,
) -> Option<sys::GDExtensionClassInstancePtr> {
    let id = value.object_id_unchecked()?.to_i64() as u64;
    // SAFETY: the engine has just found the object alive. It writes a name for every object, and
    // gives one of ours only to an object that this library made. Equal names are equal pointers.
    unsafe {
        let (object, library) =
            (sys::interface_fn!(object_get_instance_from_id)(id), sys::get_library());
        if object.is_null() {
            return None;
        }
        let name = StringName::new_with_uninit(|name| {
            sys::interface_fn!(object_get_class_name)(object, library, name.cast());
        });
        if *name.sys().cast::<usize>() != *class.string_sys().cast::<usize>() {
            return None;
        }
        let binding_of = sys::interface_fn!(object_get_instance_binding);
        let binding = binding_of(object, library.cast(), std::ptr::null());
        (!binding.is_null()).then_some(binding.cast())
    }
}

/// `this.to_gd().to_variant()`.
pub fn variant_of<T: WithBaseField>(this: &T) -> Variant {
    let mut object = this.base_field().obj_sys();
    // SAFETY: an object lives as long as its instance, and the engine takes a pointer's address.
    unsafe {
        Variant::new_with_uninit(|variant| {
            sys::builtin_fn!(object_to_variant)(variant.cast(), (&raw mut object).cast());
        })
    }
}
