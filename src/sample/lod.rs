//! The level of detail of each quad, and the probes of anisotropic filtering.

use bytemuck::Zeroable;

use super::cube::Faces;
use super::{Filter, Lod, Lookup, MAX_LOD_BIAS, Sampler, Shape};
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

/// Stamps, a bit each, whose lanes all use one image and one filter.
#[derive(Clone, Copy, Zeroable)]
pub struct Group {
    pub stamps: u16,
    pub image: u8,
    pub filter: Filter,
}

#[derive(Zeroable)]
pub struct Choice {
    groups: [Group; BATCH],
    group_count: usize,
    /// The stamps that are in no group.
    pub mixed: u32,
    /// Whether [`Levels::lod`] was written. If not, the base level serves.
    pub varies: bool,
    /// The stamps that blend two levels.
    pub between_levels: u32,
    /// The stamps that take several probes.
    pub stretched: u32,
}

impl Choice {
    #[cfg(test)]
    pub fn ungrouped(mixed: u32, between_levels: u32) -> Self {
        Self { mixed, between_levels, ..Self::zeroed() }
    }

    #[inline(always)]
    pub fn groups(&self) -> &[Group] {
        &self.groups[..self.group_count]
    }
}

impl Sampler {
    fn is_anisotropic(&self) -> bool {
        self.parameters.max_anisotropy > 1.0 && self.parameters.shape == Shape::Flat
    }

    /// Whether the level of detail makes any difference.
    #[inline]
    pub(super) fn uses_lod(&self) -> bool {
        self.levels > 1 || self.parameters.magnify != self.parameters.minify || self.is_anisotropic()
    }
}

