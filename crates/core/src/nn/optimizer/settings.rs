//! The optimizers' settings, with PyTorch's defaults.

use crate::{Result, ensure};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Sgd,
    Adam,
    AdamW,
    RmsProp,
}

impl Method {
    /// PyTorch's names for the running averages.
    pub(super) fn moment_names(self) -> &'static [&'static str] {
        match self {
            Self::Sgd => &["momentum_buffer"],
            Self::Adam | Self::AdamW => &["exp_avg", "exp_avg_sq", "max_exp_avg_sq"],
            Self::RmsProp => &["square_avg", "momentum_buffer", "grad_avg"],
        }
    }

    pub(super) fn moments_in_use(self, settings: &Settings) -> usize {
        match self {
            Self::Sgd => usize::from(settings.momentum > 0.0),
            Self::Adam | Self::AdamW => 2 + usize::from(settings.amsgrad),
            Self::RmsProp if settings.momentum > 0.0 || settings.centered => 3,
            Self::RmsProp => 1,
        }
    }
}

/// Each method reads its own and ignores the rest.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Settings {
    pub learning_rate: f64,
    pub weight_decay: f64,
    pub momentum: f64,
    pub dampening: f64,
    pub nesterov: bool,
    pub beta1: f64,
    pub beta2: f64,
    pub eps: f64,
    pub amsgrad: bool,
    pub alpha: f64,
    pub centered: bool,
}

impl Settings {
    pub fn of(method: Method) -> Self {
        Self {
            learning_rate: if method == Method::RmsProp { 0.01 } else { 0.001 },
            weight_decay: if method == Method::AdamW { 0.01 } else { 0.0 },
            momentum: 0.0,
            dampening: 0.0,
            nesterov: false,
            beta1: 0.9,
            beta2: 0.999,
            eps: 1e-8,
            amsgrad: false,
            alpha: 0.99,
            centered: false,
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        let Self { learning_rate, weight_decay, momentum, eps, beta1, beta2, .. } = *self;
        let sizes = [
            ("learning_rate", learning_rate),
            ("weight_decay", weight_decay),
            ("momentum", momentum),
            ("eps", eps),
        ];
        for (name, value) in sizes {
            ensure!(value >= 0.0 && value.is_finite(), "{name} is {value}; it must be 0 or more");
        }
        for (name, value) in [("beta1", beta1), ("beta2", beta2)] {
            ensure!((0.0..1.0).contains(&value), "{name} is {value}; it must be from 0 to under 1");
        }
        for (name, value) in [("alpha", self.alpha), ("dampening", self.dampening)] {
            ensure!((0.0..=1.0).contains(&value), "{name} is {value}; it must be from 0 to 1");
        }
        Ok(())
    }
}
