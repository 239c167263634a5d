//! Every path against a naive loop. Small whole numbers make the sums exact in any order.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::*;
use crate::kernels::Isa;
use crate::random::{Generator, seeded};

const ROWS: &[usize] =
    &[0, 1, 1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 12, 13, 14, 16, 47, 48, 49, 101, 257];
const DEPTHS: &[usize] = &[0, 1, 2, 7, 8, 9, 15, 16, 17, 32, 64, 65, 255, 257, 400, 401, 513, 1025];
const COLUMNS: &[usize] = &[
    0, 1, 1, 3, 4, 7, 8, 9, 15, 16, 17, 24, 31, 33, 41, 49, 63, 64, 65, 73, 88, 96, 100, 128, 129,
    250,
];
const ACTIVATIONS: &[Option<Unary>] = &[None, Some(Unary::Relu), Some(Unary::Neg)];

fn activated(activation: Option<Unary>, sum: f32) -> f32 {
    match activation {
        Some(Unary::Relu) => sum.max(0.0),
        Some(_) => -sum,
        None => sum,
    }
}

fn numbers(count: usize, generator: &mut Generator) -> Vec<f32> {
    (0..count).map(|_| generator.random_range(-2..=2) as f32).collect()
}

/// Row-major, column-major, spread out or repeated; with or without room to read past the end.
fn operand([rows, columns]: [usize; 2], generator: &mut Generator) -> (Vec<f32>, [usize; 2]) {
    let layouts = [[columns, 1], [columns, 1], [1, rows], [columns * 2 + 1, 2], [0, 1]];
    let strides = *layouts.choose(generator).unwrap();
    let last = rows.saturating_sub(1) * strides[0] + columns.saturating_sub(1) * strides[1];
    let mut data = numbers(last + 1, generator);
    data.resize(data.len() + [0, 16].choose(generator).unwrap(), f32::NAN);
    // So that Valgrind sees a read past the end.
    data.shrink_to_fit();
    (data, strides)
}

fn check_product([rows, depth, columns]: [usize; 3], generator: &mut Generator) {
    let (mut a, a_strides) = operand([rows, depth], generator);
    let zeros = *[0.0, 0.5, 0.5, 1.0].choose(generator).unwrap();
    a.iter_mut().filter(|_| generator.random_bool(zeros)).for_each(|value| *value *= 0.0);
    let (b, b_strides) = operand([depth, columns], generator);
    let (bias, before) = (numbers(columns, generator), numbers(rows * columns, generator));
    let start = *[Start::Zero, Start::Bias(&bias), Start::Output].choose(generator).unwrap();
    let activation = *ACTIVATIONS.choose(generator).unwrap();

    let offsets = |count, stride| (0..count).map(|at| (at * stride) as u32).collect::<Vec<_>>();
    let tables = (offsets(rows, a_strides[0]), offsets(depth, a_strides[1]));
    let left: Left = match generator.random_ratio(1, 4) {
        true => Gathered::new(&a, &tables.0, &tables.1).into(),
        false => Matrix::strided(&a, [rows, depth], a_strides).into(),
    };
    let right = Matrix::strided(&b, [depth, columns], b_strides);
    let is_packed = depth * columns > 0 && generator.random_ratio(1, 4);
    let panels = is_packed.then(|| Panels::new(&right).unwrap());
    let mut out = before.clone();
    let product = Product::new(left, right).packed(panels.as_ref()).plus(start).then(activation);
    let product = if generator.random_ratio(3, 4) { product.skipping_zeros() } else { product };
    product.write(&mut out).unwrap();

    for (at, actual) in out.into_iter().enumerate() {
        let (row, column) = (at / columns, at % columns);
        let mut sum = match start {
            Start::Zero => 0.0,
            Start::Bias(bias) => bias[column],
            Start::Output => before[at],
        };
        for term in 0..depth {
            sum += a[row * a_strides[0] + term * a_strides[1]]
                * b[term * b_strides[0] + column * b_strides[1]];
        }
        let expected = activated(activation, sum);
        let isa = Isa::current().name();
        assert_eq!(
            actual, expected,
            "{isa}: {rows}×{depth}×{columns}, {a_strides:?} {b_strides:?}"
        );
    }
}

