//! The `Sequential` class: its list of layers and the ways through them.

mod copying;
mod editing;
mod members;
mod notes;
mod pending;
mod pytorch;
mod residual;
mod saving;
mod scripted;
mod sequences;
mod weights;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use godot::prelude::*;
use members::Wrapper;
pub use members::module_of;
use noggin_core::nn::{Module, Spec};
use noggin_core::{Error, Result};
use notes::Notes;
use parking_lot::{Mutex, RwLock};
pub use residual::list_of;
use scripted::has_made_script_layers;

use crate::convert::{self, Optional};
use crate::properties::shared_setters;
use crate::report::{Fallback, Invalid, attempt};
use crate::script::{KeptAlive, Shared};
use crate::table::TableEncoder;
use crate::tensor::{Layers, Passed, Tensor, forward_with_history};

/// A model: layers that are applied one after another.
///
/// Use [method forward] to train it, and [method predict] to run it in the game.
///
/// ```gdscript
/// var model := Sequential.create([Dense.create(2, 16), Relu.new(), Dense.create(16, 1)])
/// var optimizer := Adam.create(model.parameters(), 0.01)
/// var x := Tensor.create([[0, 0], [0, 1], [1, 0], [1, 1]])
/// var y := Tensor.create([[0], [1], [1], [0]])
/// for step in 300:
///     optimizer.zero_grad()
///     MSELoss.new().forward(model.forward(x), y).backward()
///     optimizer.step()
/// print(model.predict([1, 0]))
/// ```
#[derive(GodotClass)]
#[class(tool, base = Resource)]
pub struct Sequential {
    /// A read-only copy of the list of layers. Assign it whole, or use [method add_layer],
    /// [method set_layer] and [method remove_layer].
    #[var(get, set = layers, usage_flags = [STORAGE, EDITOR])]
    layers: PhantomVar<VarArray>,
    /// Set this to false to turn off the model's [Dropout] layers in [method forward], and to have its
    /// [BatchNorm] layers use their running mean and variance.
    #[var(get, set = training, usage_flags = [STORAGE, EDITOR])]
    training: PhantomVar<bool>,
    /// Your own values, which are saved and copied with the model: numbers, strings, bools, null,
    /// packed arrays, and Arrays and Dictionaries of those.
    #[var(get, set = user_data, usage_flags = [STORAGE, EDITOR])]
    user_data: PhantomVar<VarDictionary>,
    /// The [TableEncoder] that made the model's training data, or `null`. It is saved and copied with
    /// the model, so that the game can encode a row exactly as training did.
    #[var(get, set = encoder, usage_flags = [STORAGE, EDITOR], hint = RESOURCE_TYPE, hint_string = "TableEncoder")]
    encoder: PhantomVar<Option<Gd<TableEncoder>>>,
    /// Always false. Godot assigns it as it duplicates a model, which makes the copy take weights of
    /// its own.
    #[var(get, set = copy_marker, usage_flags = [STORAGE, INTERNAL])]
    copy_marker: PhantomVar<bool>,

    module: Module,
    /// Mirrors the module's list; both change under this lock.
    objects: RwLock<Layers>,
    notes: Mutex<Notes>,
    valid: AtomicBool,
    base: Base<Resource>,
}

shared_setters!(Sequential {
    layers: VarArray,
    training: bool,
    user_data: VarDictionary,
    encoder: Option<Gd<TableEncoder>>,
    copy_marker: bool
});

impl Invalid for Sequential {
    fn invalid() -> Gd<Self> {
        let model = Self::new_gd();
        model.bind().valid.store(false, Relaxed);
        model
    }
}

impl Sequential {
    fn holding(module: Module, objects: Layers, base: Base<Resource>) -> Self {
        Self {
            layers: PhantomVar::default(),
            training: PhantomVar::default(),
            user_data: PhantomVar::default(),
            encoder: PhantomVar::default(),
            copy_marker: PhantomVar::default(),
            module,
            objects: objects.into(),
            notes: Mutex::default(),
            valid: true.into(),
            base,
        }
    }

    pub fn wrap(module: Module) -> Gd<Self> {
        Self::wrap_with(module, &mut Wrapper::default())
    }

    pub fn wrap_with(module: Module, wrapper: &mut Wrapper) -> Gd<Self> {
        let objects = module.layers().iter().map(|layer| Shared(wrapper.wrap(layer))).collect();
        Gd::from_init_fn(|base| Self::holding(module, objects, base))
    }

    #[inline]
    pub fn module(&self) -> Result<&Module> {
        if self.valid.load(Relaxed) { Ok(&self.module) } else { Err(Error::reported()) }
    }

    /// `attempt`, for a method that may call script layers.
    #[inline]
    pub fn attempt<T: Fallback>(&self, call: &str, body: impl FnOnce() -> Result<T>) -> T {
        let _alive = has_made_script_layers().then(|| KeptAlive(self.to_gd().upcast()));
        attempt(call, body)
    }

    pub fn objects(&self) -> Layers {
        self.objects.read().clone()
    }

    #[inline]
    fn predict_rows(&self, inputs: &Variant, rows: Option<usize>) -> Result<PackedFloat32Array> {
        let _timer = crate::debugger::time_inference(rows.unwrap_or(1));
        let (module, mut results) = (self.module()?, PackedFloat32Array::new());
        if inputs.get_type() != VariantType::PACKED_FLOAT32_ARRAY && module.pools_sequences()? {
            return sequences::predict(module, inputs, rows);
        }
        let rows = rows.unwrap_or(1);
        convert::with_floats(inputs, |inputs| {
            module.predict(inputs, rows, |count| convert::resized(&mut results, count))
        })?;
        Ok(results)
    }
}

