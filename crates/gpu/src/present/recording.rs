//! Gathers dispatches into submissions that are short enough for the game to draw between them.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;

use super::Gpu;
use super::kernels::Kernel;
use crate::{Counts, Dispatch, Failure, Kind, Result, WORDS};

const MOST_DISPATCHES: usize = 128;
/// Along one axis, as WebGPU guarantees.
const MOST_GROUPS: usize = 65_535;
/// A caller that gets further ahead of the GPU waits.
const MOST_IN_FLIGHT: usize = 4;
const MOST_BIND_GROUPS: usize = 4096;

struct Command {
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
    groups: u32,
}

pub(super) struct Recording {
    commands: Vec<Command>,
    /// `WORDS` for each command.
    words: Vec<u32>,
    uniforms: wgpu::Buffer,
    work: u64,
    /// Multiplications in one submission: a few milliseconds' worth.
    most_work: u64,
    bind_groups: HashMap<Vec<(u64, bool)>, wgpu::BindGroup>,
    /// Idle buffers that the CPU can read.
    pub staging: Vec<wgpu::Buffer>,
    pub counts: Counts,
}

impl Recording {
    pub fn new(device: &wgpu::Device, kind: Kind) -> Self {
        let uniforms = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: (4 * WORDS * MOST_DISPATCHES) as u64,
            usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let most_work = if kind == Kind::Discrete { 1 << 34 } else { 1 << 31 };
        let (commands, words, work, bind_groups, staging, counts) = Default::default();
        Self { commands, words, uniforms, work, most_work, bind_groups, staging, counts }
    }

    /// Lets go of all that would keep an idle buffer alive.
    pub fn forget_buffers(&mut self) {
        self.bind_groups.clear();
        self.staging.clear();
    }
}

impl Gpu {
    /// Records it, in several parts if it is large.
    pub fn dispatch(&self, dispatch: &Dispatch) -> Result<()> {
        self.check()?;
        if dispatch.words.len() >= WORDS {
            return Err(Failure::Refused("its operands have too many axes".into()));
        }
        let kernel = self.kernel(dispatch)?;
        let recording = &mut *self.recording.lock();
        let bindings = self.bindings(recording, &kernel, dispatch)?;
        let most = (recording.most_work / dispatch.work.max(1)).clamp(1, MOST_GROUPS as u64);
        for first in (0..dispatch.groups).step_by(most as usize) {
            let groups = most.min((dispatch.groups - first) as u64);
            let (pipeline, bindings) = (kernel.pipeline.clone(), bindings.clone());
            recording.commands.push(Command { pipeline, bindings, groups: groups as u32 });
            recording.words.push(first as u32);
            recording.words.extend(dispatch.words);
            recording.words.resize(WORDS * recording.commands.len(), 0);
            recording.counts.dispatches += 1;
            self.add_work(recording, groups * dispatch.work)?;
        }
        Ok(())
    }

    pub(super) fn add_work(&self, recording: &mut Recording, work: u64) -> Result<()> {
        recording.work += work;
        if recording.work >= recording.most_work / 2 || recording.commands.len() == MOST_DISPATCHES
        {
            self.submit(recording, None)?;
        }
        Ok(())
    }

    fn bindings(
        &self,
        recording: &mut Recording,
        kernel: &Kernel,
        dispatch: &Dispatch,
    ) -> Result<wgpu::BindGroup> {
        let key = Vec::from_iter(dispatch.buffers.iter().map(|(it, writes)| (it.id(), *writes)));
        if let Some(kept) = recording.bind_groups.get(&key) {
            return Ok(kept.clone());
        }
        let size = wgpu::BufferSize::new(4 * WORDS as u64);
        let uniform = wgpu::BufferBinding { buffer: &recording.uniforms, offset: 0, size };
        let storage = dispatch.buffers.iter().map(|(it, _)| it.block.raw.as_entire_binding());
        let resources = [wgpu::BindingResource::Buffer(uniform)].into_iter().chain(storage);
        let entry = |(binding, resource)| wgpu::BindGroupEntry { binding, resource };
        let entries = &Vec::from_iter((0..).zip(resources).map(entry));
        let wanted = wgpu::BindGroupDescriptor { label: None, layout: &kernel.layout, entries };
        let (made, failure) = self.scoped(|| self.device.create_bind_group(&wanted));
        self.check()?;
        failure.map_or(Ok(()), |cause| Err(Failure::Refused(cause.to_string())))?;
        if recording.bind_groups.len() == MOST_BIND_GROUPS {
            recording.bind_groups.clear();
        }
        recording.bind_groups.insert(key, made.clone());
        Ok(made)
    }

    /// Submits what has been recorded, and then what `last` adds.
    pub(super) fn submit(
        &self,
        recording: &mut Recording,
        last: Option<&dyn Fn(&mut wgpu::CommandEncoder)>,
    ) -> Result<()> {
        self.check()?;
        let mut encoder = self.device.create_command_encoder(&Default::default());
        if !recording.commands.is_empty() {
            self.queue.write_buffer(&recording.uniforms, 0, bytemuck::cast_slice(&recording.words));
            let mut pass = encoder.begin_compute_pass(&Default::default());
            for (slot, command) in (0..).zip(recording.commands.drain(..)) {
                pass.set_pipeline(&command.pipeline);
                pass.set_bind_group(0, &command.bindings, &[slot * 4 * WORDS as u32]);
                pass.dispatch_workgroups(command.groups, 1, 1);
            }
        }
        last.inspect(|last| last(&mut encoder));
        if self.unawaited.fetch_add(1, Relaxed) >= MOST_IN_FLIGHT {
            self.wait()?;
        }
        self.queue.submit([encoder.finish()]);
        self.pool.lock().submission += 1;
        recording.words.clear();
        recording.work = 0;
        recording.counts.submissions += 1;
        self.check()
    }
}
