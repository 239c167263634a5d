//! Every dtype, and the ends of each function's range.

use noggin_core::device::for_tests;
use noggin_core::kernels::{Binary, Comparison, Unary};
use noggin_core::tensor::Reduction;
use noggin_core::{DType, Result, Tensor};

use crate::{assert_alike, assert_near, own_gpu, random};

const EDGES: [f32; 20] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.5,
    -2.5,
    3.0,
    2.0,
    1e-6,
    -0.05,
    0.09,
    17.3,
    -20.0,
    87.0,
    -100.0,
    200.0,
    -1e30,
    f32::INFINITY,
    f32::NEG_INFINITY,
    f32::NAN,
];

#[test]
fn functions_agree_at_zeros_infinities_and_nan() -> Result<()> {
    use Unary::*;
    let Some(gpu) = for_tests() else { return Ok(()) };
    let (x, clamp) = (Tensor::vector(&EDGES)?, Clamp { low: -1.0, high: f64::INFINITY });
    let (moved, plain) = (x.to(&gpu)?, [Neg, Abs, Sign, Square, Sqrt, Floor, Round, clamp, Relu]);
    for op in plain.into_iter().chain([Exp, Log, Sigmoid, Tanh, Elu, Gelu, Silu, Softplus]) {
        assert_near(&moved.unary(op)?, &x.unary(op)?, [2e-5, 0.02], op.name());
    }
    let angles = Tensor::linspace(-1000.0, 1000.0, 999, DType::Float32)?;
    for op in [Sin, Cos] {
        assert_near(&angles.to(&gpu)?.unary(op)?, &angles.unary(op)?, [1e-4, 1.0], op.name());
    }
    let with_each = |op: &dyn Fn(&Tensor, &Tensor) -> Result<Tensor>, name: &str| {
        let [actual, expected] = [&moved, &x].map(|x| op(x, &x.unsqueeze(1)?));
        assert_near(&actual?, &expected?, [5e-5, 1e-30], name);
        Result::<()>::Ok(())
    };
    for op in [Binary::Add, Binary::Mul, Binary::Div, Binary::Pow, Binary::Minimum, Binary::Maximum]
    {
        with_each(&|a, b| a.binary(op, b), op.name())?;
    }
    for comparison in
        [Comparison::Less, Comparison::GreaterOrEqual, Comparison::Equal, Comparison::NotEqual]
    {
        with_each(&|a, b| a.compare(comparison, b), "a comparison")?;
    }
    with_each(&|a, b| a.add(b)?.arg_extreme(true, 0), "argmax")?;
    with_each(&|a, b| a.narrow(0, 0, 17)?.mul(b)?.reduce(Reduction::Min, &[1], false), "min")
}

#[test]
fn every_dtype_gives_what_the_cpu_gives_or_an_error_that_names_the_op() -> Result<()> {
    type Case = fn(&Tensor) -> Result<Tensor>;
    let Some(gpu) = for_tests() else { return Ok(()) };
    let cases: [(&str, Case); 12] = [
        ("add", |x| x.add(&x.transpose()?)?.add(&x.number(100_i64)?)),
        ("mul", |x| x.mul(x)?.neg()),
        ("pow", |x| x.binary(Binary::Pow, &x.number(3_i64)?)),
        ("abs", |x| x.unary(Unary::Abs)),
        ("tanh", |x| x.scale(0.01)?.unary(Unary::Tanh)),
        ("eq", |x| x.compare(Comparison::Equal, &x.transpose()?)),
        ("sum", |x| x.reduce(Reduction::Sum, &[0], false)),
        ("max", |x| x.reduce(Reduction::Max, &[1], false)),
        ("argmin", |x| x.arg_extreme(false, 0)),
        ("matmul", |x| x.matmul(x)),
        ("index_select", |x| x.index_select(1, &Tensor::vector(&[2_i64, 0])?)),
        ("where", |x| Tensor::select(x, &x.transpose()?, &x.number(7_i64)?)),
    ];
    let whole = Tensor::from_slice(&[0_i64, 1, -1, 7, 120, -128, 255, 300, -9], &[3, 3])?;
    for dtype in DType::ALL.into_iter().filter(|dtype| gpu.holds(*dtype)) {
        let x = whole.cast(dtype)?;
        let moved = x.to(&gpu)?;
        for to in DType::ALL.into_iter().filter(|to| gpu.holds(*to)) {
            assert_near(&moved.cast(to)?, &x.cast(to)?, [0.0; 2], format_args!("{dtype} to {to}"));
        }
        for (name, case) in cases {
            let room = [
                if dtype.is_half() {
                    1e-2
                } else if case(&x).is_ok_and(|it| it.dtype().has_fractions()) {
                    1e-4
                } else {
                    0.0
                },
                1.0,
            ];
            match (case(&moved), case(&x)) {
                (Ok(actual), Ok(expected)) if dtype.is_complex() => {
                    assert!(
                        actual.on_host()?.all_close(&expected, 1e-4, 1e-5)?,
                        "{name} of {dtype}"
                    );
                }
                (Ok(actual), Ok(expected)) => {
                    assert_near(&actual, &expected, room, format_args!("{name} of {dtype}"))
                }
                (Err(error), Ok(_)) => {
                    let is_named = error.to_string().contains("of 64 bits");
                    assert!(
                        is_named && dtype.real() == DType::Float64,
                        "{name} of {dtype}: {error}"
                    );
                }
                (actual, Err(_)) => assert!(actual.is_err(), "{name} of {dtype}"),
            }
        }
    }
    Ok(())
}

