//! Fog, from the interpolated distance of each fragment.

use std::f32::consts::LOG2_E;

use super::batch::{Batch, Stamp};
use super::interpolate::{Varying, Weights};
use super::{Fog, FogMode};
use crate::simd::*;

/// The fog's share of each fragment, from 0 to 1.
#[simd]
pub fn amounts<S: Simd>(
    simd: S,
    batch: &Batch<'_>,
    fog: &Fog,
    stamps: &[Stamp<'_>],
    weights: &Weights,
    out: &mut Row,
) {
    let (layout, varyings) = (batch.pipeline.layout, &batch.scene.varyings[..]);
    let Fog { mode, density, start, end, .. } = *fog;
    let per_unit = 1.0 / (end - start);
    for (i, stamp) in (0..BATCH).zip(stamps) {
        let value = Varying::new(simd, varyings, stamp, layout.fog.into(), weights, i).component(0);
        let distance = if layout.fog_is_signed { value.abs() } else { value };
        let amount = if mode == FogMode::Linear {
            (distance - start) * per_unit
        } else {
            let depth = distance * density;
            -exp2(if mode == FogMode::Exp { depth } else { depth * depth } * -LOG2_E) + 1.0
        };
        out[i].store(saturate(amount));
    }
}

#[simd]
pub fn apply<S: Simd>(simd: S, fog: &Fog, amounts: &Row, count: usize, colors: &mut Colors) {
    let fog = Color::splat(simd, fog.color);
    for (i, amount) in amounts.iter().enumerate().take(count) {
        let color = Color::load(simd, colors, i);
        color.mix(fog, Color::weight(amount.load(simd))).with_alpha_of(color).store(colors, i);
    }
}
