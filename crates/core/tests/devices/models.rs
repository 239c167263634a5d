//! Layers, losses, optimizers and fitting.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use noggin_core::device::{Choice, for_tests};
use noggin_core::nn::fit::{self, Examples, Fit, Inputs, Learner, Options};
use noggin_core::nn::optimizer::{Method, Optimizer, Settings};
use noggin_core::nn::{Criterion, Loss, Module, Spec, WeightedLoss};
use noggin_core::{Device, Result, Tensor, Variable, random};
use serde_json::json;

use crate::{assert_alike, gpu_of, own_gpu, random};

pub fn mlp(sizes: &[usize]) -> Module {
    random::using(random::seeded(1), || Module::mlp(sizes, &Spec::activation_named("tanh")?))
        .unwrap()
}

pub fn adam(model: &Module) -> Optimizer {
    Optimizer::new(Method::Adam, model.parameters().unwrap(), Settings::of(Method::Adam)).unwrap()
}

pub fn step(
    model: &Module,
    optimizer: &mut Optimizer,
    loss: Loss,
    [x, y]: [&Tensor; 2],
) -> Result<()> {
    optimizer.zero_grad();
    loss.loss(&model.forward(x)?, y)?.backward(1.0, false)?;
    optimizer.step()
}

fn assert_same_state(actual: &Module, expected: &Module, case: &str) {
    for ((key, actual), (_, expected)) in
        actual.state_dict().unwrap().iter().zip(&expected.state_dict().unwrap())
    {
        assert_alike(actual, expected, format_args!("{case}: {key}"));
    }
}

#[test]
fn every_layer_agrees_in_its_output_its_gradients_and_its_statistics() -> Result<()> {
    let Some(gpu) = for_tests() else { return Ok(()) };
    let window = |stride, padding| json!({"in_channels": 3, "out_channels": 5, "kernel_size": 3, "stride": stride, "padding": padding});
    let (image, sequence) = (&[2, 3, 7, 8][..], &[2, 5, 4][..]);
    let cases = [
        ("Dense", json!({"in_features": 4, "out_features": 70}), sequence),
        ("Dense", json!({"in_features": 900, "out_features": 3}), &[900]),
        ("Conv2D", window(1, 0), image),
        ("Conv2D", window(2, 1), image),
        ("Conv2D", window(4, 2), &image[1..]),
        ("Conv1D", window(2, 1), &[2, 3, 9]),
        ("ConvTranspose2D", window(2, 1), image),
        ("MaxPool2D", json!({"kernel_size": 2}), image),
        ("AvgPool2D", json!({"kernel_size": 3}), image),
        ("BatchNorm", json!({"features": 3}), image),
        ("LayerNorm", json!({"features": 4}), sequence),
        ("GRU", json!({"in_features": 4, "hidden": 6}), sequence),
        ("LSTM", json!({"in_features": 4, "hidden": 6}), sequence),
        ("SelfAttention", json!({"features": 4, "heads": 2}), sequence),
        ("Embedding", json!({"count": 5, "features": 3}), &[5000]),
        ("Dropout", json!({}), image),
        ("StandardScaler", json!({"features": 4}), sequence),
        ("SequencePool", json!({}), sequence),
        ("Flatten", json!({}), image),
        ("Softmax", json!({}), sequence),
    ];
    for (name, settings, shape) in cases {
        let mut whole =
            serde_json::to_value(Spec::all().iter().find(|spec| spec.name() == name)).unwrap();
        whole.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
        let layers = [serde_json::from_value(whole).unwrap(), Spec::activation_named("tanh")?];
        let model = Module::sequence(layers.into_iter().map(Module::new).collect::<Result<_>>()?)?;
        let x = if name == "Embedding" {
            Tensor::from_fn(shape, |at| (at * at % 5) as f32)?
        } else {
            random(shape)
        };
        let [actual, expected] = [&gpu, &Device::Cpu].map(|device| -> Result<_> {
            let (model, x) = (model.duplicate()?, Variable::parameter(&x.to(device)?, true));
            model.move_to(device)?;
            let y = random::using(random::seeded(2), || model.forward(&x.get()))?;
            let weights = Tensor::from_fn(y.shape(), |at| (at as f32).cos())?.to(device)?;
            let gradients = y.mul(&weights)?.gradients(1.0, false)?;
            let leaves = [model.parameters()?, vec![x]].concat();
            let found = leaves.iter().filter_map(|leaf| gradients.of(leaf).cloned());
            Ok((model, Vec::from_iter([y].into_iter().chain(found))))
        });
        let (actual, expected) = (actual.expect(name), expected?);
        assert_eq!(actual.1.len(), expected.1.len(), "{name}");
        for (index, (actual, expected)) in actual.1.iter().zip(&expected.1).enumerate() {
            assert!(actual.device() == gpu, "{name}");
            assert_alike(actual, expected, format_args!("{name}, result {index}"));
        }
        assert_same_state(&actual.0, &expected.0, name);
    }
    Ok(())
}

