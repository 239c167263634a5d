//! Images as tensors of `[channels, height, width]`, from 0 to 1.

use godot::classes::Image;
use godot::classes::image::Format;
use godot::global::Error as Code;
use godot::prelude::*;
use noggin_core::limits::check_room;
use noggin_core::{Result, Tensor as Value, bail, ensure, error};

use crate::report::Invalid;

impl Invalid for Image {
    fn invalid() -> Gd<Self> {
        Self::new_gd()
    }
}

fn pixels(image: &Image) -> Result<Value> {
    let (channels, has_floats) = match image.get_format() {
        Format::L8 | Format::R8 => (1, false),
        Format::LA8 | Format::RG8 => (2, false),
        Format::RGB8 => (3, false),
        Format::RGBA8 => (4, false),
        Format::RF => (1, true),
        Format::RGF => (2, true),
        Format::RGBF => (3, true),
        Format::RGBAF => (4, true),
        other => {
            let mut copy = Image::new_gd();
            let (width, height) = (image.get_width(), image.get_height());
            copy.set_data(width, height, image.has_mipmaps(), other, &image.get_data());
            if copy.is_compressed() {
                ensure!(
                    copy.decompress() == Code::OK,
                    "this build of Godot cannot decompress the image"
                );
            } else {
                copy.convert(match other {
                    Format::RH => Format::RF,
                    Format::RGH => Format::RGF,
                    Format::RGBH | Format::RGB565 | Format::RGBE9995 => Format::RGBF,
                    _ => Format::RGBAF,
                });
            }
            ensure!(
                copy.get_format() != other,
                "cannot read the image's format, {other:?}; convert it to RGBA8"
            );
            return pixels(&copy);
        }
    };
    let (shape, data) =
        ([image.get_height() as usize, image.get_width() as usize, channels], image.get_data());
    let (bytes, floats) = (data.as_slice(), data.as_slice().as_chunks().0);
    Value::from_fn(&shape, |index| match has_floats {
        true => f32::from_ne_bytes(floats[index]),
        false => f32::from(bytes[index]) / 255.0,
    })
}

pub fn from_image(image: &Image) -> Result<Value> {
    ensure!(!image.is_empty(), "the Image is empty");
    pixels(image)?.permute(&[2, 0, 1])
}

/// Eight bits a channel, clamped.
pub fn to_image(value: &Value) -> Result<Gd<Image>> {
    let (channels, height, width) = match *value.shape() {
        [height @ (1..), width @ (1..)] => (1, height, width),
        [channels @ 1..=4, height @ (1..), width @ (1..)] => (channels, height, width),
        ref shape => bail!(
            "got shape {shape:?}; an image is [height, width] or [1 to 4 channels, height, width]"
        ),
    };
    let largest = Image::MAX_WIDTH as usize;
    ensure!(
        height.max(width) <= largest,
        "got {width}×{height} pixels; a side has at most {largest}"
    );
    let pixels =
        value.detach().reshape(&[channels, height, width])?.permute(&[1, 2, 0])?.flat::<f32>()?;
    check_room(3 * pixels.count())?;
    let bytes: Vec<u8> =
        pixels.values::<f32>().iter().map(|value| (value * 255.0).round() as u8).collect();
    let format = [Format::L8, Format::LA8, Format::RGB8, Format::RGBA8][channels - 1];
    Image::create_from_data(width as i32, height as i32, false, format, &bytes.into())
        .ok_or_else(|| error!("Godot cannot make an image of {width}×{height} pixels"))
}
