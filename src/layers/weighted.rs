//! `LayerNorm` and `Embedding`.

use godot::prelude::*;
use noggin_core::nn::Spec;

use super::class::layer_class;
use crate::convert;

layer_class! {
    /// Gives the last axis a mean of 0 and a variance of 1, then a trained scale and shift.
    ///
    /// ```gdscript
    /// var model := Sequential.create([Dense.create(4, 8), LayerNorm.create(8), Relu.new()])
    /// ```
    LayerNorm = LayerNorm {
        /// The size of the last axis. Changing it resets the weights.
        features: i64 = 1,
        /// Added to the variance, so that equal values are not divided by zero.
        eps: f64 = 1e-5,
    }
    impl {
        /// Makes the layer.
        #[func]
        fn create(features: i64, #[opt(default = 1e-5)] eps: f64) -> Gd<Self> {
            Self::from_spec(|| Ok(Spec::LayerNorm { features: convert::count("features", features)?, eps }))
        }
    }
}

layer_class! {
    /// A trained vector for each of a set of things, such as tiles or words. It takes their
    /// indices, of any dtype, and adds a last axis.
    ///
    /// ```gdscript
    /// var vectors := Embedding.create(10, 4).forward(Tensor.create([3, 7]))  # [2, 4]
    /// ```
    Embedding = Embedding {
        /// The number of things. Changing it draws new vectors.
        count: i64 = 1,
        /// The length of each vector. Changing it draws new vectors.
        features: i64 = 1,
    }
    impl {
        /// Makes the layer.
        #[func]
        fn create(count: i64, features: i64) -> Gd<Self> {
            Self::from_spec(|| {
                let count = convert::count("count", count)?;
                Ok(Spec::Embedding { count, features: convert::count("features", features)? })
            })
        }
    }
}
