//! Named tensors in the safetensors format.

use std::collections::{BTreeSet, HashMap};

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::limits::{MAX_FILE_BYTES, check_room};
use crate::nn::NamedTensors;
use crate::{DType, Result, Tensor, bail, ensure, error};

pub type Metadata = HashMap<String, String>;

/// The format has no type for `COMPLEX128`. Such a tensor is stored as F64 with a last axis of 2,
/// and its key is in the JSON list under this key of the metadata.
const PAIRS_KEY: &str = "noggin.complex128";

fn stored_as(dtype: DType) -> Dtype {
    match dtype {
        DType::Bool => Dtype::BOOL,
        DType::UInt8 => Dtype::U8,
        DType::Int8 => Dtype::I8,
        DType::UInt16 => Dtype::U16,
        DType::Int16 => Dtype::I16,
        DType::UInt32 => Dtype::U32,
        DType::Int32 => Dtype::I32,
        DType::UInt64 => Dtype::U64,
        DType::Int64 => Dtype::I64,
        DType::Float16 => Dtype::F16,
        DType::BFloat16 => Dtype::BF16,
        DType::Float32 => Dtype::F32,
        DType::Float64 | DType::Complex128 => Dtype::F64,
        DType::Complex64 => Dtype::C64,
    }
}

pub fn encode(tensors: &NamedTensors, metadata: Option<Metadata>) -> Result<Vec<u8>> {
    encode_with_bytes(tensors, &BTreeSet::new(), metadata)
}

/// The tensors under `byte_keys` hold whole numbers that fit the type I8, and are stored as that.
pub(super) fn encode_with_bytes(
    tensors: &NamedTensors,
    byte_keys: &BTreeSet<String>,
    mut metadata: Option<Metadata>,
) -> Result<Vec<u8>> {
    ensure!(!tensors.contains_key("__metadata__"), "the format reserves the key \"__metadata__\"");
    let size = |key, each: &Tensor| if byte_keys.contains(key) { 1 } else { each.dtype().bytes() };
    let bytes: u64 =
        tensors.iter().map(|(key, each)| (each.count() * size(key, each)) as u64).sum();
    ensure!(
        bytes <= MAX_FILE_BYTES,
        "it would have {bytes} bytes; a file has at most {MAX_FILE_BYTES}"
    );
    let stored = |(key, tensor): (&String, &Tensor)| {
        let dtype = if byte_keys.contains(key) { DType::Int8 } else { tensor.dtype() };
        tensor.on_host()?.row_major_as(dtype)
    };
    let flat: Vec<_> = tensors.iter().map(stored).collect::<Result<_>>()?;
    check_room(bytes as usize)?;
    let is_pairs = |tensor: &Tensor| tensor.dtype() == DType::Complex128;
    let pairs = Vec::from_iter(tensors.keys().filter(|key| is_pairs(&tensors[*key])));
    if !pairs.is_empty() {
        metadata
            .get_or_insert_default()
            .insert(PAIRS_KEY.into(), serde_json::json!(pairs).to_string());
    }
    let views = flat.iter().map(|tensor| {
        let shape = tensor.shape().iter().copied().chain(is_pairs(tensor).then_some(2)).collect();
        TensorView::new(stored_as(tensor.dtype()), shape, tensor.bytes())
            .expect("the bytes fit the shape")
    });
    safetensors::serialize(tensors.keys().zip(views), metadata)
        .map_err(|cause| error!("cannot store these tensors: {cause}"))
}

pub fn decode(bytes: &[u8]) -> Result<(NamedTensors, Metadata)> {
    let damaged = |cause| error!(FileCorrupt: "this is not a whole .safetensors file: {cause}");
    let (_, header) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
    let (mut tensors, mut metadata) =
        (NamedTensors::new(), header.metadata().clone().unwrap_or_default());
    let pairs =
        metadata.remove(PAIRS_KEY).map(|list| serde_json::from_str::<BTreeSet<String>>(&list));
    let pairs = pairs
        .transpose()
        .map_err(|cause| error!(FileCorrupt: "{PAIRS_KEY} is damaged: {cause}"))?;
    for (key, view) in SafeTensors::deserialize(bytes).map_err(damaged)?.iter() {
        let tensor = to_tensor(&view, pairs.as_ref().is_some_and(|pairs| pairs.contains(key)));
        tensors
            .insert(key.to_owned(), tensor.map_err(|error| error.within(format_args!("{key:?}")))?);
    }
    Ok((tensors, metadata))
}

fn to_tensor(view: &TensorView, is_pairs: bool) -> Result<Tensor> {
    let (bytes, shape, stored) = (view.data(), view.shape(), view.dtype());
    match (DType::ALL.into_iter().find(|dtype| stored_as(*dtype) == stored), shape) {
        (Some(DType::Float64), [shape @ .., 2]) if is_pairs => {
            Tensor::from_bytes(bytes, shape, DType::Complex128)
        }
        (Some(DType::Bool), _) => {
            Tensor::from_bytes(bytes, shape, DType::UInt8)?.converted(DType::Bool)
        }
        (Some(dtype), _) => Tensor::from_bytes(bytes, shape, dtype),
        (None, _) => bail!(FileUnrecognized: "its type is {stored}; save it as F16, BF16 or F32"),
    }
}
