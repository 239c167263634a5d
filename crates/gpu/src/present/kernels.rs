//! Compiled kernels, each kept from its first use on.

use std::collections::HashMap;

use parking_lot::Mutex;

use super::Gpu;
use crate::{Dispatch, Failure, Result, WORDS};

/// Lazy expressions can ask for any number.
const MOST_KERNELS: usize = 2048;

#[derive(Clone)]
pub(super) struct Kernel {
    pub pipeline: wgpu::ComputePipeline,
    pub layout: wgpu::BindGroupLayout,
}

#[derive(Default)]
pub(super) struct Kernels {
    by_source: Mutex<HashMap<String, Kernel>>,
    /// By which buffers are written. Kernels that share a layout can share their bind groups.
    layouts: Mutex<HashMap<Vec<bool>, wgpu::BindGroupLayout>>,
}

impl Gpu {
    pub(super) fn kernel(&self, dispatch: &Dispatch) -> Result<Kernel> {
        let (shared, own) = dispatch.source;
        if let Some(kernel) = self.kernels.by_source.lock().get(own) {
            return Ok(kernel.clone());
        }
        let writes = dispatch.buffers.iter().map(|(_, is_written)| *is_written).collect();
        let source = wgpu::ShaderSource::Wgsl((shared.concat() + own).into());
        let wanted = wgpu::ShaderModuleDescriptor { label: None, source };
        // A module that has failed fails its pipeline too.
        let (module, _) = self.scoped(|| self.device.create_shader_module(wanted));
        let (kernel, failure) = self.scoped(|| self.compile(&module, writes));
        self.check()?;
        if let Some(cause) = failure {
            let info = pollster::block_on(module.get_compilation_info());
            let message = info.messages.into_iter().next().map(|it| it.message);
            return Err(Failure::Refused(message.unwrap_or_else(|| cause.to_string())));
        }
        let mut kept = self.kernels.by_source.lock();
        if kept.len() == MOST_KERNELS {
            kept.clear();
        }
        kept.insert(own.into(), kernel.clone());
        Ok(kernel)
    }

    fn compile(&self, module: &wgpu::ShaderModule, writes: Vec<bool>) -> Kernel {
        let mut layouts = self.kernels.layouts.lock();
        let layout = layouts.entry(writes).or_insert_with_key(|writes| self.layout(writes)).clone();
        drop(layouts);
        let whole = self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&layout)],
            ..Default::default()
        });
        let pipeline = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&whole),
            module,
            entry_point: Some("main"),
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        });
        Kernel { pipeline, layout }
    }

    fn layout(&self, writes: &[bool]) -> wgpu::BindGroupLayout {
        let uniform = wgpu::BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset: true,
            min_binding_size: wgpu::BufferSize::new(4 * WORDS as u64),
        };
        let storage = writes.iter().map(|is_written| wgpu::BindingType::Buffer {
            ty: wgpu::BufferBindingType::Storage { read_only: !is_written },
            has_dynamic_offset: false,
            min_binding_size: None,
        });
        let entry = |(binding, ty)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty,
            count: None,
        };
        let entries = &Vec::from_iter((0..).zip([uniform].into_iter().chain(storage)).map(entry));
        let wanted = wgpu::BindGroupLayoutDescriptor { label: None, entries };
        self.device.create_bind_group_layout(&wanted)
    }
}
