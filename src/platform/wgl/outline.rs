//! From a glyph's outline to the lines or the solid that its display list draws.

use lyon_tessellation::geom::{CubicBezierSegment, QuadraticBezierSegment};
use lyon_tessellation::geometry_builder::{BuffersBuilder, Positions};
use lyon_tessellation::math::{Point, Vector, point, vector};
use lyon_tessellation::path::Polygon;
use lyon_tessellation::{FillOptions, FillTessellator, VertexBuffers};
use windows_sys::Win32::Graphics::Gdi::{TT_PRIM_CSPLINE, TT_PRIM_QSPLINE};

use crate::gl::Command;
use crate::gl::consts::{GL_CCW, GL_LINE_LOOP, GL_LINES, GL_TRIANGLES};

/// A closed run of points in ems, with the ink on its left. No two neighbours are equal.
pub type Contour = Vec<Point>;

#[derive(Clone, Copy)]
pub enum Shape {
    Lines,
    Polygons,
}

/// Takes `N` bytes from the front.
fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    let first;
    (first, *bytes) = bytes.split_first_chunk()?;
    Some(*first)
}

/// A `POINTFX`.
fn take_point(bytes: &mut &[u8]) -> Option<Point> {
    let mut fixed = || Some(i32::from_le_bytes(take(bytes)?) as f32 / 65536.0);
    Some(point(fixed()?, fixed()?))
}

/// A `TTPOLYGONHEADER` and its `TTPOLYCURVE`s, in design units.
fn take_contour(bytes: &mut &[u8], tolerance: f32) -> Option<Contour> {
    let mut own;
    (own, *bytes) = bytes.split_at_checked(u32::from_le_bytes(*bytes.first_chunk()?) as usize)?;
    take::<8>(&mut own)?;
    let mut contour = vec![take_point(&mut own)?];
    while let Some([kind, count]) = take::<4>(&mut own).map(bytemuck::cast::<_, [u16; 2]>) {
        let points: Vec<Point> = (0..count).map(|_| take_point(&mut own)).collect::<Option<_>>()?;
        match kind.into() {
            // A B-spline: the curve passes midway between each two control points.
            TT_PRIM_QSPLINE => {
                for (index, pair) in points.windows(2).enumerate() {
                    let to = if index + 2 == points.len() { pair[1] } else { pair[0].lerp(pair[1], 0.5) };
                    let curve = QuadraticBezierSegment { from: *contour.last()?, ctrl: pair[0], to };
                    contour.extend(curve.flattened(tolerance));
                }
            }
            TT_PRIM_CSPLINE => {
                for &[ctrl1, ctrl2, to] in points.as_chunks().0 {
                    let curve = CubicBezierSegment { from: *contour.last()?, ctrl1, ctrl2, to };
                    contour.extend(curve.flattened(tolerance));
                }
            }
            _ => contour.extend(points),
        }
    }
    contour.dedup();
    if contour.first() == contour.last() {
        contour.pop();
    }
    Some(contour)
}

/// The contours of a `GGO_NATIVE` outline. They stray from it by `deviation` ems, or one design unit, at most.
pub fn flatten(mut native: &[u8], units_per_em: f32, deviation: f32) -> Vec<Contour> {
    let tolerance = (deviation * units_per_em).max(1.0).min(units_per_em);
    let mut contours: Vec<Contour> = std::iter::from_fn(|| take_contour(&mut native, tolerance)).collect();
    contours.retain(|contour| contour.len() > 2);
    contours.iter_mut().flatten().for_each(|point| *point /= units_per_em);
    // TrueType goes round the ink clockwise, and PostScript the other way.
    let area: f32 =
        contours.iter().flat_map(edges).map(|(from, to)| from.to_vector().cross(to.to_vector())).sum();
    if area < 0.0 {
        contours.iter_mut().for_each(|contour| contour.reverse());
    }
    contours
}

fn edges(contour: &Contour) -> impl Iterator<Item = (Point, Point)> {
    contour.iter().copied().zip(contour.iter().copied().cycle().skip(1))
}

