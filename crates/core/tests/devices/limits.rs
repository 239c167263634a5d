//! Mistakes, limits and losses.

use noggin_core::device::for_tests;
use noggin_core::nn::Loss;
use noggin_core::{DType, ErrorKind, Result, Tensor};

use crate::models::{adam, mlp, step};
use crate::{gpu_of, own_gpu, random};

#[test]
fn mixing_devices_names_both_but_a_single_number_goes_with_any() -> Result<()> {
    let Some(gpu) = for_tests() else { return Ok(()) };
    let (here, there) = (random(&[2, 2]), random(&[2, 2]).to(&gpu)?);
    let mixed = [
        here.add(&there),
        there.matmul(&here),
        Tensor::concat(&[there.clone(), here.clone()], 0),
        Tensor::select(&here, &there, &there),
        here.index_select(0, &Tensor::vector(&[0_i32])?.to(&gpu)?),
        mlp(&[2, 2]).forward(&there),
    ];
    for error in mixed.map(|outcome| outcome.unwrap_err().to_string()) {
        assert!(error.contains("cpu") && error.contains("gpu:0"), "{error}");
    }
    assert!(here.sum_all()?.mul(&there)?.device() == gpu);
    Ok(())
}

#[test]
fn an_index_out_of_range_is_refused_at_once_even_after_an_edit() -> Result<()> {
    let Some(gpu) = for_tests() else { return Ok(()) };
    let (x, mut indices) = (random(&[3]).to(&gpu)?, Tensor::vector(&[0_i32, 2])?.to(&gpu)?);
    x.index_select(0, &indices)?;
    assert!(x.narrow(0, 0, 2)?.index_select(0, &indices).is_err());
    assert!(x.index_select(0, &indices.add(&indices)?).is_err());
    indices.set_at(&[0], &Tensor::scalar(3_i64)?)?;
    assert!(x.index_select(0, &indices).unwrap_err().to_string().contains("got index 3"));
    Ok(())
}

#[test]
fn a_tensor_past_the_buffer_limit_is_refused_and_a_model_stays_whole() -> Result<()> {
    let Some(gpu) = own_gpu(|info| info.max_buffer_bytes = 1 << 20) else { return Ok(()) };
    let model = mlp(&[4, 600, 600]);
    assert!(model.move_to(&gpu).unwrap_err().to_string().contains("limit of 1 MB"));
    assert!(model.state_dict()?.iter().all(|(_, tensor)| tensor.is_on_host()));
    let column = random(&[600, 1]).to(&gpu)?;
    assert!(column.add(&column.transpose()?).is_err());
    assert_eq!(column.sub(&column)?.sum_all()?.item()?, 0.0);
    Ok(())
}

#[test]
fn more_elements_than_one_dispatch_has_threads_are_all_computed() -> Result<()> {
    let Some(gpu) = for_tests() else { return Ok(()) };
    let ones = Tensor::full(&[1], 1.0, DType::Int32)?.to(&gpu)?.expand(&[17_000_000])?;
    assert_eq!(ones.add(&ones)?.sum_all()?.item()?, 34e6);
    Ok(())
}

#[test]
fn a_lost_gpu_is_one_error() -> Result<()> {
    let Some(gpu) = own_gpu(|_| ()) else { return Ok(()) };
    let (model, x) = (mlp(&[2, 2]), random(&[3, 2]).to(&gpu)?);
    let mut optimizer = adam(&model);
    model.move_to(&gpu)?;
    step(&model, &mut optimizer, Loss::L1, [&x, &x])?;
    gpu_of(&gpu).lose();
    let errors = [(); 3].map(|()| step(&model, &mut optimizer, Loss::L1, [&x, &x]).unwrap_err());
    assert!(errors[0].to_string().contains("the GPU was lost"), "{}", errors[0]);
    assert!(errors[1..].iter().all(|error| error.kind() == ErrorKind::Reported));
    assert!(x.to_vec::<f32>().is_err() && model.flat_parameters().is_err());
    Ok(())
}
