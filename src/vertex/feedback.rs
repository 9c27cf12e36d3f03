//! Reporting primitives instead of drawing them: feedback, selection and the raster position.

use glam::Vec4;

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
    Line { ends: &'a [Shaded], stipple_restarts: bool },
    Polygon(&'a [Shaded]),
}

/// How much of each [`Shaded`] is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Only `window`, which is all that selection needs.
    Position,
    /// Also the colour or the index, and the coordinates of the units that have a bit in `units`.
    Color {
        index: bool,
        units: u8,
    },
    Everything {
        index: bool,
    },
}

impl Detail {
    pub fn needs(self) -> Needs {
        match self {
            Self::Position => Needs::default(),
            Self::Color { index, units } => Needs { color: true, index, units, ..Needs::default() },
            Self::Everything { index } => {
                Needs { secondary: !index, fog: true, ..Self::Color { index, units: u8::MAX }.needs() }
            }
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
    /// At least three.
    shaded: Vec<Shaded>,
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
    let mut reporter =
        Reporter { job, window, vertices, layout, varyings, slots, shaded: vec![Shaded::default(); 3], sink };
    if let Some(mut walker) = Walker::new(job, window, vertices, &mut work.clipper, true) {
        walker.all(&mut reporter);
    }
}

impl Reporter<'_> {
    /// Rebuilds a corner from its weights, since its own position is rounded. Sets only what is needed.
    /// `own` says which of the element's vertices it is, if that is known.
    #[inline(always)]
    fn shade(
        &self,
        source: Source,
        corner: &Corner,
        own: Option<usize>,
        depth_offset: f32,
        out: &mut Shaded,
    ) {
        let [depth, scale, second, third] = corner.values;
        let at_vertices = [(0.0, 0.0), (scale, 0.0), (0.0, scale)];
        let own = own.or_else(|| at_vertices.iter().position(|&weights| weights == (second, third)));
        let blend = |value: &dyn Fn(usize) -> [f32; 4]| {
            let weights = [1.0 - second / scale - third / scale, second / scale, third / scale];
            let parts = source.vertices.into_iter().zip(weights).filter(|&(_, weight)| weight != 0.0);
            parts.map(|(vertex, weight)| Vec4::from(value(vertex)) * weight).sum::<Vec4>().to_array()
        };
        let position =
            |vertex: usize| self.vertices.clip[vertex / LANES].each_ref().map(|lanes| lanes[vertex % LANES]);
        let clip = own.map_or_else(|| blend(&position), |place| position(source.vertices[place]));
        let Window { scale: size, offset: centre } = self.window;
        let (x, y) = (clip[0] / clip[3] * size[0] + centre[0], clip[1] / clip[3] * size[1] + centre[1]);
        let [near, far] = self.layout.depth_range.unwrap_or([0.0, 1.0]);
        out.window = [x, y, (depth + depth_offset).max(near).min(far), clip[3]];

        let needs = self.job.needs;
        let varying = |slot: u8, place: Option<usize>| {
            let value = |vertex: usize| self.varyings[vertex * self.slots + usize::from(slot)];
            place.map_or_else(|| blend(&value), |place| value(source.vertices[place]))
        };
        let (colors, colored) = (
            u8::from(source.back_facing) * self.layout.back_colors,
            if self.layout.flat { Some(2) } else { own },
        );
        if needs.color {
            out.color = varying(colors, colored);
        }
        if needs.secondary {
            out.secondary_color = varying(colors + 1, colored);
        }
        if needs.fog {
            let fog = varying(self.layout.fog, own)[0];
            out.fog = if self.layout.fog_is_signed { fog.abs() } else { fog };
        }
        for unit in set_bits(needs.units.into()) {
            out.coordinates[unit] = varying(self.layout.coordinates[unit], own);
        }
    }

    /// Shades `corners`, and tells the sink of the shape that `visible` makes of them.
    fn report<'c>(
        &mut self,
        source: Source,
        corners: impl ExactSizeIterator<Item = &'c Corner>,
        depth_offset: f32,
        visible: impl FnOnce(&[Shaded]) -> Visible<'_>,
    ) {
        let (mut shaded, count) = (std::mem::take(&mut self.shaded), corners.len());
        shaded.resize(shaded.len().max(count), Shaded::default());
        for (corner, out) in corners.zip(&mut shaded) {
            self.shade(source, corner, None, depth_offset, out);
        }
        (self.sink)(visible(&shaded[..count]));
        self.shaded = shaded;
    }
}

impl Sink for Reporter<'_> {
    fn depth_unit(&self) -> f32 {
        1.0 / (1 << 23) as f32
    }

    fn point(&mut self, source: Source, at: &Corner) {
        self.report(source, [at].into_iter(), 0.0, |shaded| Visible::Point(&shaded[0]));
    }

    fn line(&mut self, source: Source, ends: &[Corner; 2], stipple_restarts: bool) {
        self.report(source, ends.iter(), 0.0, |ends| Visible::Line { ends, stipple_restarts });
    }

    fn triangle(&mut self, source: Source, corners: &[Corner; 3], _: f64) {
        let mut shaded = std::mem::take(&mut self.shaded);
        for (place, (corner, out)) in corners.iter().zip(&mut shaded).enumerate() {
            self.shade(source, corner, Some(place), 0.0, out);
        }
        (self.sink)(Visible::Polygon(&shaded[..3]));
        self.shaded = shaded;
    }

    fn polygon(&mut self, source: Source, outline: &[Outline], _: f64, depth_offset: f32) {
        self.report(source, outline.iter().map(|point| &point.corner), depth_offset, |shaded| {
            Visible::Polygon(shaded)
        });
    }
}
