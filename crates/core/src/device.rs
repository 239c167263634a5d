//! The devices, by name, and the choice between them.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use noggin_gpu::Failure;
pub use noggin_gpu::{Counts, Gpu, Info, Kind, adapters, shut_down};

use crate::{DType, Error, Result, bail, error};

#[derive(Clone, Default)]
pub enum Device {
    #[default]
    Cpu,
    Gpu(Arc<Gpu>),
}

impl PartialEq for Device {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Cpu, Self::Cpu) => true,
            (Self::Gpu(own), Self::Gpu(theirs)) => Arc::ptr_eq(own, theirs),
            _ => false,
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu => Choice::Cpu,
            Self::Gpu(gpu) => Choice::Gpu(Some(gpu.index())),
        }
        .fmt(formatter)
    }
}

impl Device {
    pub fn named(name: &str) -> Result<Self> {
        match Choice::named(name)? {
            Choice::Auto => bail!("only a trainer can choose by \"auto\"; use \"cpu\" or \"gpu\""),
            choice => choice.open(|_| Ok(|| Ok(()))),
        }
    }

    #[inline]
    pub fn is_cpu(&self) -> bool {
        matches!(self, Self::Cpu)
    }

    pub fn holds(&self, dtype: DType) -> bool {
        let Self::Gpu(gpu) = self else { return true };
        match dtype.real() {
            DType::Int64 | DType::UInt64 => gpu.info().has_int64,
            DType::Float64 => gpu.info().has_float64,
            _ => true,
        }
    }

    /// `dtype`, or its 32-bit kin where this has no integers of 64 bits. For counts and positions.
    pub fn nearest(&self, dtype: DType) -> DType {
        if dtype == DType::Int64 && !self.holds(dtype) { DType::Int32 } else { dtype }
    }
}

/// A device as a setting names it. Making one touches no GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Choice {
    #[default]
    Cpu,
    /// The best, or the one with this number.
    Gpu(Option<usize>),
    Auto,
}

impl fmt::Display for Choice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu => formatter.write_str("cpu"),
            Self::Gpu(None) => formatter.write_str("gpu"),
            Self::Gpu(Some(index)) => write!(formatter, "gpu:{index}"),
            Self::Auto => formatter.write_str("auto"),
        }
    }
}

/// A GPU needs about this long to take a step's commands, however little they compute.
const TOO_BRIEF_FOR_A_GPU: Duration = Duration::from_millis(1);
/// A GPU also draws the game, so it must win clearly.
const LEAD_NEEDED: f64 = 1.25;

impl Choice {
    pub fn named(name: &str) -> Result<Self> {
        let plain = name.trim().to_lowercase();
        Ok(match (plain.as_str(), plain.strip_prefix("gpu:").map(str::parse)) {
            ("cpu", _) => Self::Cpu,
            ("gpu", _) => Self::Gpu(None),
            ("auto", _) => Self::Auto,
            (_, Some(Ok(index))) => Self::Gpu(Some(index)),
            _ => bail!(
                "got the device {name:?}; use \"cpu\", \"gpu\" or a name from Noggin.devices()"
            ),
        })
    }

    /// Describes the GPU that it names, without opening it.
    pub fn info(self) -> Result<Option<Info>> {
        let Self::Gpu(index) = self else { return Ok(None) };
        let all = adapters();
        match (all.get(index.unwrap_or(0)), all.len()) {
            (Some(info), _) => Ok(Some(info.clone())),
            (None, 0) => bail!("there is no GPU that Noggin can use here; use \"cpu\""),
            (None, count) => bail!("there is no {self}; the last GPU is gpu:{}", count - 1),
        }
    }

    /// For `Auto`, `trial` sets up a step of the work on a device, which must wait for its result.
    pub fn open<Step>(self, trial: impl Fn(&Device) -> Result<Step>) -> Result<Device>
    where
        Step: FnMut() -> Result<()>,
    {
        let open = |index| Ok(Device::Gpu(Gpu::open(index)?));
        match self {
            Self::Cpu => Ok(Device::Cpu),
            Self::Gpu(index) => self.info().and_then(|_| open(index.unwrap_or(0))),
            Self::Auto => {
                let is_real = || adapters().first().is_some_and(|best| best.kind != Kind::Software);
                let candidate = || is_real().then(|| open(0).ok()).flatten();
                Ok(faster(candidate, |device| least_time(trial(device)?)))
            }
        }
    }
}

/// The first run warms caches and compiles kernels, so it counts only if it is the fastest.
fn least_time(mut step: impl FnMut() -> Result<()>) -> Result<Duration> {
    (0..3).try_fold(Duration::MAX, |least, _| {
        let start = Instant::now();
        step().map(|()| least.min(start.elapsed()))
    })
}

/// Work that fails here is left to the CPU, which reports the cause.
fn faster(
    candidate: impl FnOnce() -> Option<Device>,
    time: impl Fn(&Device) -> Result<Duration>,
) -> Device {
    let on_cpu = time(&Device::Cpu).ok().filter(|time| *time > TOO_BRIEF_FOR_A_GPU);
    let wins = |gpu: &Device| time(gpu).is_ok_and(|time| Some(time.mul_f64(LEAD_NEEDED)) < on_cpu);
    on_cpu.and_then(|_| candidate()).filter(wins).unwrap_or_default()
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let megabytes = |bytes: u64| bytes.div_ceil(1 << 20);
        match failure {
            Failure::Lost(None) => Self::reported(),
            Failure::Lost(Some(cause)) => error!(
                "the GPU was lost, and with it every tensor on it; load your last save ({cause})"
            ),
            Failure::Full(bytes) => error!(
                "the GPU has no room for {} MB more; use a smaller batch, or the CPU",
                megabytes(bytes)
            ),
            Failure::TooLarge([bytes, most]) => error!(
                "a tensor of {} MB is past this GPU's limit of {} MB; use a smaller batch, or the CPU",
                megabytes(bytes),
                megabytes(most)
            ),
            Failure::Refused(cause) => error!("the GPU cannot do this: {cause}"),
        }
    }
}

/// The best GPU or lavapipe. Without either, it says that the test is skipped.
#[doc(hidden)]
pub fn for_tests() -> Option<Device> {
    let found = Device::named("gpu").ok();
    found.or_else(|| {
        // Unlike `eprintln`, this is not held back by the test harness.
        let _ = std::io::Write::write_all(&mut std::io::stderr(), b"skipped: there is no GPU\n");
        None
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_as_people_type_them() {
        assert_eq!(Choice::named(" GPU:1\n").unwrap(), Choice::Gpu(Some(1)));
        for wrong in ["", "cuda", "gpu:", "gpu:-1", "gpu0"] {
            assert!(Choice::named(wrong).is_err(), "{wrong}");
        }
    }

    #[test]
    fn auto_takes_a_gpu_only_where_it_is_clearly_faster() {
        let Some(gpu) = for_tests() else { return };
        let picks_gpu = |[on_cpu, on_gpu]: [Option<u64>; 2]| {
            let time = |device: &Device| {
                let micros = if device.is_cpu() { on_cpu } else { on_gpu };
                micros.map(Duration::from_micros).ok_or_else(Error::reported)
            };
            !faster(|| Some(gpu.clone()), time).is_cpu()
        };
        assert!(picks_gpu([Some(9000), Some(2000)]));
        assert!(!picks_gpu([Some(9000), Some(8000)]));
        assert!(!picks_gpu([Some(9000), None]));
        let brief = |_: &Device| Ok(Duration::from_micros(300));
        assert!(faster(|| unreachable!("no GPU is opened for brief work"), brief).is_cpu());
    }
}
