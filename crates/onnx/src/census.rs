//! Counts a file's parts before it is decoded: two bytes of it can become hundreds in memory.

use noggin_core::{Result, ensure};
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};

/// Nodes, attributes, tensors and names, together.
const MAX_PARTS: usize = 1 << 20;

#[derive(Clone, Copy)]
enum Message {
    Model,
    Graph,
    Node,
    Attribute,
    Tensor,
    /// An input or an output, then its type, its tensor type and its shape.
    Described(u8),
}

impl Message {
    /// What the field of this tag holds, if that is a message. The tags are those in `proto`.
    fn inner(self, tag: u32) -> Option<Self> {
        Some(match (self, tag) {
            (Self::Model, 7) | (Self::Attribute, 6) => Self::Graph,
            (Self::Graph, 1) => Self::Node,
            (Self::Node, 5) => Self::Attribute,
            (Self::Graph | Self::Attribute, 5) => Self::Tensor,
            (Self::Graph, 11 | 12) => Self::Described(0),
            (Self::Described(depth @ (0 | 2)), 2) | (Self::Described(depth @ 1), 1) => {
                Self::Described(depth + 1)
            }
            _ => return None,
        })
    }
}

/// A damaged file passes, for the decoder to refuse.
pub fn check(bytes: &[u8]) -> Result<()> {
    let mut parts = 0;
    count(bytes, &mut parts);
    ensure!(
        parts <= MAX_PARTS,
        FileCorrupt: "its graph has more than {MAX_PARTS} nodes, tensors, attributes and names"
    );
    Ok(())
}

fn count(bytes: &[u8], parts: &mut usize) -> Option<()> {
    let mut pending = vec![(Message::Model, bytes)];
    while let Some((message, bytes)) = pending.last_mut().filter(|_| *parts <= MAX_PARTS) {
        if bytes.is_empty() {
            pending.pop();
            continue;
        }
        let (tag, kind) = decode_key(bytes).ok()?;
        if kind != WireType::LengthDelimited {
            skip_field(kind, tag, bytes, DecodeContext::default()).ok()?;
            continue;
        }
        let length = decode_varint(bytes).ok()?.try_into().ok()?;
        let field = bytes.split_off(..length)?;
        let inner = message.inner(tag);
        pending.extend(inner.map(|inner| (inner, field)));
        *parts += 1;
    }
    Some(())
}
