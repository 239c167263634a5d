//! Prints this core's peak rate of f32 multiply-adds, in GFLOP/s.

use std::time::Instant;

fn main() {
    let rates = (0..40).map(|_| {
        let start = Instant::now();
        let operations = noggin_core::kernels::multiply_add_burst(5_000_000);
        operations as f64 / start.elapsed().as_secs_f64() / 1e9
    });
    println!("{:.2}", rates.fold(0.0, f64::max));
}
