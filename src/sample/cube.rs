//! From a direction to a face of a cube map and a place on it.

use bytemuck::Zeroable;

use crate::simd::*;

#[derive(Zeroable)]
pub struct Faces {
    pub face: Row<u32>,
    pub s: Row,
    pub t: Row,
}

/// Where x is the major axis, and where y is.
#[inline(always)]
fn major_axis<S: Simd>([x, y, z]: [Floats<S>; 3]) -> [Mask<S>; 2] {
    let on_x = x.abs().simd_ge(y.abs()) & x.abs().simd_ge(z.abs());
    [on_x, !on_x & y.abs().simd_ge(z.abs())]
}

/// The square of the change of s and t as the direction goes from `from` towards `to`. It is the
/// derivative on the face of `from`, since s and t themselves jump at the edges.
#[inline(always)]
pub fn squared_step<S: Simd>(from: [Floats<S>; 3], to: [Floats<S>; 3]) -> Floats<S> {
    let [on_x, on_y] = major_axis(from);
    let major = on_x.select(from[0], on_y.select(from[1], from[2]));
    let growth = on_x.select(to[0], on_y.select(to[1], to[2])) / major;
    let (x, y, z) = (to[0] - from[0] * growth, to[1] - from[1] * growth, to[2] - from[2] * growth);
    (x * x + y * y + z * z) / (major * major * 4.0)
}

#[simd]
pub fn project<S: Simd>(simd: S, direction: [&Row; 3], count: usize, out: &mut Faces) {
    for i in 0..count.min(BATCH) {
        let (x, y, z) = (direction[0][i].load(simd), direction[1][i].load(simd), direction[2][i].load(simd));
        let [on_x, on_y] = major_axis([x, y, z]);
        let major = on_x.select(x, on_y.select(y, z));
        let scale = Floats::splat(simd, 0.5) / major.abs();
        let (x, y, z) = (x * scale, y * scale, z * scale);
        let negative = major.simd_lt(0.0);
        let s = on_x.select(negative.select(z, -z), (negative & !on_y).select(-x, x));
        let t = on_y.select(negative.select(-z, z), -y);
        let axis = on_x.select(Ints::splat(simd, 0), on_y.select(Ints::splat(simd, 2), Ints::splat(simd, 4)));
        out.face[i].store(axis - negative.to_vector());
        out.s[i].store(s + 0.5);
        out.t[i].store(t + 0.5);
    }
}
