//! Each dtype and each elementwise function, as WGSL. `T` stands for the type of the operands.

use super::Kernel;
use super::kernel::Word;
use crate::kernels::{Binary, Comparison, Unary};
use crate::tensor::memory::held_as;
use crate::{DType, Device, error};

pub const FUNCTIONS: &str = include_str!("functions.wgsl");

pub fn type_of(dtype: DType) -> &'static str {
    match held_as(dtype) {
        DType::UInt32 => "u32",
        DType::Int32 => "i32",
        DType::UInt64 => "u64",
        DType::Int64 => "i64",
        DType::Float32 => "f32",
        DType::Float64 => "f64",
        DType::Complex64 => "vec2<f32>",
        DType::Complex128 => "vec2<f64>",
        small => unreachable!("{small} is held in 32 bits"),
    }
}

/// The value that has these bits, lowest first.
pub fn from_words(words: &[Word], dtype: DType) -> String {
    let element = type_of(dtype);
    if dtype.is_complex() {
        let (real, imaginary) = words.split_at(words.len() / 2);
        let [real, imaginary] = [real, imaginary].map(|part| from_words(part, dtype.real()));
        return format!("{element}({real}, {imaginary})");
    }
    match words {
        [only] => format!("bitcast<{element}>({only})"),
        [low, high] => format!("bitcast<{element}>(u64({low}) | (u64({high}) << 32u))"),
        _ => String::new(),
    }
}

/// An integer of the type that holds `dtype`, brought into its range.
pub fn wrapped(x: &str, dtype: DType) -> String {
    match 32_usize.saturating_sub(8 * dtype.bytes()) {
        spare @ 1.. if dtype.is_integer() => format!("((({x}) << {spare}u) >> {spare}u)"),
        _ => x.into(),
    }
}

pub fn is_nan(x: &str, dtype: DType) -> String {
    if dtype.is_float() { format!("is_nan(f32({x}))") } else { "false".into() }
}

/// As `Element::cast` has it.
pub fn converted(x: &str, from: DType, to: DType) -> String {
    let (source, target) = (type_of(from), type_of(to));
    match to {
        _ if from == to => x.into(),
        DType::Bool => format!("u32({x} != {source}(0) || {})", is_nan(x, from)),
        DType::Float16 => format!("to_float16(f32({x}))"),
        DType::BFloat16 => format!("to_bfloat16(f32({x}))"),
        _ if to.is_float() => format!("{target}({x})"),
        _ => {
            // Changing the width and the sign in one step could fill in the wrong bits.
            let [signed, unsigned] = if to.bytes() == 8 { ["i64", "u64"] } else { ["i32", "u32"] };
            let by = |kind: &str| format!("{target}({kind}({x}))");
            let whole = match (from.is_float() && to.is_unsigned(), from.is_unsigned()) {
                (true, _) => format!("select({}, {}, {x} < 0.0)", by(unsigned), by(signed)),
                (_, is_unsigned) => by(if is_unsigned { unsigned } else { signed }),
            };
            wrapped(&whole, to)
        }
    }
}

pub fn comparison(comparison: Comparison, a: &str, b: &str, dtype: DType) -> String {
    let ordered = format!("!({} || {})", is_nan(a, dtype), is_nan(b, dtype));
    let sign = ["<", "<=", ">", ">=", "==", "=="][comparison as usize];
    let negation = if comparison == Comparison::NotEqual { "!" } else { "" };
    format!("{negation}(({a} {sign} {b}) && {ordered})")
}

const SIGN: &str = "(select(T(0), T(1), x > 0.0) - select(T(0), T(1), x < 0.0))";

impl Kernel {
    /// GPUs have only arithmetic and roots in 64 bits.
    pub(super) fn need_functions(&mut self, name: &str, dtype: DType) {
        if dtype == DType::Float64 && matches!(self.place.device, Device::Gpu(_)) {
            self.require(Err(error!(
                "a GPU has no {name} of 64 bits; cast to 32 bits, or use the CPU"
            )));
        }
    }

