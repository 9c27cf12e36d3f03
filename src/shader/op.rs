//! The operations on lanes, each defined once for the executor and for constant folding.
//!
//! Every value is an `f32`. Integers are whole floats, and a truth value is a mask: all bits or none.

use std::f32::consts::FRAC_1_PI;

use crate::simd::*;

pub const MAX_ARGUMENTS: usize = 8;

/// Something that applies an operation's formula to its arguments, wherever they are.
pub trait Kernel<S: Simd> {
    fn apply<const N: usize>(&mut self, formula: impl Fn([Floats<S>; N]) -> Floats<S>);
}

macro_rules! operations {
    ($($name:ident($($argument:ident),*) = $formula:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            $($name),*
        }

        impl Op {
            #[inline(always)]
            pub fn run<S: Simd>(self, kernel: &mut impl Kernel<S>) {
                match self {
                    $(Self::$name => kernel.apply(#[inline(always)] |[$($argument),*]| $formula)),*
                }
            }
        }
    };
}

operations! {
    Copy(a) = a;
    Add(a, b) = a + b;
    Subtract(a, b) = a - b;
    Multiply(a, b) = a * b;
    Divide(a, b) = a / b;
    Min(a, b) = min(a, b);
    Max(a, b) = max(a, b);
    Abs(a) = a.abs();
    Floor(a) = a.floor();
    Truncate(a) = a.abs().floor().copysign(a);
    Sqrt(a) = a.sqrt();
    InverseSqrt(a) = inverse_sqrt(a);
    Exp2(a) = exp2(a);
    Log2(a) = a.simd_eq(0.0).select(Floats::splat(a.simd, f32::NEG_INFINITY), log2(a));
    Power(a, b) = pow(a, b);
    Sine(a, quarters) = sine(a, quarters);
    Less(a, b) = mask(a.simd_lt(b));
    LessEqual(a, b) = mask(a.simd_le(b));
    Equal(a, b) = mask(a.simd_eq(b));
    And(a, b) = (bits(a) & bits(b)).bitcast();
    Or(a, b) = (bits(a) | bits(b)).bitcast();
    Xor(a, b) = (bits(a) ^ bits(b)).bitcast();
    Select(mask, a, b) = ((bits(mask) & bits(a)) | (!bits(mask) & bits(b))).bitcast();
    DerivativeX(a) = shuffle::<0b11_11_01_01, S>(a, a) - shuffle::<0b10_10_00_00, S>(a, a);
    DerivativeY(a) = shuffle::<0b11_10_11_10, S>(a, a) - shuffle::<0b01_00_01_00, S>(a, a);

    // Each of the rest saves passes over memory, and rounds exactly as its parts would.
    WholePower(a, b) = whole_power(a, b[0]);
    Fraction(a) = a - a.floor();
    Clamp(a, low, high) = min(max(a, low), high);
    Add3(a, b, c) = a + b + c;
    Multiply3(a, b, c) = a * b * c;
    AddMultiply(a, b, c) = (a + b) * c;
    SubtractMultiply(a, b, c) = (a - b) * c;
    MultiplyAdd(a, b, c) = a * b + c;
    MultiplySubtract(a, b, c) = a * b - c;
    SubtractProduct(a, b, c) = c - a * b;
    Cross(a, b, c, d) = a * b - c * d;
    Dot2(a, b, c, d) = a * b + c * d;
    Dot2Add(a, b, c, d, e) = a * b + c * d + e;
    Dot3(a, b, c, d, e, f) = a * b + c * d + e * f;
    Dot3Add(a, b, c, d, e, f, g) = a * b + c * d + e * f + g;
    Dot4(a, b, c, d, e, f, g, h) = a * b + c * d + e * f + g * h;
    Dot3Max(a, b, c, d, e, f, low) = max(a * b + c * d + e * f, low);
    Step(a, b, value) = (bits(mask(a.simd_le(b))) & bits(value)).bitcast();
    Accumulate2(a, b, sum, c, d) = a * b + sum + c * d;
    InverseLength(a, b, c) = inverse_length([a, b, c]);
}

#[inline(always)]
pub fn bits<S: Simd>(a: Floats<S>) -> Ints<S> {
    a.bitcast()
}

#[inline(always)]
pub fn mask<S: Simd>(mask: Mask<S>) -> Floats<S> {
    mask.to_vector().bitcast()
}

/// If one is NaN it gives the other, as graphics cards do and shaders count on.
#[inline(always)]
fn min<S: Simd>(a: Floats<S>, b: Floats<S>) -> Floats<S> {
    (a.simd_lt(b) | b.is_nan()).select(a, b)
}

#[inline(always)]
fn max<S: Simd>(a: Floats<S>, b: Floats<S>) -> Floats<S> {
    (a.simd_gt(b) | b.is_nan()).select(a, b)
}

#[inline(always)]
pub fn inverse_length<S: Simd>([a, b, c]: [Floats<S>; 3]) -> Floats<S> {
    inverse_sqrt(a * a + b * b + c * c)
}

#[inline(always)]
fn inverse_sqrt<S: Simd>(a: Floats<S>) -> Floats<S> {
    Floats::splat(a.simd, 1.0) / a.sqrt()
}

/// For an exponent from 1 to 128, by squaring.
#[inline(always)]
fn whole_power<S: Simd>(base: Floats<S>, exponent: f32) -> Floats<S> {
    // The exponent's bits after the first are the start of its mantissa, and its exponent counts them.
    let (mut result, mut rest) = (base, exponent.to_bits() << 9);
    for _ in 0..((exponent.to_bits() >> 23) + 1) % 8 {
        result *= result;
        if rest >> 31 != 0 {
            result *= base;
        }
        rest <<= 1;
    }
    result
}

/// The sine of `x` plus a whole number of quarter turns.
#[inline(always)]
fn sine<S: Simd>(x: Floats<S>, quarters: Floats<S>) -> Floats<S> {
    let half_turns = round(clamp(x * FRAC_1_PI + quarters * 0.5, -4e6, 4e6));
    let k = half_turns.to_float::<Floats<S>>() - quarters * 0.5;
    // Pi in three parts, the first two so short that their products are exact.
    let r = x - k * 3.140_625 - k * 9.675_026e-4 - k * 1.509_958e-7;
    let s = r * r;
    let series =
        (((s * -2.388_986e-8 + 2.752_556_2e-6) * s - 1.984_087_4e-4) * s + 8.333_338e-3) * s - 0.166_666_67;
    (bits(clamp(series * s * r + r, -1.0, 1.0)) ^ (half_turns << 31)).bitcast()
}

struct Scalars<'a, S> {
    simd: S,
    arguments: &'a [f32; MAX_ARGUMENTS],
    result: f32,
}

impl<S: Simd> Kernel<S> for Scalars<'_, S> {
    #[inline(always)]
    fn apply<const N: usize>(&mut self, formula: impl Fn([Floats<S>; N]) -> Floats<S>) {
        self.result =
            formula(std::array::from_fn(|index| Floats::splat(self.simd, self.arguments[index])))[0];
    }
}

