//! A kernel with a thread for each element of a shape. Its operands may have any strides.

use std::cmp::Reverse;
use std::fmt::Write;

use noggin_gpu::GROUP;

use super::Kernel;
use super::wgsl::converted;
use crate::tensor::{Dims, Place, Tensor};
use crate::{DType, Result};

/// Moving a value takes about as long as this many multiplications.
const WORK_OF_A_VALUE: usize = 64;

/// A number that grows evenly along each axis, as the place of an operand's element does.
struct Offset {
    name: String,
    start: usize,
    strides: Dims,
}

pub struct Pass {
    pub kernel: Kernel,
    shape: Dims,
    offsets: Vec<Offset>,
    loads: String,
    stores: String,
    /// The turns of a loop in its body. lavapipe ends a thread after 65,535, so keep far below that.
    pub turns: usize,
}

impl Pass {
    /// The operand that is named first sets the order in which threads take the elements.
    pub fn new(op: &'static str, place: Place, shape: &[usize]) -> Self {
        let (kernel, (offsets, loads, stores)) = (Kernel::new(op, place), Default::default());
        Self { kernel, shape: shape.into(), offsets, loads, stores, turns: 1 }
    }

    /// Gives the body `name`: `start`, plus each of the element's indices times its stride.
    pub fn offset(&mut self, name: &str, start: usize, strides: &[usize]) -> &mut Self {
        self.offsets.push(Offset { name: name.into(), start, strides: strides.into() });
        self
    }

    /// The expression for this thread's element of a tensor, which is broadcast.
    fn element(&mut self, name: &str, tensor: &Tensor, is_written: bool) -> String {
        match tensor.layout.expanded(&self.shape) {
            Ok(layout) => _ = self.offset(&format!("{name}_at"), layout.offset, layout.strides()),
            Err(error) => self.kernel.require(Err(error)),
        }
        format!("{}[{name}_at]", self.kernel.bind(tensor, is_written))
    }

    pub fn read(&mut self, name: &str, tensor: &Tensor) -> &mut Self {
        self.read_as(name, tensor, tensor.dtype)
    }

    pub fn read_as(&mut self, name: &str, tensor: &Tensor, dtype: DType) -> &mut Self {
        self.kernel.element(dtype);
        let value = match tensor.is_on_host() && tensor.count() == 1 {
            true => self.kernel.constant(tensor, dtype),
            false => converted(&self.element(name, tensor, false), tensor.dtype, dtype),
        };
        let _ = writeln!(self.loads, "let {name} = {value};");
        self
    }

    /// Gives the body `name` as a float of `dtype`.
    pub fn number(&mut self, name: &str, value: f64, dtype: DType) -> &mut Self {
        let _ = writeln!(self.loads, "let {name} = {};", self.kernel.float(value, dtype));
        self
    }

    /// The body must set `name`. Nothing else may hold the tensor's storage.
    pub fn write(&mut self, name: &str, tensor: &Tensor) -> &mut Self {
        let element = self.element(name, tensor, true);
        let _ = writeln!(self.loads, "var {name}: {};", self.kernel.element(tensor.dtype));
        let _ = writeln!(self.stores, "{element} = {name};");
        self
    }

    /// Like `write`, where `name` starts with the present value.
    pub fn change(&mut self, name: &str, tensor: &Tensor) -> &mut Self {
        let element = self.element(name, tensor, true);
        let _ = writeln!(self.loads, "var {name} = {element};");
        let _ = writeln!(self.stores, "{element} = {name};");
        self
    }

    /// Lets the body call `dtype` `T`.
    pub fn in_dtype(&mut self, dtype: DType) -> &mut Self {
        let element = self.kernel.element(dtype);
        let _ = writeln!(self.kernel.text, "alias T = {element};");
        self
    }

    /// Each axis that is left after joining, as its size and the axis whose strides it has.
    fn axes(&self) -> Vec<(usize, usize)> {
        let sizes = self.shape.iter().copied().zip(0..);
        let mut axes = Vec::from_iter(sizes.filter(|(size, _)| *size > 1));
        axes.sort_by_key(|(_, axis)| Reverse(self.offsets.first().map(|it| it.strides[*axis])));
        axes.dedup_by(|inner, outer| {
            let follows = |it: &Offset| it.strides[outer.1] == inner.0 * it.strides[inner.1];
            let joins = self.offsets.iter().all(follows);
            if joins {
                *outer = (outer.0 * inner.0, inner.1);
            }
            joins
        });
        axes
    }

    pub fn run(self, body: &str) -> Result<()> {
        let (axes, count) = (self.axes(), self.shape.iter().product::<usize>());
        let Self { mut kernel, offsets, loads, stores, turns, .. } = self;
        let end = kernel.word(count);
        let mut main =
            format!("var rest = group * {GROUP}u + lane; if rest >= {end} {{ return; }}\n");
        for (index, (size, _)) in axes.iter().enumerate().skip(1).rev() {
            let size = kernel.word(*size);
            let _ = writeln!(main, "let index{index} = rest % {size}; rest /= {size};");
        }
        main += "let index0 = rest;\n";
        for Offset { name, start, strides } in &offsets {
            let _ = write!(main, "let {name} = {}", kernel.word(*start));
            for (index, (_, axis)) in axes.iter().enumerate() {
                let _ = write!(main, " + index{index} * {}", kernel.word(strides[*axis]));
            }
            main += ";\n";
        }
        main.extend([&loads, body, "\n", &stores]);
        kernel.run(&main, count.div_ceil(GROUP), GROUP * turns * offsets.len() * WORK_OF_A_VALUE)
    }
}
