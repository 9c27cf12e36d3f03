//! From elements to what is rasterized: clipping, facing, culling and the polygon mode.

use super::assemble::{EDGES, Element, FLAGGED, LINE, POINT, RESTARTS_STIPPLE};
use super::clip::{self, Clipper, Outline};
use super::position::{SIDES, UNGUARDED, Vertices, Window};
use super::record::Job;
use super::{Attribute, PolygonMode};
use crate::raster::{Corner, depth_slope, doubled_area};
use crate::simd::{Simd, simd};

/// The element that a primitive comes from.
#[derive(Clone, Copy)]
pub struct Source {
    /// Numbered within the piece.
    pub vertices: [usize; 3],
    pub back_facing: bool,
}

/// Takes the primitives of a piece, in order.
pub trait Sink {
    /// The least difference of depth that is sure to be seen.
    fn depth_unit(&self) -> f32;
    fn point(&mut self, source: Source, at: &Corner);
    fn line(&mut self, source: Source, ends: &[Corner; 2], restarts_stipple: bool);
    /// A triangle that needed no clipping, with its doubled area.
    fn triangle(&mut self, source: Source, corners: &[Corner; 3], area: f64);
    fn polygon(&mut self, source: Source, outline: &[Outline], area: f64, depth_offset: f32);
}

/// Takes the elements of a piece, one by one, to a sink.
pub struct Walker<'a> {
    pub job: &'a Job<'a>,
    pub vertices: &'a Vertices,
    window: Window,
    clipper: &'a mut Clipper,
    /// The planes that triangles are cut at.
    cuts: u32,
    /// Triangles are filled, not smooth and not offset.
    pub plain: bool,
}

impl<'a> Walker<'a> {
    /// `None` if the whole piece is outside one plane. With `exact`, filled triangles are cut to the
    /// view volume, and not only to the guard band.
    pub fn new(
        job: &'a Job<'a>,
        window: Window,
        vertices: &'a Vertices,
        clipper: &'a mut Clipper,
        exact: bool,
    ) -> Option<Self> {
        let polygons = &job.state.polygons;
        let filled = polygons.mode == [PolygonMode::Fill; 2];
        let cuts = if exact || !filled { !0 } else { !SIDES };
        let plain = filled && !polygons.smooth && !polygons.offset[PolygonMode::Fill as usize];
        (vertices.all_codes & (UNGUARDED - 1) == 0).then_some(Self {
            job,
            vertices,
            window,
            clipper,
            cuts,
            plain,
        })
    }

    #[inline(always)]
    fn numbers(&self, element: &Element) -> [usize; 3] {
        element.vertices.map(|vertex| (vertex - self.job.first_vertex) as usize)
    }

    /// The union of the element's codes; `None` if all its vertices are outside one plane.
    #[inline(always)]
    fn codes(&self, element: &Element) -> Option<u32> {
        if self.vertices.any_code == 0 {
            return Some(0);
        }
        let [a, b, c] = self.numbers(element).map(|vertex| self.vertices.code(vertex));
        (a & b & c & !UNGUARDED == 0).then_some(a | b | c)
    }

    #[inline(always)]
    pub fn is_outside(&self, element: &Element) -> bool {
        self.codes(element).is_none()
    }

    #[simd]
    #[inline(never)]
    pub fn all<S: Simd>(&mut self, _simd: S, elements: &[Element], sink: &mut impl Sink) {
        for element in elements {
            self.element(element, sink);
        }
    }

