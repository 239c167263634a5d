//! Plain arguments: counts, lists, objects.

use godot::builtin::AnyArray;
use godot::meta::GodotImmutable;
use godot::meta::conv::ByValue;
use godot::meta::error::ConvertError;
use godot::meta::shape::GodotShape;
use godot::prelude::*;
use noggin_core::tensor::Dims;
use noggin_core::{Error, Result, bail, ensure, error};
use smallvec::SmallVec;

use crate::script;

/// A `Variant` parameter that can have a default value.
#[derive(Clone, Debug, Default)]
pub struct Optional(pub Variant);

impl Optional {
    pub fn of(value: impl ToGodot) -> Self {
        Self(value.to_variant())
    }

    pub fn empty_list() -> Self {
        Self::of(VarArray::new().into_read_only())
    }

    pub fn given(&self) -> Option<&Variant> {
        Some(&self.0).filter(|value| !value.is_nil())
    }
}

impl GodotConvert for Optional {
    type Via = Variant;

    fn godot_shape() -> GodotShape {
        Variant::godot_shape()
    }
}

impl ToGodot for Optional {
    type Pass = ByValue;

    fn to_godot(&self) -> Variant {
        self.0.clone()
    }
}

impl FromGodot for Optional {
    fn try_from_godot(via: Variant) -> Result<Self, ConvertError> {
        Ok(Self(via))
    }
}

// SAFETY: the defaults are null, numbers, strings and read-only arrays, which no call can change.
unsafe impl GodotImmutable for Optional {}

/// What a value is, for an error message.
pub fn describe(value: &Variant) -> String {
    match value.get_type() {
        VariantType::NIL => "null".into(),
        VariantType::OBJECT => value
            .try_to()
            .map_or_else(|_| "a freed object".into(), |object| describe_object(&object)),
        kind @ (VariantType::INT | VariantType::FLOAT | VariantType::BOOL) => {
            format!("the {} {value}", godot::global::type_string(kind.ord().into()))
        }
        kind => godot::global::type_string(kind.ord().into()).to_string(),
    }
}

/// A value as text, or what it is if it has parts: the engine never finishes printing an Array
/// that contains itself twice.
pub fn text(value: &Variant) -> String {
    match value.get_type() {
        VariantType::ARRAY | VariantType::DICTIONARY | VariantType::OBJECT => describe(value),
        _ => value.to_string(),
    }
}

fn describe_object(object: &Gd<Object>) -> String {
    match script::script_of(object) {
        Some(_) => format!("{} (a {})", script::name(object), object.get_class()),
        None => script::name(object),
    }
}

/// `None` if negative. In a browser's 32 bits, too large a number becomes one past every limit.
fn size(value: i64) -> Option<usize> {
    usize::try_from(value.min(isize::MAX as i64)).ok()
}

pub fn count(name: &str, value: i64) -> Result<usize> {
    size(value).ok_or_else(|| error!("{name} is {value}; it cannot be negative"))
}

/// A list of whole numbers, or a single one.
pub fn integers(name: &str, value: &Variant) -> Result<SmallVec<[i64; 4]>> {
    const MAX_LIST: usize = 1 << 16;
    if value.get_type() == VariantType::INT {
        return Ok(SmallVec::from_slice(&[value.to()]));
    }
    let numbers = super::exact(value).map_err(|error| error.within(name))?;
    ensure!(
        numbers.count() <= MAX_LIST,
        "got {} numbers for {name}; give at most {MAX_LIST}",
        numbers.count()
    );
    let whole = |number: &f64| match number.fract() {
        0.0 if numbers.rank() <= 1 => Ok(*number as i64),
        _ => bail!("got {numbers} for {name}; give a flat list of whole numbers"),
    };
    numbers.flat::<f64>()?.values().iter().map(whole).collect()
}

/// A shape, or another list that cannot hold negative numbers.
pub fn counts(name: &str, value: &Variant) -> Result<Dims> {
    let all = integers(name, value)?;
    let counts = all.iter().copied().map(size).collect::<Option<_>>();
    counts.ok_or_else(|| error!("got {all:?} for {name}; sizes cannot be negative"))
}

pub fn list(value: &Variant, of: &str) -> Result<AnyArray> {
    match value.get_type() {
        VariantType::ARRAY => Ok(value.to()),
        _ => bail!("got {}; give an Array of {of}", describe(value)),
    }
}

pub fn callable(value: &Variant) -> Result<Callable> {
    value.try_to().map_err(|_| error!("got {}; give a Callable", describe(value)))
}

pub fn object<T: GodotClass>(value: &Variant) -> Result<Gd<T>> {
    value.try_to().map_err(|_| wrong_class::<T>(value))
}

pub fn wrong_class<T: GodotClass>(value: &Variant) -> Error {
    let class = T::class_id().to_string();
    let article = if class.starts_with(['A', 'E', 'I', 'O']) { "an" } else { "a" };
    error!("got {}; give {article} {class}", describe(value))
}

/// Lends a flat list of numbers, without copying it if it is a `PackedFloat32Array`.
#[inline]
pub fn with_floats<R>(value: &Variant, use_them: impl FnOnce(&[f32]) -> Result<R>) -> Result<R> {
    if value.get_type() == VariantType::PACKED_FLOAT32_ARRAY {
        return use_them(value.to::<PackedFloat32Array>().as_slice());
    }
    ensure!(!value.is_nil(), "got null; give a flat array of numbers");
    let numbers = super::operand(value)?;
    // Vectors and colours in a packed array are rows, and can only mean their components in order.
    let is_nested = value.get_type() == VariantType::ARRAY && numbers.rank() > 1;
    if is_nested || numbers.rank() == 0 {
        bail!(
            "got {} of shape {:?}; give a flat array of numbers",
            describe(value),
            numbers.shape()
        );
    }
    use_them(numbers.flat::<f32>()?.values())
}

pub fn bytes(value: &Variant) -> Result<PackedByteArray> {
    value.try_to().map_err(|_| error!("got {}; give a PackedByteArray", describe(value)))
}
