//! Perspective-correct interpolation of the vertices' varyings.

use fearless_simd::{f32x4, i32x4};

use super::batch::{Batch, Positions, Stamp};
use super::pipeline::{Kind, Layout};
use super::scene::{ONE, SECOND_WEIGHT, THIRD_WEIGHT};
use crate::simd::*;

/// The weights of the second and third vertex at each fragment.
pub type Weights = [Row; 2];

#[inline(always)]
fn weights_of<S: Simd>(simd: S, stamp: &Stamp<'_>) -> [Floats<S>; 2] {
    let (at, primitive) = (Positions::of(simd, stamp), stamp.primitive);
    let w = Floats::splat(simd, 1.0) / at.value(primitive, ONE);
    [at.value(primitive, SECOND_WEIGHT) * w, at.value(primitive, THIRD_WEIGHT) * w]
}

#[simd]
pub fn weigh<S: Simd>(simd: S, stamps: &[Stamp<'_>], out: &mut Weights) {
    for (i, stamp) in (0..BATCH).zip(stamps) {
        let [second, third] = weights_of(simd, stamp);
        out[0][i].store(second);
        out[1][i].store(third);
    }
}

#[inline(always)]
fn vertices_of<'a>(varyings: &'a [[f32; 4]], stamp: &Stamp<'_>, slot: usize) -> [&'a [f32; 4]; 3] {
    let [a, b, c] = stamp.primitive.vertices;
    [&varyings[a as usize + slot], &varyings[b as usize + slot], &varyings[c as usize + slot]]
}

/// One slot of varyings across one stamp.
#[derive(Clone, Copy)]
pub struct Varying<'a, S: Simd> {
    vertices: [&'a [f32; 4]; 3],
    weights: [Floats<S>; 2],
}

impl<'a, S: Simd> Varying<'a, S> {
    #[inline(always)]
    pub fn new(
        simd: S,
        varyings: &'a [[f32; 4]],
        stamp: &Stamp<'_>,
        slot: usize,
        weights: &Weights,
        i: usize,
    ) -> Self {
        Self {
            vertices: vertices_of(varyings, stamp, slot),
            weights: [weights[0][i].load(simd), weights[1][i].load(simd)],
        }
    }

    /// In this form, a value that all three vertices share comes out exactly.
    #[inline(always)]
    pub fn component(&self, component: usize) -> Floats<S> {
        let (simd, [a, b, c]) = (self.weights[0].simd, self.vertices);
        let base = Floats::splat(simd, a[component]);
        base + self.weights[0] * (Floats::splat(simd, b[component]) - base)
            + self.weights[1] * (Floats::splat(simd, c[component]) - base)
    }
}

impl Batch<'_> {
    /// Where the colour, or with `secondary` that one, is for the face that `stamp` shows.
    #[inline(always)]
    pub fn color_slot(&self, stamp: &Stamp<'_>, secondary: bool) -> usize {
        usize::from(secondary)
            + usize::from(stamp.primitive.back_facing) * usize::from(self.pipeline.layout.back_colors)
    }
}

/// Without `weights` it finds its own, where it needs them.
#[simd]
pub fn colors<S: Simd>(
    simd: S,
    batch: &Batch<'_>,
    stamps: &[Stamp<'_>],
    secondary: bool,
    weights: Option<&Weights>,
    out: &mut Colors,
) {
    let (batch, varyings) = (*batch, &batch.scene.varyings[..]);
    let Layout { flat, alpha, .. } = batch.pipeline.layout;
    for (i, stamp) in (0..BATCH).zip(stamps) {
        let vertices @ [a, b, c] = vertices_of(varyings, stamp, batch.color_slot(stamp, secondary));
        let last = f32x4::load_array_ref(simd, c);
        if flat
            || (last.simd_eq(f32x4::load_array_ref(simd, a)) & last.simd_eq(f32x4::load_array_ref(simd, b)))
                .all_true()
        {
            // Adding 2^23 leaves the rounded values in the low bytes.
            let bytes = (last * 255.0 + 8_388_608.0).bitcast::<i32x4<S>>() & 0xff;
            let pairs = bytes.rotate_elements_left::<2>() << 16 | bytes;
            out[0][i].store(Ints::splat(simd, pairs[2]));
            out[1][i].store(Ints::splat(simd, pairs[1]));
            continue;
        }
        let weights = match weights {
            Some([second, third]) => [second[i].load(simd), third[i].load(simd)],
            None => weights_of(simd, stamp),
        };
        let color = Varying { vertices, weights };
        let alpha =
            if alpha.is_some() { Floats::splat(simd, c[3] * 255.0) } else { color.component(3) * 255.0 };
        let (r, g, b) = (color.component(0), color.component(1), color.component(2));
        Color::from_scaled([r * 255.0, g * 255.0, b * 255.0, alpha]).store(out, i);
    }
}

/// The first `used` of s, t and r of a unit, divided by q if `divided`.
#[simd]
pub fn coordinates<S: Simd>(
    simd: S,
    batch: &Batch<'_>,
    stamps: &[Stamp<'_>],
    unit: usize,
    (used, divided): (usize, bool),
    weights: &Weights,
    out: &mut [Row; 3],
) {
    let (layout, varyings) = (&batch.pipeline.layout, &batch.scene.varyings[..]);
    if matches!(batch.pipeline.kind, Kind::Point { sprite: Some(sprite), .. } if sprite >> unit & 1 != 0) {
        for (i, stamp) in (0..BATCH).zip(stamps) {
            let (at, [s, t]) = (Positions::of(simd, stamp), batch.planes(stamp, 0));
            out[0][i].store(at.on(s));
            out[1][i].store(at.on(t));
            out[2][i].store(Floats::splat(simd, 0.0));
        }
        return;
    }
    let (slot, divided) =
        (usize::from(layout.coordinates[unit]), divided && layout.projective >> unit & 1 != 0);
    for (i, stamp) in (0..BATCH).zip(stamps) {
        let varying = Varying::new(simd, varyings, stamp, slot, weights, i);
        let (mut s, mut t) = (varying.component(0), varying.component(1));
        if divided || used > 2 {
            let mut r = varying.component(2);
            if divided {
                let scale = Floats::splat(simd, 1.0) / varying.component(3);
                (s, t, r) = (s * scale, t * scale, r * scale);
            }
            out[2][i].store(r);
        }
        out[0][i].store(s);
        out[1][i].store(t);
    }
}
