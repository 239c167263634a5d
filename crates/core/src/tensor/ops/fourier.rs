//! The discrete Fourier transform, of any length in n log n steps.

use rustfft::{FftDirection, FftNum, FftPlanner};

use crate::limits::check_room;
use crate::tensor::{Tensor, gpu};
use crate::{Result, ensure, with_real};

fn transform<T: FftNum + bytemuck::Pod>(rows: &mut Tensor, direction: FftDirection) -> Result<()> {
    let (length, count) = (rows.shape()[rows.rank() - 1], rows.count());
    // A prime length is padded to up to four times its size, with tables and scratch for that.
    check_room(length.saturating_mul(16 * rows.dtype.bytes()))?;
    rows.make_writable()?;
    let offset = rows.layout.offset;
    let values = &mut rows.buffer_mut().slice_mut()[offset..][..count];
    FftPlanner::<T>::new().plan_fft(length, direction).process(values);
    Ok(())
}

impl Tensor {
    /// As in NumPy, the inverse divides by the length.
    pub fn fourier(&self, axis: i64, is_inverse: bool) -> Result<Self> {
        let (shape, own) = (self.shape(), self.cast(self.dtype.complex())?);
        let length = shape.get(self.axis(axis)?).copied().unwrap_or(0);
        ensure!(length > 0, "shape {shape:?} has no values to transform along axis {axis}");
        let name = if is_inverse { "ifft" } else { "fft" };
        let sums = own
            .fourier_sums(axis, is_inverse)?
            .record_unary(name, &own, |_| move |gradient| gradient.fourier_sums(axis, !is_inverse));
        if is_inverse { sums.div(&sums.number(length as f64)?) } else { Ok(sums) }
    }

    fn fourier_sums(&self, axis: i64, is_inverse: bool) -> Result<Self> {
        if self.is_outline() || self.count() == 0 {
            return Ok(self.detach());
        }
        let mut rows = self.detach().swap_axes(axis, -1)?.row_major()?;
        if rows.is_on_host() {
            let direction = if is_inverse { FftDirection::Inverse } else { FftDirection::Forward };
            with_real!(rows.dtype.real(), T => transform::<T>(&mut rows, direction))?;
        } else {
            rows = gpu::fourier(&rows, is_inverse)?;
        }
        rows.swap_axes(axis, -1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::Unary;
    use crate::{DType, Device, device};

    #[test]
    fn every_length_matches_the_sums_of_the_definition() -> Result<()> {
        for device in [Device::Cpu].into_iter().chain(device::for_tests()) {
            for length in [1, 2, 3, 8, 12, 17, 64, 97, 210] {
                let turn = -std::f64::consts::TAU / length as f64;
                let angles = Tensor::from_fn(&[length; 2], |at| {
                    turn * (at / length * (at % length)) as f64
                })?;
                let waves =
                    Tensor::complex(&angles.unary(Unary::Cos)?, &angles.unary(Unary::Sin)?)?;
                for (dtype, room) in [(DType::Complex64, 1e-4), (DType::Complex128, 1e-10)] {
                    let x = Tensor::randn(&[length, 3], dtype)?;
                    let Ok(moved) = x.to(&device) else { continue };
                    let sums = moved.fourier(0, false)?;
                    assert!(
                        sums.on_host()?.all_close(&waves.matmul(&x)?, 0.0, room)?,
                        "{length} on {device}"
                    );
                    assert!(
                        sums.fourier(0, true)?.all_close(&moved, 0.0, room)?,
                        "{length} on {device}"
                    );
                }
            }
        }
        Ok(())
    }
}
