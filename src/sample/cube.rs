//! From a direction to a face of a cube map and a place on it.

use bytemuck::Zeroable;

use crate::simd::*;

#[derive(Zeroable)]
pub struct Faces {
    pub face: Row<u32>,
    pub s: Row,
    pub t: Row,
    /// The square of the longer step in s and t from a pixel to the next, in each quad's first lane.
    pub footprint: Row,
    /// The stamps that lie on more than one face, a bit each.
    pub straddling: u32,
}

/// The square of the change in s and t that moving the direction by `step` makes on each lane's face.
#[inline(always)]
fn change<S: Simd>(step: [Floats<S>; 3], on: [Mask<S>; 2], surface: [Floats<S>; 3]) -> Floats<S> {
    let outwards = on[0].select(step[0], on[1].select(step[1], step[2]));
    let (x, y, z) =
        (step[0] - surface[0] * outwards, step[1] - surface[1] * outwards, step[2] - surface[2] * outwards);
    x * x + y * y + z * z
}

/// From each quad's first lane to the lane that `ORDER` names.
#[inline(always)]
fn step<const ORDER: i32, S: Simd>([x, y, z]: [Floats<S>; 3]) -> [Floats<S>; 3] {
    [
        shuffle::<ORDER, S>(x, x) - shuffle::<0, S>(x, x),
        shuffle::<ORDER, S>(y, y) - shuffle::<0, S>(y, y),
        shuffle::<ORDER, S>(z, z) - shuffle::<0, S>(z, z),
    ]
}

#[simd]
pub fn project<S: Simd>(simd: S, direction: [&Row; 3], count: usize, measures: bool, out: &mut Faces) {
    let [xs, ys, zs] = direction;
    out.straddling = 0;
    for i in 0..count.min(BATCH) {
        let (x, y, z) = (xs[i].load(simd), ys[i].load(simd), zs[i].load(simd));
        let on_x = x.abs().simd_ge(y.abs()) & x.abs().simd_ge(z.abs());
        let on_y = !on_x & y.abs().simd_ge(z.abs());
        let major = on_x.select(x, on_y.select(y, z));
        let (scale, negative) = (major.recip(), major.simd_lt(0.0));
        let half = scale.abs() * 0.5;
        out.s[i].store(on_x.select(negative.select(z, -z), (negative & !on_y).select(-x, x)) * half + 0.5);
        out.t[i].store(on_y.select(negative.select(-z, z), -y) * half + 0.5);
        let axis = on_x.select(Ints::splat(simd, 0), on_y.select(Ints::splat(simd, 2), Ints::splat(simd, 4)));
        let face = axis - negative.to_vector();
        out.face[i].store(face);
        out.straddling |= u32::from(face.simd_eq(face[0]).any_false()) << i;
        if measures {
            let (on, surface) = ([on_x, on_y], [x * scale, y * scale, z * scale]);
            let across = clamp(change(step::<0x55, S>([x, y, z]), on, surface) * half * half, 0.0, 1e20);
            let longer =
                across.max(clamp(change(step::<0xaa, S>([x, y, z]), on, surface) * half * half, 0.0, 1e20));
            // A lane that only helps may lie far over an edge, so the quad takes its least.
            let pairs = longer.min(shuffle::<0b10_11_00_01, S>(longer, longer));
            out.footprint[i].store(pairs.min(shuffle::<0b01_00_11_10, S>(pairs, pairs)));
        }
    }
}
