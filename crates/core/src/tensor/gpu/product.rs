//! Matrix products, in tiles that a workgroup stages in its shared memory.
//!
//! A side is read through two lists of axes, so views, batches and a convolution's patches need no copy.

use std::fmt::Write;
use std::iter::zip;

use super::kernel::{Axes, merged};
use super::{Fold, Kernel, Pass, wgsl};
use crate::kernels::{Binary, Unary};
use crate::tensor::shape::broadcast;
use crate::tensor::{Dims, Place, Tensor};
use crate::{DType, Device, Result};

/// A workgroup is 16 × 16 threads, each with 4 × 4 sums for each pair of blocks.
const BLOCK: usize = 64;
/// The terms that are staged at once.
const STAGE: usize = 16;
/// With fewer workgroups a large GPU idles, so the terms of each sum are shared out.
const ENOUGH_GROUPS: usize = 256;
/// How many terms one workgroup takes, if they are shared out.
const SHARES: (usize, usize) = (256, 8192);

#[derive(Clone)]
pub struct Matrix<'a> {
    tensor: &'a Tensor,
    batch: Axes,
    rows: Axes,
    columns: Axes,
}

fn size(axes: &Axes) -> usize {
    axes.iter().map(|(size, _)| size).product()
}

impl<'a> Matrix<'a> {
    /// Each argument has sizes and strides, outermost first.
    pub fn gathered(
        tensor: &'a Tensor,
        rows: impl IntoIterator<Item = (usize, usize)>,
        columns: impl IntoIterator<Item = (usize, usize)>,
    ) -> Self {
        Self { tensor, batch: Axes::new(), rows: merged(rows), columns: merged(columns) }
    }

    /// A row-major tensor's storage.
    pub fn rows(tensor: &'a Tensor, width: usize) -> Self {
        Self::gathered(tensor, [(tensor.count() / width, width)], [(width, 1)])
    }

    /// Its last two axes, for each index along the others.
    pub fn of(tensor: &'a Tensor) -> Self {
        let axes = || zip(tensor.shape(), tensor.layout.strides()).map(|(a, b)| (*a, *b));
        let leading = tensor.rank() - 2;
        let matrix = Self::gathered(tensor, axes().nth(leading), axes().nth(leading + 1));
        Self { batch: merged(axes().take(leading)), ..matrix }
    }

    pub fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, ..self }
    }

    /// Code that stages this side's rows, `STAGE` columns at a time, as `{side}_tile`: what comes
    /// before the loop, what fetches the columns from `next` on, and what stores them.
    fn stage(&self, kernel: &mut Kernel, side: &str, blocks: usize) -> [String; 3] {
        for (name, axes) in [("batch", &self.batch), ("row", &self.rows), ("term", &self.columns)] {
            kernel.declare_offsets(&format!("{side}_{name}"), axes);
        }
        // One more than is needed, so that the threads of one store use different banks.
        let width = 16 * blocks + 1;
        let _ =
            writeln!(kernel.text, "var<workgroup> {side}_tile: array<vec4<T>, {}>;", STAGE * width);
        let array = kernel.bind(self.tensor, false);
        let [start, last] = [self.tensor.layout.offset, size(&self.rows).saturating_sub(1)]
            .map(|it| kernel.word(it));
        let step = |axes: &Axes| axes.last().map_or(usize::MAX, |(_, stride)| *stride);
        // Neighbouring threads should read neighbouring values.
        let [term, quad] = if step(&self.columns) <= step(&self.rows) {
            ["across", "down"]
        } else {
            ["down", "across"]
        };
        let mut code = [
            format!("let {side}_start = {start} + {side}_batch(batch);\n"),
            format!("let {side}_skip = {side}_term(min(next + {term}, end - 1u));\n"),
            String::new(),
        ];
        for block in 0..blocks {
            let (name, rows) =
                (format!("{side}{block}"), [0, 1, 2, 3].map(|row| block * BLOCK + row));
            let rows = rows
                .map(|row| format!("{side}_row(min({side}_first + 4u * {quad} + {row}u, {last}))"));
            let values = [0, 1, 2, 3].map(|row| format!("{array}[{name}_at[{row}] + {side}_skip]"));
            let (rows, values) = (rows.join(", "), values.join(", "));
            let _ = writeln!(
                code[0],
                "let {name}_at = {side}_start + vec4({rows}); var {name}: vec4<T>;"
            );
            let _ = writeln!(
                code[1],
                "{name} = select(vec4<T>(), vec4({values}), next + {term} < end);"
            );
            let _ = writeln!(
                code[2],
                "{side}_tile[{term} * {width}u + {}u + {quad}] = {name};",
                16 * block
            );
        }
        code
    }
}

