//! Methods for complex numbers.

use godot::prelude::*;
use noggin_core::Tensor as Value;
use noggin_core::tensor::Op;

use super::{Operand, Tensor, apply};
use crate::convert;
use crate::report::attempt;

#[godot_api(secondary)]
impl Tensor {
    /// Makes complex numbers from their real and their imaginary parts. To read them, take
    /// [method real], [method imag], [method abs] or [method angle].
    #[func]
    fn complex(real: Variant, imaginary: Variant) -> Gd<Self> {
        attempt("Tensor.complex", || {
            let real = Operand::from(&real, convert::operand)?;
            let imaginary = real.partner(&imaginary)?;
            apply("Tensor.complex", &[real, imaginary], Op::other(|x| Value::complex(&x[0], &x[1])))
        })
    }

    /// Returns the real part of each value.
    #[func]
    fn real(&self) -> Gd<Self> {
        self.derive("Tensor.real", Value::real)
    }

    /// Returns the imaginary part of each value, which is 0 unless the tensor is complex.
    #[func]
    fn imag(&self) -> Gd<Self> {
        self.derive("Tensor.imag", Value::imag)
    }

    /// Returns each value with its imaginary part negated.
    #[func]
    fn conj(&self) -> Gd<Self> {
        self.derive("Tensor.conj", Value::conj)
    }

    /// Returns the angle of each complex value, from `-PI` to `PI`.
    #[func]
    fn angle(&self) -> Gd<Self> {
        self.derive("Tensor.angle", Value::angle)
    }

    /// Returns the Fourier transform along `axis`, which may have any length. Entry `k` is a complex
    /// number for the wave that repeats `k` times: its [method abs] is the wave's strength.
    ///
    /// ```gdscript
    /// var sound := Tensor.arange(0, 100).mul(TAU * 7 / 100).sin()
    /// print(sound.fft().abs().slice(0, 0, 50).argmax().item())  # 7.0
    /// ```
    #[func]
    fn fft(&self, #[opt(default = -1)] axis: i64) -> Gd<Self> {
        self.derive("Tensor.fft", move |own| own.fourier(axis, false))
    }

    /// Undoes [method fft].
    #[func]
    fn ifft(&self, #[opt(default = -1)] axis: i64) -> Gd<Self> {
        self.derive("Tensor.ifft", move |own| own.fourier(axis, true))
    }
}
