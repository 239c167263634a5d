//! Products of 8-bit matrices. Their sums are exact, so all instruction sets give the same ones,
//! for a row alone as in a batch.

#[cfg(target_arch = "aarch64")]
mod neon;
#[cfg(test)]
mod tests;
mod tile;
#[cfg(target_arch = "x86_64")]
mod x86;

use super::{Buffer, Isa};
use crate::Result;

/// The terms that one instruction adds to a sum.
const QUAD: usize = 4;
/// The columns that are stored together.
const STRIP: usize = 16;
/// One quad of each column of a strip, which fills a cache line.
const BLOCK: usize = QUAD * STRIP;

/// The right side of a product. It is stored strip by strip, and each strip block by block, with
/// zeros past its edges. Every instruction set reads this one order.
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
pub struct IntegerMatrix {
    blocks: Buffer,
    column_sums: Vec<i32>,
    depth: usize,
    width: usize,
    /// Whether it holds -128, which cannot be negated.
    has_lowest: bool,
    /// Whether two terms of one pair add up to more than `LARGEST_PAIR` anywhere.
    has_large_pair: bool,
}

impl IntegerMatrix {
    /// AVX2 takes a left side with negative values faster if, in each column, rows 0 and 1 add up
    /// to at most this size, and rows 2 and 3, and so on.
    pub const LARGEST_PAIR: i16 = 128;

    /// `value` is given the row and the column.
    pub fn new([depth, width]: [usize; 2], value: impl Fn(usize, usize) -> i8) -> Result<Self> {
        let (stride, columns) = (depth.next_multiple_of(QUAD), width.next_multiple_of(STRIP));
        let mut blocks = Buffer::new(stride * columns)?;
        let (bytes, mut has_lowest) = (&mut blocks.slice_mut::<i8>()[..stride * columns], false);
        bytes.fill(0);
        crate::limits::check_room(size_of::<i32>() * columns)?;
        let mut column_sums = vec![0_i32; columns];
        for first in (0..width).step_by(STRIP) {
            for row in 0..depth {
                for column in first..width.min(first + STRIP) {
                    let value = value(row, column);
                    bytes[position(stride, row, column)] = value;
                    column_sums[column] = column_sums[column].wrapping_add(value.into());
                    has_lowest |= value == i8::MIN;
                }
            }
        }
        let is_large =
            |[a, b]: &[i8; 2]| (i16::from(*a) + i16::from(*b)).abs() > Self::LARGEST_PAIR;
        let has_large_pair =
            bytes.as_chunks().0.iter().fold(false, |any, pair| any | is_large(pair));
        Ok(Self { blocks, column_sums, depth, width, has_lowest, has_large_pair })
    }

    #[inline]
    pub fn size(&self) -> [usize; 2] {
        [self.depth, self.width]
    }

    /// The lengths of a row of the left side and of a row of sums, padding included.
    #[inline]
    pub fn strides(&self) -> [usize; 2] {
        [self.depth.next_multiple_of(QUAD), self.column_sums.len()]
    }

    pub fn at(&self, row: usize, column: usize) -> i8 {
        self.blocks.slice()[position(self.strides()[0], row, column)]
    }

    pub fn column_sums(&self) -> &[i32] {
        &self.column_sums[..self.width]
    }

    /// Writes `left × self` into `sums`, which wrap. Both have rows as long as `strides` says, and
    /// their padding may hold anything. `left` is overwritten.
    #[inline]
    pub fn multiply(&self, left: &mut [i8], rows: usize, sums: &mut [i32]) {
        Kernel::current().multiply(Job::new(left, rows, self, sums));
    }
}

impl PartialEq for IntegerMatrix {
    fn eq(&self, other: &Self) -> bool {
        let count = self.strides().iter().product();
        self.size() == other.size()
            && self.blocks.slice::<i8>()[..count] == other.blocks.slice::<i8>()[..count]
    }
}

#[inline]
fn position(stride: usize, row: usize, column: usize) -> usize {
    column / STRIP * STRIP * stride + row / QUAD * BLOCK + column % STRIP * QUAD + row % QUAD
}

/// A product whose slices are known to be of the right lengths.
struct Job<'a> {
    left: &'a mut [i8],
    rows: usize,
    right: &'a IntegerMatrix,
    sums: &'a mut [i32],
}

impl<'a> Job<'a> {
    #[inline]
    fn new(left: &'a mut [i8], rows: usize, right: &'a IntegerMatrix, sums: &'a mut [i32]) -> Self {
        let [terms, columns] = right.strides().map(|stride| stride.saturating_mul(rows));
        Self { left: &mut left[..terms], rows, right, sums: &mut sums[..columns] }
    }
}

/// The value of a kernel is only made on a processor that can run it.
#[derive(Clone, Copy, Debug)]
enum Kernel {
    #[cfg(target_arch = "x86_64")]
    Vnni512,
    #[cfg(target_arch = "x86_64")]
    Vnni256,
    /// `Vnni256` in AVX-512's encoding, so that processors without AVX-VNNI test it too.
    #[cfg(all(test, target_arch = "x86_64"))]
    Vnni256OnAvx512,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "aarch64")]
    NeonDot,
    #[cfg(target_arch = "aarch64")]
    Neon,
    Plain,
}

impl Kernel {
    #[inline]
    fn current() -> Self {
        match Isa::current() {
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512(_) if is_x86_feature_detected!("avx512vnni") => Self::Vnni512,
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2(_) if is_x86_feature_detected!("avxvnni") => Self::Vnni256,
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512(_) | Isa::Avx2(_) => Self::Avx2,
            #[cfg(target_arch = "aarch64")]
            Isa::Neon(_) if std::arch::is_aarch64_feature_detected!("dotprod") => Self::NeonDot,
            #[cfg(target_arch = "aarch64")]
            Isa::Neon(_) => Self::Neon,
            _ => Self::Plain,
        }
    }

    fn multiply(self, job: Job) {
        // SAFETY: the processor has this kernel's instructions.
        unsafe {
            match self {
                #[cfg(target_arch = "x86_64")]
                Self::Vnni512 => x86::with_vnni_512(job),
                #[cfg(target_arch = "x86_64")]
                Self::Vnni256 => x86::with_vnni_256(job),
                #[cfg(all(test, target_arch = "x86_64"))]
                Self::Vnni256OnAvx512 => x86::with_vnni_256_on_avx512(job),
                #[cfg(target_arch = "x86_64")]
                Self::Avx2 => x86::with_avx2(job),
                #[cfg(target_arch = "aarch64")]
                Self::NeonDot => neon::with_dot_products(job),
                #[cfg(target_arch = "aarch64")]
                Self::Neon => neon::with_widening(job),
                Self::Plain => tile::multiply::<tile::Plain, 2, 1, 1>(job),
            }
        }
    }
}
