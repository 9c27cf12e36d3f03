//! Sending a piece's primitives to a scene.

use super::clip::Outline;
use super::position::{self, Vertices, Window, Work};
use super::primitives::{Sink, Source, Walker, fan};
use super::record::{BLOCKS, Job};
use super::{MAX_WIDTH, Points, PolygonMode, program, triangles, varyings};
use crate::image::{Rect, lengthen};
use crate::raster::{Corner, Frame, Kind, Layout, Origin, SUBPIXELS, Scene, Target};
use crate::simd::*;

/// Where a piece's primitives go.
pub struct Destination<'a> {
    pub scene: &'a mut Scene,
    pub target: &'a Target,
    /// Which of the scene's states applies.
    pub state: usize,
    pub draw: u64,
    /// The line stipple's counter, which runs on from piece to piece.
    pub stipple: &'a mut f32,
}

const POINTS: usize = 0;
const LINES: usize = 1;
const POLYGONS: usize = 2;

pub struct Emitter<'a> {
    pub to: Destination<'a>,
    job: &'a Job<'a>,
    vertices: &'a Vertices,
    layout: Layout,
    /// Where the varyings start, and the slots that each vertex takes.
    pub varyings: (usize, usize),
    pipelines: [Option<u16>; 3],
    drawable: Rect,
    /// Triangles are cut to the viewport here, since the clipper lets them reach the guard band.
    pub in_viewport: Rect,
    line_width: i32,
    /// Unless each vertex has its own size.
    point_shape: Option<PointShape>,
    /// The blocks with a vertex of some primitive. Only those are lit.
    used: [bool; BLOCKS],
}

pub fn rasterize<S: Simd>(simd: S, job: &Job<'_>, work: &mut Work, to: Destination<'_>) {
    let window = Window::new(job.state, to.target.depth_scale());
    let (layout, slots) = varyings::layout(job);
    let (view, start) = (job.state.viewport, to.scene.varyings.len());
    if let Some(shading) = &job.state.program {
        lengthen(&mut to.scene.varyings, start + job.blocks() * LANES * slots, [0.0; 4]);
        program::run(simd, job, shading, &layout, work, &mut to.scene.varyings[start..]);
    } else {
        position::transform(simd, job, &mut work.vertices);
    }
    position::project(simd, job, window, &mut work.vertices);

    let drawable = to.scene.states[to.state].drawable(to.target);
    let watched = to.scene.states[to.state].watch.is_some();
    let points = &job.state.points;
    let sized = job
        .state
        .program
        .as_ref()
        .map_or(points.attenuation != [1.0, 0.0, 0.0], |shading| shading.point_size);
    let mut emitter = Emitter {
        to,
        job,
        vertices: &work.vertices,
        layout,
        varyings: (start, slots),
        pipelines: [None; 3],
        drawable,
        in_viewport: drawable.intersect(Rect::new(view.x, view.y, view.width, view.height)),
        line_width: ((job.state.lines.width.min(MAX_WIDTH) + 0.5) as i32).max(1),
        point_shape: (!sized).then(|| point_shape(points, points.size)),
        used: [false; BLOCKS],
    };
    match Walker::new(job, window, &work.vertices, &mut work.clipper, false) {
        // A watched draw takes the general way, which tests compare with the other.
        Some(mut walker) if walker.plain && !watched => triangles::walk(simd, &mut walker, &mut emitter),
        Some(mut walker) => walker.all(simd, job.elements, &mut emitter),
        None => {}
    }

    let (used, all) = (&emitter.used[..job.blocks()], &mut emitter.to.scene.varyings);
    if let Some(last) = used.iter().rposition(|&used| used).filter(|_| slots > 0) {
        if job.state.program.is_none() {
            lengthen(all, start + (last + 1) * LANES * slots, [0.0; 4]);
            varyings::compute(simd, job, &layout, slots, used, &mut all[start..]);
        }
        all.truncate(start + job.vertices.min((last + 1) * LANES) * slots);
    } else {
        all.truncate(start);
    }
}

/// A point's size, and how it is mapped: see [`Scene::point`].
type PointShape = (f32, Option<(f32, i32)>);

#[inline]
fn point_shape(points: &Points, size: f32) -> PointShape {
    let size = size.max(points.min_size).min(points.max_size).min(MAX_WIDTH);
    match (points.sprite, points.smooth) {
        (true, _) => (size.max(1.0), Some((if points.origin_lower_left { 1.0 } else { -1.0 }, 0))),
        (_, true) => (size.max(1.0 / SUBPIXELS as f32), Some((1.0, SUBPIXELS / 2))),
        _ => (((size + 0.5) as i32).max(1) as f32, None),
    }
}

