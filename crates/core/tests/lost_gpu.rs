//! Losing the shared GPU would disturb other tests, so this has a process of its own.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use noggin_core::device::{Choice, for_tests};
use noggin_core::nn::fit::{Examples, Fit, Inputs, Learner, Options, Settings};
use noggin_core::nn::optimizer::{self, Method, Optimizer};
use noggin_core::nn::{Loss, Module, Spec};
use noggin_core::{DType, Device, Result, Tensor};

#[test]
fn a_fit_that_loses_its_gpu_leaves_the_model_as_it_was_and_can_be_run_again() -> Result<()> {
    let Some(Device::Gpu(gpu)) = for_tests() else { return Ok(()) };
    let (model, x) =
        (Module::mlp(&[2, 4, 2], &Spec::Relu)?, Tensor::randn(&[8, 2], DType::Float32)?);
    let adam =
        Optimizer::new(Method::Adam, model.parameters()?, optimizer::Settings::of(Method::Adam))?;
    let learner = Learner {
        model: model.clone(),
        criterion: Arc::new(Loss::L1),
        optimizer: Arc::new(adam.into()),
    };
    let fit = |after_epoch: &dyn Fn()| {
        let options = Options { device: Choice::Gpu(None), ..Options::default() };
        let (settings, examples) = (
            Settings { epochs: 3, ..Settings::default() },
            Examples::new(Inputs::Rows(x.clone()), &x)?,
        );
        Fit::with_options(learner.clone(), settings, examples, options)?.run(
            false,
            &AtomicBool::new(false),
            |_| after_epoch(),
        )
    };
    let before = model.flat_parameters()?;
    let error = fit(&|| gpu.lose()).unwrap_err();
    assert!(error.to_string().contains("the GPU was lost"), "{error}");
    assert_eq!(model.flat_parameters()?, before);
    fit(&|| ())?;
    assert_ne!(model.flat_parameters()?, before);
    Ok(())
}
