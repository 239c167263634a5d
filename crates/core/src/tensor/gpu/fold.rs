//! Reductions. Each thread joins a short run, and further passes join the runs. No atomics are used,
//! so the same values always give the same bits.

use std::cmp::Reverse;

use super::kernel::merged;
use super::{Pass, map, wgsl};
use crate::kernels::{Binary, Comparison};
use crate::tensor::{Dims, Tensor};
use crate::{DType, Result};

const LONGEST_RUN: usize = 256;

#[derive(Clone, Copy)]
pub struct Fold<'a> {
    pub join: Binary,
    pub dtype: DType,
    /// What is joined, as an expression of each value `x`.
    pub term: &'a str,
    pub divisor: Option<f64>,
}

impl Fold<'_> {
    pub fn new(join: Binary, dtype: DType) -> Self {
        Self { join, dtype, term: "x", divisor: None }
    }

    /// `axes` has a bit for each axis to reduce. The result is row-major, and has only the others.
    pub fn over(self, x: &Tensor, axes: u64) -> Result<Tensor> {
        let (mut reduced, kept): (Dims, Dims) = (0..x.rank()).partition(|at| axes >> at & 1 == 1);
        let (sizes, strides) = (x.shape(), x.layout.strides());
        reduced.sort_by_key(|axis| Reverse(strides[*axis]));
        let shape: Dims = kept.iter().map(|axis| sizes[*axis]).collect();
        if x.count() == 0 {
            let zeros = x.place().blank(&[0], self.dtype)?;
            return zeros.full_beside(&shape, self.divisor.map_or(0.0, |_| f64::NAN));
        }
        let (length, stride) = match merged(reduced.iter().map(|at| (sizes[*at], strides[*at])))[..]
        {
            [] => (1, 0),
            [only] => only,
            _ => {
                let gathered = x.detach().permuted(&[&kept[..], &reduced].concat()).row_major()?;
                return self.over(&gathered, u64::MAX << kept.len());
            }
        };
        let passes = length.saturating_sub(1).checked_ilog(LONGEST_RUN).unwrap_or(0) + 1;
        let run = (length as f64).powf(f64::from(passes).recip()).ceil() as usize;
        let parts = length.div_ceil(run);

        // Neighbouring threads should read neighbouring values.
        let place = if stride == 1 { kept.len() } else { 0 };
        let with_parts = |mut dims: Dims, of_parts| {
            dims.insert(place, of_parts);
            dims
        };
        let whole = with_parts(shape.clone(), parts);
        let partial = x.place().blank(&whole, self.dtype)?;
        let mut pass = Pass::new(self.join.name(), x.place(), &whole);
        pass.write("y", &partial).in_dtype(self.dtype);
        let own = kept.iter().map(|axis| strides[*axis]).collect();
        pass.offset("start", x.layout.offset, &with_parts(own, 0));
        pass.offset("part", 0, &with_parts(Dims::from_elem(0, kept.len()), 1));
        pass.turns = run;
        let source = pass.kernel.bind(x, false);
        let [length, stride, step] = [length, stride, parts].map(|it| pass.kernel.word(it));
        let value =
            wgsl::converted(&format!("{source}[start + at * {stride}]"), x.dtype, self.dtype);
        let (term, join) = (self.term, pass.kernel.binary(self.join, self.dtype));
        let mut body = format!(
            "{{ let at = part; let x = {value}; y = {term}; }}
            for (var at = part + {step}; at < {length}; at += {step}) {{
                let x = {value}; let a = y; let b = {term}; {join}
            }}"
        );
        if let Some(divisor) = self.divisor.filter(|_| parts == 1) {
            body += &format!("y /= {};", pass.kernel.float(divisor, self.dtype));
        }
        pass.run(&body)?;
        match parts {
            1 => partial.reshape(&shape),
            _ => Self { term: "x", ..self }.over(&partial, 1 << place),
        }
    }
}

/// As `Tensor::arg_extreme`.
pub fn arg_extreme(x: &Tensor, largest: bool, axis: usize) -> Result<Tensor> {
    let join = if largest { Binary::Maximum } else { Binary::Minimum };
    if x.dtype.is_complex() {
        return Err(x.dtype.is_not(""));
    }
    let best = Fold::new(join, x.dtype).over(x, 1 << axis)?.unsqueeze(axis as i64)?;
    let (mut pass, places) = Pass::making("argmax", &[x, &best], DType::Int32)?;
    let mut along = Dims::from_elem(0, x.rank());
    along[axis] = 1;
    pass.read("a", x).read("b", &best).offset("position", 0, &along);
    let [is_best, is_nan] =
        [wgsl::comparison(Comparison::Equal, "a", "b", x.dtype), wgsl::is_nan("a", x.dtype)];
    pass.run(&format!("y = select(0x7fffffff, i32(position), {is_best} || {is_nan});"))?;
    let first = Fold::new(Binary::Minimum, x.device().nearest(DType::Int64));
    Ok(first.over(&places, 1 << axis)?.bounded(x.shape()[axis]))
}

pub fn softmax(logits: &Tensor, axis: usize, logarithmic: bool) -> Result<Tensor> {
    let (name, dtype) = (if logarithmic { "log_softmax" } else { "softmax" }, logits.dtype);
    if dtype == DType::Float64 && !logits.device().is_cpu() {
        crate::bail!("a GPU has no {name} of 64 bits; cast to 32 bits, or use the CPU");
    }
    if logits.is_outline() || logits.count() == 0 {
        return Ok(logits.detach());
    }
    let mut kept = Dims::from_slice(logits.shape());
    kept.iter_mut().skip(axis).take(1).for_each(|size| *size = 1);
    let fold = |fold: Fold, x: &Tensor| fold.over(x, 1 << axis)?.reshape(&kept);
    let shifted = logits.sub(&fold(Fold::new(Binary::Maximum, dtype), logits)?)?;
    let total = fold(Fold { term: "exponential(x)", ..Fold::new(Binary::Add, dtype) }, &shifted)?;
    let value = if logarithmic { "a - logarithm(b)" } else { "exponential(a) / b" };
    map(name, &[&shifted, &total], [dtype; 2], value)
}
