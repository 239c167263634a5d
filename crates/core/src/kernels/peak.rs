//! The core's limit, for benchmarks to measure against.

use std::hint::black_box;

use pulp::{Simd, WithSimd};

/// Runs `rounds` of nothing but independent multiply-adds, and returns the operations done.
pub fn multiply_add_burst(rounds: usize) -> usize {
    const CHAINS: usize = 12;
    struct Burst(usize);
    impl WithSimd for Burst {
        type Output = usize;

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) -> usize {
            let (factor, addend) = black_box((simd.splat_f32s(0.5), simd.splat_f32s(1.0)));
            let mut sums = black_box([addend; CHAINS]);
            for _ in 0..self.0 {
                for sum in &mut sums {
                    *sum = simd.mul_add_e_f32s(*sum, factor, addend);
                }
            }
            black_box(sums);
            self.0 * CHAINS * S::F32_LANES * 2
        }
    }
    super::isa::dispatch(Burst(rounds))
}
