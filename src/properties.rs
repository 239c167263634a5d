//! Property setters that take `&self`.

/// gdext wants a setter that takes `&mut self`, which would fail inside a callback and wait for
/// every other thread. For each `name` with `#[var(get, set = name)]`, this satisfies that check
/// and has Godot call the class's `#[func] fn set_name(&self, ..)` instead.
macro_rules! shared_setters {
    ($Class:ident { $($name:ident: $Type:ty),* $(,)? }) => {
        pastey::paste! {
            impl $Class {
                $(fn $name(&mut self, value: $Type) {
                    self.[<set_ $name>](value.to_variant().to());
                })*
            }

            #[allow(non_upper_case_globals)]
            impl [<__godot_ $Class _Funcs>] {
                $(const $name: &str = concat!("set_", stringify!($name));)*
            }
        }
    };
}
pub(crate) use shared_setters;