/// `activation(left × right + bias)`, for sides of one dtype.
pub struct Product<'a> {
    pub left: Matrix<'a>,
    pub right: Matrix<'a>,
    pub bias: Option<&'a Tensor>,
    pub activation: Option<Unary>,
}

impl<'a> Product<'a> {
    pub fn new(left: Matrix<'a>, right: Matrix<'a>) -> Self {
        Self { left, right, bias: None, activation: None }
    }

    /// The result, row-major. The last size of `shape` is its number of columns.
    pub fn make(self, shape: &[usize]) -> Result<Tensor> {
        let (left, right, dtype) = (&self.left, &self.right, self.left.tensor.dtype);
        let place = Place::shared_by(&[left.tensor, right.tensor])?;
        let [batch, rows, depth, columns] =
            [&left.batch, &left.rows, &left.columns, &right.columns].map(size);
        let tiles = |blocks: usize| {
            batch * rows.div_ceil(blocks * BLOCK) * columns.div_ceil(blocks * BLOCK)
        };
        let has_room =
            matches!(&place.device, Device::Gpu(gpu) if gpu.info().shared_bytes >= 32 << 10);
        let is_large = rows.min(columns) > BLOCK && tiles(2) >= ENOUGH_GROUPS / 2;
        let blocks = if has_room && is_large && dtype == DType::Float32 { 2 } else { 1 };
        let wanted = (ENOUGH_GROUPS / tiles(blocks).max(1)).min(depth / SHARES.0).max(1);
        let share = depth.div_ceil(wanted).next_multiple_of(STAGE).clamp(STAGE, SHARES.1);
        let parts = if place.is_outline { 1 } else { depth.div_ceil(share).max(1) };
        if parts == 1 {
            let result = place.blank(shape, dtype)?;
            return self.write(&result, blocks, share, tiles(blocks)).map(|()| result);
        }
        let partial = place.blank(&[parts, batch * rows * columns], dtype)?;
        Self::new(self.left, self.right).write(&partial, blocks, share, parts * tiles(blocks))?;
        let sums = Fold::new(Binary::Add, dtype).over(&partial, 1)?.reshape(shape)?;
        if self.bias.is_some() || self.activation.is_some() {
            let mut pass = Pass::new("matmul", place, shape);
            pass.change("x", &sums)
                .read("bias", self.bias.unwrap_or(&sums.number(0.0)?))
                .in_dtype(dtype);
            let value = activated(&mut pass.kernel, self.activation);
            pass.run(&format!("x += bias; x = {value};"))?;
        }
        Ok(sums)
    }