    /// Statements that set `y` from `a` and `b`.
    pub fn binary(&mut self, op: Binary, dtype: DType) -> String {
        let choice = |sign| format!("select(b, a, (a {sign} b) || {})", is_nan("a", dtype));
        let value = match op {
            Binary::Add => "a + b".into(),
            Binary::Sub => "a - b".into(),
            Binary::Mul => "a * b".into(),
            Binary::Div => "a / b".into(),
            Binary::Minimum => choice('<'),
            Binary::Maximum => choice('>'),
            Binary::Pow if dtype.is_float() => {
                self.need_functions(op.name(), dtype);
                "power(a, b)".into()
            }
            Binary::Pow => {
                return format!(
                    "y = T(1); var base = a; var bits = b;
                    if b < T(0) {{ y = T(a * a == T(1) && abs(a) == T(1)); bits = b & T(1); }}
                    for (; bits > T(0); bits >>= 1u) {{
                        if (bits & T(1)) == T(1) {{ y *= base; }}
                        base *= base;
                    }}
                    y = {};",
                    wrapped("y", dtype)
                );
            }
        };
        format!("y = {};", wrapped(&value, dtype))
    }

    /// The function of the float `x`, and the gradient `g` times its derivative. For that, `x` is
    /// the result if the op `derives_from_result`.
    pub fn unary(&mut self, op: Unary, dtype: DType) -> [String; 2] {
        let (value, gradient) = match op {
            Unary::Neg => ("-x", "-g"),
            Unary::Abs => return ["abs(x)".into(), format!("g * {SIGN}")],
            Unary::Sign => (SIGN, "T(0)"),
            Unary::Square => ("x * x", "g * (x + x)"),
            Unary::Sqrt => ("select(sqrt(x), T(not_a_number()), x < 0.0)", "g / (x + x)"),
            Unary::Floor => ("floor(x)", "T(0)"),
            Unary::Round => ("round(x)", "T(0)"),
            Unary::Relu => ("select(max(x, T(0)), x, is_nan(f32(x)))", "select(T(0), g, x > 0.0)"),
            Unary::Clamp { low, high } => {
                let [low, high] = [low, high].map(|limit| self.float(limit, dtype));
                return [
                    format!("select(min(max(x, {low}), {high}), x, is_nan(f32(x)))"),
                    format!("select(T(0), g, (x >= {low}) && (x <= {high}))"),
                ];
            }
            Unary::LeakyRelu { slope } => {
                let slope = self.float(slope, dtype);
                return ['x', 'g'].map(|it| format!("{it} * select({slope}, T(1), x > 0.0)"));
            }
            _ => {
                self.need_functions(op.name(), dtype);
                curve(op)
            }
        };
        [value.into(), gradient.into()]
    }
}

fn curve(op: Unary) -> (&'static str, &'static str) {
    match op {
        Unary::Exp => ("exponential(x)", "g * x"),
        Unary::Log => ("logarithm(x)", "g / x"),
        Unary::Sin => ("sin(near_zero(x))", "g * cos(near_zero(x))"),
        Unary::Cos => ("cos(near_zero(x))", "-g * sin(near_zero(x))"),
        Unary::Sigmoid => ("sigmoid(x)", "g * x * (1.0 - x)"),
        Unary::Tanh => ("bounded_tanh(x)", "g * (1.0 - x * x)"),
        Unary::Elu => ("select(exponential_minus_one(x), x, x > 0.0)", "g * min(1.0, x + 1.0)"),
        Unary::Gelu => {
            ("x * normal_cdf(x)", "g * (normal_cdf(x) + x * 0.3989423 * exponential(-0.5 * x * x))")
        }
        Unary::Silu => ("x * sigmoid(x)", "g * sigmoid(x) * (1.0 + x * (1.0 - sigmoid(x)))"),
        Unary::Softplus => ("softplus(x)", "g * sigmoid(x)"),
        plain => unreachable!("{} needs no function", plain.name()),
    }
}
