//! Converts the numbers that callers pass to the floats that GL keeps (OpenGL 2.1, table 2.9).

use super::{Error, GlEnum, Result, command::enumerant, enum_name};
use std::{array, fmt};

/// A type in which GL accepts the components of a vector.
pub trait Component: Copy {
    const IS_INTEGER: bool;
    fn plain(self) -> f32;
    /// Maps an integer's whole range to [0, 1] or [-1, 1].
    fn normalized(self) -> f32;
    fn int(self) -> i32;
}

/// A table, so that `glColor4ub` does no arithmetic.
static NORMALIZED_BYTES: [f32; 256] = {
    let mut table = [0.0; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = byte as f32 / 255.0;
        byte += 1;
    }
    table
};

macro_rules! components {
    ($($kind:ty: $integer:literal, |$c:ident| $normalized:expr;)*) => {$(
        impl Component for $kind {
            const IS_INTEGER: bool = $integer;

            #[inline(always)]
            fn plain(self) -> f32 {
                self as f32
            }

            #[inline(always)]
            fn normalized(self) -> f32 {
                let $c = self;
                $normalized
            }

            #[inline(always)]
            fn int(self) -> i32 {
                self as i32
            }
        }
    )*};
}

components! {
    u8: true, |c| NORMALIZED_BYTES[usize::from(c)];
    i8: true, |c| (2.0 * f32::from(c) + 1.0) / 255.0;
    u16: true, |c| f32::from(c) / 65535.0;
    i16: true, |c| (2.0 * f32::from(c) + 1.0) / 65535.0;
    u32: true, |c| (f64::from(c) / f64::from(u32::MAX)) as f32;
    i32: true, |c| ((2.0 * f64::from(c) + 1.0) / f64::from(u32::MAX)) as f32;
    f32: false, |c| c;
    f64: false, |c| c as f32;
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
        let word = |&value: &T| if T::IS_INTEGER { value.int() as u32 } else { value.plain().to_bits() };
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
        self.component(0, i32::plain)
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
        self.components(i32::plain)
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
                f.debug_list().entries((0..count.into()).map(|at| self.component(at, i32::plain))).finish()
            }
        }
    }
}
