//! The level of detail of each quad, and the probes of anisotropic filtering.

use bytemuck::Zeroable;

use super::{Filter, Lod, Lookup, MAX_LOD_BIAS, Sampler, Shape, cube};
use crate::simd::*;

/// The level of a magnified quad: it truncates to 0, and its sign selects the filter.
const MAGNIFIED: f32 = -0.25;

#[derive(Zeroable)]
pub struct Levels {
    /// The level, with the weight of the next one as its fraction.
    pub lod: Row,
    probes: Row,
    /// The change of s and t along the footprint's long axis.
    long_axis: [Row; 2],
}

pub struct Choice {
    /// Whether [`Levels::lod`] was written. If not, the base level serves.
    pub varies: bool,
    /// `None` if the batch has both filters.
    pub filter: Option<Filter>,
    /// The stamps that blend two levels, a bit each.
    pub between_levels: u32,
    /// The stamps that take several probes.
    pub stretched: u32,
}

/// The first three lanes of each quad of four stamps. Lane `4 * quad + stamp` has that quad's value.
#[inline(always)]
fn corners<S: Simd>(simd: S, row: &Row, first: usize) -> [Floats<S>; 4] {
    let four = &row[first..first + 4];
    transpose([four[0].load(simd), four[1].load(simd), four[2].load(simd), four[3].load(simd)])
}

/// Gives each lane of four stamps the value of its quad.
#[inline(always)]
fn spread<S: Simd>(value: Floats<S>, row: &mut Row, first: usize) {
    let four = &mut row[first..first + 4];
    four[0].store(shuffle::<0x00, S>(value, value));
    four[1].store(shuffle::<0x55, S>(value, value));
    four[2].store(shuffle::<0xaa, S>(value, value));
    four[3].store(shuffle::<0xff, S>(value, value));
}

/// Which of four stamps have a quad in `mask`.
#[inline(always)]
fn stamps_with<S: Simd>(mask: Mask<S>, first: usize) -> u32 {
    let quads = mask.to_bitmask() as u32;
    let halves = quads | quads >> 8;
    ((halves | halves >> 4) & 0xf) << first
}

#[simd]
pub fn choose<S: Simd>(simd: S, sampler: &Sampler, lookup: &Lookup<'_>, levels: &mut Levels) -> Choice {
    let parameters = &sampler.parameters;
    let mut choice =
        Choice { varies: false, filter: Some(parameters.magnify), between_levels: 0, stretched: 0 };
    let anisotropic = parameters.max_anisotropy > 1.0 && parameters.shape == Shape::Flat;
    if sampler.levels == 1 && parameters.magnify == parameters.minify && !anisotropic {
        return choice;
    }
    let scales = match parameters.shape {
        Shape::Rectangle => [1.0; 3],
        _ => [sampler.axes[0].size, sampler.axes[1].size, sampler.axes[2].size],
    };
    let axes = if parameters.shape == Shape::Cube { 0 } else { parameters.shape.axes() };
    // Section 3.8.9: this keeps a minified texture from looking sharper than a magnified one.
    let late_switch = parameters.magnify == Filter::Linear && parameters.minify == Filter::Nearest;
    let switch = if late_switch && parameters.mipmap.is_some() { 0.5 } else { 0.0 };
    let (zero, last) = (Floats::splat(simd, 0.0), (sampler.levels - 1) as f32);
    let (mut minified, mut magnified) = (0, 0);
    for first in (0..lookup.count.min(BATCH)).step_by(4) {
        let mut bias = zero + (lookup.bias + parameters.lod_bias);
        let base = match lookup.lod {
            Lod::Explicit(row) => corners(simd, row, first)[0],
            Lod::Derived(extra) => {
                if let Some(row) = extra {
                    bias += corners(simd, row, first)[0];
                }
                let (mut across, mut up) = (zero, zero);
                for (row, scale) in lookup.coordinates.into_iter().zip(scales).take(axes) {
                    let [here, right, above, _] = corners(simd, row, first);
                    let (dx, dy) = ((right - here) * scale, (above - here) * scale);
                    (across, up) = (across + dx * dx, up + dy * dy);
                }
                if parameters.shape == Shape::Cube {
                    let [x, y, z] = lookup.coordinates;
                    let (x, y, z) =
                        (corners(simd, x, first), corners(simd, y, first), corners(simd, z, first));
                    let (here, area) = ([x[0], y[0], z[0]], scales[0] * scales[0]);
                    across = cube::squared_step(here, [x[1], y[1], z[1]]) * area;
                    up = cube::squared_step(here, [x[2], y[2], z[2]]) * area;
                }
                let (across, up) = (clamp(across, 1e-30, 1e30), clamp(up, 1e-30, 1e30));
                let mut square = across.max(up);
                if anisotropic {
                    // Probes closer than a texel add nothing, and a little blur saves the last one.
                    let ratio = (square / across.min(up).max(1.0)).sqrt();
                    let probes = (ratio.min(parameters.max_anisotropy) - 0.25).ceil().max(1.0);
                    square /= probes * probes;
                    choice.stretched |= stamps_with(probes.simd_gt(1.0), first);
                    spread(probes, &mut levels.probes, first);
                    for (row, out) in lookup.coordinates.into_iter().zip(&mut levels.long_axis) {
                        let [here, right, above, _] = corners(simd, row, first);
                        spread(across.simd_ge(up).select(right, above) - here, out, first);
                    }
                }
                log2(square) * 0.5
            }
        };
        let lod =
            clamp(base + clamp(bias, -MAX_LOD_BIAS, MAX_LOD_BIAS), parameters.min_lod, parameters.max_lod);
        let shrinks = lod.simd_gt(switch);
        let level = if parameters.mipmap == Some(Filter::Linear) { lod } else { (lod - 0.5).ceil().abs() };
        let level = clamp(level, 0.0, last);
        minified |= stamps_with(shrinks, first);
        magnified |= stamps_with(!shrinks, first);
        let whole = level.to_int::<Ints<S>>().to_float::<Floats<S>>();
        choice.between_levels |= stamps_with(shrinks & level.simd_gt(whole), first);
        spread(shrinks.select(level, zero + MAGNIFIED), &mut levels.lod, first);
    }
    let all = (1 << lookup.count) - 1;
    choice.stretched &= all;
    choice.varies = minified & all != 0;
    if choice.varies && parameters.minify != parameters.magnify {
        choice.filter = (magnified & all == 0).then_some(parameters.minify);
    }
    choice
}

/// Sets the coordinates of probe `number`, and its weight in the running mean. Returns the stamps
/// that have such a probe.
#[simd]
pub fn place_probe<S: Simd>(
    simd: S,
    levels: &Levels,
    lookup: &Lookup<'_>,
    number: u32,
    coordinates: &mut [Row; 3],
    weight: &mut Row,
) -> u32 {
    let mut stamps = 0;
    for i in 0..lookup.count.min(BATCH) {
        let probes = levels.probes[i].load(simd);
        let wanted = probes.simd_gt(number as f32);
        if wanted.any_true() {
            stamps |= 1 << i;
            let along = Floats::splat(simd, number as f32 + 0.5) / probes - 0.5;
            for ((out, centre), axis) in coordinates.iter_mut().zip(lookup.coordinates).zip(&levels.long_axis)
            {
                let centre = centre[i].load(simd);
                out[i].store(probes.simd_gt(1.0).select(centre + axis[i].load(simd) * along, centre));
            }
            let share = Floats::splat(simd, 1.0 / (number + 1) as f32);
            weight[i].store(wanted.select(share, Floats::splat(simd, 0.0)));
        }
    }
    stamps
}
