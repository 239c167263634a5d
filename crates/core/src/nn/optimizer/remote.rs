//! A step on a GPU, which waits for nothing. The GPU itself looks for gradients that are not finite,
//! and then moves no parameter; the optimizer hears of that a step later.

use std::fmt::Write;

use super::rules::{Corrections, Step};
use super::{Method, Settings};
use crate::tensor::gpu::Pass;
use crate::tensor::{Download, Place};
use crate::{DType, Result, Tensor};

/// A kernel can count on 8 buffers, one of which is the guard's.
const GRADIENTS_AT_ONCE: usize = 7;

pub struct Guard {
    /// The number of a parameter whose gradient is not finite, or -1.
    culprit: Tensor,
    stepped: Vec<usize>,
}

pub struct Verdict(Download, Vec<usize>);

impl Guard {
    /// `None` unless all gradients are 32-bit floats on one GPU.
    #[inline]
    pub fn over(gradients: &[Option<Tensor>]) -> Result<Option<Self>> {
        let Some(first) = gradients.iter().flatten().next().filter(|it| !it.is_on_host()) else {
            return Ok(None);
        };
        let is_alike = |it: &Tensor| it.dtype() == DType::Float32 && it.device() == first.device();
        gradients.iter().flatten().all(is_alike).then(|| Self::new(gradients, first)).transpose()
    }

    fn new(gradients: &[Option<Tensor>], first: &Tensor) -> Result<Self> {
        let culprit = Tensor::scalar(-1_i32)?.beside(first)?;
        let given = gradients.iter().enumerate().filter_map(|(at, it)| Some((at, it.as_ref()?)));
        let dense: Vec<_> = given.map(|(at, it)| Ok((at, it.dense()?))).collect::<Result<_>>()?;
        for some in dense.chunks(GRADIENTS_AT_ONCE) {
            let longest = some.iter().map(|(_, gradient)| gradient.count()).max().unwrap_or(0);
            let mut pass = Pass::new("checking gradients", first.place(), &[longest]);
            pass.offset("at", 0, &[1]);
            let (flag, mut body) = (pass.kernel.bind(&culprit, true), String::new());
            for (index, gradient) in some {
                let values = pass.kernel.bind(gradient, false);
                let [index, start, count] =
                    [*index, gradient.offset(), gradient.count()].map(|it| pass.kernel.word(it));
                let _ = writeln!(
                    body,
                    "if at < {count} && !is_finite({values}[{start} + at]) {{ {flag}[0] = i32({index}); }}"
                );
            }
            pass.run(&body)?;
        }
        Ok(Self { culprit, stepped: dense.into_iter().map(|(index, _)| index).collect() })
    }

    /// Submits the step.
    pub fn ask(self) -> Result<Verdict> {
        Ok(Verdict(self.culprit.download()?, self.stepped))
    }
}

impl Verdict {
    /// The parameters that were to move, and the one that has kept them from it.
    pub fn wait(self) -> Result<(Vec<usize>, Option<usize>)> {
        Ok((self.1, usize::try_from(self.0.wait()?.item()? as i64).ok()))
    }
}

impl Step<'_> {
    /// The rules of `apply`. Nothing else may hold `value` or the `moments`.
    pub fn apply_remotely(
        &self,
        value: &Tensor,
        gradient: &Tensor,
        moments: &[Tensor],
        corrections: &mut Corrections,
        guard: Option<&Guard>,
    ) -> Result<()> {
        let Settings { learning_rate: rate, weight_decay: decay, momentum, eps, alpha, .. } =
            *self.settings;
        let Settings { beta1, beta2, dampening, nesterov, centered, .. } = *self.settings;
        let (numbers, rule): (&[(&str, f64)], _) = match (self.method, moments.len()) {
            (Method::Sgd, 0) => (&[("rate", rate)], "x -= rate * g;"),
            (Method::Sgd, _) => (
                &[
                    ("rate", rate),
                    ("momentum", momentum),
                    ("admitted", if self.had_moments { 1.0 - dampening } else { 1.0 }),
                ],
                match nesterov {
                    true => "m0 = momentum * m0 + admitted * g; x -= rate * (g + momentum * m0);",
                    false => "m0 = momentum * m0 + admitted * g; x -= rate * m0;",
                },
            ),
            (Method::RmsProp, count) => (
                &[
                    ("rate", rate),
                    ("eps", eps),
                    ("momentum", momentum),
                    ("fresh", 1.0 - alpha),
                    ("centring", centered.into()),
                ],
                match count {
                    1 => "m0 += fresh * (g * g - m0); x -= rate * g / (sqrt(m0) + eps);",
                    _ => {
                        "m0 += fresh * (g * g - m0); m2 += fresh * (g - m2);
                        m1 = momentum * m1 + g / (sqrt(max(m0 - centring * m2 * m2, T(0))) + eps);
                        x -= rate * m1;"
                    }
                },
            ),
            (Method::Adam | Method::AdamW, count) => {
                let [first, second] = corrections.at(self.number, self.settings);
                let [rate, eps] = [rate / first, eps].map(|size| size * second.sqrt());
                (
                    &[
                        ("rate", rate),
                        ("eps", eps.max(1e-30)),
                        ("new1", 1.0 - beta1),
                        ("new2", 1.0 - beta2),
                    ],
                    match count {
                        2 => {
                            "m0 += new1 * (g - m0); m1 += new2 * (g * g - m1);
                            x -= rate * m0 / (sqrt(m1) + eps);"
                        }
                        _ => {
                            "m0 += new1 * (g - m0); m1 += new2 * (g * g - m1); m2 = max(m2, m1);
                            x -= rate * m0 / (sqrt(m2) + eps);"
                        }
                    },
                )
            }
        };
        let (shrink, decay) =
            if self.method == Method::AdamW { (1.0 - rate * decay, 0.0) } else { (1.0, decay) };
        let dtype = value.dtype();
        if dtype.is_complex() {
            return Err(dtype.is_not(""));
        }
        let mut pass =
            Pass::new("an optimizer's step", Place::shared_by(&[value, gradient])?, value.shape());
        pass.change("x", value).read_as("given", gradient, dtype).in_dtype(dtype);
        for (name, moment) in ["m0", "m1", "m2"].into_iter().zip(moments) {
            pass.change(name, moment);
        }
        for (name, number) in numbers.iter().chain(&[("shrink", shrink), ("decay", decay)]) {
            pass.number(name, *number, dtype);
        }
        pass.read("culprit", guard.map_or(&Tensor::scalar(-1_i32)?, |guard| &guard.culprit));
        pass.run(&format!(
            "if culprit >= 0 {{ return; }} x *= shrink; let g = given + decay * x; {rule}"
        ))
    }
}
