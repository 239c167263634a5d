//! Copies a matrix with its rows and columns swapped.

const BLOCK: usize = 8;

/// Sets `to[column * to_stride + row] = from[row * from_stride + column]`.
pub fn transpose(
    from: &[f32],
    from_stride: usize,
    [rows, columns]: [usize; 2],
    to: &mut [f32],
    to_stride: usize,
) {
    let [done_rows, done_columns] = whole_blocks(from, from_stride, [rows, columns], to, to_stride);
    let mut copy = |row: usize, column: usize| {
        to[column * to_stride + row] = from[row * from_stride + column];
    };
    // The inner loops run along the edges, which are long and thin.
    for row in done_rows..rows {
        (0..columns).for_each(|column| copy(row, column));
    }
    for column in done_columns..columns {
        (0..done_rows).for_each(|row| copy(row, column));
    }
}

/// Transposes as much as the instruction set has shuffles for, and returns the size of that part.
#[cfg(target_arch = "x86_64")]
fn whole_blocks(
    from: &[f32],
    from_stride: usize,
    size: [usize; 2],
    to: &mut [f32],
    to_stride: usize,
) -> [usize; 2] {
    use std::arch::x86_64::*;

    use super::Isa;

    const HALF: usize = BLOCK / 2;

    #[target_feature(enable = "avx2")]
    fn blocks(from: &[f32], from_stride: usize, size: [usize; 2], to: &mut [f32], stride: usize) {
        let [rows, columns] = size;
        assert!((rows - 1) * from_stride + columns <= from.len());
        assert!((columns - 1) * stride + rows <= to.len());
        for row in (0..rows).step_by(BLOCK) {
            // The last block may have only four rows, which then fill both halves of the vectors.
            let below = if row + BLOCK <= rows { HALF } else { 0 };
            for column in (0..columns).step_by(HALF) {
                // SAFETY: these rows of 4 values lie within `size`, which was checked above.
                let pair = |index: usize| unsafe {
                    let low = from.as_ptr().add((row + index) * from_stride + column);
                    _mm256_loadu2_m128(low.add(below * from_stride), low)
                };
                let (a, b, c, d) = (pair(0), pair(1), pair(2), pair(3));
                let (ab_low, ab_high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
                let (cd_low, cd_high) = (_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
                let swapped = [
                    _mm256_shuffle_ps::<0x44>(ab_low, cd_low),
                    _mm256_shuffle_ps::<0xEE>(ab_low, cd_low),
                    _mm256_shuffle_ps::<0x44>(ab_high, cd_high),
                    _mm256_shuffle_ps::<0xEE>(ab_high, cd_high),
                ];
                for (index, values) in swapped.into_iter().enumerate() {
                    let at = to.as_mut_ptr().wrapping_add((column + index) * stride + row);
                    // SAFETY: as for the loads, with rows and columns swapped.
                    unsafe {
                        match below {
                            0 => _mm_storeu_ps(at, _mm256_castps256_ps128(values)),
                            _ => _mm256_storeu_ps(at, values),
                        }
                    }
                }
            }
        }
    }

    let size = size.map(|length| length / HALF * HALF);
    if size.contains(&0) || !matches!(Isa::current(), Isa::Avx2(_) | Isa::Avx512(_)) {
        return [0, 0];
    }
    // SAFETY: both of those instruction sets include AVX2.
    unsafe { blocks(from, from_stride, size, to, to_stride) };
    size
}

#[cfg(not(target_arch = "x86_64"))]
fn whole_blocks(
    from: &[f32],
    from_stride: usize,
    size: [usize; 2],
    to: &mut [f32],
    to_stride: usize,
) -> [usize; 2] {
    let size = size.map(|length| length / BLOCK * BLOCK);
    for row in (0..size[0]).step_by(BLOCK) {
        for column in 0..size[1] {
            for (index, to) in to[column * to_stride + row..][..BLOCK].iter_mut().enumerate() {
                *to = from[(row + index) * from_stride + column];
            }
        }
    }
    size
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_a_naive_loop_at_every_edge() {
        crate::kernels::Isa::on_each(|| {
            let sizes = [0, 1, 3, 4, 7, 8, 9, 12, 16, 21];
            for (rows, columns) in sizes.into_iter().flat_map(|rows| sizes.map(|c| (rows, c))) {
                let from: Vec<f32> = (0..rows * 23).map(|index| index as f32).collect();
                let mut to = vec![-1.0; columns * 25];
                transpose(&from, 23, [rows, columns], &mut to, 25);
                for (at, value) in to.into_iter().enumerate() {
                    let (column, row) = (at / 25, at % 25);
                    assert_eq!(value, if row < rows { from[row * 23 + column] } else { -1.0 });
                }
            }
        });
    }
}
