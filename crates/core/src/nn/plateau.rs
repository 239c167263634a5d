//! Lowers a learning rate when a metric stops improving.

use crate::{Result, ensure};

#[derive(Clone, Copy, Debug)]
pub struct Plateau {
    pub patience: i64,
    pub minimises: bool,
    pub factor: f64,
    /// By how much, absolutely, a metric must beat the best.
    pub threshold: f64,
    pub cooldown: i64,
    pub min_lr: f64,
    /// Takes `factor` off the rate instead of multiplying by it.
    pub subtracts: bool,
    pub verbose: bool,
    pub best: f64,
    pub num_bad_epochs: i64,
    pub cooldown_counter: i64,
}

impl Default for Plateau {
    fn default() -> Self {
        Self {
            patience: 5,
            minimises: false,
            factor: 0.1,
            threshold: 0.1,
            cooldown: 0,
            min_lr: 1e-6,
            subtracts: false,
            verbose: false,
            best: f64::NEG_INFINITY,
            num_bad_epochs: 0,
            cooldown_counter: 0,
        }
    }
}

impl Plateau {
    pub fn check(&self) -> Result<()> {
        let sizes = [
            ("patience", self.patience as f64),
            ("factor", self.factor),
            ("threshold", self.threshold),
            ("cooldown", self.cooldown as f64),
            ("min_lr", self.min_lr),
            ("num_bad_epochs", self.num_bad_epochs as f64),
            ("cooldown_counter", self.cooldown_counter as f64),
        ];
        for (name, value) in sizes {
            ensure!(value >= 0.0 && value.is_finite(), "{name} is {value}; it must be 0 or more");
        }
        ensure!(!self.best.is_nan(), "best is NaN; it must be a number");
        Ok(())
    }

    /// The value of `best` that every metric beats.
    pub fn worst(&self) -> f64 {
        if self.minimises { f64::INFINITY } else { f64::NEG_INFINITY }
    }

    /// Forgets `best` if the direction changes.
    pub fn set_direction(&mut self, minimises: bool) {
        if std::mem::replace(&mut self.minimises, minimises) != minimises {
            self.best = self.worst();
        }
    }

    pub fn is_better(&self, metric: f64) -> bool {
        if self.minimises {
            metric < self.best - self.threshold
        } else {
            metric > self.best + self.threshold
        }
    }

    /// The lowered rate, if it is time for one. It is never above `rate`.
    pub fn step(&mut self, metric: f64, rate: f64) -> Option<f64> {
        if self.cooldown_counter > 0 {
            self.cooldown_counter -= 1;
            return None;
        }
        if self.is_better(metric) {
            (self.best, self.num_bad_epochs) = (metric, 0);
        } else {
            self.num_bad_epochs = self.num_bad_epochs.saturating_add(1);
        }
        (self.num_bad_epochs > self.patience).then(|| {
            (self.num_bad_epochs, self.cooldown_counter) = (0, self.cooldown);
            let lowered = if self.subtracts { rate - self.factor } else { rate * self.factor };
            lowered.max(self.min_lr).min(rate)
        })
    }
}
