use godot::classes::Os;
use godot::global::Error as Code;
use godot::prelude::*;
use noggin_core::device::{self, Choice, Gpu, Kind};
use noggin_core::formats::tensors;
use noggin_core::kernels::Isa;
use noggin_core::{ensure, random, threads};

use crate::report::{self, Fallback, attempt, attempt_code};
use crate::tensor::Tensor;
use crate::{convert, files, script};

/// Settings and tools that concern all of Noggin.
///
/// ```gdscript
/// Noggin.seed(1)
/// print(Noggin.version(), " on ", Noggin.kernel())
/// ```
#[derive(GodotClass)]
#[class(tool, init)]
pub struct Noggin {}

#[godot_api]
impl Noggin {
    /// Seeds Noggin's random numbers. With the same seed, every run gets the same numbers, however
    /// many threads it uses.
    #[func]
    fn seed(seed: i64) {
        random::seed(seed as u64);
    }

    /// Sets how many threads one large call may use, including the thread that makes the call.
    /// Small calls always use one thread. Results do not depend on the count.
    #[func]
    fn set_threads(count: i64) {
        attempt("Noggin.set_threads", || threads::allow(count));
    }

    /// Returns how many threads one call may use. At first that is one less than there are cores.
    #[func]
    fn get_threads() -> i64 {
        threads::allowed() as i64
    }

    /// Returns the processor's instruction set that Noggin computes with: `avx512`, `avx2`, `neon`,
    /// `simd128` in a browser, or `scalar`. It picks the fastest, unless the environment variable `NOGGIN_KERNEL` names
    /// another.
    #[func]
    fn kernel() -> GString {
        Isa::current().name().into()
    }

    /// Returns `"cpu"`, and then `"gpu:0"` and so on for each GPU, the best first. Noggin touches no
    /// GPU until you call this or name one.
    #[func]
    fn devices() -> PackedStringArray {
        let gpus = (0..device::adapters().len()).map(|index| Choice::Gpu(Some(index)));
        [Choice::Cpu].into_iter().chain(gpus).map(|it| GString::from(&it.to_string())).collect()
    }

    /// Describes a device by its `name` and its `kind`: `cpu`, `discrete`, `integrated`, `other`, or
    /// `software` for a program that imitates a GPU. The CPU also has its `kernel` and `threads`.
    ///
    /// A GPU has its `backend` and `driver`, the `max_tensor_bytes`, and whether it `has_int64` and
    /// `has_float64`. It also has the `memory_bytes` that Noggin holds on it, and counts of the
    /// `dispatches` (kernels run), `submissions` and `reads` so far.
    #[func]
    fn device_info(name: GString) -> VarDictionary {
        attempt("Noggin.device_info", || {
            let choice = Choice::named(&name.to_string())?;
            ensure!(choice != Choice::Auto, "\"auto\" is no device; use a name from devices()");
            let (Choice::Gpu(index), Some(info)) = (choice, choice.info()?) else {
                let (name, kernel) = (Os::singleton().get_processor_name(), Self::kernel());
                return Ok(vdict! {
                    "name" => &name, "kind" => "cpu", "kernel" => &kernel, "threads" => Self::get_threads(),
                });
            };
            let counts = Gpu::open(index.unwrap_or(0))?.counts();
            let kind = match info.kind {
                Kind::Discrete => "discrete",
                Kind::Integrated => "integrated",
                Kind::Other => "other",
                Kind::Software => "software",
            };
            Ok(vdict! {
                "name" => info.name.as_str(), "kind" => kind, "backend" => info.backend,
                "driver" => info.driver.as_str(), "max_tensor_bytes" => info.max_buffer_bytes as i64,
                "has_int64" => info.has_int64, "has_float64" => info.has_float64,
                "memory_bytes" => counts.bytes as i64, "dispatches" => counts.dispatches as i64,
                "submissions" => counts.submissions as i64, "reads" => counts.reads as i64,
            })
        })
    }

    /// Returns Noggin's version, such as `1.2.0`.
    #[func]
    fn version() -> GString {
        env!("CARGO_PKG_VERSION").into()
    }

    /// Returns the latest error that Noggin logged on this thread, or an empty string, and clears it.
    #[func]
    fn last_error() -> GString {
        GString::from(&report::take_last_error())
    }

    /// Calls `callable` and returns its result. During the call, this thread records nothing for
    /// [method Tensor.backward], which saves time and memory.
    #[func]
    fn no_grad(callable: Variant) -> Variant {
        let call = || script::call_callable(&convert::callable(&callable)?, &[]);
        noggin_core::tensor::no_grad(call).unwrap_or_else(|error| {
            report::log("Noggin.no_grad", &error);
            Gd::<Tensor>::fallback().to_variant()
        })
    }

    /// Saves a dictionary of names to tensors as a `.safetensors` file, which PyTorch can read.
    #[func]
    fn save_tensors(path: GString, tensors: Variant) -> Code {
        attempt_code("Noggin.save_tensors", || {
            let tensors = convert::named_tensors(&tensors)?;
            files::save(&path, &["safetensors"], |_| tensors::encode(&tensors, None))
        })
    }

    /// Reads any `.safetensors` file into a dictionary of names to tensors. Each has the dtype
    /// that it was saved with, and is on the CPU.
    #[func]
    fn load_tensors(path: GString) -> VarDictionary {
        attempt("Noggin.load_tensors", || {
            files::load(&path, &["safetensors"], |_, bytes| {
                let (mut tensors, metadata) = tensors::decode(bytes)?;
                // PyTorch stores tied weights once, and notes there which key each other key repeats.
                for (key, stored_key) in metadata {
                    if let Some(tensor) = tensors.get(&stored_key).cloned() {
                        tensors.entry(key).or_insert(tensor);
                    }
                }
                Ok(convert::dictionary(tensors))
            })
        })
    }
}
