//! Checked conversions between Godot's values and the core's. The engine's own would turn
//! `[[1, 2], [3, 4]]` into `[0, 0]` without a word.

mod arguments;
mod direct;
mod image;
mod json;
mod nested;
mod samples;
mod tensors;

pub use arguments::{
    Optional, bytes, callable, count, counts, describe, integers, list, object, text, with_floats,
};
pub use direct::{variant_of, with_instance};
pub use image::{from_image, to_image};
pub use json::{copy_user_data, from_user_data, to_user_data};
pub use nested::{from_packed, nested, packed, packed_copy, resized, to_nested};
pub use samples::samples;
pub use tensors::{
    dictionary, dtype, entries, exact, named_tensors, operand, operand_beside, tensor, tensors,
};
