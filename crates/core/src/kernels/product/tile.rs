//! The innermost loop: a tile of the output stays in registers while its terms are added.

use pulp::{Simd, WithSimd};

use super::vectors::{load, prefetch, relu, store};
use super::{Left, Matrix, Start};

pub const ROWS: usize = 6;
/// Floats in a cache line.
pub const LINE: usize = 16;
/// The most terms that one pass adds, and the most if the left side's rows are contiguous.
pub const MAX_DEPTH: usize = 512;
pub const MAX_CONSECUTIVE_DEPTH: usize = 1024;

/// 0, 1, 2...: the offsets within a contiguous row.
static CONSECUTIVE: [u32; MAX_CONSECUTIVE_DEPTH] = {
    let (mut offsets, mut index) = ([0; MAX_CONSECUTIVE_DEPTH], 0);
    while index < MAX_CONSECUTIVE_DEPTH {
        offsets[index] = index as u32;
        index += 1;
    }
    offsets
};

/// A full tile's width in vectors: 12 sums in 16 registers, or 24 in 32.
pub const fn vectors<S: Simd>() -> usize {
    // A browser may have only 16 registers to give.
    let has_many_registers = S::REGISTER_COUNT >= 32 && !cfg!(target_arch = "wasm32");
    if has_many_registers || S::F32_LANES == 16 { 4 } else { 2 }
}

pub const fn width<S: Simd>() -> usize {
    vectors::<S>() * S::F32_LANES
}

/// Where the right side's vectors are: in packed panels, or in the matrix itself.
#[derive(Clone, Copy)]
pub struct Right<'a> {
    pub data: &'a [f32],
    /// From one tile's columns to the next's.
    pub panel_stride: usize,
    pub row_stride: usize,
}

impl<'a> Right<'a> {
    pub fn in_place(matrix: &Matrix<'a>, width: usize) -> Self {
        Self { data: matrix.data, panel_stride: width, row_stride: matrix.row_stride }
    }

    /// Where the first row's vector number `index` is, counting across the panels.
    #[inline(always)]
    pub fn vector<S: Simd>(&self, index: usize) -> *const f32 {
        let (panel, within) = (index / vectors::<S>(), index % vectors::<S>());
        self.data.as_ptr().wrapping_add(panel * self.panel_stride + within * S::F32_LANES)
    }

    /// Whether this many rows and columns can be read as whole vectors.
    #[inline(always)]
    pub fn covers<S: Simd>(&self, rows: usize, columns: usize) -> bool {
        let last_panel = (columns - 1) / width::<S>();
        let in_last = (columns - last_panel * width::<S>()).next_multiple_of(S::F32_LANES);
        last_panel * self.panel_stride + (rows - 1) * self.row_stride + in_last <= self.data.len()
    }
}

/// One pass over a part of the output.
pub struct Pass<'a> {
    pub left: Left<'a>,
    pub right: Right<'a>,
    pub columns: usize,
    pub start: Start<'a>,
    pub relu: bool,
    pub out: &'a mut [f32],
    pub out_stride: usize,
    /// What the next pass will use. It is fetched bit by bit while the multipliers are busy.
    pub upcoming: &'a [f32],
}

