// Drivers may take `x != x` for false, and WGSL has no literal for these, so they go by bits.
fn is_nan(x: f32) -> bool { return (bitcast<u32>(x) & 0x7fffffffu) > 0x7f800000u; }
fn is_finite(x: f32) -> bool { return (bitcast<u32>(x) & 0x7fffffffu) < 0x7f800000u; }
fn from_bits(bits: u32) -> f32 { return bitcast<f32>(bits); }
fn infinity() -> f32 { return from_bits(0x7f800000u); }
fn not_a_number() -> f32 { return from_bits(0x7fc00000u); }
fn is_negative(x: f32) -> bool { return bitcast<i32>(x) < 0; }
fn with_sign(size: f32, like: f32) -> f32 {
    return from_bits(bitcast<u32>(size) | (bitcast<u32>(like) & 0x80000000u));
}

// Both round to the nearest, and halves to the even one.
fn to_float16(x: f32) -> f32 {
    let size = bitcast<u32>(x) & 0x7fffffffu;
    if size > 0x7f800000u { return x; }
    if size >= 0x477ff000u { return with_sign(infinity(), x); }
    if size < 0x38800000u { return with_sign(round(abs(x) * 0x1p24f) * 0x1p-24f, x); }
    return with_sign(from_bits((size + 0xfffu + ((size >> 13u) & 1u)) & 0xffffe000u), x);
}
fn to_bfloat16(x: f32) -> f32 {
    let bits = bitcast<u32>(x);
    return select(from_bits((bits + 0x7fffu + ((bits >> 16u) & 1u)) & 0xffff0000u), x, is_nan(x));
}

// WGSL leaves its own functions undefined at and beyond the ends of their ranges.
fn exponential(x: f32) -> f32 {
    return select(select(exp(max(x, -104.0)), infinity(), x > 88.72283), x, is_nan(x));
}
fn logarithm(x: f32) -> f32 {
    if x < 0.0 { return not_a_number(); }
    return select(select(log(x), -infinity(), x == 0.0), x, !is_finite(x));
}
fn bounded_tanh(x: f32) -> f32 {
    let series = x * (1.0 + x * x * (x * x * (2.0 / 15.0) - 1.0 / 3.0));
    return select(select(tanh(clamp(x, -10.0, 10.0)), series, abs(x) < 0.1), x, is_nan(x));
}
// Within a half turn of zero, by way of 2π in three parts.
fn near_zero(angle: f32) -> f32 {
    let turns = -round(angle * 0.15915494);
    return fma(turns, 1.0253132e-11, fma(turns, 0.0019353072, fma(turns, 6.28125, angle)));
}
fn sigmoid(x: f32) -> f32 { return select(1.0 / (1.0 + exponential(-x)), 0.0, x < -87.0); }
fn exponential_minus_one(x: f32) -> f32 {
    let series = x * (1.0 + x * (0.5 + x * (1.0 / 6.0 + x * (1.0 / 24.0 + x / 120.0))));
    return select(exponential(x) - 1.0, series, abs(x) < 0.1);
}
fn softplus(x: f32) -> f32 {
    let small = exponential(-abs(x));
    let series = small * (1.0 - small * (0.5 - small * (1.0 / 3.0 - small * 0.25)));
    return max(x, 0.0) + select(logarithm(1.0 + small), series, small < 0.03);
}
// Abramowitz and Stegun, formula 7.1.26.
fn normal_cdf(x: f32) -> f32 {
    let t = 1.0 / (1.0 + 0.23164189 * abs(x));
    let sum = 0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429)));
    let tail = 0.5 * t * sum * exponential(-0.5 * x * x);
    return select(tail, 1.0 - tail, x > 0.0);
}
fn power(base: f32, exponent: f32) -> f32 {
    if exponent == 0.0 && !is_nan(exponent) || base == 1.0 && !is_nan(base) { return 1.0; }
    if exponent == 1.0 && !is_nan(exponent) { return base; }
    if exponent == 2.0 && !is_nan(exponent) { return base * base; }
    if base < 0.0 && is_finite(base) && floor(exponent) != exponent { return not_a_number(); }
    let size = select(exponential(exponent * logarithm(abs(base))), 1.0, base == -1.0 && !is_nan(exponent));
    return select(size, with_sign(size, base), is_finite(exponent) && fract(0.5 * exponent) == 0.5);
}
fn angle(y: f32, x: f32) -> f32 {
    let sides = vec2(min(abs(x), abs(y)), max(abs(x), abs(y)));
    let flat = atan(select(sides.x / sides.y, 0.0, sides.y == 0.0));
    let sharp = select(flat, 1.5707964 - flat, abs(y) > abs(x));
    let whole = with_sign(select(sharp, 3.1415927 - sharp, is_negative(x)), y);
    return select(whole, not_a_number(), is_nan(x) || is_nan(y));
}
