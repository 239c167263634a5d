//! Noggin's own format: a safetensors file whose metadata says what its tensors make.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::tensors;
use crate::limits::check_room_for_json;
use crate::nn::NamedTensors;
use crate::{Result, bail, error};

/// Raise this when older releases could misread a new file, and keep reading all earlier ones.
const FORMAT_VERSION: u64 = 2;
/// One key, since the order of several would vary and equal models should give equal bytes.
const METADATA_KEY: &str = "noggin";

pub type UserData = serde_json::Map<String, Value>;

#[derive(Serialize, Deserialize)]
pub struct Archive {
    format_version: u64,
    /// The class that it holds.
    pub kind: String,
    /// Everything but tensors; its form depends on the kind.
    pub structure: Value,
    #[serde(default, skip_serializing_if = "UserData::is_empty")]
    pub user_data: UserData,
    #[serde(skip)]
    pub tensors: NamedTensors,
    /// The tensors that are to be stored in 8 bits.
    #[serde(skip)]
    pub(super) byte_keys: BTreeSet<String>,
}

impl Archive {
    pub fn new(kind: &str) -> Self {
        let (user_data, tensors, byte_keys) = Default::default();
        Self {
            format_version: FORMAT_VERSION,
            kind: kind.into(),
            structure: Value::Null,
            user_data,
            tensors,
            byte_keys,
        }
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let header = serde_json::to_string(self).expect("JSON values serialize");
        let metadata = [(METADATA_KEY.into(), header)].into();
        tensors::encode_with_bytes(&self.tensors, &self.byte_keys, Some(metadata))
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (mut tensors, metadata) = tensors::decode(bytes)?;
        for tensor in tensors.values_mut() {
            *tensor = tensor.converted(tensor.dtype().wide())?;
        }
        let Some(header) = metadata.get(METADATA_KEY) else {
            bail!(FileUnrecognized: "it holds tensors but no layers, so Noggin did not save it as a model; \
                build the model and call load_state_dict(Noggin.load_tensors(path))");
        };
        check_room_for_json(header.len())?;
        let damaged = |cause| error!(FileCorrupt: "its description is damaged: {cause}");
        let header: Value = serde_json::from_str(header).map_err(damaged)?;
        match header["format_version"].as_u64() {
            Some(1..=FORMAT_VERSION) => {}
            Some(version @ 1..) => bail!(FileUnrecognized: "it is from a newer version of Noggin \
                (format {version}; this one reads up to {FORMAT_VERSION}), so update the addon"),
            _ => bail!(FileCorrupt: "its description has no valid format_version"),
        }
        Ok(Self { tensors, ..serde_json::from_value(header).map_err(damaged)? })
    }

    /// The `kind` that a file's JSON header names.
    pub fn kind_in_header(header: &[u8]) -> Option<String> {
        check_room_for_json(header.len()).ok()?;
        let header: Value = serde_json::from_slice(header).ok()?;
        let own: Value =
            serde_json::from_str(header["__metadata__"][METADATA_KEY].as_str()?).ok()?;
        own["kind"].as_str().map(Into::into)
    }

    pub fn expect_kind(&self, kind: &str) -> Result<()> {
        if self.kind != kind {
            bail!(FileUnrecognized: "it holds a {}, not a {kind}", self.kind);
        }
        Ok(())
    }

    /// Removes a tensor that the structure calls for.
    pub fn take(&mut self, key: &str) -> Result<crate::Tensor> {
        self.tensors.remove(key).ok_or_else(|| error!(FileCorrupt: "the tensor {key:?} is missing"))
    }
}