impl Emitter<'_> {
    #[inline(always)]
    fn origin(&mut self, source: Source, class: usize, limit: Rect) -> Origin {
        let pipeline = self.pipelines[class].unwrap_or_else(|| self.add_pipeline(class));
        let (start, slots) = self.varyings;
        let vertices = source.vertices.map(|vertex| {
            self.mark_used(vertex);
            (start + vertex * slots) as u32
        });
        Origin { vertices, pipeline, back_facing: source.back_facing, limit }
    }

    #[inline(always)]
    pub fn mark_used(&mut self, vertex: usize) {
        self.used[vertex / LANES % BLOCKS] = true;
    }

    #[inline(always)]
    pub fn mark_all_used<S: Simd>(&mut self, vertices: Ints<S>) {
        // Through memory, each lane costs a load.
        for &block in std::hint::black_box(&(vertices >> LANES.ilog2()).to_array()) {
            self.used[block as usize % BLOCKS] = true;
        }
    }

    #[inline(always)]
    pub fn polygon_pipeline(&mut self) -> u16 {
        self.pipelines[POLYGONS].unwrap_or_else(|| self.add_pipeline(POLYGONS))
    }

    #[cold]
    fn add_pipeline(&mut self, class: usize) -> u16 {
        let (points, lines) = (&self.job.state.points, &self.job.state.lines);
        let kind = match class {
            POINTS if points.sprite => {
                Kind::Point { smooth: false, sprite: Some(points.replace_coordinates) }
            }
            POINTS => Kind::Point { smooth: points.smooth, sprite: None },
            LINES => Kind::Line { smooth: lines.smooth, stipple: lines.stipple },
            _ => Kind::Polygon { smooth: self.job.state.polygons.smooth },
        };
        // A point of a polygon has its corner's colour; any other has but one vertex.
        let lone_vertex = class == POINTS && !self.job.state.polygons.mode.contains(&PolygonMode::Point);
        let layout = Layout { flat: self.layout.flat || lone_vertex, ..self.layout };
        let Destination { scene, target, state, draw, .. } = &mut self.to;
        *self.pipelines[class].insert(scene.pipeline(target, *state, kind, &layout, *draw))
    }

    #[inline(always)]
    fn fill(&mut self, source: Source, corners: &[Corner; 3], area: f64, depth_offset: f32) {
        if let Some(frame) = Frame::of_triangle(corners, self.in_viewport).filter(|_| area != 0.0) {
            let origin = self.origin(source, POLYGONS, self.in_viewport);
            self.to.scene.triangle(&origin, frame, corners, area, depth_offset);
        }
    }
}

impl Sink for Emitter<'_> {
    fn depth_unit(&self) -> f32 {
        // Near 1, a float rounds away the last of 24 bits.
        if self.to.target.depth_scale() > 65536.0 { 2.0 } else { 1.0 }
    }

    #[inline(always)]
    fn point(&mut self, source: Source, at: &Corner) {
        let (size, mapped) = self.point_shape.unwrap_or_else(|| {
            let place = usize::from(at.values[2] != 0.0) + 2 * usize::from(at.values[3] != 0.0);
            let vertex = source.vertices[place % 3];
            point_shape(&self.job.state.points, self.vertices.sizes[vertex / LANES][vertex % LANES])
        });
        let origin = self.origin(source, POINTS, self.drawable);
        self.to.scene.point(&origin, at, size, mapped);
    }

    fn line(&mut self, source: Source, ends: &[Corner; 2], restarts_stipple: bool) {
        let (origin, lines) = (self.origin(source, LINES, self.drawable), &self.job.state.lines);
        let counter = lines.stipple.map(|_| if restarts_stipple { 0.0 } else { *self.to.stipple });
        let length = match lines.smooth {
            true => self.to.scene.smooth_line(&origin, ends, lines.width.min(MAX_WIDTH), counter),
            false => self.to.scene.line(&origin, ends, self.line_width, counter),
        };
        if let Some((counter, (factor, _))) = counter.zip(lines.stipple) {
            let period = 16.0 * f32::from(factor);
            *self.to.stipple = counter + length - ((counter + length) / period) as i32 as f32 * period;
        }
    }

    #[inline(always)]
    fn triangle(&mut self, source: Source, corners: &[Corner; 3], area: f64) {
        self.fill(source, corners, area, 0.0);
    }

    fn polygon(&mut self, source: Source, outline: &[Outline], area: f64, depth_offset: f32) {
        for (i, (corners, part)) in fan(outline).enumerate() {
            // Snapping can turn a sliver over; its pixels belong to its neighbours.
            if part * area <= 0.0 {
                continue;
            }
            if self.job.state.polygons.smooth {
                let opens = i == 0 && outline[0].boundary;
                let closes = i + 3 == outline.len() && outline[i + 2].boundary;
                let boundary =
                    u8::from(opens) | u8::from(outline[i + 1].boundary) << 1 | u8::from(closes) << 2;
                let origin = self.origin(source, POLYGONS, self.in_viewport);
                self.to.scene.smooth_triangle(&origin, &corners, part, boundary, depth_offset);
            } else {
                self.fill(source, &corners, part, depth_offset);
            }
        }
    }
}
