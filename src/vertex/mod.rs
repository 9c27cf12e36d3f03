//! Vertices to primitives: fetch, transform, light, clip and assemble; selection and feedback.

mod input;
mod state;

pub use input::*;
pub use state::*;

use crate::raster::TEXTURE_UNITS;

/// A vertex after transformation and lighting, as feedback and the raster position need it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Shaded {
    /// Window x and y, depth from 0 to 1, and clip w.
    pub window: [f32; 4],
    /// For colour-index targets, the first component is the index.
    pub color: [f32; 4],
    pub secondary_color: [f32; 4],
    /// The fog attribute or the distance from the eye.
    pub fog: f32,
    pub coordinates: [[f32; 4]; TEXTURE_UNITS],
}

/// A primitive that is left after clipping, culling and the polygon mode.
#[derive(Clone, Copy, Debug)]
pub enum Visible<'a> {
    Point(&'a Shaded),
    Line { ends: &'a [Shaded; 2], stipple_restarts: bool },
    Polygon(&'a [Shaded]),
}

/// How much of each [`Shaded`] is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Only `window`, which is all that selection needs.
    Position,
    Rgba,
    Index,
}