    #[inline(always)]
    fn element(&mut self, element: &Element, sink: &mut impl Sink) {
        let Some(codes) = self.codes(element) else { return };
        let (numbers, vertices, polygons) = (self.numbers(element), self.vertices, &self.job.state.polygons);
        let corner = |place: usize| vertices.corner(numbers[place], place);
        let front = Source { vertices: numbers, back_facing: false };
        if element.flags & (POINT | LINE) == 0 {
            if self.plain && codes & self.cuts == 0 {
                let corners = [corner(0), corner(1), corner(2)];
                let area = doubled_area(&corners[0], &corners[1], &corners[2]);
                let back_facing = (area > 0.0) == polygons.front_is_clockwise;
                if !polygons.cull[usize::from(back_facing)] {
                    sink.triangle(Source { back_facing, ..front }, &corners, area);
                }
            } else {
                triangle(
                    self.job,
                    &self.window,
                    vertices,
                    self.clipper,
                    (element, numbers, codes & self.cuts),
                    sink,
                );
            }
        } else if element.flags & LINE != 0 {
            let ends = match codes {
                0 => Some([corner(0), corner(1)]),
                _ => clip::line(vertices, &self.window, numbers, codes),
            };
            if let Some(ends) = ends {
                sink.line(front, &ends, element.flags & RESTARTS_STIPPLE != 0);
            }
        } else if codes == 0 {
            sink.point(front, &corner(0));
        }
    }
}

/// The general way of a triangle.
#[inline(never)]
fn triangle(
    job: &Job<'_>,
    window: &Window,
    vertices: &Vertices,
    clipper: &mut Clipper,
    (element, numbers, codes): (&Element, [usize; 3], u32),
    sink: &mut impl Sink,
) {
    let polygons = &job.state.polygons;
    let mut boundary = element.flags & EDGES;
    if element.flags & FLAGGED != 0 && job.attributes.contains(Attribute::EDGE_FLAG) {
        boundary &= (0..3)
            .map(|i| u32::from(job.value(Attribute::EDGE_FLAG, numbers[i])[0] != 0.0) << i)
            .sum::<u32>();
    }
    let whole: [Outline; 3] = std::array::from_fn(|place| Outline {
        corner: vertices.corner(numbers[place], place),
        boundary: boundary >> place & 1 != 0,
        original: true,
    });
    let outline =
        if codes == 0 { &whole } else { clipper.triangle(vertices, window, numbers, boundary, codes) };
    let Some((largest, largest_area)) = fan(outline).max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())) else {
        return;
    };
    let area: f64 = fan(outline).map(|(_, area)| area).sum();
    let source = Source { vertices: numbers, back_facing: (area > 0.0) == polygons.front_is_clockwise };
    if polygons.cull[usize::from(source.back_facing)] {
        return;
    }
    let mode = polygons.mode[usize::from(source.back_facing)];
    let offset = match polygons.offset[mode as usize] {
        true => {
            polygons.offset_factor * depth_slope(&largest, largest_area)
                + polygons.offset_units * sink.depth_unit()
        }
        false => 0.0,
    };
    let raised = |point: &Outline| {
        let mut corner = point.corner;
        corner.values[0] += offset;
        corner
    };
    match mode {
        PolygonMode::Fill => sink.polygon(source, outline, area, offset),
        PolygonMode::Point => {
            for point in outline.iter().filter(|point| point.boundary && point.original) {
                sink.point(source, &raised(point));
            }
        }
        PolygonMode::Line => {
            // Starting with the edge from the last vertex keeps a polygon's edges in their order.
            let start = if element.flags & EDGES == EDGES { 0 } else { outline.len() - 1 };
            let mut restarts = element.flags & RESTARTS_STIPPLE != 0;
            for i in start..start + outline.len() {
                let (from, to) = (&outline[i % outline.len()], &outline[(i + 1) % outline.len()]);
                if from.boundary {
                    sink.line(source, &[raised(from), raised(to)], std::mem::take(&mut restarts));
                }
            }
        }
    }
}

/// The triangles that make up an outline, each with its doubled area.
pub fn fan(outline: &[Outline]) -> impl Iterator<Item = ([Corner; 3], f64)> {
    outline.windows(2).skip(1).map(|pair| {
        let corners = [outline[0].corner, pair[0].corner, pair[1].corner];
        (corners, doubled_area(&corners[0], &corners[1], &corners[2]))
    })
}
