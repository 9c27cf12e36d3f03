//! Turning triangles, lines and points in window coordinates into primitives.

use super::scene::{DEPTH, Edge, Plane, Primitive, Scene};
use crate::image::Rect;

/// Window coordinates are fixed-point numbers with this many steps to a pixel.
pub const SUBPIXELS: i32 = 1 << SHIFT;
const SHIFT: i32 = 8;
const HALF: i32 = SUBPIXELS / 2;
/// Within this square of pixels, an edge's values across a tile fit in 31 bits.
pub const GUARD_CENTER: f32 = 4096.0;
pub const GUARD_RADIUS: f32 = 12288.0;

/// A corner of a primitive, inside the guard band.
#[derive(Clone, Copy, Debug, Default)]
pub struct Corner {
    pub x: i32,
    pub y: i32,
    /// Depth in the buffer's units, 1/w, and over w the weights of the second and third vertex.
    /// So a clipped primitive needs no new vertices.
    pub values: [f32; 4],
}

/// What all the primitives made from one set of vertices share.
#[derive(Clone, Copy)]
pub struct Origin {
    pub vertices: [u32; 3],
    pub pipeline: u16,
    pub back_facing: bool,
    /// The pixels that may be drawn.
    pub limit: Rect,
}

/// Twice the area in square subpixels, exactly; positive if the corners run anticlockwise.
#[inline(always)]
pub fn doubled_area(a: &Corner, b: &Corner, c: &Corner) -> f64 {
    f64::from(b.x - a.x) * f64::from(c.y - a.y) - f64::from(c.x - a.x) * f64::from(b.y - a.y)
}

/// The change of each value from one column, and from one row, to the next.
#[inline(always)]
fn gradients([a, b, c]: &[Corner; 3], area: f64) -> [[f32; 4]; 2] {
    let scale = SUBPIXELS as f32 / area as f32;
    let (x1, y1) = ((b.x - a.x) as f32 * scale, (b.y - a.y) as f32 * scale);
    let (x2, y2) = ((c.x - a.x) as f32 * scale, (c.y - a.y) as f32 * scale);
    let first: [f32; 4] = std::array::from_fn(|i| b.values[i] - a.values[i]);
    let second: [f32; 4] = std::array::from_fn(|i| c.values[i] - a.values[i]);
    [
        std::array::from_fn(|i| first[i] * y2 - second[i] * y1),
        std::array::from_fn(|i| second[i] * x1 - first[i] * x2),
    ]
}

/// The steepest change of depth from a pixel to the next, which scales the polygon offset.
pub fn depth_slope(corners: &[Corner; 3], area: f64) -> f32 {
    let [per_column, per_row] = gradients(corners, area);
    if area == 0.0 { 0.0 } else { per_column[DEPTH].abs().max(per_row[DEPTH].abs()) }
}

/// The first pixel whose centre is at or after `position`.
#[inline(always)]
fn first_center(position: i32) -> i32 {
    (position + HALF - 1) >> SHIFT
}

/// The pixels with their centres in a box, which has its left and bottom sides but not the others.
#[inline(always)]
fn centers_within(left: i32, bottom: i32, right: i32, top: i32) -> Rect {
    Rect {
        left: first_center(left),
        bottom: first_center(bottom),
        right: first_center(right),
        top: first_center(top),
    }
}

impl Edge {
    /// The side where `a * (x - at.x) + b * (y - at.y) + margin` is positive. Of two primitives that
    /// share an edge, the one to its right or above it has the centres that lie exactly on it.
    #[inline(always)]
    fn new(a: i32, b: i32, at: &Corner, margin: i64) -> Self {
        let exclusive = i64::from((a < 0) | (a == 0) & (b <= 0));
        let value = i64::from(a) * i64::from(HALF - at.x) + i64::from(b) * i64::from(HALF - at.y);
        Self { a, b, c: (value + margin - exclusive) >> SHIFT }
    }
}

impl Corner {
    /// From this corner to the centre of its pixel, in pixels.
    #[inline(always)]
    fn to_center(self) -> [f32; 2] {
        [self.x, self.y]
            .map(|position| (HALF - (position & (SUBPIXELS - 1))) as f32 * (1.0 / SUBPIXELS as f32))
    }

    /// The plane with these gradients that is `value` at this corner.
    fn plane(&self, value: f32, [per_column, per_row]: [f32; 2], extent: f32) -> Plane {
        let [x, y] = self.to_center();
        Plane { at_origin: value + per_column * x + per_row * y, per_column, per_row, extent }
    }
}

