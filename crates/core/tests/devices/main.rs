//! A GPU against the CPU. Mesa's lavapipe will do; without any, each test says that it is skipped.

mod limits;
mod models;
mod programs;
mod values;

use std::fmt::Display;

use noggin_core::device::{Gpu, Info, for_tests};
use noggin_core::{DType, Device, Tensor};

/// One that no other test sees.
fn own_gpu(limit: impl FnOnce(&mut Info)) -> Option<Device> {
    for_tests().map(|_| Device::Gpu(Gpu::open_alone(0, limit).unwrap()))
}

fn gpu_of(device: &Device) -> &Gpu {
    let Device::Gpu(gpu) = device else { panic!("it is the CPU") };
    gpu
}

fn random(shape: &[usize]) -> Tensor {
    Tensor::randn(shape, DType::Float32).unwrap()
}

/// Each value is within `room` times the sum of its own size and `floor`. NaN is like itself.
#[track_caller]
fn assert_near(actual: &Tensor, expected: &Tensor, [room, floor]: [f64; 2], case: impl Display) {
    assert_eq!((actual.shape(), actual.dtype()), (expected.shape(), expected.dtype()), "{case}");
    let values =
        |it: &Tensor| [it.real(), it.imag()].map(|it| it?.to_vec::<f64>()).map(Result::unwrap);
    let pairs = values(actual).concat().into_iter().zip(values(expected).concat());
    for (index, (actual, expected)) in pairs.enumerate() {
        let is_near =
            expected.is_finite() && (actual - expected).abs() <= room * (expected.abs() + floor);
        let is_same = actual == expected || (actual.is_nan() && expected.is_nan());
        assert!(is_same || is_near, "{case}: value {index} is {actual}, not {expected}");
    }
}

#[track_caller]
fn assert_alike(actual: &Tensor, expected: &Tensor, case: impl Display) {
    let largest = expected.to_vec::<f64>().unwrap().into_iter().map(f64::abs).fold(1.0, f64::max);
    assert_near(actual, expected, [1e-4, largest], case);
}
