//! Records one context's draws, and has the pool turn them into pixels while the program goes on.

use std::sync::Arc;

use crate::image::{Linear, Plane, Resolve};
use crate::raster::{self, Clear, Target};
use crate::simd::Isa;
use crate::vertex::{self, Detail, Draw, Shaded, Transform, Visible};

/// Why some queued work was lost.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    OutOfMemory,
    Panic(String),
}

/// What the values of a pixel rectangle are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pixels {
    /// `0xAARRGGBB`, or indices for a colour-index target.
    Color,
    /// In the depth buffer's own precision.
    Depth,
    /// Written under the scissor and this write mask, with no other test.
    Stencil(u8),
}

pub struct Queue {
    fragment: raster::State,
    vertex: vertex::State,
}

impl Queue {
    /// `threads` counts the caller's. The pool is shared by all queues: it starts at first need and
    /// stops with the last queue. `before_threads` runs before any thread starts, to pin the library.
    pub fn new(_isa: Isa, _threads: usize, _before_threads: fn()) -> Self {
        Self { fragment: Default::default(), vertex: Default::default() }
    }

    /// Costs nothing when the target is the same `Arc`.
    pub fn set_target(&mut self, _target: &Arc<Target>) {}

    /// The state of the draws that follow. Asking counts as a change.
    pub fn fragment_state_mut(&mut self) -> &mut raster::State {
        &mut self.fragment
    }

    /// The state of the draws that follow. Asking counts as a change.
    pub fn vertex_state_mut(&mut self) -> &mut vertex::State {
        &mut self.vertex
    }

    pub fn set_transform(&mut self, _transform: &Transform) {}

    pub fn clear(&mut self, _clear: Clear) {}

    pub fn draw(&mut self, _draw: &Draw<'_>) {}

    /// Draws nothing, and tells `sink` at once, in order, what would be rasterized.
    pub fn feedback(&mut self, _draw: &Draw<'_>, _detail: Detail, _sink: &mut dyn FnMut(Visible<'_>)) {}

    /// Draws fragments like `at` where `bits` are set. `corner` is the lower left pixel. Rows go
    /// from the bottom, each `size[0].div_ceil(8)` bytes, with the leftmost pixel in the high bit.
    pub fn draw_bitmap(&mut self, _at: &Shaded, _corner: [i32; 2], _size: [usize; 2], _bits: &[u8]) {}

    /// Draws a rectangle of pixels at `at`. `fill(x, y, row)` sets the part of row `y` that starts at
    /// column `x`; it is asked only for what can be seen, bottom first, before the call returns.
    pub fn draw_pixels(
        &mut self,
        _at: &Shaded,
        _zoom: [f32; 2],
        _size: [usize; 2],
        _kind: Pixels,
        _fill: &mut dyn FnMut(usize, usize, &mut [u32]),
    ) {
    }

    /// Starts what is recorded, without waiting for it.
    pub fn flush(&mut self) {}

    /// Returns when the planes hold all that was drawn, and no texture is held by a queued draw.
    pub fn finish(&mut self) {}

    /// Finishes, and writes `plane` to `linear` tile by tile on all threads. A stale plane is loaded
    /// first, so skip the call if `linear` is its store. Says whether anything was written.
    pub fn resolve(&mut self, _plane: &Arc<Plane<u32>>, _linear: Linear<'_>, _which: Resolve) -> bool {
        false
    }

    /// The first fault since the last call. Look after a finish or resolve.
    pub fn take_fault(&mut self) -> Option<Fault> {
        None
    }
}
