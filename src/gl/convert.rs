//! Converts the numbers that callers pass to the floats that GL keeps (OpenGL 2.1, table 2.9).

use super::{Error, GlEnum, Result, command::enumerant, enum_name};
use crate::vertex::{self, Component as _};
use std::hint::black_box;
use std::{array, fmt};

/// A type in which GL accepts the components of a vector.
pub trait Component: vertex::Component + Into<f64> {
    const IS_INTEGER: bool = true;

    /// It does not depend on the floating-point mode, which takes longer to read than a vertex takes to store.
    #[inline(always)]
    fn plain(self) -> f32 {
        self.to_float()
    }

    #[inline(always)]
    fn normalized(self) -> f32 {
        self.to_normalized()
    }
}

impl Component for i8 {}
impl Component for i16 {}
impl Component for u16 {}

impl Component for i32 {
    #[inline(always)]
    fn plain(self) -> f32 {
        let exact = self << 8 >> 8;
        if exact == self { exact as f32 } else { rounded(self) }
    }
}

impl Component for u32 {
    #[inline(always)]
    fn plain(self) -> f32 {
        rounded(self)
    }
}

#[cold]
#[inline(never)]
fn rounded(value: impl vertex::Component) -> f32 {
    let _mode = crate::fpu::Mode::enter();
    black_box(black_box(value).to_float())
}

impl Component for f32 {
    const IS_INTEGER: bool = false;
}

impl Component for f64 {
    const IS_INTEGER: bool = false;

    /// Rounds to nearest even with integers, where the result is zero or a normal float.
    #[inline(always)]
    fn plain(self) -> f32 {
        let (high, low) = ((self.to_bits() >> 32) as u32, self.to_bits() as u32);
        let (sign, magnitude) = (high & 1 << 31, high & !(1 << 31));
        let rebased = magnitude.saturating_sub((1023 - 127) << 20);
        if !((1 << 20..255 << 20).contains(&rebased) | (magnitude | low == 0)) {
            return rounded(self);
        }
        let truncated = rebased << 3 | low >> 29;
        let up = ((low & 0x1fff_ffff) + 0x0fff_ffff + (truncated & 1)) >> 29;
        f32::from_bits(sign | (truncated + up))
    }

    #[inline(always)]
    fn normalized(self) -> f32 {
        self.plain()
    }
}

impl Component for u8 {
    /// From a table, so that `glColor4ub` does no arithmetic.
    #[inline(always)]
    fn normalized(self) -> f32 {
        static TABLE: [f32; 256] = {
            let (mut table, mut byte) = ([0.0; 256], 0);
            while byte < 256 {
                table[byte] = byte as f32 / 255.0;
                byte += 1;
            }
            table
        };
        TABLE[usize::from(self)]
    }
}

#[inline(always)]
fn padded<T: Copy, const N: usize>(given: [T; N], convert: impl Fn(T) -> f32) -> [f32; 4] {
    let component = |index: usize, default| if index < N { convert(given[index]) } else { default };
    let value = [component(0, 0.0), component(1, 0.0), component(2, 0.0), component(3, 1.0)];
    bytemuck::cast::<Register, _>(bytemuck::cast(value))
}

// Going through a vector type makes the compiler store an attribute whole. A load of four floats that were
// stored one by one has to wait until all four stores reach the cache.
#[cfg(target_arch = "x86")]
type Register = std::arch::x86::__m128;
#[cfg(target_arch = "x86_64")]
type Register = std::arch::x86_64::__m128;
#[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
type Register = [f32; 4];

/// A vertex attribute whose integers stand for themselves.
#[inline(always)]
pub fn plain<T: Component, const N: usize>(components: [T; N]) -> [f32; 4] {
    padded(components, T::plain)
}

/// A vertex attribute whose integers are fractions of their range.
#[inline(always)]
pub fn normalized<T: Component, const N: usize>(components: [T; N]) -> [f32; 4] {
    padded(components, T::normalized)
}

/// The value of a call such as `glFogf` or `glFogiv`, whose meaning depends on its `pname`.
#[derive(Clone, Copy, PartialEq)]
pub struct Params {
    /// The bits of `i32` or of `f32` values.
    words: [u32; 4],
    count: u8,
    integer: bool,
}

impl Params {
    #[inline]
    pub fn scalar<T: Component>(value: T) -> Params {
        Params::vector(&[value])
    }

    #[inline]
    pub fn vector<T: Component>(values: &[T]) -> Params {
        let word =
            |&value: &T| if T::IS_INTEGER { value.into() as i32 as u32 } else { value.to_float().to_bits() };
        let words = array::from_fn(|index| values.get(index).map_or(0, word));
        Params { words, count: values.len().min(4) as u8, integer: T::IS_INTEGER }
    }

    #[inline]
    fn component(&self, index: usize, from_integer: fn(i32) -> f32) -> f32 {
        let word = self.words[index];
        if self.integer { from_integer(word as i32) } else { f32::from_bits(word) }
    }

    #[inline]
    pub fn float(&self) -> f32 {
        self.component(0, i32::to_float)
    }

    /// A float is rounded to the nearest integer.
    #[inline]
    pub fn int(&self) -> i32 {
        if self.integer { self.words[0] as i32 } else { libm::roundf(self.float()) as i32 }
    }

    pub fn boolean(&self) -> bool {
        self.float() != 0.0
    }

    #[inline]
    pub fn enumerant<T: GlEnum>(&self) -> Result<T> {
        enumerant(self.int() as u32, "param")
    }

    #[inline]
    pub fn floats<const N: usize>(&self) -> Result<[f32; N]> {
        self.components(i32::to_float)
    }

    /// Integers are normalised; nothing is clamped.
    #[inline]
    pub fn color(&self) -> Result<[f32; 4]> {
        self.components(i32::normalized)
    }

    #[inline]
    fn components<const N: usize>(&self, from_integer: fn(i32) -> f32) -> Result<[f32; N]> {
        if usize::from(self.count) < N {
            return Err(Error::NeedsVector);
        }
        Ok(array::from_fn(|index| self.component(index, from_integer)))
    }
}

impl fmt::Debug for Params {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = enum_name(self.int() as u32);
        match self.count {
            1 if name.is_known() => name.fmt(f),
            1 if self.integer => self.int().fmt(f),
            1 => self.float().fmt(f),
            count => {
                f.debug_list().entries((0..count.into()).map(|at| self.component(at, i32::to_float))).finish()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conversions_without_the_floating_point_mode_round_as_the_processor_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200_000 {
            let ends = [
                0,
                1,
                0x0fff_ffff,
                0x1000_0000,
                0x1000_0001,
                0x3000_0000,
                (1 << 52) - 1,
                random.u64(..1 << 52),
            ];
            let exponent = random.choice([0, 896, 897, 1150, 1151, 2046, 896 + ends[7] % 256]).unwrap();
            let value = f64::from_bits(random.u64(..2) << 63 | exponent << 52 | random.choice(ends).unwrap());
            assert_eq!(value.plain().to_bits(), (value as f32).to_bits(), "{value:e}");
            let whole = random.i32(..) >> random.u32(..32);
            assert_eq!(whole.plain(), whole as f32);
        }
    }
}
