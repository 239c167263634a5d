//! Ops in which a thread works out for itself where to read or write.

use super::{Matrix, Pass, Product};
use crate::tensor::layout::Layout;
use crate::tensor::{Dims, Tensor};
use crate::{DType, Result};

/// Positions that one thread goes through in one dispatch.
const LONGEST_RUN: usize = 4096;
const ENOUGH_THREADS: usize = 16_384;
const MOST_OWNERS: usize = 64;
/// The values of the patches that `spread` holds at once.
const MOST_PATCH_VALUES: usize = 1 << 24;

/// The strides with 0 for `axis`, and the stride of that.
fn split(layout: &Layout, axis: usize) -> (Dims, usize) {
    let mut strides = Dims::from_slice(layout.strides());
    let stride = std::mem::take(&mut strides[axis]);
    (strides, stride)
}

/// Fills `result` from the `positions` along an axis of `source`, which have been checked.
pub fn gather(source: &Tensor, axis: usize, positions: &Tensor, result: Tensor) -> Result<Tensor> {
    let mut pass = Pass::new("gather", result.place(), result.shape());
    let (strides, stride) = split(&source.layout, axis);
    pass.write("y", &result).read("position", positions);
    pass.offset("start", source.layout.offset, &strides);
    let (source, stride) = (pass.kernel.bind(source, false), pass.kernel.word(stride));
    pass.run(&format!("y = {source}[start + u32(position) * {stride}];")).map(|()| result)
}

/// The reverse of `gather`: adds each term at its position, in a tensor of `shape`. Each sum has one
/// thread as its owner, so its terms come in order.
pub fn scatter(terms: &Tensor, axis: usize, positions: &Tensor, shape: &[usize]) -> Result<Tensor> {
    let (sums, count) = (terms.full_beside(shape, 0.0)?, terms.shape()[axis]);
    let owners =
        (ENOUGH_THREADS * count / terms.count().max(1)).min(shape[axis]).clamp(1, MOST_OWNERS);
    let (mut threads, mut along) = (Dims::from_slice(shape), Dims::from_elem(0, shape.len()));
    (threads[axis], along[axis]) = (owners, 1);
    for first in (0..count).step_by(LONGEST_RUN) {
        let mut pass = Pass::new("scatter", sums.place(), &threads);
        pass.turns = LONGEST_RUN.min(count - first);
        let mut element = |name: &str, tensor: &Tensor, index: &str| {
            let (strides, stride) = split(&tensor.layout, axis);
            pass.offset(name, tensor.layout.offset, &strides);
            let array = pass.kernel.bind(tensor, name == "sums");
            format!("{array}[{name} + {index} * {}]", pass.kernel.word(stride))
        };
        let sum = element("sums", &sums, "position");
        let [term, position] =
            [("terms", terms), ("positions", positions)].map(|it| element(it.0, it.1, "at"));
        pass.offset("owner", 0, &along);
        let [start, end, owners] =
            [first, first + pass.turns, owners].map(|it| pass.kernel.word(it));
        pass.run(&format!(
            "for (var at = {start}; at < {end}; at++) {{
                let position = u32({position});
                if position % {owners} == owner {{ {sum} += {term}; }}
            }}"
        ))?;
    }
    Ok(sums)
}

pub fn one_hot(positions: &Tensor, shape: &[usize]) -> Result<Tensor> {
    let dtype = positions.device().nearest(DType::Int64);
    let result = positions.place().blank(shape, dtype)?;
    let mut along = Dims::from_elem(0, shape.len());
    along[shape.len() - 1] = 1;
    let mut pass = Pass::new("one_hot", result.place(), shape);
    pass.write("y", &result).read("position", &positions.unsqueeze(-1)?).in_dtype(dtype);
    pass.offset("option", 0, &along);
    pass.run("y = T(u32(position) == option);").map(|()| result)
}

/// As `Sweep::spread`, into images of the shape `padded`. Each pixel collects from the patches over it.
pub fn spread(
    amounts: &Tensor,
    stored: &Tensor,
    bias: Option<&Tensor>,
    stride: usize,
    padded: [usize; 4],
) -> Result<Tensor> {
    let [tall, wide, channels, filters] = [0, 1, 2, 3].map(|axis| stored.shape()[axis]);
    let (rows, columns, size) = (amounts.shape()[1], amounts.shape()[2], tall * wide * channels);
    let (images, zero) = (amounts.place().blank(&padded, DType::Float32)?, amounts.number(0.0)?);
    let at_once = (MOST_PATCH_VALUES / (rows * columns).saturating_mul(size).max(1)).max(1);
    for first in (0..padded[0]).step_by(at_once) {
        let count = at_once.min(padded[0] - first);
        let (amounts, part) = (amounts.narrow(0, first, count)?, images.narrow(0, first, count)?);
        let product = Product::new(
            Matrix::rows(&amounts, filters),
            Matrix::rows(stored, filters).transposed(),
        );
        let patches = product.make(&[count, rows, columns, size])?;
        let mut pass = Pass::new("a convolution", images.place(), part.shape());
        pass.write("y", &part).read("bias", bias.unwrap_or(&zero));
        pass.offset("start", 0, &[rows * columns * size, 0, 0, 1]);
        pass.offset("row", 0, &[0, 1, 0, 0]).offset("column", 0, &[0, 0, 1, 0]);
        pass.turns = tall.div_ceil(stride) * wide.div_ceil(stride);
        let patches = pass.kernel.bind(&patches, false);
        let [tall, wide, channels, rows, columns, stride] =
            [tall, wide, channels, rows, columns, stride].map(|it| pass.kernel.word(it));
        pass.run(&format!(
            "y = bias;
            for (var down = row % {stride}; down < min({tall}, row + 1u); down += {stride}) {{
                for (var across = column % {stride}; across < min({wide}, column + 1u); across += {stride}) {{
                    let place = vec2(row - down, column - across) / {stride};
                    if place.x < {rows} && place.y < {columns} {{
                        let within = ((place.x * {columns} + place.y) * {tall} + down) * {wide} + across;
                        y += {patches}[start + within * {channels}];
                    }}
                }}
            }}"
        ))?;
    }
    Ok(images)
}
