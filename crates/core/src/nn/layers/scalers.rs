//! Layers that shift and divide each column by statistics of the data. `Scaling` measures those.

use super::prelude::*;
use crate::nn::{Body, Module, Spec};
use crate::{DType, Variable};

/// The first tensor is subtracted from the input, which is then divided by `spread`.
macro_rules! scaler {
    ($Name:ident, $names:expr) => {
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        pub struct $Name {
            /// 0 until it is fitted; 1 serves every column.
            pub features: usize,
        }

        impl Layer for $Name {
            fn family(&self) -> Family {
                Family::Scalers
            }

            fn describe(&self) -> String {
                format!("features={}", self.features)
            }

            fn slots(&self) -> Vec<Slot> {
                let slot = |(name, start)| {
                    Slot::new(name, &[self.features], Start::Constant(start))
                        .stored(Storage::Float64)
                };
                $names.into_iter().zip([0.0, 1.0]).map(slot).collect()
            }

            fn statistics(&self) -> usize {
                2
            }

            fn takes(&self) -> Takes {
                if self.features > 1 { Takes::Features(self.features) } else { Takes::Anything }
            }

            fn forward(&self, x: &Tensor, tensors: &[Tensor], _: Context) -> Result<Tensor> {
                let [offset, spread] = suited_to(x, &tensors[0], &Self::spread(tensors)?)?;
                x.sub(&offset)?.div(&spread)
            }

            fn export(&self, x: &str, onnx: &mut Export) -> Result<String> {
                export(x, &Self::spread(onnx.tensors)?, onnx)
            }
        }
    };
}

scaler!(MinMaxScaler, ["min", "max"]);
scaler!(StandardScaler, ["mean", "std"]);

impl MinMaxScaler {
    fn spread(tensors: &[Tensor]) -> Result<Tensor> {
        tensors[1].sub(&tensors[0])
    }
}

impl StandardScaler {
    fn spread(tensors: &[Tensor]) -> Result<Tensor> {
        Ok(tensors[1].clone())
    }
}

/// A constant column is divided by 1.
fn divisor(spread: &Tensor, dtype: DType) -> Result<Tensor> {
    ensure!(spread.count() > 0, "the scaler has seen no data; call fit first");
    let spread = spread.converted(dtype)?;
    spread.add(&spread.logical_not()?)
}

/// What to subtract from `x` and divide it by.
fn suited_to(x: &Tensor, offset: &Tensor, spread: &Tensor) -> Result<[Tensor; 2]> {
    let (features, dtype) = (offset.count(), x.dtype().or_float());
    let divisor = divisor(spread, dtype)?;
    if features > 1 {
        check_last_axis(x, features)?;
    }
    let shape: &[usize] = if features == 1 { &[] } else { &[features] };
    Ok([offset.converted(dtype)?.reshape(shape)?.beside(x)?, divisor.reshape(shape)?.beside(x)?])
}

fn export(x: &str, spread: &Tensor, onnx: &mut Export) -> Result<String> {
    let divisor = onnx.weights("spread", &divisor(spread, DType::Float32)?)?;
    let offset = onnx.weights("offset", &onnx.tensors[0])?;
    let centred = onnx.op("Sub", &[x, &offset]);
    Ok(onnx.op("Div", &[&centred, &divisor]))
}

impl Module {
    /// Undoes this scaler.
    pub fn unscale(&self, scaled: &Tensor) -> Result<Tensor> {
        let Body::Builtin { spec, tensors } = self.body() else { unreachable!("a scaler") };
        let tensors: Vec<_> = tensors.iter().map(Variable::value).collect();
        let spread = match spec {
            Spec::MinMaxScaler(_) => MinMaxScaler::spread(&tensors)?,
            _ => StandardScaler::spread(&tensors)?,
        };
        let [offset, spread] = suited_to(scaled, &tensors[0], &spread)?;
        scaled.mul(&spread)?.add(&offset)
    }
}
