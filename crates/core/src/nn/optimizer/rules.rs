//! Each method's update of one parameter, in a single pass over memory.

use super::{Method, Settings};
use crate::kernels::{Arithmetic, Real, vectorized_with};

pub struct Step<'a> {
    pub method: Method,
    pub settings: &'a Settings,
    /// From 1.
    pub number: u64,
    pub had_moments: bool,
}

/// Adam's 1 − βⁿ for both betas. The power is slow, so the parameters of one step share it.
#[derive(Default)]
pub struct Corrections {
    step: u64,
    factors: [f64; 2],
}

impl Corrections {
    pub fn at(&mut self, step: u64, settings: &Settings) -> [f64; 2] {
        if std::mem::replace(&mut self.step, step) != step {
            let is_spent = |beta: f64| step as f64 * (1.0 - beta) > 40.0;
            self.factors = [settings.beta1, settings.beta2]
                .map(|beta| if is_spent(beta) { 1.0 } else { 1.0 - beta.powf(step as f64) });
        }
        self.factors
    }
}

/// Averages of zero gradients decay into denormals, which are slow.
#[inline(always)]
fn flushed<T: Real>(average: T) -> T {
    if average.abs() < T::min_positive_value() * T::from_f64(1e6) { T::zero() } else { average }
}

/// Sets each value to `rule(arithmetic, value, gradient, its moments)`.
#[inline(always)]
fn sweep<T: Real, const N: usize>(
    values: &mut [T],
    gradients: &[T],
    moments: &mut [&mut [T]],
    rule: impl Fn(Arithmetic, T, T, &mut [T; N]) -> T,
) {
    let mut moments = moments.iter_mut();
    let moments: [&mut [T]; N] = std::array::from_fn(|_| &mut **moments.next().expect("N moments"));
    vectorized_with::<T, _>(
        #[inline(always)]
        move |arithmetic| {
            let count = values.len();
            let (gradients, mut moments) =
                (&gradients[..count], moments.map(|moment| &mut moment[..count]));
            for index in 0..count {
                let mut own: [T; N] = std::array::from_fn(|which| moments[which][index]);
                values[index] = rule(arithmetic, values[index], gradients[index], &mut own);
                for (moment, own) in moments.iter_mut().zip(own) {
                    moment[index] = own;
                }
            }
        },
    );
}

impl Step<'_> {
    pub fn apply<T: Real>(
        &self,
        values: &mut [T],
        gradients: &[T],
        moments: &mut [&mut [T]],
        corrections: &mut Corrections,
    ) {
        match (self.method, moments.len()) {
            (Method::Sgd, 0) => sweep(values, gradients, moments, self.sgd::<T, 0>()),
            (Method::Sgd, _) => sweep(values, gradients, moments, self.sgd::<T, 1>()),
            (Method::RmsProp, 1) => sweep(values, gradients, moments, self.rms_prop::<T, 1>()),
            (Method::RmsProp, _) => sweep(values, gradients, moments, self.rms_prop::<T, 3>()),
            // The usual case has a loop of its own, whose constants all fit into registers.
            (_, 2) if self.settings.weight_decay == 0.0 => {
                sweep(values, gradients, moments, self.adam::<T, 2, false>(corrections))
            }
            (_, 2) => sweep(values, gradients, moments, self.adam::<T, 2, true>(corrections)),
            _ => sweep(values, gradients, moments, self.adam::<T, 3, true>(corrections)),
        }
    }

    fn sgd<T: Real, const N: usize>(&self) -> impl Fn(Arithmetic, T, T, &mut [T; N]) -> T {
        let Settings { learning_rate, weight_decay, momentum, dampening, nesterov, .. } =
            *self.settings;
        let admitted = if self.had_moments { 1.0 - dampening } else { 1.0 };
        let [rate, decay, momentum, admitted] =
            [learning_rate, weight_decay, momentum, admitted].map(T::from_f64);
        #[inline(always)]
        move |_, value, gradient, moments| {
            let mut direction = gradient + decay * value;
            if let [velocity] = moments.as_mut_slice() {
                *velocity = flushed(momentum * *velocity + admitted * direction);
                direction = if nesterov { direction + momentum * *velocity } else { *velocity };
            }
            value - rate * direction
        }
    }

    /// Kingma and Ba 2015, algorithm 1; AdamW is Loshchilov and Hutter 2019, algorithm 2.
    fn adam<T: Real, const N: usize, const DECAYS: bool>(
        &self,
        corrections: &mut Corrections,
    ) -> impl Fn(Arithmetic, T, T, &mut [T; N]) -> T {
        let Settings { learning_rate, weight_decay, beta1, beta2, eps, .. } = *self.settings;
        let (shrink, decay) = match self.method {
            Method::AdamW => (1.0 - learning_rate * weight_decay, 0.0),
            _ => (1.0, weight_decay),
        };
        // Both bias corrections are folded into the rate and epsilon.
        let [first, second] = corrections.at(self.number, self.settings);
        let [rate, eps] =
            [learning_rate / first, eps].map(|size| T::from_f64(size * second.sqrt()));
        let [shrink, decay, beta1, beta2, new1, new2] =
            [shrink, decay, beta1, beta2, 1.0 - beta1, 1.0 - beta2].map(T::from_f64);
        let floor = T::min_positive_value() + T::min_positive_value();
        #[inline(always)]
        move |arithmetic, value, gradient, moments| {
            let (value, gradient) = match DECAYS {
                true => (shrink * value, arithmetic.multiply_add(decay, value, gradient)),
                false => (value, gradient),
            };
            let mean = arithmetic.multiply_add(new1, gradient, beta1 * moments[0]);
            // The floor keeps it from denormals, and is far below what epsilon hides.
            let kept_squares = arithmetic.multiply_add(beta2, moments[1], floor);
            moments[1] = arithmetic.multiply_add(new2 * gradient, gradient, kept_squares);
            moments[0] = flushed(mean);
            if let [_, squares, largest] = moments.as_mut_slice() {
                *largest = largest.larger(*squares);
            }
            arithmetic.multiply_add(-rate, mean / (arithmetic.root(moments[N - 1]) + eps), value)
        }
    }

    fn rms_prop<T: Real, const N: usize>(&self) -> impl Fn(Arithmetic, T, T, &mut [T; N]) -> T {
        let Settings { learning_rate, weight_decay, momentum, alpha, eps, centered, .. } =
            *self.settings;
        let [rate, decay, momentum, alpha, new, eps, centring] =
            [learning_rate, weight_decay, momentum, alpha, 1.0 - alpha, eps, centered.into()]
                .map(T::from_f64);
        #[inline(always)]
        move |_, value, gradient, moments| {
            let gradient = gradient + decay * value;
            moments[0] = flushed(alpha * moments[0] + new * gradient * gradient);
            let [squares, velocity, mean] = moments.as_mut_slice() else {
                return value - rate * gradient / (moments[0].sqrt() + eps);
            };
            *mean = flushed(alpha * *mean + new * gradient);
            let variance = (*squares - centring * *mean * *mean).larger(T::zero());
            *velocity = flushed(momentum * *velocity + gradient / (variance.sqrt() + eps));
            value - rate * *velocity
        }
    }
}