#[test]
fn products_match_a_naive_loop_at_every_tile_edge() {
    Isa::on_each(|| {
        let mut generator = seeded(1);
        // Past three tiles down, and past the widest run of vectors across.
        for (rows, columns) in (0..=19).flat_map(|rows| (0..=130).map(move |at| (rows, at))) {
            let depth = *[1, 2, 3, 4, 5, 7, 16, 33].choose(&mut generator).unwrap();
            check_product([rows, depth, columns], &mut generator);
        }
    });
}

#[test]
fn products_match_a_naive_loop_at_the_edges_of_blocks() {
    Isa::on_each(|| {
        let mut generator = seeded(1);
        for _ in 0..600 {
            let size = [ROWS, DEPTHS, COLUMNS].map(|sizes| *sizes.choose(&mut generator).unwrap());
            check_product(size, &mut generator);
        }
    });
}

#[test]
fn a_row_has_the_same_bits_alone_in_a_batch_and_on_any_thread_count() {
    let mut generator = seeded(2);
    let mut floats = |count| (0..count).map(|_| generator.random::<f32>() - 0.5).collect();
    let (a, b, bias): (Vec<_>, Vec<_>, Vec<_>) =
        (floats(200 * 300), floats(301 * 210), floats(210));
    let a: Vec<f32> = a.into_iter().map(|value| value.max(0.0)).collect();
    let run = |inputs: &[f32]| {
        let rows = inputs.len() / 300;
        let mut out = vec![0.0; rows * 210];
        let product = Product::new(Matrix::new(inputs, rows, 300), Matrix::new(&b, 300, 210));
        let product =
            if rows < 200 || threads::allowed() > 1 { product.skipping_zeros() } else { product };
        product.plus(Start::Bias(&bias)).write(&mut out).unwrap();
        out
    };
    let alone: Vec<f32> = a.chunks(300).flat_map(run).collect();
    for threads in [1, 2, 3] {
        threads::allow(threads).unwrap();
        assert!(run(&a) == alone, "on {threads} threads");
    }

    // As in a backward pass, with rows that do not share out evenly.
    let (a, b): (Vec<_>, Vec<_>) = (floats(109 * 600), floats(600 * 600));
    let product = Product::new(Matrix::new(&a, 109, 600), Matrix::new(&b, 600, 600).transposed());
    let [one, many] = [1, 7].map(|threads| {
        threads::allow(threads).unwrap();
        let mut out = vec![0.0; 109 * 600];
        product.write(&mut out).map(|()| out).unwrap()
    });
    assert!(one == many);
}

#[test]
fn a_transposed_left_side_with_few_outputs_matches_a_naive_loop_at_every_width() {
    Isa::on_each(|| {
        let mut generator = seeded(3);
        for (rows, columns) in [16, 32, 45].into_iter().flat_map(|at| (1..=9).map(move |c| (at, c)))
        {
            let (a, b) =
                (numbers(30 * rows, &mut generator), numbers(30 * columns, &mut generator));
            let mut out = vec![f32::NAN; rows * columns];
            let left = Matrix::new(&a, 30, rows).transposed();
            Product::new(left, Matrix::new(&b, 30, columns)).write(&mut out).unwrap();
            for (at, actual) in out.into_iter().enumerate() {
                let term = |term| a[term * rows + at / columns] * b[term * columns + at % columns];
                assert_eq!(actual, (0..30).map(term).sum::<f32>(), "{rows}×{columns}");
            }
        }
    });
}

#[test]
fn a_row_has_the_same_bits_from_panels_in_both_directions() {
    let mut generator = seeded(4);
    let mut floats = |count| (0..count).map(|_| generator.random::<f32>() - 0.5).collect();
    for (depth, columns) in [(784, 512), (1300, 131), (600, 333), (5000, 35)] {
        let (mut a, b, bias): (Vec<_>, Vec<_>, Vec<_>) =
            (floats(depth), floats(depth * columns + 16), floats(columns));
        a[7] = 0.0;
        let (left, right) = (Matrix::new(&a, 1, depth), Matrix::new(&b, depth, columns));
        assert!(Panels::would_help_one(&left, &right));
        Isa::on_each(|| {
            let panels = Panels::new(&right).unwrap();
            for start in [Start::Zero, Start::Bias(&bias), Start::Output] {
                let [in_place, there, back] = [None, Some(&panels), Some(&panels)].map(|panels| {
                    let mut out = vec![0.25; columns];
                    let product = Product::new(left, right).skipping_zeros().packed(panels);
                    product.plus(start).then(Some(Unary::Relu)).write(&mut out).unwrap();
                    out
                });
                assert!(in_place == there && in_place == back, "{depth}×{columns}");
            }
        });
    }
}

