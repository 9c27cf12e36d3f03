//! Reporting primitives instead of drawing them: feedback, selection and the raster position.

use super::clip::Outline;
use super::position::{self, Vertices, Window, Work};
use super::primitives::{Sink, Source, Walker};
use super::record::{BLOCKS, Job};
use super::{Needs, program, varyings};
use crate::raster::{Corner, Layout, TEXTURE_UNITS};
use crate::simd::*;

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

impl Detail {
    pub fn needs(self) -> Needs {
        let index = self == Self::Index;
        match self {
            Self::Position => Needs::default(),
            _ => Needs { color: true, index, secondary: !index, fog: true, units: u8::MAX, declared: 0 },
        }
    }
}

impl Shaded {
    /// Appends the vertex to a scene's varyings, for fragments that are all alike.
    pub fn append(&self, needs: Needs, varyings: &mut Vec<[f32; 4]>) -> Layout {
        let unit = |color: [f32; 4]| color.map(|value| if value > 0.0 { value.min(1.0) } else { 0.0 });
        varyings.extend(needs.color.then(|| if needs.index { self.color } else { unit(self.color) }));
        varyings.extend(needs.secondary.then(|| unit(self.secondary_color)));
        varyings.extend(needs.fog.then_some([self.fog; 4]));
        varyings.extend(set_bits(needs.units.into()).map(|unit| self.coordinates[unit]));
        varyings.extend(std::iter::repeat_n([0.0; 4], needs.declared.into()));
        Layout { flat: true, projective: needs.units, ..needs.layout(false).0 }
    }
}

struct Reporter<'a> {
    job: &'a Job<'a>,
    window: Window,
    vertices: &'a Vertices,
    layout: Layout,
    varyings: Vec<[f32; 4]>,
    slots: usize,
    polygon: Vec<Shaded>,
    sink: &'a mut dyn FnMut(Visible<'_>),
}

pub fn feedback<S: Simd>(simd: S, job: &Job<'_>, work: &mut Work, sink: &mut dyn FnMut(Visible<'_>)) {
    let window = Window::new(job.state, 1.0);

    let (layout, slots) = varyings::layout(job);
    let mut varyings = vec![[0.0; 4]; job.blocks() * LANES * slots];
    if let Some(shading) = &job.state.program {
        program::run(simd, job, shading, &layout, work, &mut varyings);
    } else {
        position::transform(simd, job, &mut work.vertices);
        if slots > 0 {
            varyings::compute(simd, job, &layout, slots, &[true; BLOCKS], &mut varyings);
        }
    }
    position::project(simd, job, window, &mut work.vertices);
    let vertices = &work.vertices;
    let mut reporter = Reporter { job, window, vertices, layout, varyings, slots, polygon: Vec::new(), sink };
    if let Some(mut walker) = Walker::new(job, window, vertices, &mut work.clipper, true) {
        walker.all(&mut reporter);
    }
}

impl Reporter<'_> {
    /// Rebuilds a corner from its weights, since its own position is rounded.
    fn shaded(&self, source: Source, corner: &Corner, depth_offset: f32) -> Shaded {
        let [depth, scale, second, third] = corner.values;
        let weights = [1.0 - second / scale - third / scale, second / scale, third / scale];
        let blend = |value: &dyn Fn(usize) -> [f32; 4]| {
            let parts = source.vertices.into_iter().zip(weights).filter(|&(_, weight)| weight != 0.0);
            parts
                .map(|(vertex, weight)| glam::Vec4::from(value(vertex)) * weight)
                .sum::<glam::Vec4>()
                .to_array()
        };
        let clip =
            blend(&|vertex| self.vertices.clip[vertex / LANES].each_ref().map(|lanes| lanes[vertex % LANES]));
        let [x, y] = [0, 1].map(|i| clip[i] / clip[3] * self.window.scale[i] + self.window.offset[i]);
        let [near, far] = self.layout.depth_range.unwrap_or([0.0, 1.0]);
        let window = [x, y, (depth + depth_offset).max(near).min(far), clip[3]];
        if self.slots == 0 {
            return Shaded { window, ..Shaded::default() };
        }
        let varying = |slot: u8| blend(&|vertex| self.varyings[vertex * self.slots + usize::from(slot)]);
        let color = |which: u8| {
            let slot = which + u8::from(source.back_facing) * self.layout.back_colors;
            if self.layout.flat {
                self.varyings[source.vertices[2] * self.slots + usize::from(slot)]
            } else {
                varying(slot)
            }
        };
        let fog = varying(self.layout.fog)[0];
        Shaded {
            window,
            color: color(0),
            secondary_color: if self.job.needs.secondary { color(1) } else { [0.0; 4] },
            fog: if self.layout.fog_is_signed { fog.abs() } else { fog },
            coordinates: self.layout.coordinates.map(varying),
        }
    }

    fn report(&mut self, source: Source, corners: impl Iterator<Item = Corner>, depth_offset: f32) {
        let mut polygon = std::mem::take(&mut self.polygon);
        polygon.clear();
        polygon.extend(corners.map(|corner| self.shaded(source, &corner, depth_offset)));
        (self.sink)(Visible::Polygon(&polygon));
        self.polygon = polygon;
    }
}

impl Sink for Reporter<'_> {
    fn depth_unit(&self) -> f32 {
        1.0 / (1 << 23) as f32
    }

    fn point(&mut self, source: Source, at: &Corner) {
        let shaded = self.shaded(source, at, 0.0);
        (self.sink)(Visible::Point(&shaded));
    }

    fn line(&mut self, source: Source, ends: &[Corner; 2], stipple_restarts: bool) {
        let ends = &ends.each_ref().map(|end| self.shaded(source, end, 0.0));
        (self.sink)(Visible::Line { ends, stipple_restarts });
    }

    #[inline(never)]
    fn triangle(&mut self, source: Source, corners: &[Corner; 3], _: f64) {
        self.report(source, corners.iter().copied(), 0.0);
    }

    fn polygon(&mut self, source: Source, outline: &[Outline], _: f64, depth_offset: f32) {
        self.report(source, outline.iter().map(|point| point.corner), depth_offset);
    }
}
