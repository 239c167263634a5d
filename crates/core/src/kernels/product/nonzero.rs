//! Finds the values that are not zero. After a ReLU that is about half of them.

/// Bit `i` is set unless `values[i]` is zero. Takes up to 64 values.
#[inline(always)]
pub fn mask<S: pulp::Simd>(_: S, values: &[f32]) -> u64 {
    let (mut mask, mut done) = (0, 0);
    #[cfg(target_arch = "x86_64")]
    if crate::kernels::isa::is_hardware::<S>() {
        use std::arch::x86_64::*;
        if S::F32_LANES == 16 {
            for sixteen in values.as_chunks::<16>().0 {
                // SAFETY: only AVX-512 has 16 lanes, and the chunk holds one vector.
                let bits = unsafe {
                    _mm512_cmpneq_ps_mask(_mm512_loadu_ps(sixteen.as_ptr()), _mm512_setzero_ps())
                };
                mask |= u64::from(bits) << done;
                done += 16;
            }
        }
        for eight in values[done..].as_chunks::<8>().0 {
            // SAFETY: both x86 instruction sets include AVX, and the chunk holds one vector.
            let bits = unsafe {
                let values = _mm256_loadu_ps(eight.as_ptr());
                _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_NEQ_UQ>(values, _mm256_setzero_ps()))
            };
            mask |= (bits as u64) << done;
            done += 8;
        }
    }
    for value in &values[done..] {
        mask |= u64::from(*value != 0.0) << done;
        done += 1;
    }
    mask
}

/// The positions of the set bits, from the lowest.
#[derive(Clone, Copy)]
pub struct Bits(pub u64);

impl Iterator for Bits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let lowest = std::num::NonZero::new(self.0)?.trailing_zeros();
        self.0 &= self.0 - 1;
        Some(lowest as usize)
    }
}