impl Pass<'_> {
    /// Covers the output with full tiles, then narrower and shorter ones along its edges.
    pub fn run<S: Simd>(mut self, simd: S) {
        let ([rows, depth], width, lanes) = (self.left.size(), width::<S>(), S::F32_LANES);
        assert!(self.right.covers::<S>(depth, self.columns));
        assert!((rows - 1) * self.out_stride + self.columns <= self.out.len());
        assert!(!matches!(self.start, Start::Bias(bias) if bias.len() < self.columns));

        let mut spread;
        let offsets = match self.left {
            Left::Gathered(gathered) => gathered.columns,
            Left::Strided(matrix) if matrix.column_stride == 1 => &CONSECUTIVE[..depth],
            Left::Strided(matrix) => {
                let stride = u32::try_from(matrix.column_stride).expect("tensors are smaller");
                spread = [0; MAX_DEPTH];
                for (offset, index) in spread[..depth].iter_mut().zip(0..) {
                    *offset = stride * index;
                }
                &spread[..depth]
            }
        };

        let (full, rest) = (self.columns / width, self.columns % width);
        if full > 0 {
            self.strip(
                simd,
                offsets,
                Strip { panels: [0, full], last_lanes: lanes },
                width / lanes,
            );
        }
        if rest > 0 {
            let strip = Strip { panels: [full, full + 1], last_lanes: (rest - 1) % lanes + 1 };
            self.strip(simd, offsets, strip, rest.div_ceil(lanes));
        }
    }

    #[inline(always)]
    fn strip<S: Simd>(&mut self, simd: S, offsets: &[u32], strip: Strip, vector_count: usize) {
        match vector_count {
            1 => self.rows::<S, 1>(simd, offsets, strip),
            2 => self.rows::<S, 2>(simd, offsets, strip),
            3 if const { vectors::<S>() > 2 } => self.rows::<S, 3>(simd, offsets, strip),
            4 if const { vectors::<S>() > 2 } => self.rows::<S, 4>(simd, offsets, strip),
            _ => unreachable!("no tile is wider"),
        }
    }

    fn rows<S: Simd, const V: usize>(&mut self, simd: S, offsets: &[u32], strip: Strip) {
        let rows = self.left.size()[0];
        let mut done = 0;
        macro_rules! tiles {
            ($height:expr, $count:expr) => {{
                let rows = [done, done + $count * $height];
                done = rows[1];
                Tiles::<{ $height }, V> { pass: &mut *self, offsets, strip, rows }.run(simd);
            }};
        }
        // A single vector needs more rows to keep the multipliers busy.
        if V == 1 && rows >= 8 {
            tiles!(8, rows / 8);
        }
        // One or two rows are slow, so the last seven or eight make two tiles of about four.
        let left_over = (rows - done) % ROWS;
        let full = ((rows - done) / ROWS).saturating_sub(usize::from(matches!(left_over, 1 | 2)));
        if full > 0 {
            tiles!(ROWS, full);
        }
        while done < rows {
            match rows - done {
                1 => tiles!(1, 1),
                2 => tiles!(2, 1),
                3 => tiles!(3, 1),
                5 => tiles!(5, 1),
                _ => tiles!(4, 1),
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Strip {
    panels: [usize; 2],
    last_lanes: usize,
}

/// Tiles of `R` rows by `V` vectors.
struct Tiles<'a, 'pass, const R: usize, const V: usize> {
    pass: &'a mut Pass<'pass>,
    offsets: &'a [u32],
    strip: Strip,
    rows: [usize; 2],
}

impl<const R: usize, const V: usize> Tiles<'_, '_, R, V> {
    /// A function of its own, so that each shape gets all of the registers.
    #[inline(never)]
    fn run<S: Simd>(self, simd: S) {
        simd.vectorize(self);
    }
}

impl<const R: usize, const V: usize> WithSimd for Tiles<'_, '_, R, V> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { pass, offsets, strip: Strip { panels, last_lanes }, rows } = self;
        let Pass { left, right, start, relu: has_relu, out_stride, .. } = *pass;
        let out = pass.out.as_mut_ptr();
        let is_consecutive = matches!(left, Left::Strided(Matrix { column_stride: 1, .. }));
        let mut upcoming = pass.upcoming.as_ptr();
        let steps = (rows[1] - rows[0]) / R * (panels[1] - panels[0]) * (offsets.len() / 4);
        let stride = match R == ROWS && rows[0] == 0 && !pass.upcoming.is_empty() {
            true => pass.upcoming.len().div_ceil(steps.max(1)).min(2 * LINE),
            false => 0,
        };
        for row in (rows[0]..rows[1]).step_by(R) {
            let left_rows: [*const f32; R] = std::array::from_fn(|index| match left {
                Left::Strided(left) => {
                    left.data.as_ptr().wrapping_add((row + index) * left.row_stride)
                }
                Left::Gathered(left) => {
                    left.data.as_ptr().wrapping_add(left.rows[row + index] as usize)
                }
            });
            for panel in panels[0]..panels[1] {
                let column = panel * width::<S>();
                // SAFETY: `Pass::run` checked the ends of the right side, the bias and the output,
                // and the constructors of `Matrix` and `Gathered` checked the left side's.
                unsafe {
                    let out = out.add(row * out_stride + column);
                    let mut sums = [[simd.splat_f32s(0.0); V]; R];
                    match start {
                        Start::Zero => {}
                        Start::Bias(bias) => {
                            sums = [load(simd, bias.as_ptr().add(column), last_lanes); R];
                        }
                        Start::Output => {
                            for (index, sums) in sums.iter_mut().enumerate() {
                                *sums = load(simd, out.add(index * out_stride), last_lanes);
                            }
                        }
                    }
                    let mut right_row = right.data.as_ptr().add(panel * right.panel_stride);
                    macro_rules! add_term {
                        ($offset:expr) => {
                            let factors = load::<S, V>(simd, right_row, S::F32_LANES);
                            for (sums, left_row) in sums.iter_mut().zip(left_rows) {
                                let value = simd.splat_f32s(*left_row.add($offset));
                                for (sum, factor) in sums.iter_mut().zip(factors) {
                                    *sum = simd.mul_add_e_f32s(value, factor, *sum);
                                }
                            }
                            right_row = right_row.wrapping_add(right.row_stride);
                        };
                    }
                    // Unrolled, and without the table where it can be: on a core that is shared
                    // with another thread, every instruction counts.
                    let (fours, rest) = match R >= 4 {
                        true => offsets.as_chunks::<4>(),
                        false => (&[][..], offsets),
                    };
                    if is_consecutive && stride > 0 {
                        for four in 0..fours.len() {
                            for index in 0..4 {
                                if index % 2 == 0 {
                                    prefetch(upcoming.wrapping_add(index / 2 * LINE));
                                }
                                add_term!(4 * four + index);
                            }
                            upcoming = upcoming.wrapping_add(stride);
                        }
                    } else if is_consecutive {
                        for four in 0..fours.len() {
                            for index in 0..4 {
                                add_term!(4 * four + index);
                            }
                        }
                    } else {
                        for four in fours {
                            for offset in four {
                                add_term!(*offset as usize);
                            }
                        }
                    }
                    for offset in rest {
                        add_term!(*offset as usize);
                    }
                    if has_relu {
                        for sums in &mut sums {
                            relu(simd, sums);
                        }
                    }
                    for (index, sums) in sums.into_iter().enumerate() {
                        store(simd, out.add(index * out_stride), last_lanes, sums);
                    }
                }
            }
        }
    }
}