#[test]
fn a_single_output_has_the_same_bits_alone_and_in_a_batch() {
    let mut generator = seeded(5);
    let mut floats = |count| (0..count).map(|_| generator.random::<f32>() - 0.5).collect();
    let (a, b): (Vec<_>, Vec<_>) = (floats(19 * 75), floats(75));
    Isa::on_each(|| {
        let run = |inputs: &[f32]| {
            let mut out = vec![0.0; inputs.len() / 75];
            let left = Matrix::new(inputs, out.len(), 75);
            Product::new(left, Matrix::new(&b, 1, 75).transposed()).write(&mut out).unwrap();
            out
        };
        assert_eq!(run(&a), a.chunks(75).flat_map(run).collect::<Vec<_>>());
    });
}

#[test]
fn relu_keeps_nan() {
    Isa::on_each(|| {
        for rows in [1, 6] {
            let mut out = vec![0.0; rows];
            let product =
                Product::new(Matrix::new(&[f32::NAN; 6], rows, 1), Matrix::new(&[1.0; 16], 1, 1));
            product.then(Some(Unary::Relu)).write(&mut out).unwrap();
            assert!(out.iter().all(|value| value.is_nan()));
        }
    });
}

#[test]
fn batches_go_across_only_where_that_saves_work() {
    let goes_across = |sizes: &[usize], has_relu, rows, value| {
        let mut estimate = Estimate::default();
        for (index, pair) in sizes.windows(2).enumerate() {
            estimate.add([pair[0], pair[1]], has_relu && index > 0);
        }
        estimate.favours_across(&vec![value; rows * sizes[0]], rows)
    };
    Isa::on_each(|| {
        let is_avx2 = Isa::current().name() == "avx2";
        assert_eq!(goes_across(&[37, 100, 50, 7], false, 64, 1.0), is_avx2);
        assert_eq!(goes_across(&[12, 32, 32, 2], true, 500, 1.0), is_avx2);
        assert!(!goes_across(&[37, 100, 50, 7], false, 17, 1.0), "a strip is nearly empty");
        assert!(!goes_across(&[37, 100, 50, 7], false, 64, 0.0), "the inputs are zeros");
        assert!(!goes_across(&[37, 100, 50, 7], true, 64, 1.0), "ReLU leaves zeros");
        assert!(!goes_across(&[32, 32, 32], false, 64, 1.0), "no lane idles");
        assert!(!goes_across(&[4, 900, 9], false, 64, 1.0), "a layer is large");
    });
}

#[test]
fn samples_across_lanes_match_a_naive_loop() {
    Isa::on_each(|| {
        if Isa::current().name() != "avx2" {
            return;
        }
        let mut generator = seeded(6);
        for _ in 0..200 {
            let samples = generator.random_range(1..=50);
            let sizes: [usize; 3] = std::array::from_fn(|_| generator.random_range(1..=27));
            let mut values = numbers(samples * sizes[0], &mut generator);
            let mut batch = Across::new(&values, [samples, sizes[0]], 27).unwrap();
            for (inputs, outputs) in [(sizes[0], sizes[1]), (sizes[1], sizes[2])] {
                let weights = numbers(inputs * outputs, &mut generator);
                let bias = numbers(outputs, &mut generator);
                let activation = *ACTIVATIONS.choose(&mut generator).unwrap();
                batch.apply(&Matrix::new(&weights, inputs, outputs), &bias, activation);
                let output = |at: usize| {
                    let (row, column) = (&values[at / outputs * inputs..], at % outputs);
                    let terms =
                        (0..inputs).map(|term| row[term] * weights[term * outputs + column]);
                    activated(activation, bias[column] + terms.sum::<f32>())
                };
                values = (0..samples * outputs).map(output).collect();
            }
            let mut out = vec![f32::NAN; values.len()];
            batch.write(&mut out);
            assert_eq!(out, values, "{samples} samples through {sizes:?}");
        }
    });
}
