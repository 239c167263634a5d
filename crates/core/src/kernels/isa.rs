//! Picks the instruction set, once, and runs code compiled for it.

use std::sync::LazyLock;

use pulp::{Simd, WithSimd};

use super::{Element, Real};

#[derive(Clone, Copy, Debug)]
pub enum Isa {
    #[cfg(target_arch = "x86_64")]
    Avx512(pulp::x86::V4),
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
    #[cfg(target_arch = "aarch64")]
    Neon(pulp::aarch64::Neon),
    #[cfg(target_arch = "wasm32")]
    Simd128(pulp::wasm::Simd128),
    Scalar,
    /// AVX-512's tile shapes in plain Rust, so that every machine tests them.
    #[cfg(test)]
    Emulated512,
}

/// Widest first.
const NAMES: [&str; 5] = ["avx512", "avx2", "neon", "simd128", "scalar"];

static CHOSEN: LazyLock<Isa> = LazyLock::new(|| {
    let ceiling = Isa::requested().and_then(|name| rank(&name)).unwrap_or(0);
    Isa::available().find(|isa| rank(isa.name()) >= Some(ceiling)).unwrap_or(Isa::Scalar)
});

fn rank(name: &str) -> Option<usize> {
    NAMES.iter().position(|known| known.eq_ignore_ascii_case(name.trim()))
}

#[cfg(test)]
thread_local!(static FORCED: std::cell::Cell<Option<Isa>> = const { std::cell::Cell::new(None) });

impl Isa {
    #[inline]
    pub fn current() -> Self {
        #[cfg(test)]
        if let Some(forced) = FORCED.get() {
            return forced;
        }
        *CHOSEN
    }

    fn available() -> impl Iterator<Item = Self> {
        [
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V4::try_new().map(Self::Avx512),
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V3::try_new().map(Self::Avx2),
            #[cfg(target_arch = "aarch64")]
            pulp::aarch64::Neon::try_new().map(Self::Neon),
            #[cfg(target_arch = "wasm32")]
            pulp::wasm::Simd128::try_new().map(Self::Simd128),
            Some(Self::Scalar),
        ]
        .into_iter()
        .flatten()
    }

    fn requested() -> Option<String> {
        std::env::var("NOGGIN_KERNEL").ok().filter(|name| !name.trim().is_empty())
    }

    /// Fails if `NOGGIN_KERNEL` names no instruction set, and so has no effect.
    pub fn check_request() -> crate::Result<()> {
        match Self::requested().filter(|name| rank(name).is_none()) {
            Some(name) => crate::bail!("got {name:?}; use one of {}", NAMES.join(", ")),
            None => Ok(()),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => "neon",
            #[cfg(target_arch = "wasm32")]
            Self::Simd128(_) => "simd128",
            Self::Scalar => "scalar",
            #[cfg(test)]
            Self::Emulated512 => "emulated",
        }
    }

    /// Worker threads would not follow `on_each`.
    #[cfg(test)]
    pub fn is_forced() -> bool {
        FORCED.get().is_some()
    }

    /// Runs `test` once on each path of this machine.
    #[cfg(test)]
    pub fn on_each(mut test: impl FnMut()) {
        for isa in Self::available().chain([Self::Emulated512]) {
            FORCED.set(Some(isa));
            test();
        }
        FORCED.set(None);
    }
}

#[inline(always)]
pub(super) fn dispatch<Op: WithSimd>(op: Op) -> Op::Output {
    match Isa::current() {
        #[cfg(target_arch = "x86_64")]
        Isa::Avx512(simd) => Simd::vectorize(simd, op),
        #[cfg(target_arch = "x86_64")]
        Isa::Avx2(simd) => Simd::vectorize(simd, op),
        #[cfg(target_arch = "aarch64")]
        Isa::Neon(simd) => Simd::vectorize(simd, op),
        #[cfg(target_arch = "wasm32")]
        Isa::Simd128(simd) => Simd::vectorize(simd, op),
        Isa::Scalar => Simd::vectorize(pulp::Scalar, op),
        #[cfg(test)]
        Isa::Emulated512 => Simd::vectorize(pulp::Scalar512b, op),
    }
}

/// Whether `S` is one of the processor's own instruction sets, and not plain Rust.
#[inline(always)]
pub(super) fn is_hardware<S: Simd>() -> bool {
    #[cfg(test)]
    if std::any::TypeId::of::<S>() == std::any::TypeId::of::<pulp::Scalar512b>() {
        return false;
    }
    S::F32_LANES > 1
}

/// The instructions that a loop is being compiled with.
#[derive(Clone, Copy)]
pub struct Arithmetic {
    pub(super) can_fuse: bool,
    /// With AVX-512, a square root keeps the divider busy for as long as 40 multiply-adds take.
    has_slow_roots: bool,
}

impl Arithmetic {
    pub const PLAIN: Self = Self { can_fuse: false, has_slow_roots: false };

    /// `a * b + c`, as one instruction if there is one.
    #[inline(always)]
    pub fn multiply_add<T: num_traits::Float>(self, a: T, b: T, c: T) -> T {
        if self.can_fuse { a.mul_add(b, c) } else { a * b + c }
    }

    /// The square root, to within two units in the last place, of what is neither zero nor denormal.
    #[inline(always)]
    pub fn root<T: Real>(self, x: T) -> T {
        match self.has_slow_roots {
            true => T::from_f64(super::math::root(self, x.as_f64() as f32).into()),
            false => x.sqrt(),
        }
    }
}

/// Compiles `work` for each instruction set, so that its plain loops become SIMD, and runs the
/// current one. It and all that it calls must be `#[inline(always)]`. Only f32 is worth the copies.
#[inline(always)]
pub fn vectorized_with<T: Element, R>(work: impl FnOnce(Arithmetic) -> R) -> R {
    struct Work<F>(F);
    impl<R, F: FnOnce(Arithmetic) -> R> WithSimd for Work<F> {
        type Output = R;

        #[inline(always)]
        fn with_simd<S: Simd>(self, _: S) -> R {
            (self.0)(Arithmetic {
                // WebAssembly has no such instruction, and would call a slow routine.
                can_fuse: is_hardware::<S>() && !cfg!(target_arch = "wasm32"),
                has_slow_roots: S::F32_LANES == 16,
            })
        }
    }
    match const { matches!(T::DTYPE, super::DType::Float32) } {
        true => dispatch(Work(work)),
        false => work(Arithmetic::PLAIN),
    }
}

#[inline(always)]
pub fn vectorized<T: Element, R>(work: impl FnOnce() -> R) -> R {
    vectorized_with::<T, R>(
        #[inline(always)]
        |_| work(),
    )
}

#[inline]
pub fn update<T: Element>(values: &mut [T], map: impl Fn(T) -> T) {
    vectorized::<T, _>(
        #[inline(always)]
        move || {
            for value in values {
                *value = map(*value);
            }
        },
    );
}

#[inline]
pub fn update_with<T: Element>(values: &mut [T], others: &[T], map: impl Fn(T, T) -> T) {
    vectorized::<T, _>(
        #[inline(always)]
        move || {
            for (value, other) in values.iter_mut().zip(others) {
                *value = map(*value, *other);
            }
        },
    );
}

#[inline]
pub fn zip_into<T: Element, Out>([a, b]: [&[T]; 2], out: &mut [Out], map: impl Fn(T, T) -> Out) {
    vectorized::<T, _>(
        #[inline(always)]
        move || {
            for ((out, a), b) in out.iter_mut().zip(a).zip(b) {
                *out = map(*a, *b);
            }
        },
    );
}
