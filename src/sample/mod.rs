//! Texture filtering and wrapping, for fixed-function stages and shaders alike.

mod state;

pub use state::*;

use crate::image::{OutOfMemory, Texels};
use crate::simd::*;

/// An immutable snapshot of a complete texture.
#[derive(Debug)]
pub struct Sampler {
    pub parameters: Parameters,
    pub images: Vec<Texels>,
}

/// Where the level of detail comes from.
#[derive(Clone, Copy)]
pub enum Lod<'a> {
    /// From the differences within each quad, plus a bias (the quad's first lane counts).
    Derived(Option<&'a Row>),
    /// Given for each lane; lanes need not form quads.
    Explicit(&'a Row),
}

/// One look-up for each lane of the first `count` stamps.
#[derive(Clone, Copy)]
pub struct Lookup<'a> {
    /// s, t and r, after any division by q. r is also the reference of a depth comparison.
    pub coordinates: [&'a Row; 3],
    pub lod: Lod<'a>,
    /// The texture unit's bias.
    pub bias: f32,
    pub count: usize,
}

/// Working memory for look-ups, kept by each thread.
#[derive(bytemuck::Zeroable)]
pub struct Scratch {}

impl Sampler {
    /// `images` run from the base level to the last one used; a cube map's six faces follow one
    /// another, each with all its levels, in the order +x, -x, +y, -y, +z, -z. None is empty.
    pub fn new(parameters: Parameters, images: Vec<Texels>) -> Result<Self, OutOfMemory> {
        Ok(Self { parameters, images })
    }

    /// Red, green, blue and alpha from 0 to 1.
    pub fn sample_floats<S: Simd>(&self, _: S, _: &Lookup<'_>, _: &mut Scratch, _: &mut [Row; 4]) {}
}
