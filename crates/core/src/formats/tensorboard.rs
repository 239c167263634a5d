//! TensorBoard's event files: protocol buffers in checksummed records.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::{Result, error};

pub struct EventFile(File);

fn varint(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

fn nested(field: u8, bytes: &[u8]) -> Vec<u8> {
    let mut out = vec![field << 3 | 2];
    varint(&mut out, bytes.len() as u64);
    out.extend_from_slice(bytes);
    out
}

fn masked_checksum(bytes: &[u8]) -> [u8; 4] {
    const CASTAGNOLI: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISCSI);
    CASTAGNOLI.checksum(bytes).rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes()
}

fn now() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}

impl EventFile {
    /// Starts a new file in `folder`, which is made if need be.
    pub fn create(folder: &Path) -> Result<Self> {
        let name = format!("events.out.tfevents.{:.6}.noggin", now());
        let file = fs::create_dir_all(folder).and_then(|()| File::create_new(folder.join(name)));
        let mut events = Self(file.map_err(
            |cause| error!(FileUnwritable: "cannot write a log in {folder:?}: {cause}"),
        )?);
        events.write(0, &nested(3, b"brain.Event:2"))?;
        Ok(events)
    }

    pub fn add_scalars(&mut self, step: u64, scalars: &[(&str, f64)]) -> Result<()> {
        let value = |&(tag, value): &(&str, f64)| {
            nested(
                1,
                &[&nested(1, tag.as_bytes())[..], &[2 << 3 | 5], &(value as f32).to_le_bytes()]
                    .concat(),
            )
        };
        let summary: Vec<_> =
            scalars.iter().filter(|(_, value)| value.is_finite()).flat_map(value).collect();
        self.write(step, &nested(5, &summary))
    }

    fn write(&mut self, step: u64, content: &[u8]) -> Result<()> {
        let mut event = [&[1 << 3 | 1][..], &now().to_le_bytes(), &[2 << 3]].concat();
        varint(&mut event, step);
        event.extend_from_slice(content);
        let length = (event.len() as u64).to_le_bytes();
        let record =
            [&length[..], &masked_checksum(&length), &event, &masked_checksum(&event)].concat();
        self.0
            .write_all(&record)
            .map_err(|cause| error!(FileUnwritable: "cannot write the log: {cause}"))
    }
}
