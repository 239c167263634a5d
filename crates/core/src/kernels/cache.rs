//! The one fact about the processor's caches that changes how work is cut up.

/// Whether a core has 48 KB or more of first-level data cache, not the usual 32. Such cores also
/// have larger second levels.
#[cfg(target_arch = "x86_64")]
#[inline]
pub fn has_large_caches() -> bool {
    use raw_cpuid::{CacheType, CpuId};

    static IS_LARGE: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
        let mut caches = CpuId::new().get_cache_parameters().into_iter().flatten();
        caches.any(|cache| {
            (cache.level(), cache.cache_type()) == (1, CacheType::Data)
                && cache.sets() * cache.associativity() * cache.coherency_line_size() >= 48 << 10
        })
    });
    *IS_LARGE
}

#[cfg(not(target_arch = "x86_64"))]
#[inline]
pub fn has_large_caches() -> bool {
    false
}
