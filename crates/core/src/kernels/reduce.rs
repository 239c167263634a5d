//! Folds over slices. Their order is fixed, so every instruction set gives the same bits.

use super::{Element, Real, vectorized};

/// Independent running values: enough to hide the latency of an addition.
const LANES: usize = 32;
/// Sums are split in halves down to this many terms, so rounding errors grow with log n only.
const RUN: usize = 4096;
const ROWS_PER_RUN: usize = 1024;

#[inline(always)]
fn fold_run<T: Element>(
    values: &[T],
    start: T,
    map: impl Fn(T) -> T,
    join: impl Fn(T, T) -> T,
) -> T {
    let (chunks, rest) = values.as_chunks::<LANES>();
    let mut total = start;
    if !chunks.is_empty() {
        let mut lanes = [start; LANES];
        for chunk in chunks {
            for lane in 0..LANES {
                lanes[lane] = join(lanes[lane], map(chunk[lane]));
            }
        }
        // Seeing the steps below, the compiler would vectorize the loop above far worse.
        let lanes = std::hint::black_box(lanes);
        let quarter: [T; LANES / 4] = std::array::from_fn(|lane| {
            join(join(lanes[lane], lanes[lane + 8]), join(lanes[lane + 16], lanes[lane + 24]))
        });
        total = quarter.into_iter().fold(start, &join);
    }
    rest.iter().fold(total, |total, value| join(total, map(*value)))
}

/// Joins `map` of every value. `start` must be neutral under `join`.
pub fn fold<T: Element>(
    values: &[T],
    start: T,
    map: impl Fn(T) -> T + Copy,
    join: impl Fn(T, T) -> T + Copy,
) -> T {
    if values.len() > RUN {
        let (first, second) = values.split_at((values.len() / 2).next_multiple_of(LANES));
        return join(fold(first, start, map, join), fold(second, start, map, join));
    }
    vectorized::<T, _>(
        #[inline(always)]
        move || fold_run(values, start, map, join),
    )
}

/// Joins the rows of a matrix, each as long as `out`, into `out`.
pub fn fold_rows<T: Element>(rows: &[T], out: &mut [T], start: T, join: impl Fn(T, T) -> T + Copy) {
    let width = out.len();
    if width <= 1 {
        return out.fill(fold(rows, start, |value| value, join));
    }
    if rows.len() > width * ROWS_PER_RUN {
        let (first, second) = rows.split_at(rows.len() / width / 2 * width);
        let mut other_half = vec![start; width];
        fold_rows(first, out, start, join);
        fold_rows(second, &mut other_half, start, join);
        return super::update_with(out, &other_half, join);
    }
    vectorized::<T, _>(
        #[inline(always)]
        move || {
            let done = fold_columns::<T, 64>(rows, out, 0, start, join);
            let done = fold_columns::<T, 16>(rows, out, done, start, join);
            let done = fold_columns::<T, 4>(rows, out, done, start, join);
            fold_columns::<T, 1>(rows, out, done, start, join);
        },
    );
}

/// Takes `N` columns at a time, in registers, from column `from`. Returns where it stopped.
#[inline(always)]
fn fold_columns<T: Element, const N: usize>(
    rows: &[T],
    out: &mut [T],
    mut from: usize,
    start: T,
    join: impl Fn(T, T) -> T,
) -> usize {
    while from + N <= out.len() {
        let mut totals = [start; N];
        let mut at = from;
        while let Some(values) = rows.get(at..at + N) {
            for column in 0..N {
                totals[column] = join(totals[column], values[column]);
            }
            at += out.len();
        }
        out[from..from + N].copy_from_slice(&totals);
        from += N;
    }
    from
}

pub fn sum<T: Real>(values: &[T]) -> T {
    fold(values, T::zero(), |value| value, T::plus)
}

pub fn sum_of_squares<T: Real>(values: &[T]) -> T {
    fold(values, T::zero(), |value| value * value, T::plus)
}

pub fn any<T: Element>(values: &[T], test: impl Fn(T) -> bool) -> bool {
    vectorized::<T, _>(
        #[inline(always)]
        move || values.iter().fold(0, |found, value| found | u32::from(test(*value))) != 0,
    )
}

pub fn all_finite<T: Real>(values: &[T]) -> bool {
    // Zero times a finite value is zero, and NaN otherwise.
    fold(values, T::zero(), |value| value * T::zero(), T::plus) == T::zero()
}

/// Turns each row into its softmax or, with `logarithmic`, the logarithm of that.
pub fn softmax_rows<T: Real>(logits: &[T], out: &mut [T], width: usize, logarithmic: bool) {
    if width == 0 {
        return;
    }
    let largest = |row: &[T]| fold_run(row, T::neg_infinity(), |value| value, T::larger);
    vectorized::<T, _>(
        #[inline(always)]
        move || {
            for (out, row) in out.chunks_exact_mut(width).zip(logits.chunks_exact(width)) {
                let shift = largest(row);
                out.iter_mut().zip(row).for_each(|(out, logit)| *out = *logit - shift);
            }
            // One long loop, since rows are often shorter than a vector.
            for value in out.iter_mut() {
                *value = value.exponential();
            }
            for (out, row) in out.chunks_exact_mut(width).zip(logits.chunks_exact(width)) {
                let total = fold_run(out, T::zero(), |value| value, T::plus);
                if logarithmic {
                    let (shift, log) = (largest(row), total.logarithm());
                    out.iter_mut().zip(row).for_each(|(out, logit)| *out = *logit - shift - log);
                } else {
                    out.iter_mut().for_each(|out| *out = *out / total);
                }
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::{Isa, Number};

    #[test]
    fn folds_match_a_naive_loop_at_every_edge() {
        Isa::on_each(|| {
            for width in [1, 2, 3, 4, 5, 15, 16, 17, 63, 64, 65, 85] {
                for count in [0, 1, 31, 32, 33, 1025, 4097] {
                    let rows: Vec<f32> = (0..width * count).map(|i| (i * 7 % 23) as f32).collect();
                    let mut sums = vec![f32::NAN; width];
                    fold_rows(&rows, &mut sums, 0.0, f32::plus);
                    for (column, sum) in sums.into_iter().enumerate() {
                        assert_eq!(sum, rows.iter().skip(column).step_by(width).sum::<f32>());
                    }
                }
            }
        });
    }

    #[test]
    fn a_long_sum_keeps_its_digits() {
        assert!((sum(&vec![0.1_f32; 20_000_000]) / 2e6 - 1.0).abs() < 1e-5);
    }
}