#[test]
fn every_loss_and_optimizer_takes_the_same_steps() -> Result<()> {
    let Some(gpu) = for_tests() else { return Ok(()) };
    let (x, shares) = (random(&[9, 3]), random(&[9, 4]).softmax(1)?);
    let (classes, weights) =
        (shares.arg_extreme(true, 1)?, Tensor::vector(&[1.0_f32, 0.0, 2.0, 5.0])?);
    let weighted = |loss| Box::new(WeightedLoss::new(loss, &weights).unwrap());
    let losses: [(Box<dyn Criterion>, _); 8] = [
        (Box::new(Loss::MeanSquared), &shares),
        (Box::new(Loss::L1), &shares),
        (Box::new(Loss::Huber { delta: 0.3 }), &shares),
        (Box::new(Loss::BinaryCrossEntropy), &shares),
        (Box::new(Loss::CrossEntropy), &shares),
        (Box::new(Loss::CrossEntropy), &classes),
        (weighted(Loss::CrossEntropy), &classes),
        (weighted(Loss::BinaryCrossEntropy), &shares),
    ];
    let methods = [Method::Sgd, Method::Adam, Method::AdamW, Method::RmsProp];
    for (index, (loss, y)) in losses.iter().enumerate() {
        let method = methods[index % 4];
        let mut settings = Settings { learning_rate: 0.02, ..Settings::of(method) };
        if index >= 4 {
            (settings.momentum, settings.weight_decay) = (0.8, 0.1);
            (settings.nesterov, settings.amsgrad, settings.centered) = (true, true, true);
        }
        let [actual, expected] = [&gpu, &Device::Cpu].map(|device| -> Result<_> {
            let model = mlp(&[3, 8, 4]);
            let mut optimizer = Optimizer::new(method, model.parameters()?, settings)?;
            // The optimizer has to follow the model there and back.
            for device in [&Device::Cpu, device, device, device, &Device::Cpu] {
                model.move_to(device)?;
                optimizer.zero_grad();
                loss.loss(&model.forward(&x.to(device)?)?, &y.to(device)?)?.backward(1.0, false)?;
                optimizer.step()?;
            }
            Ok(model)
        });
        assert_same_state(&actual?, &expected?, &format!("case {index}"));
    }
    Ok(())
}

#[test]
fn a_steady_step_is_one_submission_and_takes_no_new_memory() -> Result<()> {
    let Some(gpu) = own_gpu(|_| ()) else { return Ok(()) };
    let (model, x) = (mlp(&[8, 32, 32, 4]), random(&[64, 8]).to(&gpu)?);
    let (mut optimizer, classes) =
        (adam(&model), Tensor::from_fn(&[64], |at| (at % 4) as f32)?.to(&gpu)?);
    model.move_to(&gpu)?;
    let [before, after] = [(); 2].map(|()| {
        (0..10).for_each(|_| {
            step(&model, &mut optimizer, Loss::CrossEntropy, [&x, &classes]).unwrap()
        });
        gpu_of(&gpu).counts()
    });
    // Each asks for the four bytes of its verdict, and does not wait for them.
    assert_eq!([after.submissions - before.submissions, after.reads - before.reads], [10; 2]);
    assert_eq!(after.bytes, before.bytes);
    Ok(())
}

#[test]
fn a_gradient_that_is_not_finite_moves_nothing_and_is_told_at_the_next_step() -> Result<()> {
    let Some(gpu) = for_tests() else { return Ok(()) };
    let (model, untouched, x) = (mlp(&[2, 4, 1]), mlp(&[2, 4, 1]), random(&[5, 2]).to(&gpu)?);
    let (mut optimizer, y) = (adam(&model), random(&[5, 1]).to(&gpu)?);
    model.move_to(&gpu)?;
    step(&model, &mut optimizer, Loss::MeanSquared, [&x, &y.scale(f64::NAN)?])?;
    let error = step(&model, &mut optimizer, Loss::MeanSquared, [&x, &y]).unwrap_err();
    assert!(error.to_string().contains("not finite"), "{error}");
    assert_eq!(model.flat_parameters()?, untouched.flat_parameters()?);
    step(&model, &mut optimizer, Loss::MeanSquared, [&x, &y])?;
    step(&untouched, &mut adam(&untouched), Loss::MeanSquared, [&*x.on_host()?, &*y.on_host()?])?;
    assert_same_state(&model, &untouched, "the step after");
    Ok(())
}

#[test]
fn a_fit_gives_the_figures_and_weights_of_the_cpu_and_brings_the_model_back() -> Result<()> {
    let Some(_) = for_tests() else { return Ok(()) };
    let x = random(&[150, 3]);
    let [actual, expected] = [Choice::Gpu(None), Choice::Cpu].map(|device| -> Result<_> {
        let (model, mut figures) = (mlp(&[3, 8, 3]), Vec::new());
        let optimizer = Arc::new(adam(&model).into());
        let learner =
            Learner { model: model.clone(), criterion: Arc::new(Loss::CrossEntropy), optimizer };
        let settings = fit::Settings { epochs: 2, batch_size: 2, ..Default::default() };
        let examples = Examples::new(Inputs::Rows(x.clone()), &x.arg_extreme(true, 1)?)?;
        let options = Options { device, balances_classes: true, ..Default::default() };
        let fit = random::using(random::seeded(1), || {
            Fit::with_options(learner, settings, examples, options)
        })?;
        fit.run(true, &AtomicBool::new(false), |metrics| {
            assert_eq!(model.device().unwrap().is_cpu(), device == Choice::Cpu);
            figures.extend([metrics.loss, metrics.accuracy.unwrap()]);
        })?;
        assert!(model.device()?.is_cpu());
        Ok((model, Tensor::vector(&figures)?))
    });
    let (actual, expected) = (actual?, expected?);
    assert_alike(&actual.1, &expected.1, "the figures");
    assert_same_state(&actual.0, &expected.0, "the fit");
    Ok(())
}
