//! A build without wgpu. None of these can exist, so the compiler drops all code that uses them.

use std::sync::Arc;

use crate::{Counts, Dispatch, Failure, Info, Result};

pub enum Gpu {}

#[derive(Clone)]
pub enum Buffer {}

pub enum Reading {}

pub fn adapters() -> Vec<Info> {
    Vec::new()
}

pub fn shut_down() {}

impl Gpu {
    pub fn open(_: usize) -> Result<Arc<Self>> {
        Err(Failure::Refused("this build has no GPU support".into()))
    }

    pub fn open_alone(index: usize, _: impl FnOnce(&mut Info)) -> Result<Arc<Self>> {
        Self::open(index)
    }

    pub fn lose(&self) {
        match *self {}
    }

    pub fn index(&self) -> usize {
        match *self {}
    }

    pub fn info(&self) -> &Info {
        match *self {}
    }

    pub fn counts(&self) -> Counts {
        match *self {}
    }

    pub fn allocate(self: &Arc<Self>, _: u64) -> Result<Buffer> {
        match **self {}
    }

    pub fn upload(self: &Arc<Self>, _: &[u8]) -> Result<Buffer> {
        match **self {}
    }

    pub fn dispatch(&self, _: &Dispatch) -> Result<()> {
        match *self {}
    }
}

impl Buffer {
    pub fn gpu(&self) -> &Arc<Gpu> {
        match *self {}
    }

    pub fn id(&self) -> u64 {
        match *self {}
    }

    pub fn read(&self, _: u64, _: u64) -> Result<Reading> {
        match *self {}
    }
}

impl Reading {
    pub fn wait<R>(self, _: impl FnOnce(&[u8]) -> R) -> Result<R> {
        match self {}
    }
}
