//! Methods that read and set a model's weights.

use std::collections::HashSet;

use godot::global::Error as Code;
use godot::prelude::*;
use noggin_core::{Device, Result};

use super::Sequential;
use super::members::parameters_of;
use crate::convert;
use crate::report::{attempt, attempt_code};
use crate::tensor::Tensor;

impl Sequential {
    pub(super) fn parameter_objects(&self) -> Result<Array<Gd<Tensor>>> {
        self.module()?.check_size()?;
        let (mut parameters, mut seen) = (Array::new(), HashSet::new());
        for layer in self.objects().iter() {
            for parameter in parameters_of(layer)? {
                if seen.insert(parameter.bind().variable()?.id()) {
                    parameters.push(&parameter);
                }
            }
        }
        Ok(parameters.into_read_only())
    }
}

#[godot_api(secondary)]
impl Sequential {
    /// Returns the tensors that training changes, layer by layer. They are not copies: editing one
    /// changes the model.
    #[func]
    fn parameters(&self) -> Array<Gd<Tensor>> {
        self.attempt("Sequential.parameters", || self.parameter_objects())
    }

    /// Moves the weights to `device`, named as for [method Tensor.to], and returns this model. Its
    /// optimizers follow. [method forward] then takes tensors on that device; [method predict],
    /// [ModelTrainer] and saving work as before. If the call fails, the model stays where it was.
    #[func(gd_self)]
    fn to(this: Gd<Self>, device: GString) -> Gd<Self> {
        attempt("Sequential.to", || {
            let module = this.bind().module()?.clone();
            module.move_to(&Device::named(&device.to_string())?).map(|()| this)
        })
    }

    /// Returns where the weights are: `"cpu"`, or a GPU such as `"gpu:0"`.
    #[func]
    fn get_device(&self) -> GString {
        self.attempt("Sequential.get_device", || {
            Ok(GString::from(&self.module()?.device()?.to_string()))
        })
    }

    /// Returns copies of the model's tensors by name. The names and shapes are those that PyTorch
    /// uses for the same layers.
    #[func]
    fn state_dict(&self) -> VarDictionary {
        self.attempt("Sequential.state_dict", || {
            self.module()?.state_dict().map(convert::dictionary)
        })
    }

    /// Takes the values in a dictionary like [method state_dict]'s. If a key or a shape does not
    /// fit, nothing changes.
    ///
    /// It also takes what PyTorch saves for the same layers. A missing bias becomes zeros, and
    /// `module.` and `_orig_mod.` in a key are ignored. A BatchNorm is merged into the layer before
    /// it, unless the model has a [BatchNorm] or a [StandardScaler] in its place.
    #[func]
    fn load_state_dict(&self, state: Variant) -> Code {
        attempt_code("Sequential.load_state_dict", || {
            let (model, state) = (self.module()?, convert::named_tensors(&state)?);
            model.load_state_dict(&super::pytorch::adapted(model, state)?)
        })
    }

    /// Returns all of [method parameters] in one array, each tensor row by row.
    #[func]
    fn get_flat_parameters(&self) -> PackedFloat32Array {
        self.attempt("Sequential.get_flat_parameters", || {
            convert::packed_copy(&self.module()?.flat_parameters()?)
        })
    }

    /// Sets all weights from one array, in the order of [method get_flat_parameters].
    #[func]
    fn set_flat_parameters(&self, values: Variant) {
        self.attempt("Sequential.set_flat_parameters", || {
            convert::with_floats(&values, |values| self.module()?.set_flat_parameters(values))
        });
    }
}
