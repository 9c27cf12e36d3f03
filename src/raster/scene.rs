//! Primitives that are set up and binned, with all that their fragments need.

use super::bins::Bins;
use super::pipeline::{Kind, Layout, Pipeline};
use super::{State, Target};
use crate::image::Rect;

/// The pixel at x, y is inside where `a * x + b * y + c >= 0`.
#[derive(Clone, Copy, Default)]
pub struct Edge {
    pub a: i32,
    pub b: i32,
    pub c: i64,
}

/// The planes of a primitive. All but depth are divided by the clip w.
pub const DEPTH: usize = 0;
pub const ONE: usize = 1;
pub const SECOND_WEIGHT: usize = 2;
pub const THIRD_WEIGHT: usize = 3;

/// The pixels within some bounds and up to three edges. Triangles, lines, points, pixel rectangles
/// and clears all take this form.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Primitive {
    pub edges: [Edge; 3],
    /// Left, bottom, right and top.
    pub bounds: [i16; 4],
    /// The pixel that planes are relative to. It depends on nothing but the primitive's position,
    /// which makes depth the same in every pass.
    pub origin: [i16; 2],
    pub pipeline: u16,
    pub back_facing: bool,
    pub at_origin: [f32; 4],
    pub per_column: [f32; 4],
    pub per_row: [f32; 4],
    /// Where the vertices start in the varyings. The last gives flat colours.
    pub vertices: [u32; 3],
    /// Where more about it starts: in the planes, or for a pixel rectangle in the words.
    pub extra: u32,
}

impl Primitive {
    #[inline(always)]
    pub fn rect(&self) -> Rect {
        let [left, bottom, right, top] = self.bounds;
        Rect { left: left.into(), bottom: bottom.into(), right: right.into(), top: top.into() }
    }
}

/// A function `at_origin + x * per_column + y * per_row` for stipples, smoothing and sprites.
#[derive(Clone, Copy)]
pub struct Plane {
    pub at_origin: f32,
    pub per_column: f32,
    pub per_row: f32,
    /// The size of the shape along it, in pixels.
    pub extent: f32,
}

#[derive(Default)]
pub struct Scene {
    pub states: Vec<State>,
    /// The values to interpolate, vertex by vertex, as each pipeline's [`Layout`] says.
    pub varyings: Vec<[f32; 4]>,
    /// The stamps of bitmaps and pixel rectangles.
    pub words: Vec<u32>,
    pub(super) pipelines: Vec<Pipeline>,
    pub(super) primitives: Vec<Primitive>,
    pub(super) planes: Vec<Plane>,
    pub(super) bins: Bins,
    pub(super) area: u64,
}

impl Scene {
    /// Makes the scene ready for primitives. States, and the words of rectangles, may be there already.
    pub fn begin(&mut self, target: &Target) {
        self.bins.reset(target.width, target.height);
    }

    /// Makes the scene ready to be drawn.
    pub fn seal(&mut self) {
        self.bins.seal();
    }

    /// Empties the scene, and keeps its memory.
    pub fn reset(&mut self) {
        self.states.clear();
        self.varyings.clear();
        self.words.clear();
        self.pipelines.clear();
        self.primitives.clear();
        self.planes.clear();
        self.area = 0;
    }

    /// A rough measure of the time that drawing takes, in stamps.
    pub fn cost(&self) -> u64 {
        self.area / 16 + 2 * self.primitives.len() as u64
    }

    /// The number of a pipeline for primitives of `kind`. Draws that share one share batches.
    pub fn pipeline(&mut self, target: &Target, state: usize, kind: Kind, layout: &Layout, draw: u64) -> u16 {
        let same = |last: &Pipeline| {
            (last.state, last.kind, &last.layout) == (state, kind, layout)
                && (last.draw == draw || self.states[state].watch.is_none())
        };
        if !self.pipelines.last().is_some_and(same) {
            self.pipelines.push(Pipeline::new(target, &self.states[state], state, kind, *layout, draw));
        }
        u16::try_from(self.pipelines.len() - 1).expect("a scene holds few draws")
    }

    /// `bounds` are inside the target, and not empty.
    #[inline(always)]
    pub(super) fn add(&mut self, bounds: Rect, primitive: Primitive) {
        self.bins.add(self.primitives.len(), bounds);
        let Rect { left, bottom, right, top } = bounds;
        self.area += u64::from(((right - left) * (top - bottom)) as u32);
        self.primitives
            .push(Primitive { bounds: [left as i16, bottom as i16, right as i16, top as i16], ..primitive });
    }
}
