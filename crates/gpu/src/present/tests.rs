use super::*;
use crate::Dispatch;

/// Adds the second word to each workgroup's number in the first buffer, and writes the second.
const SHIFT: &str = "
    @group(0) @binding(0) var<uniform> words: vec4u;
    @group(0) @binding(1) var<storage> given: array<u32>;
    @group(0) @binding(2) var<storage, read_write> sums: array<u32>;
    @compute @workgroup_size(1) fn main(@builtin(workgroup_id) group: vec3u) {
        sums[words.x + group.x] = given[words.x + group.x] + words.y;
    }";

fn alone(max_buffer_bytes: u64) -> Option<Arc<Gpu>> {
    if adapters().is_empty() {
        println!("skipped: there is no GPU, and no lavapipe");
        return None;
    }
    let limit =
        |info: &mut Info| info.max_buffer_bytes = info.max_buffer_bytes.min(max_buffer_bytes);
    Some(Gpu::open_alone(0, limit).unwrap())
}

fn shifted(given: &Buffer, count: usize, by: u32, work: u64) -> Result<Buffer> {
    let sums = given.gpu().allocate(4 * count as u64)?;
    let buffers = &[(given, false), (&sums, true)];
    let dispatch = Dispatch { source: (&[], SHIFT), buffers, words: &[by], groups: count, work };
    given.gpu().dispatch(&dispatch).map(|()| sums)
}

fn words(buffer: &Buffer, count: usize) -> Result<Vec<u32>> {
    buffer.read(0, 4 * count as u64)?.wait(|bytes| bytemuck::cast_slice(bytes).to_vec())
}

#[test]
fn a_dispatch_past_a_limit_is_split_and_loses_no_workgroup() {
    let Some(gpu) = alone(u64::MAX) else { return };
    for (count, work, least) in [(140_000, 1, 3), (300, 1 << 33, 150)] {
        let given = gpu.upload(bytemuck::cast_slice(&Vec::from_iter(0..count as u32))).unwrap();
        let before = gpu.counts().dispatches;
        let sums = words(&shifted(&given, count, 5, work).unwrap(), count).unwrap();
        assert!(sums.into_iter().eq(5..count as u32 + 5));
        assert!(gpu.counts().dispatches - before >= least);
    }
}

#[test]
fn an_upload_never_overwrites_what_a_recorded_command_reads() {
    let Some(gpu) = alone(u64::MAX) else { return };
    let sum = |number: u32| shifted(&gpu.upload(&number.to_le_bytes())?, 1, 1, 1);
    let sums = Vec::from_iter((0..300).map(|number| sum(number).unwrap()));
    assert!(sums.iter().map(|sum| words(sum, 1).unwrap()[0]).eq(1..=300));
}

#[test]
fn idle_buffers_are_used_again_or_released() {
    let Some(gpu) = alone(u64::MAX) else { return };
    (0..100).for_each(|_| drop(gpu.allocate(1 << 20).unwrap()));
    assert_eq!(gpu.counts().bytes, 1 << 20);
    (1..=100).for_each(|megabytes| drop(gpu.allocate(megabytes << 20).unwrap()));
    assert!(gpu.counts().bytes <= 400 << 20, "{:?}", gpu.counts());
}

#[test]
fn a_refusal_leaves_the_gpu_usable() {
    let Some(gpu) = alone(1024) else { return };
    assert_eq!(gpu.allocate(1028).err(), Some(Failure::TooLarge([1028, 1024])));
    let past_the_driver = gpu.raw_buffer(1 << 60, wgpu::BufferUsages::STORAGE);
    assert_eq!(past_the_driver.err(), Some(Failure::Full(1 << 60)));
    let wrong = Dispatch { source: (&[], "fn"), buffers: &[], words: &[], groups: 1, work: 1 };
    assert!(matches!(gpu.dispatch(&wrong), Err(Failure::Refused(_))));
    assert_eq!(words(&gpu.upload(&[7, 0, 0, 0]).unwrap(), 1), Ok(vec![7]));
}

#[test]
fn a_loss_is_told_once_and_no_stale_value_is_read() {
    let Some(gpu) = alone(u64::MAX) else { return };
    let sums = shifted(&gpu.upload(&[1, 0, 0, 0]).unwrap(), 1, 1, 1).unwrap();
    // Behind our back, as a driver would.
    gpu.device.destroy();
    assert!(matches!(words(&sums, 1), Err(Failure::Lost(Some(_)))));
    assert_eq!(words(&sums, 1), Err(Failure::Lost(None)));
    assert_eq!(gpu.allocate(4).err(), Some(Failure::Lost(None)));
}
