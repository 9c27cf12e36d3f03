//! Setting up sixteen small, unclipped triangles at once. Each comes out as `setup` would make it.

use super::scene::{Primitive, Scene};
use super::setup::{HALF, SHIFT, SUBPIXELS, gradient, moved};
use crate::image::Rect;
use crate::image::tile::STAMP;
use crate::simd::*;

/// Under this extent in subpixels, every distance within a triangle's frame fits 16 bits.
const SMALL: i32 = 120 * SUBPIXELS;

/// Sixteen triangles in window coordinates.
pub struct Triangles<S: Simd> {
    x: [Ints<S>; 3],
    y: [Ints<S>; 3],
    depth: [Floats<S>; 3],
    /// 1/w.
    scale: [Floats<S>; 3],
    /// The lanes that are too large for this way. Nothing else about them is right.
    pub large: Mask<S>,
    /// The lanes that have no pixel within the limit.
    pub empty: Mask<S>,
    /// The lanes whose corners run clockwise.
    pub clockwise: Mask<S>,
    area: Ints<S>,
    /// The lower left pixel before the limit, and the bounds after it.
    first: [Ints<S>; 2],
    bounds: [Ints<S>; 4],
}

/// Along one axis: the first pixel, the one after the last, and whether they are far apart.
#[inline(always)]
fn span<S: Simd>([a, b, c]: [Ints<S>; 3]) -> (Ints<S>, Ints<S>, Mask<S>) {
    let (low, high) = (a.min(b).min(c), a.max(b).max(c));
    ((low + (HALF - 1)) >> SHIFT, (high + (HALF - 1)) >> SHIFT, (high - low).simd_gt(SMALL))
}

#[inline(always)]
fn bits<S: Simd>([a, b, c, d]: [Ints<S>; 4]) -> [Floats<S>; 4] {
    [a.bitcast(), b.bitcast(), c.bitcast(), d.bitcast()]
}

/// Writes the four words numbered `part` of each primitive.
#[inline(always)]
fn put<S: Simd>(out: &mut [Primitive; LANES], part: usize, words: [Floats<S>; 4]) {
    for (primitive, record) in out.iter_mut().zip(to_records(words)) {
        bytemuck::cast_mut::<_, [[f32; 4]; Primitive::PARTS]>(primitive)[part] = record;
    }
}

impl<S: Simd> Triangles<S> {
    /// Each corner is the bits of fixed-point x and y, then depth and 1/w.
    #[inline(always)]
    pub fn new([a, b, c]: [[Floats<S>; 4]; 3], limit: Rect) -> Self {
        let x: [Ints<S>; 3] = [a[0].bitcast(), b[0].bitcast(), c[0].bitcast()];
        let y: [Ints<S>; 3] = [a[1].bitcast(), b[1].bitcast(), c[1].bitcast()];
        let ((left, right, wide), (bottom, top, tall)) = (span(x), span(y));
        let bounds =
            [left.max(limit.left), bottom.max(limit.bottom), right.min(limit.right), top.min(limit.top)];
        let area = dot_halves(join_halves(x[1] - x[0], y[1] - y[0]), join_halves(y[2] - y[0], x[0] - x[2]));
        let large = wide | tall;
        Self {
            x,
            y,
            depth: [a[2], b[2], c[2]],
            scale: [a[3], b[3], c[3]],
            large,
            empty: !(bounds[2].simd_gt(bounds[0]) & bounds[3].simd_gt(bounds[1])) | area.simd_eq(0) & !large,
            clockwise: area.simd_lt(0),
            area,
            first: [left, bottom],
            bounds,
        }
    }

    /// The lanes with a corner whose 1/w is negative.
    #[inline(always)]
    pub fn marked(&self) -> Mask<S> {
        let [a, b, c] = self.scale;
        (a.bitcast::<Ints<S>>() | b.bitcast::<Ints<S>>() | c.bitcast::<Ints<S>>()).simd_lt(0)
    }

    /// The normal and the constant of the edge from corner `from` to the next.
    #[inline(always)]
    fn edge(&self, from: usize, centre: [Ints<S>; 2]) -> (Ints<S>, Ints<S>) {
        let (to, flip) = ((from + 1) % 3, self.clockwise.to_vector());
        let (a, b) =
            (((self.y[from] - self.y[to]) ^ flip) - flip, ((self.x[to] - self.x[from]) ^ flip) - flip);
        let (normal, exclusive) = (join_halves(a, b), ((a << 16) + b).simd_le(0).to_vector());
        (
            normal,
            (dot_halves(normal, join_halves(centre[0] - self.x[from], centre[1] - self.y[from])) + exclusive)
                >> SHIFT,
        )
    }

    /// Adds the first `count`, none of which is large or empty.
    #[inline(always)]
    pub fn add_to(
        &self,
        scene: &mut Scene,
        count: usize,
        [a, b, c]: [Ints<S>; 3],
        pipeline: u16,
        back_facing: Mask<S>,
    ) {
        let simd = self.area.simd;
        let origin = [self.first[0] & -(STAMP as i32), self.first[1] & -(STAMP as i32)];
        let centre = [(origin[0] << SHIFT) + HALF, (origin[1] << SHIFT) + HALF];
        let (e0, e1, e2) = (self.edge(0, centre), self.edge(1, centre), self.edge(2, centre));
        let out = scene.add_lanes(count, self.bounds);
        put(out, 0, bits([e0.0, e1.0, e2.0, join_halves(origin[0], origin[1])]));
        put(out, 1, bits([e0.1, e1.1, e2.1, back_facing.to_vector() & 1 << 16 | i32::from(pipeline)]));

        let ([x0, x1, x2], [y0, y1, y2]) = (self.x, self.y);
        let scale = Floats::splat(simd, SUBPIXELS as f32) / self.area.to_float::<Floats<S>>();
        let sides = [
            [(x1 - x0).to_float::<Floats<S>>() * scale, (y1 - y0).to_float::<Floats<S>>() * scale],
            [(x2 - x0).to_float::<Floats<S>>() * scale, (y2 - y0).to_float::<Floats<S>>() * scale],
        ];
        let pixel = 1.0 / SUBPIXELS as f32;
        let reach = [
            (centre[0] - x0).to_float::<Floats<S>>() * pixel,
            (centre[1] - y0).to_float::<Floats<S>>() * pixel,
        ];
        let zero = Floats::splat(simd, 0.0);
        let (mut at_origin, mut per_column, mut per_row) = ([zero; 4], [zero; 4], [zero; 4]);
        let values = [self.depth, self.scale, [zero, self.scale[1], zero], [zero, zero, self.scale[2]]];
        for (i, values) in values.into_iter().enumerate() {
            [per_column[i], per_row[i]] = gradient(values, sides);
            at_origin[i] = moved(values[0], [per_column[i], per_row[i]], reach);
        }
        put(out, 2, at_origin);
        put(out, 3, per_column);
        put(out, 4, per_row);

        let ([left, bottom, right, top], zero) = (self.bounds, zero.bitcast());
        put(out, 5, bits([a, b, c, zero]));
        put(out, 6, bits([join_halves(left, bottom), join_halves(right, top), zero, zero]));
    }
}
