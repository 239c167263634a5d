//! What `pulp` lacks, or does slowly: parts of vectors, ReLU, sums across lanes, prefetching.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use pulp::Simd;

use crate::kernels::isa::is_hardware;

/// `pulp` calls a routine for each length, where x86 has one instruction.
///
/// # Safety
/// `count` values, fewer than a vector's, must be readable at `from`.
#[inline(always)]
unsafe fn load_part<S: Simd>(simd: S, from: *const f32, count: usize) -> S::f32s {
    #[cfg(target_arch = "x86_64")]
    if is_hardware::<S>() {
        // SAFETY: the number of lanes tells the instruction set, and masked lanes are not read.
        return unsafe {
            if S::F32_LANES == 16 {
                bytemuck::cast(_mm512_maskz_loadu_ps(!(u16::MAX << count), from))
            } else {
                let lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
                let mask = _mm256_cmpgt_epi32(_mm256_set1_epi32(count as i32), lanes);
                bytemuck::cast(_mm256_maskload_ps(from, mask))
            }
        };
    }
    // SAFETY: the caller vouches for exactly these values.
    simd.partial_load_f32s(unsafe { std::slice::from_raw_parts(from, count) })
}

/// AVX2's masked store is very slow on AMD, so only AVX-512 uses one.
///
/// # Safety
/// `count` values, fewer than a vector's, must be writable at `to`.
#[inline(always)]
unsafe fn store_part<S: Simd>(simd: S, to: *mut f32, count: usize, vector: S::f32s) {
    #[cfg(target_arch = "x86_64")]
    if is_hardware::<S>() && S::F32_LANES == 16 {
        let (mask, vector) = (!(u16::MAX << count), bytemuck::cast(vector));
        // SAFETY: only AVX-512 has 16 lanes, and masked lanes are not written.
        return unsafe {
            // Even masked lanes make a store straddle two cache lines.
            match count {
                ..=4 => _mm_mask_storeu_ps(to, mask as u8, _mm512_castps512_ps128(vector)),
                _ => _mm512_mask_storeu_ps(to, mask, vector),
            }
        };
    }
    // SAFETY: the caller vouches for exactly these values.
    simd.partial_store_f32s(unsafe { std::slice::from_raw_parts_mut(to, count) }, vector);
}

/// Reads `V` vectors, of which the last has only `last_lanes` values, and zeros after them.
///
/// # Safety
/// That many values must be readable at `from`.
#[inline(always)]
pub unsafe fn load<S: Simd, const V: usize>(
    simd: S,
    from: *const f32,
    last_lanes: usize,
) -> [S::f32s; V] {
    let mut vectors = [simd.splat_f32s(0.0); V];
    for (index, vector) in vectors.iter_mut().enumerate() {
        // SAFETY: the caller vouches for exactly these values.
        *vector = unsafe {
            let from = from.add(index * S::F32_LANES);
            match index + 1 < V || last_lanes == S::F32_LANES {
                true => from.cast::<S::f32s>().read_unaligned(),
                false => load_part(simd, from, last_lanes),
            }
        };
    }
    vectors
}

/// The reverse of `load`.
///
/// # Safety
/// That many values must be writable at `to`.
#[inline(always)]
pub unsafe fn store<S: Simd, const V: usize>(
    simd: S,
    to: *mut f32,
    last_lanes: usize,
    vectors: [S::f32s; V],
) {
    for (index, vector) in vectors.into_iter().enumerate() {
        // SAFETY: the caller vouches for exactly these values.
        unsafe {
            let to = to.add(index * S::F32_LANES);
            match index + 1 < V || last_lanes == S::F32_LANES {
                true => to.cast::<S::f32s>().write_unaligned(vector),
                false => store_part(simd, to, last_lanes, vector),
            }
        }
    }
}

/// Keeps NaN, which only x86's `max` is sure to, when it comes second.
#[inline(always)]
pub fn relu<S: Simd, const V: usize>(simd: S, vectors: &mut [S::f32s; V]) {
    let zero = simd.splat_f32s(0.0);
    for vector in vectors {
        *vector = match cfg!(target_arch = "x86_64") && is_hardware::<S>() {
            true => simd.max_f32s(zero, *vector),
            false => simd.select_f32s(simd.less_than_f32s(*vector, zero), zero, *vector),
        };
    }
}

/// The sum of each vector's lanes, for up to 8 vectors. A sum's bits do not depend on `N`.
#[inline(always)]
pub fn totals<S: Simd, const N: usize>(simd: S, vectors: [S::f32s; N]) -> [f32; N] {
    let mut totals = [0.0; N];
    #[cfg(target_arch = "x86_64")]
    if is_hardware::<S>() {
        // SAFETY: both x86 instruction sets include AVX.
        let all: [f32; 8] = unsafe {
            let mut folded = [_mm256_setzero_ps(); 8];
            for (folded, vector) in folded.iter_mut().zip(&vectors) {
                *folded = match *bytemuck::cast_slice::<_, [f32; 8]>(std::slice::from_ref(vector)) {
                    [low, high] => _mm256_add_ps(bytemuck::cast(low), bytemuck::cast(high)),
                    ref whole => bytemuck::cast(whole[0]),
                };
            }
            let [a, b, c, d, e, f, g, h] = folded;
            let first = _mm256_hadd_ps(_mm256_hadd_ps(a, b), _mm256_hadd_ps(c, d));
            let second = _mm256_hadd_ps(_mm256_hadd_ps(e, f), _mm256_hadd_ps(g, h));
            let low = _mm256_permute2f128_ps::<0x20>(first, second);
            bytemuck::cast(_mm256_add_ps(low, _mm256_permute2f128_ps::<0x31>(first, second)))
        };
        totals.copy_from_slice(&all[..N]);
        return totals;
    }
    for (total, vector) in totals.iter_mut().zip(vectors) {
        *total = simd.reduce_sum_f32s(vector);
    }
    totals
}

/// Starts to bring a line into the second-level cache. Any address is harmless.
#[inline(always)]
pub fn prefetch(address: *const f32) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing, and never faults.
    unsafe {
        _mm_prefetch::<_MM_HINT_T1>(address.cast())
    };
    let _ = address;
}
