//! Finding the GPUs. No driver is loaded before the first call here.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Gpu;
use crate::{Failure, Info, Kind, Result};

struct Found {
    adapter: wgpu::Adapter,
    info: Info,
    open: Option<Arc<Gpu>>,
}

static FOUND: Mutex<Option<Vec<Found>>> = Mutex::new(None);

fn search() -> Vec<Found> {
    // A card is listed by each back end that can drive it, so only one back end is used.
    let mut found = Vec::new();
    for backends in [wgpu::Backends::METAL, wgpu::Backends::VULKAN, wgpu::Backends::DX12] {
        let has_hardware = found.iter().any(|it: &Found| it.info.kind != Kind::Software);
        if !has_hardware && wgpu::Instance::enabled_backend_features().contains(backends) {
            let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
                backends,
                flags: wgpu::InstanceFlags::empty(),
                // Windows would otherwise page the game's textures out to make room.
                memory_budget_thresholds: wgpu::MemoryBudgetThresholds {
                    for_resource_creation: Some(90),
                    for_device_loss: None,
                },
                ..wgpu::InstanceDescriptor::new_without_display_handle()
            });
            let adapters = pollster::block_on(instance.enumerate_adapters(backends));
            let usable = adapters.into_iter().filter(|adapter| {
                adapter.limits().max_compute_invocations_per_workgroup as usize >= crate::GROUP
            });
            found.extend(usable.map(|adapter| Found { info: info(&adapter), adapter, open: None }));
        }
    }
    found.sort_by_key(|found| found.info.kind);
    found
}

fn info(adapter: &wgpu::Adapter) -> Info {
    let (info, limits, features) = (adapter.get_info(), adapter.limits(), adapter.features());
    Info {
        driver: format!("{} {}", info.driver, info.driver_info).trim().into(),
        backend: info.backend.to_str(),
        kind: match info.device_type {
            wgpu::DeviceType::DiscreteGpu => Kind::Discrete,
            wgpu::DeviceType::IntegratedGpu => Kind::Integrated,
            wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => Kind::Other,
            wgpu::DeviceType::Cpu => Kind::Software,
        },
        name: info.name,
        max_buffer_bytes: limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) & !3,
        shared_bytes: limits.max_compute_workgroup_storage_size,
        has_int64: features.contains(wgpu::Features::SHADER_INT64),
        // A kernel is given a 64-bit float as the bits of an integer.
        has_float64: features.contains(wgpu::Features::SHADER_F64 | wgpu::Features::SHADER_INT64),
    }
}

/// Best first.
pub fn adapters() -> Vec<Info> {
    FOUND.lock().get_or_insert_with(search).iter().map(|found| found.info.clone()).collect()
}

/// Waits for every GPU and lets go of it, as must happen before the library is unloaded.
pub fn shut_down() {
    for gpu in FOUND.lock().take().into_iter().flatten().filter_map(|found| found.open) {
        // A lost one has nothing left to wait for.
        let _ = gpu.wait();
    }
}

impl Gpu {
    /// The same one for the same place in `adapters`, until it is lost.
    pub fn open(index: usize) -> Result<Arc<Self>> {
        let mut all = FOUND.lock();
        let mut open = all.iter().flatten().filter_map(|found| found.open.as_ref());
        // A reset can leave the adapters useless too.
        if open.any(|gpu| gpu.index == index && gpu.loss.get().is_some()) {
            let earlier = all.replace(search()).into_iter().flatten();
            for (new, old) in all.iter_mut().flatten().zip(earlier) {
                new.open = old.open.filter(|gpu| gpu.loss.get().is_none());
            }
        }
        let found = all.get_or_insert_with(search).get_mut(index).ok_or_else(gone)?;
        if found.open.is_none() {
            found.open = Some(Self::new(index, &found.adapter, found.info.clone())?.into());
        }
        found.open.clone().ok_or_else(gone)
    }

    /// One that nobody shares, which a test may lose, or have `limit` make out to be a lesser one.
    pub fn open_alone(index: usize, limit: impl FnOnce(&mut Info)) -> Result<Arc<Self>> {
        let mut all = FOUND.lock();
        let found = all.get_or_insert_with(search).get(index).ok_or_else(gone)?;
        let mut info = found.info.clone();
        limit(&mut info);
        Ok(Self::new(index, &found.adapter, info)?.into())
    }
}

fn gone() -> Failure {
    Failure::Refused("its driver no longer lists it".into())
}