impl Scene {
    #[inline(always)]
    fn primitive(&self, origin: &Origin, first: &Corner, [per_column, per_row]: [[f32; 4]; 2]) -> Primitive {
        let [x, y] = first.to_center();
        Primitive {
            origin: [(first.x >> SHIFT) as i16, (first.y >> SHIFT) as i16],
            pipeline: origin.pipeline,
            back_facing: origin.back_facing,
            at_origin: std::array::from_fn(|i| first.values[i] + (per_column[i] * x + per_row[i] * y)),
            per_column,
            per_row,
            vertices: origin.vertices,
            extra: self.planes.len() as u32,
            ..Primitive::default()
        }
    }

    /// The pixels that a triangle may cover; `grow` widens it by that many subpixels.
    #[inline(always)]
    pub fn triangle_bounds([a, b, c]: &[Corner; 3], grow: i32, limit: Rect) -> Rect {
        let (left, right) = (a.x.min(b.x).min(c.x) - grow, a.x.max(b.x).max(c.x) + grow);
        let (bottom, top) = (a.y.min(b.y).min(c.y) - grow, a.y.max(b.y).max(c.y) + grow);
        centers_within(left, bottom, right, top).intersect(limit)
    }

    /// Adds a triangle whose [`doubled_area`] is `area`, not zero, and whose bounds are not empty.
    #[inline(always)]
    pub fn triangle(
        &mut self,
        origin: &Origin,
        corners: &[Corner; 3],
        area: f64,
        bounds: Rect,
        depth_offset: f32,
    ) {
        let mut primitive = self.primitive(origin, &corners[0], gradients(corners, area));
        primitive.at_origin[DEPTH] += depth_offset;
        let sign = if area > 0.0 { 1 } else { -1 };
        let edge =
            |from: &Corner, to: &Corner| Edge::new((from.y - to.y) * sign, (to.x - from.x) * sign, from, 0);
        let [a, b, c] = corners;
        primitive.edges = [edge(a, b), edge(b, c), edge(c, a)];
        self.add(bounds, primitive);
    }

    /// Like [`Self::triangle`], with the edges that have a bit in `boundary` antialiased.
    pub fn smooth_triangle(
        &mut self,
        origin: &Origin,
        corners: &[Corner; 3],
        area: f64,
        boundary: u8,
        depth_offset: f32,
    ) {
        let bounds = Self::triangle_bounds(corners, HALF, origin.limit);
        if bounds.is_empty() {
            return;
        }
        self.triangle(origin, corners, area, bounds, depth_offset);
        let edges = &mut self.primitives.last_mut().expect("just added").edges;
        for (number, (edge, from)) in edges.iter_mut().zip(corners).enumerate() {
            let (a, b) = (edge.a as f32, edge.b as f32);
            let length = (a * a + b * b).sqrt();
            self.planes.push(if boundary >> number & 1 != 0 {
                *edge = Edge::new(edge.a, edge.b, from, i64::from(length as i32) * i64::from(HALF));
                let distance =
                    (a * (corners[0].x - from.x) as f32 + b * (corners[0].y - from.y) as f32) / length;
                corners[0].plane(distance / SUBPIXELS as f32 + 0.5, [a / length, b / length], 0.0)
            } else {
                corners[0].plane(1.0, [0.0; 2], 0.0)
            });
        }
    }

    /// A line's values vary along it, by the projection of each pixel's centre (equation 3.5).
    #[inline(always)]
    fn line_primitive(&self, origin: &Origin, [from, to]: &[Corner; 2], reach: i64) -> Primitive {
        let (dx, dy) = (to.x - from.x, to.y - from.y);
        let scale = SUBPIXELS as f32 / (dx as f32 * dx as f32 + dy as f32 * dy as f32);
        let along = |step: f32| std::array::from_fn(|i| (to.values[i] - from.values[i]) * step);
        let mut primitive =
            self.primitive(origin, from, [along(dx as f32 * scale), along(dy as f32 * scale)]);
        primitive.edges[0] = Edge::new(-dy, dx, from, reach);
        primitive.edges[1] = Edge::new(dy, -dx, from, reach);
        primitive
    }

