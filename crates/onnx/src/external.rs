//! Weights that lie in files beside the graph.

use std::collections::{BTreeSet, HashMap};

use noggin_core::limits::MAX_FILE_BYTES;
use noggin_core::{Result, ensure, error};
use prost::bytes::Bytes;

use crate::proto::{Graph, TensorProto};

/// Reads a data file, given a relative path with forward slashes that stays within the folder.
pub type Reader<'a> = &'a mut dyn FnMut(&str) -> Result<Vec<u8>>;

/// The paths that loading this file would give its `Reader`.
pub fn files_of(bytes: Vec<u8>) -> Result<BTreeSet<String>> {
    let mut paths = Vec::new();
    crate::model::decode(bytes)?.1.visit_mut(&mut |graph| {
        let outside = graph.tensors_mut().filter(|tensor| tensor.data_location != 0);
        paths.extend(outside.map(|tensor| location(tensor)));
    });
    paths.into_iter().collect()
}

/// Moves all data into the graph, and checks the size of every constant.
pub(crate) fn gather(graph: &mut Graph, read: Reader) -> Result<()> {
    let (mut files, mut total, mut outcome) = (HashMap::<String, Bytes>::new(), 0, Ok(()));
    let mut fetch = |tensor: &mut TensorProto| {
        tensor.shape()?;
        if tensor.data_location == 0 {
            return Ok(());
        }
        let path = location(tensor)?;
        if !files.contains_key(&path) {
            let bytes = read(&path).map_err(|error| error.within(format_args!("{path:?}")))?;
            files.insert(path.clone(), bytes.into());
        }
        tensor.raw_data = part(tensor, &files[&path])
            .ok_or_else(|| error!(FileCorrupt: "its data lies past the end of {path:?}"))?;
        (tensor.data_location, tensor.external_data) = Default::default();
        total += tensor.raw_data.len() as u64;
        ensure!(total <= MAX_FILE_BYTES, "the weights have more than {MAX_FILE_BYTES} bytes");
        Ok(())
    };
    graph.visit_mut(&mut |graph| {
        for tensor in graph.tensors_mut() {
            if outcome.is_ok() {
                outcome = fetch(tensor)
                    .map_err(|error| error.within(format_args!("the tensor {:?}", tensor.name)));
            }
        }
    });
    outcome
}

fn field<'a>(tensor: &'a TensorProto, key: &str) -> Option<&'a str> {
    tensor.external_data.iter().find(|entry| entry.key == key).map(|entry| entry.value.as_str())
}

fn part(tensor: &TensorProto, file: &Bytes) -> Option<Bytes> {
    let start: usize = field(tensor, "offset").map_or(Ok(0), str::parse).ok()?;
    let end = match field(tensor, "length") {
        Some(length) => start.checked_add(length.parse().ok()?)?,
        None => file.len(),
    };
    (start <= end && end <= file.len()).then(|| file.slice(start..end))
}

/// Judged alike on every platform, since the file may have been made for another.
fn location(tensor: &TensorProto) -> Result<String> {
    let given = field(tensor, "location").unwrap_or_default();
    let parts: Vec<_> = given.split(['/', '\\']).filter(|part| *part != ".").collect();
    // Windows ignores the dots and spaces at the end of a name.
    let is_a_name =
        |part: &&str| !part.trim_end_matches(['.', ' ']).is_empty() && !part.contains([':', '\0']);
    ensure!(
        !parts.is_empty() && parts.iter().all(is_a_name),
        FileCorrupt: "it asks for data from {given:?}; data files must lie within the model's own folder"
    );
    Ok(parts.join("/"))
}