impl Drop for Sequential {
    /// Editing inner models can nest them past the limit, and each owns the next.
    fn drop(&mut self) {
        noggin_core::deep_drop((
            std::mem::take(&mut self.module),
            std::mem::take(self.objects.get_mut()),
        ));
    }
}

#[godot_api]
impl IResource for Sequential {
    fn init(base: Base<Resource>) -> Self {
        Self::holding(Module::default(), Layers::default(), base)
    }

    fn to_string(&self) -> GString {
        GString::from(
            &self.module().map_or_else(|_| "Sequential(invalid)".into(), Module::to_string),
        )
    }
}

#[godot_api]
impl Sequential {
    /// Makes a model of these layers: Noggin's own, other Sequentials, or any script object with
    /// `forward(x: Tensor) -> Tensor`. A script that has weights also needs `parameters()`.
    #[func]
    fn create(#[opt(default = Optional::empty_list())] layers: Optional) -> Gd<Self> {
        attempt("Sequential.create", || {
            let model = Self::new_gd();
            model.bind().replace_layers(&layers.0)?;
            Ok(model)
        })
    }

    /// Makes [Dense] layers of these sizes, from the input's to the output's, with `activation`
    /// between them: `relu`, `tanh`, `sigmoid`, `leaky_relu`, `elu`, `gelu` or `silu`.
    #[func]
    fn mlp(sizes: Variant, #[opt(default = "relu")] activation: GString) -> Gd<Self> {
        attempt("Sequential.mlp", || {
            let activation = Spec::activation_named(&activation.to_string())?;
            Module::mlp(&convert::counts("sizes", &sizes)?, &activation).map(Self::wrap)
        })
    }

    /// Returns false if the call that made this model failed.
    #[func]
    fn is_valid(&self) -> bool {
        self.module().is_ok()
    }

    /// Returns the output for a [Tensor], with or without a batch axis, and records the steps that
    /// [method Tensor.backward] needs. A model with a [SequencePool] also takes an Array of
    /// sequences of uneven length.
    #[func]
    fn forward(&self, x: Variant) -> Gd<Tensor> {
        self.attempt("Sequential.forward", || {
            let module = self.module()?;
            if x.get_type() == VariantType::ARRAY && module.pools_sequences()? {
                return sequences::forward(module, &x).map(Tensor::wrap);
            }
            forward_with_history(module, &x, || Passed::Layers(self.objects()))
        })
    }

    /// Returns the output for one sample, given as a flat array. This is the fast call for play: it
    /// records nothing for training, [Dropout] is off, and many threads may call it at once. A model
    /// with a [SequencePool] takes one sequence of any length, such as a [PackedVector2Array].
    #[func]
    fn predict(&self, input: Variant) -> PackedFloat32Array {
        self.attempt("Sequential.predict", || self.predict_rows(&input, None))
    }

    /// Like [method predict] for `rows` samples, one after another in one flat array. This is
    /// several times faster than a call for each. A model with a [SequencePool] also takes an Array
    /// of `rows` sequences.
    #[func]
    fn predict_batch(&self, inputs: Variant, rows: i64) -> PackedFloat32Array {
        self.attempt("Sequential.predict_batch", || {
            self.predict_rows(&inputs, Some(convert::count("rows", rows)?))
        })
    }

    /// Returns a table of the layers and their numbers of parameters.
    #[func]
    fn summary(&self) -> GString {
        self.attempt("Sequential.summary", || Ok(GString::from(&self.module()?.summary()?)))
    }

    /// Returns how many weights and biases the model has, which is the total in [method summary].
    #[func]
    fn parameter_count(&self) -> i64 {
        self.attempt("Sequential.parameter_count", || Ok(self.module()?.parameter_count()? as i64))
    }

    /// Returns true if any layer has 8-bit weights. See [method quantized].
    #[func]
    fn is_quantized(&self) -> bool {
        self.module.is_quantized()
    }

    #[func]
    fn get_layers(&self) -> VarArray {
        self.objects().iter().map(|layer| layer.to_variant()).collect::<VarArray>().into_read_only()
    }

    #[func]
    fn set_layers(&self, layers: Variant) {
        copying::forget_original();
        attempt("Sequential.layers", || self.replace_layers(&layers));
    }

    #[func]
    fn get_training(&self) -> bool {
        self.module.is_training()
    }

    #[func]
    fn set_training(&self, training: bool) {
        self.module.set_training(training);
    }

    #[func]
    pub fn get_user_data(&self) -> VarDictionary {
        self.notes.lock().user_data.clone()
    }

    #[func]
    fn set_user_data(&self, user_data: VarDictionary) {
        self.edit_notes(|notes| notes.user_data = user_data);
    }

    #[func]
    fn get_encoder(&self) -> Option<Gd<TableEncoder>> {
        self.notes.lock().encoder.clone()
    }

    #[func]
    fn set_encoder(&self, encoder: Option<Gd<TableEncoder>>) {
        self.edit_notes(|notes| notes.encoder = encoder);
    }

    /// Godot calls this as it duplicates the model.
    #[func]
    fn get_copy_marker(&self) -> bool {
        self.offer_as_original();
        false
    }

    /// Godot calls this on the duplicate.
    #[func]
    fn set_copy_marker(&self, _marker: bool) {
        self.attempt("Sequential.duplicate", || self.finish_duplicate());
    }
}
