//! The one way to show the fields of a settings struct as checked properties.

use godot::prelude::*;
use noggin_core::Result;
use noggin_core::device::Choice;
use noggin_core::evolution::Method;
use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::convert;
use crate::lent::Lent;

/// Where a class keeps its settings.
pub trait HasSettings {
    type Settings;

    /// Fails for an invalid object.
    fn settings(&self) -> Result<Self::Settings>;

    /// Changes nothing if the change fails, or puts a setting out of its range.
    fn edit_settings(&self, change: impl FnOnce(&mut Self::Settings) -> Result<()>) -> Result<()>;

    /// For a packed array whose edits count. `settings` must first take over what is `edited`.
    fn lent(&self, _name: &str) -> Option<&Lent> {
        None
    }
}

/// `edit_settings`, for settings behind a lock.
pub fn edit_checked<S: Clone>(
    shared: &Mutex<S>,
    change: impl FnOnce(&mut S) -> Result<()>,
    check: impl FnOnce(&S) -> Result<()>,
) -> Result<()> {
    let mut settings = shared.lock();
    let mut changed = settings.clone();
    change(&mut changed)?;
    check(&changed).map(|()| *settings = changed)
}

/// Declares a class: an ordinary gdext struct, and then a property for each listed field of its
/// settings. The class implements `HasSettings`, and has a `#[godot_api]` block of its own.
///
/// ```ignore
/// class_with_settings! {
///     #[derive(GodotClass)]
///     #[class(tool, init, base = Resource)]
///     pub struct Example {
///         settings: Mutex<ExampleSettings>,
///     }
///     settings [STORAGE, EDITOR] {
///         /// The help. The type is the one that Godot sees: see `Setting`.
///         #[export(range = (0.0, 1.0))]
///         gamma: f64,
///         /// This one is `settings.schedule.batch_size`.
///         batch_size: i64 in schedule,
///         /// A hint that `export` cannot express.
///         cell_size: Vector2 [NONE "suffix:px"],
///     }
/// }
/// ```
///
/// The list after `settings` holds Godot's usage flags; `[NONE]` neither saves nor shows them.
macro_rules! class_with_settings {
    (
        $(#[$($attribute:tt)*])*
        pub struct $Class:ident { $($fields:tt)* }
        settings $usage:tt {$(
            $(#[$($own_attribute:tt)*])*
            $name:ident: $Shown:ident $(<$Element:ident>)? $(in $part:ident)? $([$hint:ident $text:tt])?,
        )*}
    ) => { pastey::paste! {
        $(#[$($attribute)*])*
        #[allow(clippy::upper_case_acronyms)]
        pub struct $Class {
            $($(#[$($own_attribute)*])*
            #[var(get, set = $name, $(hint = $hint, hint_string = $text,)? usage_flags = $usage)]
            $name: PhantomVar<$Shown $(<$Element>)?>,)*
            $($fields)*
        }

        $crate::properties::secondary_accessors!($Class { $($name: $Shown $(<$Element>)?),* });

        impl $Class {$(
            pub fn [<get_ $name>](&self) -> $Shown $(<$Element>)? {
                match $crate::settings::HasSettings::settings(self) {
                    Ok(settings) => $crate::settings::Setting::shown(&settings$(.$part)?.$name),
                    Err(_) => $crate::report::Fallback::fallback(),
                }
            }
        )*}

        #[godot_api(secondary)]
        impl $Class {$(
            #[func(rename = [<get_ $name>])]
            fn [<hand_out_ $name>](&self) -> $crate::lent::Handout<$Shown $(<$Element>)?> {
                let lent = $crate::settings::HasSettings::lent(self, stringify!($name));
                $crate::lent::Handout::new(self.[<get_ $name>](), lent)
            }

            #[func]
            pub fn [<set_ $name>](&self, value: $Shown $(<$Element>)?) {
                $crate::settings::HasSettings::lent(self, stringify!($name)).inspect(|lent| lent.forget());
                $crate::report::attempt(concat!(stringify!($Class), ".", stringify!($name)), || {
                    $crate::settings::HasSettings::edit_settings(self, |settings| {
                        settings$(.$part)?.$name = $crate::settings::Setting::given(stringify!($name), value)?;
                        Ok(())
                    })
                });
            }
        )*}
    }};
}
pub(crate) use class_with_settings;

/// A field of a settings struct, which Godot sees as a `Shown`.
pub trait Setting<Shown>: Sized {
    fn shown(&self) -> Shown;
    fn given(name: &str, value: Shown) -> Result<Self>;
}

impl<T: Clone> Setting<T> for T {
    fn shown(&self) -> T {
        self.clone()
    }

    fn given(_: &str, value: T) -> Result<T> {
        Ok(value)
    }
}

impl Setting<i64> for usize {
    fn shown(&self) -> i64 {
        *self as i64
    }

    fn given(name: &str, value: i64) -> Result<Self> {
        convert::count(name, value)
    }
}

impl Setting<i64> for Method {
    fn shown(&self) -> i64 {
        *self as i64
    }

    fn given(_: &str, value: i64) -> Result<Self> {
        Self::numbered(value)
    }
}

impl Setting<GString> for Choice {
    fn shown(&self) -> GString {
        GString::from(&self.to_string())
    }

    fn given(_: &str, value: GString) -> Result<Self> {
        Self::named(&value.to_string())
    }
}

impl Setting<GString> for String {
    fn shown(&self) -> GString {
        self.into()
    }

    fn given(_: &str, value: GString) -> Result<Self> {
        Ok(value.to_string())
    }
}

impl Setting<PackedStringArray> for Vec<String> {
    fn shown(&self) -> PackedStringArray {
        // The engine would log an error for a NUL.
        self.iter().map(|text| GString::from(&text.replace('\0', ""))).collect()
    }

    fn given(_: &str, value: PackedStringArray) -> Result<Self> {
        Ok(value.as_slice().iter().map(GString::to_string).collect())
    }
}

impl Setting<PackedInt32Array> for Vec<usize> {
    fn shown(&self) -> PackedInt32Array {
        self.iter().map(|size| *size as i32).collect()
    }

    fn given(name: &str, value: PackedInt32Array) -> Result<Self> {
        Ok(convert::counts(name, &value.to_variant())?.to_vec())
    }
}

impl Setting<Array<i64>> for SmallVec<[i64; 4]> {
    fn shown(&self) -> Array<i64> {
        self.iter().copied().collect::<Array<_>>().into_read_only()
    }

    fn given(name: &str, value: Array<i64>) -> Result<Self> {
        convert::integers(name, &value.to_variant())
    }
}
