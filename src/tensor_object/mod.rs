//! The `Tensor` class and its properties. Its other methods are in `tensor`, since they need
//! `convert`, which needs this.

mod history;

use godot::prelude::*;
pub use history::{History, Layers, Passed};
use noggin_core::tensor::{Expression, no_grad};
use noggin_core::{DType, Device, Error, Result, Tensor as Value, Variable, error};
use parking_lot::Mutex;

use crate::properties::{secondary_accessors, shared_setters};
use crate::report::{Invalid, attempt};

fn dtype_code(dtype: DType) -> i64 {
    DType::ALL.iter().take_while(|known| **known != dtype).count() as i64
}

pub fn sizes_of(value: &Value) -> Array<i64> {
    value.shape().iter().map(|size| *size as i64).collect::<Array<_>>().into_read_only()
}

/// An array of numbers with any number of axes, which can record how it was computed.
///
/// In a method such as [method add], the other side may be a tensor or a number. If the shapes
/// differ, the smaller is repeated to fit, as in NumPy. If the dtypes differ, the result has the
/// wider one, as in PyTorch. A negative axis counts from the last. A mistake logs one error and
/// gives an invalid tensor (see [method is_valid]). Later calls on that tensor give invalid tensors
/// too, and log nothing more.
///
/// ```gdscript
/// var a := Tensor.create([[1, 2], [3, 4]]).with_grad()
/// a.matmul(a).backward()
/// print(a.grad)  # Tensor(values=[[7.0, 11.0], [9.0, 13.0]])
/// ```
#[derive(GodotClass)]
#[class(tool)]
pub struct Tensor {
    /// The size of each axis.
    #[var(get = get_sizes, no_set)]
    shape: PhantomVar<Array<i64>>,
    /// The type of its numbers: [constant FLOAT32] or another of this class's constants.
    #[var(get, no_set)]
    dtype: PhantomVar<i64>,
    /// Where its values are: `"cpu"`, or a GPU such as `"gpu:0"`. See [method to].
    #[var(get, no_set)]
    device: PhantomVar<GString>,
    /// All values in one list, row by row. Reading `values[i]` in a loop is cheap. Writing to it
    /// copies all the values, so prefer [method set_at].
    #[var(get, set = values)]
    values: PhantomVar<PackedFloat32Array>,
    /// Whether [method backward] finds a gradient for this tensor, or passes one through it.
    #[var(get, set = requires_grad)]
    requires_grad: PhantomVar<bool>,
    /// The gradient: how much the result of a calculation would grow if each value grew. Each
    /// [method backward] adds to it, until [method zero_grad]. It is invalid before the first one.
    #[var(get, set = grad)]
    grad: PhantomVar<Option<Gd<Tensor>>>,
    /// The name of the operation that made this tensor, or an empty string if none was recorded.
    #[var(get, no_set)]
    grad_fn: PhantomVar<GString>,
    /// The layers and the loss that this tensor went through, oldest first, as in G-Mind.
    #[var(get, set = grad_funcs)]
    grad_funcs: PhantomVar<VarArray>,

    /// `None` if invalid or lazy.
    pub variable: Option<Variable>,
    pub expression: Option<Expression>,
    /// `values`, and the variable's version that they are of.
    pub flat: Mutex<Option<(u64, PackedFloat32Array)>>,
    pub history: Mutex<History>,
}

shared_setters!(Tensor { requires_grad: bool, grad: Option<Gd<Tensor>> });
secondary_accessors!(Tensor { values: PackedFloat32Array, grad_funcs: VarArray });

impl Invalid for Tensor {
    fn invalid() -> Gd<Self> {
        Gd::from_object(Self::holding(None, History::default()))
    }
}

impl Tensor {
    fn holding(variable: Option<Variable>, history: History) -> Self {
        Self {
            shape: PhantomVar::default(),
            dtype: PhantomVar::default(),
            device: PhantomVar::default(),
            values: PhantomVar::default(),
            requires_grad: PhantomVar::default(),
            grad: PhantomVar::default(),
            grad_fn: PhantomVar::default(),
            grad_funcs: PhantomVar::default(),
            variable,
            expression: None,
            flat: Mutex::default(),
            history: history.into(),
        }
    }

    pub fn wrap(value: impl Into<Variable>) -> Gd<Self> {
        Self::wrap_with_history(value.into(), History::default())
    }

    pub fn wrap_with_history(variable: Variable, history: History) -> Gd<Self> {
        Gd::from_object(Self::holding(Some(variable), history))
    }

    pub fn wrap_lazy(expression: Expression) -> Gd<Self> {
        Gd::from_object(Self {
            expression: Some(expression),
            ..Self::holding(None, History::default())
        })
    }

