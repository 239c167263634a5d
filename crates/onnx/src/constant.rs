//! Weights and other constants, between a file's form and ours.

use noggin_core::kernels::Element;
use noggin_core::limits::check_room;
use noggin_core::tensor::element_count;
use noggin_core::{DType, Result, Tensor, bail, ensure, error};

use crate::proto::{TensorProto, element};

impl TensorProto {
    /// As `int64` if the tensor is, and otherwise as `float32`.
    pub fn of(name: &str, tensor: &Tensor) -> Result<Self> {
        check_room(3 * tensor.count() * tensor.dtype().bytes())?;
        let (data_type, bytes): (_, Vec<u8>) = match tensor.dtype() {
            DType::Int64 => {
                (element::INT64, tensor.to_vec()?.into_iter().flat_map(i64::to_le_bytes).collect())
            }
            _ => {
                (element::FLOAT, tensor.to_vec()?.into_iter().flat_map(f32::to_le_bytes).collect())
            }
        };
        let dims = tensor.shape().iter().map(|size| *size as i64).collect();
        Ok(Self { name: name.into(), dims, data_type, raw_data: bytes.into(), ..Self::default() })
    }

    /// Fails past the limits on a tensor's size.
    pub fn shape(&self) -> Result<Vec<usize>> {
        let sizes = self.dims.iter().map(|size| usize::try_from(*size));
        let shape = sizes.collect::<Result<Vec<_>, _>>();
        let shape = shape.map_err(|_| error!("its shape {:?} has a negative size", self.dims))?;
        element_count(&shape)?;
        Ok(shape)
    }

    /// Reads the two types that chains of layers use.
    pub fn to_tensor(&self) -> Result<Tensor> {
        match self.data_type {
            element::FLOAT => self.decode(&self.float_data, f32::from_le_bytes),
            element::INT64 => self.decode(&self.int64_data, i64::from_le_bytes),
            other => bail!("it holds {}", element::name(other)),
        }
    }

    fn decode<T: Element, const N: usize>(
        &self,
        listed: &[T],
        read: impl Fn([u8; N]) -> T,
    ) -> Result<Tensor> {
        let shape = self.shape()?;
        if self.raw_data.is_empty() {
            return Tensor::from_slice(listed, &shape);
        }
        let length = self.raw_data.len();
        ensure!(length == N * element_count(&shape)?, "{length} bytes do not make shape {shape:?}");
        let values = self.raw_data.as_chunks().0;
        Tensor::from_fn(&shape, |index| read(values[index]))
    }
}
