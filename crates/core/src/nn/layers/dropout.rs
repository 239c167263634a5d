use rand::RngExt;

use super::prelude::*;
use crate::random;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dropout {
    pub probability: f64,
}

impl Default for Dropout {
    fn default() -> Self {
        Self { probability: 0.5 }
    }
}

impl Layer for Dropout {
    fn family(&self) -> Family {
        Family::Regularizers
    }

    fn describe(&self) -> String {
        format!("probability={:?}", self.probability)
    }

    fn check(&self) -> Result<()> {
        let chance = self.probability;
        ensure!((0.0..=1.0).contains(&chance), "probability is {chance}; it must be from 0 to 1");
        Ok(())
    }

    fn forward(&self, x: &Tensor, _: &[Tensor], context: Context) -> Result<Tensor> {
        let chance = self.probability;
        if !context.training || chance == 0.0 {
            return Ok(x.clone());
        }
        let kept = (1.0 - chance as f32).recip();
        let mask = random::with(|generator| {
            Tensor::from_fn(x.shape(), |_| if generator.random_bool(chance) { 0.0 } else { kept })
        });
        x.mul(&mask?.beside(x)?)
    }

    fn export(&self, x: &str, onnx: &mut Export) -> Result<String> {
        // It drops nothing there, and ONNX allows no ratio of 1.
        match self.probability as f32 == 1.0 {
            true => Ok(onnx.op("Identity", &[x])),
            false => onnx.with_number("Dropout", x, self.probability),
        }
    }
}