    #[inline]
    pub fn variable(&self) -> Result<&Variable> {
        self.variable.as_ref().ok_or_else(|| match self.expression {
            Some(_) => {
                error!("the tensor is lazy, and holds no values; use the result of its eval()")
            }
            None => Error::reported(),
        })
    }

    /// The value, with its history. A lazy tensor is computed.
    #[inline]
    pub fn operand(&self) -> Result<Value> {
        match &self.expression {
            Some(expression) => expression.evaluate(),
            None => Ok(self.variable()?.get()),
        }
    }

    pub fn value(&self) -> Result<Value> {
        no_grad(|| self.operand()).map(|value| value.detach())
    }

    /// Lends a tensor with its shape, dtype and device, which may have no values.
    #[inline]
    pub fn describe<R>(&self, look: impl FnOnce(&Value) -> R) -> Result<R> {
        match &self.expression {
            Some(expression) => Ok(look(&expression.outline()?)),
            None => Ok(self.variable()?.inspect(look)),
        }
    }
}

#[godot_api]
impl IRefCounted for Tensor {
    fn init(_base: Base<RefCounted>) -> Self {
        Self::holding(
            Value::zeros(&[0], DType::Float32).ok().map(Variable::from),
            History::default(),
        )
    }

    fn to_string(&self) -> GString {
        match self.value().and_then(|value| value.to(&Device::Cpu)) {
            Ok(value) => GString::from(&format!("Tensor(values={value})")),
            Err(_) => "Tensor(invalid)".into(),
        }
    }
}

#[godot_api]
impl Tensor {
    /// 32-bit floats: the default, and the only type that layers use.
    #[constant]
    const FLOAT32: i64 = 0;
    /// 64-bit floats.
    #[constant]
    const FLOAT64: i64 = 1;
    /// 64-bit integers.
    #[constant]
    const INT64: i64 = 2;
    /// True or false.
    #[constant]
    const BOOL: i64 = 3;
    /// Integers from 0 to 255. Like all integers, they wrap around past their ends.
    #[constant]
    const UINT8: i64 = 4;
    /// Integers from -128 to 127.
    #[constant]
    const INT8: i64 = 5;
    /// Integers from 0 to 65,535.
    #[constant]
    const UINT16: i64 = 6;
    /// Integers from -32,768 to 32,767.
    #[constant]
    const INT16: i64 = 7;
    /// 32-bit integers without a sign.
    #[constant]
    const UINT32: i64 = 8;
    /// 32-bit integers.
    #[constant]
    const INT32: i64 = 9;
    /// 64-bit integers without a sign. As a GDScript `int`, those from 2^63 on are negative.
    #[constant]
    const UINT64: i64 = 10;
    /// 16-bit floats, with three digits and up to 65,504.
    #[constant]
    const FLOAT16: i64 = 11;
    /// 16-bit floats, with two digits and the range of [constant FLOAT32].
    #[constant]
    const BFLOAT16: i64 = 12;
    /// Complex numbers of two 32-bit floats. See [method complex].
    #[constant]
    const COMPLEX64: i64 = 13;
    /// Complex numbers of two 64-bit floats.
    #[constant]
    const COMPLEX128: i64 = 14;

    /// Returns false for the result of a call that failed, and for all that is computed from one.
    #[func]
    fn is_valid(&self) -> bool {
        self.variable.is_some() || self.expression.is_some()
    }

    #[func]
    fn get_sizes(&self) -> Array<i64> {
        attempt("Tensor.shape", || self.describe(sizes_of))
    }

    #[func]
    fn get_dtype(&self) -> i64 {
        attempt("Tensor.dtype", || self.describe(Value::dtype).map(dtype_code))
    }

    #[func]
    fn get_device(&self) -> GString {
        attempt("Tensor.device", || self.describe(|own| GString::from(&own.device().to_string())))
    }

    #[func]
    fn get_requires_grad(&self) -> bool {
        self.variable.as_ref().is_some_and(Variable::requires_grad)
    }

    #[func]
    fn set_requires_grad(&self, required: bool) {
        attempt("Tensor.requires_grad", || self.variable()?.set_requires_grad(required));
    }

    #[func]
    fn get_grad(&self) -> Option<Gd<Self>> {
        Some(attempt("Tensor.grad", || {
            self.variable()?.grad()?.map(Self::wrap).ok_or_else(Error::reported)
        }))
    }

    #[func]
    fn set_grad(&self, grad: Option<Gd<Self>>) {
        attempt("Tensor.grad", || match grad {
            Some(grad) => self.variable()?.set_grad(&grad.bind().value()?),
            None => self.variable().map(Variable::zero_grad),
        });
    }

    #[func]
    fn get_grad_fn(&self) -> GString {
        self.variable
            .as_ref()
            .and_then(|own| own.inspect(Value::op_name))
            .unwrap_or_default()
            .into()
    }
}