/// Half the base 2 logarithm, to within 0.004 and exact at powers of two. Levels are blended in
/// steps no finer than that.
#[inline(always)]
fn half_log2<S: Simd>(x: Floats<S>) -> Floats<S> {
    let bits = x.bitcast::<Ints<S>>();
    let fraction = (bits & 0x007f_ffff).to_float::<Floats<S>>() * (1.0 / 8_388_608.0);
    ((bits >> 23) - 127).to_float::<Floats<S>>() * 0.5 + fraction * (fraction * -0.173_3 + 0.673_3)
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

/// The square of each quad's scale factor, for four stamps. Sets their probes, if those are wanted.
#[inline(always)]
fn footprint<S: Simd>(
    simd: S,
    sampler: &Sampler,
    lookup: &Lookup<'_>,
    first: usize,
    levels: &mut Levels,
    stretched: &mut u32,
) -> Floats<S> {
    let parameters = &sampler.parameters;
    let (mut across, mut up) = (Floats::splat(simd, 1e-30), Floats::splat(simd, 1e-30));
    for (row, axis) in lookup.coordinates.iter().zip(&sampler.axes).take(parameters.shape.axes()) {
        let [here, right, above, _] = corners(simd, row, first);
        let (dx, dy) = ((right - here) * axis.scale(), (above - here) * axis.scale());
        (across, up) = (across + dx * dx, up + dy * dy);
    }
    let (across, up) = (clamp(across, 0.0, 1e30), clamp(up, 0.0, 1e30));
    let square = across.max(up);
    if !sampler.is_anisotropic() {
        return square;
    }
    // Probes closer than a texel add nothing, and a little blur saves the last one.
    let ratio = (square / across.min(up).max(1.0)).sqrt();
    let probes = (ratio.min(parameters.max_anisotropy) - 0.25).ceil().max(1.0);
    *stretched |= stamps_with(probes.simd_gt(1.0), first);
    spread(probes, &mut levels.probes, first);
    for (row, out) in lookup.coordinates.into_iter().zip(&mut levels.long_axis) {
        let [here, right, above, _] = corners(simd, row, first);
        spread(across.simd_ge(up).select(right, above) - here, out, first);
    }
    square / (probes * probes)
}

#[simd]
pub fn choose<S: Simd>(
    simd: S,
    sampler: &Sampler,
    lookup: &Lookup<'_>,
    cube: Option<&Faces>,
    levels: &mut Levels,
    choice: &mut Choice,
) {
    let (parameters, all) = (&sampler.parameters, (1 << lookup.count) - 1);
    choice.groups[0] = Group { stamps: all as u16, image: 0, filter: parameters.magnify };
    (choice.group_count, choice.mixed) = (1, cube.map_or(0, |cube| cube.straddling));
    (choice.varies, choice.between_levels, choice.stretched) = (false, 0, 0);
    if !sampler.uses_lod() && cube.is_none() {
        return;
    }
    // Each stamp's level, or -1 where it is magnified and that changes the filter.
    let mut keys = [0; BATCH];
    // Section 3.8.9: this keeps a minified texture from looking sharper than a magnified one.
    let late_switch = parameters.magnify == Filter::Linear && parameters.minify == Filter::Nearest;
    let switch = if late_switch && parameters.mipmap.is_some() { 0.5 } else { 0.0 };
    let (zero, last) = (Floats::splat(simd, 0.0), (sampler.levels - 1) as f32);
    let bias = lookup.bias + parameters.lod_bias;
    let magnified_key = -i32::from(parameters.magnify != parameters.minify);
    let mut minified = 0;
    for first in (0..if sampler.uses_lod() { lookup.count.min(BATCH) } else { 0 }).step_by(4) {
        let base = match (lookup.lod, cube) {
            (Lod::Explicit(row), _) => corners(simd, row, first)[0],
            (_, Some(cube)) => half_log2(
                corners(simd, &cube.footprint, first)[0] * (sampler.axes[0].size * sampler.axes[0].size),
            ),
            _ => half_log2(footprint(simd, sampler, lookup, first, levels, &mut choice.stretched)),
        };
        let bias = match lookup.lod {
            Lod::Derived(Some(row)) => corners(simd, row, first)[0] + bias,
            _ => Floats::splat(simd, bias),
        };
        let lod =
            clamp(base + clamp(bias, -MAX_LOD_BIAS, MAX_LOD_BIAS), parameters.min_lod, parameters.max_lod);
        let shrinks = lod.simd_gt(switch);
        let shrinking = stamps_with(shrinks, first);
        if shrinking == 0 {
            keys[first..first + 4].fill(magnified_key);
            levels.lod[first..first + 4].iter_mut().for_each(
                #[inline(always)]
                |lod| lod.store(zero + MAGNIFIED),
            );
            continue;
        }
        minified |= shrinking;
        let level = if parameters.mipmap == Some(Filter::Linear) { lod } else { (lod - 0.5).ceil().abs() };
        let level = shrinks.select(clamp(level, 0.0, last), zero + MAGNIFIED);
        spread(level, &mut levels.lod, first);
        let whole = level.to_int::<Ints<S>>();
        choice.between_levels |= stamps_with(level.simd_gt(whole.to_float::<Floats<S>>()), first);
        let key = shrinks.select(whole, Ints::splat(simd, magnified_key));
        let first_quads = key.split().0.split().0;
        choice.mixed |= stamps_with(!key.simd_eq(Ints::block_splat(first_quads)), first);
        first_quads.store_slice(&mut keys[first..first + 4]);
    }
    choice.stretched &= all;
    choice.mixed &= all;
    choice.varies = minified & all != 0;
    if choice.varies || cube.is_some() {
        let face = |stamp: usize| cube.map_or(0, |cube| cube.face[stamp][0] as i32);
        let (levels, faces) =
            (Ints::load_array(simd, keys), Ints::load_array(simd, std::array::from_fn(face)));
        let mut rest = all & !choice.mixed;
        choice.group_count = 0;
        while rest != 0 {
            let i = rest.trailing_zeros() as usize % BATCH;
            let stamps = (levels.simd_eq(keys[i]) & faces.simd_eq(face(i))).to_bitmask() as u32 & rest;
            let filter = if keys[i] < 0 { parameters.magnify } else { parameters.minify };
            let image = (face(i) * sampler.levels as i32 + keys[i].max(0)) as u8;
            choice.groups[choice.group_count % BATCH] = Group { stamps: stamps as u16, image, filter };
            (choice.group_count, rest) = (choice.group_count + 1, rest & !stamps);
        }
    }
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
