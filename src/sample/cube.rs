//! From a direction to a face of a cube map and a place on it.

use bytemuck::Zeroable;

use crate::simd::*;

#[derive(Zeroable)]
pub struct Faces {
    pub face: Row<u32>,
    pub s: Row,
    pub t: Row,
    /// Where the direction meets a cube of side 1. Unlike s and t it is continuous across the
    /// edges, so the level of detail is taken from it.
    pub surface: [Row; 3],
}

#[simd]
pub fn project<S: Simd>(simd: S, direction: [&Row; 3], count: usize, out: &mut Faces) {
    for i in 0..count.min(BATCH) {
        let (x, y, z) = (direction[0][i].load(simd), direction[1][i].load(simd), direction[2][i].load(simd));
        let on_x = x.abs().simd_ge(y.abs()) & x.abs().simd_ge(z.abs());
        let on_y = !on_x & y.abs().simd_ge(z.abs());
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
        for (row, value) in out.surface.iter_mut().zip([x, y, z]) {
            row[i].store(value);
        }
    }
}
