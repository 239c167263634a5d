//! A model's `user_data`, to and from JSON. Integers stay integers, and a packed array is an
//! object whose one key is its type, such as `{"@PackedVector2Array": [[0.0, 1.0]]}`.

use godot::builtin::{AnyArray, AnyDictionary};
use godot::global::{type_convert, type_string};
use godot::prelude::*;
use noggin_core::formats::UserData;
use noggin_core::{Result, bail, ensure, error};
use serde::Deserialize;
use serde_json::{Number, Value as Json};

use super::describe;

const MAX_DEPTH: usize = 64;
const MAX_ENTRIES: usize = 1 << 21;
const PACKED: [VariantType; 10] = [
    VariantType::PACKED_BYTE_ARRAY,
    VariantType::PACKED_INT32_ARRAY,
    VariantType::PACKED_INT64_ARRAY,
    VariantType::PACKED_FLOAT32_ARRAY,
    VariantType::PACKED_FLOAT64_ARRAY,
    VariantType::PACKED_STRING_ARRAY,
    VariantType::PACKED_VECTOR2_ARRAY,
    VariantType::PACKED_VECTOR3_ARRAY,
    VariantType::PACKED_VECTOR4_ARRAY,
    VariantType::PACKED_COLOR_ARRAY,
];

pub fn to_user_data(dictionary: &VarDictionary) -> Result<UserData> {
    let converted = object(&dictionary.clone().upcast_any_dictionary(), 0, &mut 0);
    converted.map_err(|error| error.within("user_data"))
}

fn object(dictionary: &AnyDictionary, depth: usize, entries: &mut usize) -> Result<UserData> {
    let entry = |(key, value): (Variant, Variant)| match key.get_type() {
        VariantType::STRING | VariantType::STRING_NAME => {
            let within = |error: noggin_core::Error| {
                if depth == 0 { error.within(format_args!("\"{key}\"")) } else { error }
            };
            Ok((key.to_string(), to_json(&value, depth + 1, entries).map_err(within)?))
        }
        _ => bail!("got {} as a key; keys must be strings", describe(&key)),
    };
    dictionary.iter_shared().map(entry).collect()
}

fn to_json(value: &Variant, depth: usize, entries: &mut usize) -> Result<Json> {
    *entries += 1;
    ensure!(depth <= MAX_DEPTH, "it nests more than {MAX_DEPTH} deep, or contains itself");
    ensure!(*entries <= MAX_ENTRIES, "it has more than {MAX_ENTRIES} entries");
    Ok(match value.get_type() {
        VariantType::NIL => Json::Null,
        VariantType::BOOL => value.to::<bool>().into(),
        VariantType::INT => value.to::<i64>().into(),
        VariantType::FLOAT => Number::from_f64(value.to())
            .ok_or_else(|| error!("got {value}; JSON numbers are finite"))?
            .into(),
        VariantType::STRING | VariantType::STRING_NAME => value.to_string().into(),
        VariantType::DICTIONARY => object(&value.to(), depth, entries)?.into(),
        VariantType::ARRAY => {
            let array: AnyArray = value.to();
            array
                .iter_shared()
                .map(|entry| to_json(&entry, depth + 1, entries))
                .collect::<Result<_>>()?
        }
        kind if PACKED.contains(&kind) => {
            let size = value.call("size", &[]).to::<i64>() as usize;
            ensure!(size <= MAX_ENTRIES, "it has more than {MAX_ENTRIES} entries");
            let unpacked = match kind {
                VariantType::PACKED_STRING_ARRAY => converted(value, VariantType::ARRAY),
                _ => super::to_nested(&super::from_packed(value)?)?.to_variant(),
            };
            Json::Object([(tag(kind), to_json(&unpacked, 0, entries)?)].into_iter().collect())
        }
        _ => bail!(
            "got {}; it can hold null, bools, numbers, strings, Arrays, packed arrays and Dictionaries",
            describe(value)
        ),
    })
}

fn tag(kind: VariantType) -> String {
    format!("@{}", type_string(kind.ord().into()))
}

fn converted(value: &Variant, kind: VariantType) -> Variant {
    type_convert(value, kind.ord().into())
}

/// `None` if the object stands for no packed array.
fn packed_array(object: &UserData) -> Option<Variant> {
    let (key, entries) = object.iter().next().filter(|(key, _)| key.starts_with('@'))?;
    let kind = *PACKED.iter().find(|kind| object.len() == 1 && tag(**kind) == *key)?;
    let entry = |json: &Json| {
        let parts = || Vec::<real>::deserialize(json).ok();
        Some(match kind {
            VariantType::PACKED_STRING_ARRAY => json.as_str()?.to_variant(),
            VariantType::PACKED_VECTOR2_ARRAY => {
                Vector2::from_array(parts()?.try_into().ok()?).to_variant()
            }
            VariantType::PACKED_VECTOR3_ARRAY => {
                Vector3::from_array(parts()?.try_into().ok()?).to_variant()
            }
            VariantType::PACKED_VECTOR4_ARRAY => {
                Vector4::from_array(parts()?.try_into().ok()?).to_variant()
            }
            VariantType::PACKED_COLOR_ARRAY => {
                let [r, g, b, a] = Deserialize::deserialize(json).ok()?;
                Color { r, g, b, a }.to_variant()
            }
            _ => from_json(Some(json).filter(|json| json.is_number())?),
        })
    };
    let entries: VarArray = entries.as_array()?.iter().map(entry).collect::<Option<_>>()?;
    Some(converted(&entries.to_variant(), kind))
}

/// A deep copy, or a shallow one if it contains itself, which the engine would never finish.
pub fn copy_user_data(data: &VarDictionary) -> VarDictionary {
    fn ends(value: &Variant, depth: usize) -> bool {
        let parts = match value.get_type() {
            VariantType::ARRAY => value.clone(),
            VariantType::DICTIONARY => value.call("values", &[]),
            _ => return true,
        };
        depth <= MAX_DEPTH
            && parts.to::<AnyArray>().iter_shared().all(|part| ends(&part, depth + 1))
    }
    if ends(&data.to_variant(), 0) { data.duplicate_deep() } else { data.duplicate_shallow() }
}

pub fn from_user_data(data: &UserData) -> VarDictionary {
    let mut dictionary = VarDictionary::new();
    for (key, value) in data {
        dictionary.set(key.as_str(), &from_json(value));
    }
    dictionary
}

fn from_json(json: &Json) -> Variant {
    match json {
        Json::Null => Variant::nil(),
        Json::Bool(value) => value.to_variant(),
        Json::Number(number) => match number.as_i64() {
            Some(whole) => whole.to_variant(),
            None => number.as_f64().unwrap_or(f64::NAN).to_variant(),
        },
        Json::String(text) => text.to_variant(),
        Json::Array(entries) => entries.iter().map(from_json).collect::<VarArray>().to_variant(),
        Json::Object(entries) => {
            packed_array(entries).unwrap_or_else(|| from_user_data(entries).to_variant())
        }
    }
}