/// Counter-clockwise triangles that cover the ink.
fn triangles(contours: &[Contour]) -> Vec<[Point; 3]> {
    let mut mesh = VertexBuffers::<Point, u32>::new();
    let (mut tessellator, mut output) = (FillTessellator::new(), BuffersBuilder::new(&mut mesh, Positions));
    // The default tolerance is meant for pixels, and would merge a glyph's points.
    let options = FillOptions::non_zero().with_tolerance(1e-5);
    let mut builder = tessellator.builder(&options, &mut output);
    contours.iter().for_each(|points| builder.add_polygon(Polygon { points, closed: true }));
    if builder.build().is_err() {
        return Vec::new();
    }
    let corners =
        mesh.indices.as_chunks().0.iter().map(|indices| indices.map(|index| mesh.vertices[index as usize]));
    corners.map(|[a, b, c]| if (b - a).cross(c - a) < 0.0 { [a, c, b] } else { [a, b, c] }).collect()
}

#[derive(Default)]
struct List(Vec<Command>);

impl List {
    fn primitive(&mut self, mode: u32, body: impl FnOnce(&mut Self)) {
        self.0.push(Command::Begin(mode));
        body(self);
        self.0.push(Command::End);
    }

    fn normal(&mut self, across: Vector, z: f32) {
        self.0.push(Command::Normal([across.x, across.y, z, 1.0]));
    }

    fn vertex(&mut self, at: Point, z: f32) {
        self.0.push(Command::Vertex([at.x, at.y, z, 1.0]));
    }

    fn lines(&mut self, contour: &Contour, back: Option<f32>) {
        for z in [0.0].into_iter().chain(back) {
            self.primitive(GL_LINE_LOOP, |list| contour.iter().for_each(|&at| list.vertex(at, z)));
        }
        if let Some(back) = back {
            self.primitive(GL_LINES, |list| {
                for &at in contour {
                    list.vertex(at, 0.0);
                    list.vertex(at, back);
                }
            });
        }
    }

    fn solid(&mut self, contours: &[Contour], back: Option<f32>) {
        let face = triangles(contours);
        self.normal(Vector::zero(), 1.0);
        face.iter().flatten().for_each(|&at| self.vertex(at, 0.0));
        if let Some(back) = back {
            self.normal(Vector::zero(), -1.0);
            face.iter().flatten().rev().for_each(|&at| self.vertex(at, back));
            contours.iter().for_each(|contour| self.wall(contour, back));
        }
    }

    fn wall(&mut self, contour: &Contour, back: f32) {
        /// Edges that meet at under 30 degrees are of one curve, and share a normal.
        const SMOOTH_COSINE: f32 = 0.866;
        let outward = |(from, to): (Point, Point)| vector(to.y - from.y, from.x - to.x).normalize();
        let normals: Vec<Vector> = edges(contour).map(outward).collect();
        for (index, (from, to)) in edges(contour).enumerate() {
            let own = normals[index];
            let joint = |neighbour: usize| match normals[neighbour % normals.len()] {
                other if own.dot(other) > SMOOTH_COSINE => (own + other).normalize(),
                _ => own,
            };
            let (start, end) = ((from, joint(index + normals.len() - 1)), (to, joint(index + 1)));
            for ((at, normal), z) in
                [(start, 0.0), (start, back), (end, back), (start, 0.0), (end, back), (end, 0.0)]
            {
                self.normal(normal, 0.0);
                self.vertex(at, z);
            }
        }
    }
}

/// Draws the glyph from z = 0 back to `-extrusion`, and then moves on by `advance`.
pub fn commands(contours: &[Contour], shape: Shape, extrusion: f32, advance: [f32; 2]) -> Vec<Command> {
    let (mut list, back) = (List::default(), (extrusion > 0.0).then_some(-extrusion));
    match shape {
        Shape::Lines => contours.iter().for_each(|contour| list.lines(contour, back)),
        Shape::Polygons if contours.is_empty() => {}
        Shape::Polygons => {
            // Microsoft's lists set this too, so programs never do.
            list.0.push(Command::FrontFace(GL_CCW));
            list.primitive(GL_TRIANGLES, |list| list.solid(contours, back));
        }
    }
    list.0.push(Command::Translate(advance[0], advance[1], 0.0));
    list.0
}