    /// Each workgroup adds `share` terms for one tile, which has `blocks` along each side.
    fn write(self, result: &Tensor, blocks: usize, share: usize, groups: usize) -> Result<()> {
        let Self { left, right, bias, activation } = self;
        let (right, tile, dtype) = (right.transposed(), blocks * BLOCK, result.dtype);
        let mut kernel = Kernel::new("matmul", result.place());
        let element = kernel.element(dtype);
        let _ = writeln!(kernel.text, "alias T = {element};");
        let out = kernel.bind(result, true);
        let [(left_start, left_fetch, left_store), (right_start, right_fetch, right_store)] =
            [(&left, "left"), (&right, "right")]
                .map(|(side, name)| side.stage(&mut kernel, name, blocks).into());
        let [batches, rows, depth, columns] =
            [&left.batch, &left.rows, &left.columns, &right.rows].map(size);
        let work = tile * tile * share;
        let [batches, downs, acrosses, rows, depth, columns, share] =
            [batches, rows.div_ceil(tile), columns.div_ceil(tile), rows, depth, columns, share]
                .map(|it| kernel.word(it));
        let bias = bias.map_or("T(0)".into(), |bias| {
            format!("{}[{} + column]", kernel.bind(bias, false), kernel.word(bias.layout.offset))
        });
        let value = wgsl::wrapped(&activated(&mut kernel, activation), dtype);

        // The loops over a thread's sums are written out, so that those stay in registers.
        let (mut sums, mut adding, mut storing) = (String::new(), String::new(), String::new());
        let mut fetching = String::new();
        for block in 0..blocks {
            let place = 16 * block;
            let _ = write!(fetching, "let a{block} = left_tile[at + {place}u + down]; ");
            let _ = writeln!(fetching, "let c{block} = right_tile[at + {place}u + across];");
            for (other, line) in (0..blocks).flat_map(|other| (0..4).map(move |line| (other, line)))
            {
                let (sum, row, column) =
                    (format!("sum{block}{other}{line}"), block * BLOCK + line, other * BLOCK);
                let _ = write!(sums, "var {sum} = vec4<T>(); ");
                let _ = write!(adding, "{sum} += a{block}[{line}] * c{other}; ");
                let _ = writeln!(storing, "store(slab, corner + vec2({row}u, {column}u), {sum});");
            }
        }
        let stores = [0, 1, 2, 3]
            .map(|lane| format!("store_one(start, at.y + {lane}u, sums[{lane}]);"))
            .concat();
        let _ = writeln!(
            kernel.text,
            "fn store_one(start: u32, column: u32, sum: T) {{
                if column < {columns} {{ let x = sum + {bias}; {out}[start + column] = {value}; }}
            }}
            fn store(slab: u32, at: vec2u, sums: vec4<T>) {{
                if at.x < {rows} {{ let start = (slab * {rows} + at.x) * {columns}; {stores} }}
            }}"
        );
        let width = 16 * blocks + 1;
        let body = format!(
            "let across = lane % 16u; let down = lane / 16u;
            let right_first = group % {acrosses} * {tile}u;
            let left_first = group / {acrosses} % {downs} * {tile}u;
            let slab = group / ({acrosses} * {downs}); let batch = slab % {batches};
            var next = slab / {batches} * {share}; let end = min(next + {share}, {depth});
            {left_start} {right_start} {sums}
            {{ {left_fetch} {right_fetch} }}
            while next < end {{
                {left_store} {right_store}
                workgroupBarrier();
                // The next terms are on their way while these are multiplied.
                next += {STAGE}u;
                {left_fetch} {right_fetch}
                for (var at = 0u; at < {STAGE}u * {width}u; at += {width}u) {{ {fetching} {adding} }}
                workgroupBarrier();
            }}
            let corner = vec2(left_first + 4u * down, right_first + 4u * across);
            {storing}"
        );
        kernel.run(&body, groups, work)
    }
}

/// An expression of `x`.
fn activated(kernel: &mut Kernel, activation: Option<Unary>) -> String {
    let [value, _] =
        activation.map_or(["x".into(), String::new()], |op| kernel.unary(op, DType::Float32));
    value
}

/// Of two batches of matrices, which are broadcast.
pub fn matmul(left: &Tensor, right: &Tensor) -> Result<Tensor> {
    let ((a_batch, a), (b_batch, b)) =
        (left.shape().split_at(left.rank() - 2), right.shape().split_at(right.rank() - 2));
    let batch = broadcast(a_batch, b_batch)?;
    let shape = |last: [usize; 2]| Dims::from_iter(batch.iter().copied().chain(last));
    let [left, right] =
        [(left, a), (right, b)].map(|(side, last)| side.expand(&shape([last[0], last[1]])));
    Product::new(Matrix::of(&left?), Matrix::of(&right?)).make(&shape([a[0], b[1]]))
}