#[test]
fn halves_round_to_the_same_bits() -> Result<()> {
    let Some(gpu) = for_tests() else { return Ok(()) };
    // Every tie of both types, and its neighbours.
    let bits = |at: usize| (((at / 3) as u32) << 12).wrapping_add(at as u32 % 3).wrapping_sub(1);
    let normal = |x: f32| if x.is_subnormal() { 0.0 } else { x };
    let x = Tensor::from_fn(&[3 << 20], |at| normal(f32::from_bits(bits(at))))?;
    for half in [DType::Float16, DType::BFloat16] {
        assert_near(
            &x.to(&gpu)?.cast(half)?.cast(DType::Float32)?,
            &x.cast(half)?.cast(DType::Float32)?,
            [0.0; 2],
            half,
        );
    }
    Ok(())
}

#[test]
fn products_and_sums_agree_at_the_edges_of_their_tiles_and_runs() -> Result<()> {
    let Some(gpu) = for_tests() else { return Ok(()) };
    let sizes = [
        [1, 1, 1],
        [63, 17, 65],
        [64, 16, 64],
        [5, 0, 3],
        [3, 777, 2],
        [1500, 19, 1400],
        [2, 300_000, 1],
    ];
    for [rows, depth, columns] in sizes {
        let (a, b) = (random(&[rows, depth]), random(&[columns, depth]).transpose()?);
        let (case, (c, d)) = (format!("{rows} × {depth} × {columns}"), (a.to(&gpu)?, b.to(&gpu)?));
        assert_alike(&c.matmul(&d)?, &a.matmul(&b)?, &case);
        let (e, f) = (c.transpose()?.row_major()?.transpose()?, d.row_major()?);
        assert_alike(&e.matmul(&f)?, &a.matmul(&b)?, &case);
        for axes in [&[0][..], &[1], &[]] {
            assert_alike(
                &c.reduce(Reduction::Sum, axes, false)?,
                &a.reduce(Reduction::Sum, axes, false)?,
                &case,
            );
        }
    }
    Ok(())
}

#[test]
fn a_gpu_without_64_bits_refuses_them_and_counts_in_32() -> Result<()> {
    let Some(gpu) = own_gpu(|info| (info.has_int64, info.has_float64) = (false, false)) else {
        return Ok(());
    };
    for dtype in [DType::Int64, DType::Float64, DType::Complex128] {
        let error = Tensor::zeros(&[2], dtype)?.to(&gpu).unwrap_err().to_string();
        assert!(error.contains(&format!("has no {dtype}")), "{error}");
    }
    let x = Tensor::from_slice(&[1.0_f32, 5.0, 7.0, 2.0], &[2, 2])?.to(&gpu)?;
    let best = x.arg_extreme(true, 1)?;
    assert_eq!((best.dtype(), best.one_hot(2)?.to_vec::<i64>()?), (DType::Int32, vec![0, 1, 1, 0]));
    assert_eq!(x.compare(Comparison::Greater, &x.number(1_i64)?)?.sum_all()?.item()?, 3.0);
    Ok(())
}
