//! Copies between any two layouts of one shape. Every other loop then sees plain slices.

use std::cmp::Reverse;

use bytemuck::Pod;
use smallvec::SmallVec;

use crate::kernels::transpose;

#[derive(Clone, Copy)]
struct Axis {
    size: usize,
    from: usize,
    to: usize,
}

pub fn copy<T: Pod>(
    shape: &[usize],
    from: &[T],
    from_strides: &[usize],
    to: &mut [T],
    to_strides: &[usize],
) {
    if shape.contains(&0) {
        return;
    }
    let mut axes: SmallVec<[Axis; 6]> = (0..shape.len())
        .filter(|axis| shape[*axis] > 1)
        .map(|axis| Axis { size: shape[axis], from: from_strides[axis], to: to_strides[axis] })
        .collect();
    axes.sort_unstable_by_key(|axis| Reverse(axis.to));
    axes.dedup_by(|inner, outer| {
        let joins = outer.from == inner.from * inner.size && outer.to == inner.to * inner.size;
        if joins {
            *outer = Axis { size: outer.size * inner.size, ..*inner };
        }
        joins
    });
    walk(&axes, from, to);
}

fn walk<T: Pod>(axes: &[Axis], from: &[T], to: &mut [T]) {
    match *axes {
        [] => to[0] = from[0],
        [inner] => run(inner, from, to),
        [outer @ Axis { from: 1, .. }, inner @ Axis { to: 1, from: 2.., .. }]
            if size_of::<T>() == size_of::<f32>() =>
        {
            let (from, to) = (bytemuck::cast_slice(from), bytemuck::cast_slice_mut(to));
            transpose(from, inner.from, [inner.size, outer.size], to, outer.to);
        }
        [outer, inner] => {
            // A few long runs cost less than many of a handful of values, while all is in the cache.
            let is_thin = inner.size <= 8 && (inner.size..=1024).contains(&outer.size);
            let (outer, inner) = if is_thin { (inner, outer) } else { (outer, inner) };
            for index in 0..outer.size {
                run(inner, &from[index * outer.from..], &mut to[index * outer.to..]);
            }
        }
        [outer, ref rest @ ..] => {
            for index in 0..outer.size {
                walk(rest, &from[index * outer.from..], &mut to[index * outer.to..]);
            }
        }
    }
}

#[inline(always)]
fn run<T: Pod>(axis: Axis, from: &[T], to: &mut [T]) {
    match axis {
        Axis { size, from: 1, to: 1 } => to[..size].copy_from_slice(&from[..size]),
        Axis { size, from: 0, to: 1 } => to[..size].fill(from[0]),
        _ => (0..axis.size).for_each(|index| to[index * axis.to] = from[index * axis.from]),
    }
}