    /// Adds an aliased line, and returns how far it moves the stipple counter. With `counter`, the
    /// line is stippled from there on.
    #[inline]
    pub fn line(&mut self, origin: &Origin, ends: &[Corner; 2], width: i32, counter: Option<f32>) -> f32 {
        let [from, to] = ends;
        let (dx, dy) = (to.x - from.x, to.y - from.y);
        let x_major = dx.abs() >= dy.abs();
        let run = if x_major { dx } else { dy };
        // The diamond-exit rule: an end inside a pixel's diamond acts as if it were at the centre.
        let major = |end: &Corner| {
            let (x, y) = ((end.x & (SUBPIXELS - 1)) - HALF, (end.y & (SUBPIXELS - 1)) - HALF);
            let (position, offset) = if x_major { (end.x, x) } else { (end.y, y) };
            if x.abs() + y.abs() < HALF { position - offset } else { position }
        };
        let (start, stop) = if run > 0 {
            (first_center(major(from)), first_center(major(to)))
        } else {
            (first_center(major(to) + 1), first_center(major(from) + 1))
        };
        let around = Self::triangle_bounds(&[*from, *to, *to], (width + 1) * HALF, Rect::EVERYTHING);
        let bounds = if x_major {
            Rect { left: start, right: stop, ..around }
        } else {
            Rect { bottom: start, top: stop, ..around }
        };
        let bounds = bounds.intersect(origin.limit);
        if run != 0 && !bounds.is_empty() {
            let primitive = self.line_primitive(origin, ends, i64::from(run.abs()) * i64::from(width * HALF));
            if let Some(counter) = counter {
                let here = i32::from(primitive.origin[usize::from(!x_major)]);
                let (passed, step) = if run > 0 { (here - start, 1.0) } else { (stop - 1 - here, -1.0) };
                let (per_column, per_row) = if x_major { (step, 0.0) } else { (0.0, step) };
                self.planes.push(Plane {
                    at_origin: counter + passed as f32,
                    per_column,
                    per_row,
                    extent: 0.0,
                });
            }
            self.add(bounds, primitive);
        }
        (stop - start).max(0) as f32
    }

    /// Like [`Self::line`], for an antialiased rectangle.
    #[inline]
    pub fn smooth_line(
        &mut self,
        origin: &Origin,
        ends: &[Corner; 2],
        width: f32,
        counter: Option<f32>,
    ) -> f32 {
        let [from, to] = ends;
        let (dx, dy) = ((to.x - from.x) as f32, (to.y - from.y) as f32);
        let subpixels = (dx * dx + dy * dy).sqrt();
        let (length, [x, y]) = (subpixels / SUBPIXELS as f32, [dx / subpixels, dy / subpixels]);
        let reach = (width + 1.0) * HALF as f32;
        let grow_x = (y.abs() * reach + x.abs() * HALF as f32) as i32;
        let grow_y = (x.abs() * reach + y.abs() * HALF as f32) as i32;
        let (left, right) = (from.x.min(to.x) - grow_x, from.x.max(to.x) + grow_x);
        let (bottom, top) = (from.y.min(to.y) - grow_y, from.y.max(to.y) + grow_y);
        let bounds = centers_within(left, bottom, right, top).intersect(origin.limit);
        if subpixels > 0.0 && !bounds.is_empty() {
            let primitive =
                self.line_primitive(origin, ends, i64::from(subpixels as i32 + 1) * i64::from(reach as i32));
            if let Some(counter) = counter {
                self.planes.push(from.plane(counter, [x, y], 0.0));
            }
            self.planes.extend([from.plane(-0.5 * length, [x, y], length), from.plane(0.0, [-y, x], width)]);
            self.add(bounds, primitive);
        }
        length
    }

    /// Adds a square point. With `mapped`, planes for s and t run from 0 to 1 across it, t in the
    /// direction given, and the square is grown by the number of subpixels given.
    #[inline]
    pub fn point(&mut self, origin: &Origin, at: &Corner, size: f32, mapped: Option<(f32, i32)>) {
        // Moving an aliased point by the least step gives its ties to the pixel that `floor` names.
        let (grow, nudge) = mapped.map_or((0, 1), |(_, grow)| (grow, 0));
        let half = (size * HALF as f32) as i32 + grow;
        let (x, y) = (at.x + nudge, at.y + nudge);
        let bounds = centers_within(x - half, y - half, x + half, y + half).intersect(origin.limit);
        if !bounds.is_empty() {
            let primitive = self.primitive(origin, at, [[0.0; 4]; 2]);
            if let Some((upwards, _)) = mapped {
                self.planes.extend([
                    at.plane(0.5, [1.0 / size, 0.0], size),
                    at.plane(0.5, [0.0, upwards / size], size),
                ]);
            }
            self.add(bounds, primitive);
        }
    }
}