impl Op {
    /// The result for one lane, with the same bits that the executor gives.
    pub fn evaluate(self, arguments: &[f32; MAX_ARGUMENTS]) -> f32 {
        let simd = baseline();
        let mut kernel = Scalars { simd, arguments, result: 0.0 };
        self.run(&mut kernel);
        kernel.result
    }

    pub fn is_commutative(self) -> bool {
        matches!(self, Self::Add | Self::Multiply | Self::Equal | Self::And | Self::Or | Self::Xor)
    }

    /// Its time, in passes of a plain operation.
    pub fn cost(self) -> usize {
        match self {
            Self::Exp2 | Self::Log2 | Self::Sine | Self::InverseSqrt | Self::InverseLength => 5,
            Self::Power => 10,
            Self::WholePower
            | Self::Divide
            | Self::Sqrt
            | Self::Dot2
            | Self::Dot3
            | Self::Dot3Add
            | Self::Dot4 => 2,
            _ => 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sine_of(x: f32, quarters: f32) -> f32 {
        Op::Sine.evaluate(&[x, quarters, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0])
    }

    #[test]
    fn whole_powers_multiply_that_many_times() {
        for exponent in 1..=128 {
            let power = Op::WholePower.evaluate(&[-1.03, exponent as f32, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
            assert!(
                (f64::from(power) / libm::pow((-1.03_f32).into(), exponent.into()) - 1.0).abs() < 1e-5,
                "{exponent}"
            );
        }
    }

    #[test]
    fn sine_and_cosine_are_accurate_over_many_turns() {
        for step in -20_000..20_000 {
            let x = step as f32 * 0.037;
            assert!((f64::from(sine_of(x, 0.0)) - libm::sin(x.into())).abs() < 3e-7, "sin {x}");
            assert!((f64::from(sine_of(x, 1.0)) - libm::cos(x.into())).abs() < 3e-7, "cos {x}");
        }
        assert_eq!((sine_of(0.0, 0.0), sine_of(0.0, 1.0)), (0.0, 1.0));
    }
}
