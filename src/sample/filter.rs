//! Weighing texels together: in 8 bits for plain colours, in floats for sRGB and depth.

use super::address::{Place, Plan};
use super::fetch::Fetched;
use super::{Compare, Content, DepthMode, Parameters, Samples};
use crate::simd::*;

const DEPTH_SCALE: f32 = 16_777_215.0;

impl Content {
    /// The rows of floats that samples of this content fill.
    fn float_rows(self) -> usize {
        if self == Self::Srgb { 4 } else { 1 }
    }
}

/// Lower left, lower right, upper left and upper right, from vectors laid out as in [`Fetched`].
#[inline(always)]
fn sorted<S: Simd>([a, b, c, d]: [Floats<S>; 4]) -> [Ints<S>; 4] {
    const LEFT: i32 = 0b10_00_10_00;
    const RIGHT: i32 = 0b11_01_11_01;
    [
        shuffle::<LEFT, S>(a, b).bitcast(),
        shuffle::<RIGHT, S>(a, b).bitcast(),
        shuffle::<LEFT, S>(c, d).bitcast(),
        shuffle::<RIGHT, S>(c, d).bitcast(),
    ]
}

#[inline(always)]
fn square<S: Simd>(simd: S, [a, b, c, d]: &[Lanes<u32>; 4]) -> [Ints<S>; 4] {
    sorted([a.load(simd).bitcast(), b.load(simd).bitcast(), c.load(simd).bitcast(), d.load(simd).bitcast()])
}

/// The fraction of a fixed-point position, as [`Color::mix`] takes it.
#[inline(always)]
pub fn weight<S: Simd>(position: Ints<S>) -> Pairs<S> {
    (duplicate::<LOW_HALVES, S>(position.bitcast::<Pairs<S>>() << 8).cast_unsigned() >> 1).cast_signed()
}

#[inline(always)]
pub fn bilinear<S: Simd>([a, b, c, d]: [Ints<S>; 4], place: &Place, i: usize) -> Color<S> {
    let (across, up) = (weight(place.position[0][i].load(a.simd)), weight(place.position[1][i].load(a.simd)));
    let lower = Color::unpack(a).mix(Color::unpack(b), across);
    lower.mix(Color::unpack(c).mix(Color::unpack(d), across), up)
}

/// Row `row` of the value of sRGB or depth texels.
#[inline(always)]
fn decode<S: Simd>(texels: Ints<S>, content: Content, row: usize, reference: &Lanes) -> Floats<S> {
    let simd = texels.simd;
    match content {
        Content::Depth { compare: Some(func), .. } => {
            let reference = round(saturate(reference.load(simd)) * DEPTH_SCALE);
            func.comparator()
                .holds(reference, texels)
                .select(Floats::splat(simd, 1.0), Floats::splat(simd, 0.0))
        }
        Content::Depth { compare: None, .. } => texels.to_float::<Floats<S>>() / DEPTH_SCALE,
        _ if row == 3 => Color::unpack(texels).to_floats()[3],
        _ => to_linear(texels >> (16 - 8 * row as u32) & 0xff),
    }
}

/// The light that sRGB bytes stand for, to within 2 parts in 10^6 of white. A table would be read lane by lane.
#[inline(always)]
pub(super) fn to_linear<S: Simd>(bytes: Ints<S>) -> Floats<S> {
    let x = bytes.to_float::<Floats<S>>() * (1.0 / 255.0);
    let high = ((x * 0.060_746_62 - 0.272_167_56) * x + 0.536_006_15) * x - 0.656_729_9;
    let low = ((x * 0.801_787_55 + 0.494_892_24) * x + 0.034_593_716) * x + 8.728_017e-4;
    let square = x * x;
    x.simd_le(0.04045).select(x * (1.0 / 12.92), (high * (square * square) + low).min(1.0))
}

#[inline(always)]
fn lerp<S: Simd>(a: Floats<S>, b: Floats<S>, fraction: Floats<S>) -> Floats<S> {
    a + (b - a) * fraction
}

/// One sample from the fetched texels of each lane.
#[simd]
pub fn filter<S: Simd>(
    simd: S,
    content: Content,
    plan: &Plan<'_>,
    linear: bool,
    place: &Place,
    texels: &Fetched,
    out: &mut [Row<u32>],
) {
    if content != Content::Color {
        return filter_floats(simd, content, plan, linear, place, texels, out);
    }
    let out = &mut out[..2];
    for i in set_bits(plan.stamps) {
        let i = i % BATCH;
        let color = match linear {
            true => bilinear(square(simd, &texels.0[i]), place, i),
            false => Color::unpack(texels.0[i][0].load(simd)),
        };
        color.store(out, i);
    }
}

#[simd]
#[inline(never)]
fn filter_floats<S: Simd>(
    simd: S,
    content: Content,
    plan: &Plan<'_>,
    linear: bool,
    place: &Place,
    texels: &Fetched,
    out: &mut [Row<u32>],
) {
    for i in set_bits(plan.stamps) {
        let (reference, square) = (&plan.coordinates[2][i], square(simd, &texels.0[i]));
        for (row, out) in out.iter_mut().enumerate().take(content.float_rows()) {
            let value = match linear {
                true => bilinear_floats(square, (content, row, reference), place, i),
                false => decode(texels.0[i][0].load(simd), content, row, reference),
            };
            out[i].store(value.bitcast());
        }
    }
}

#[inline(always)]
fn bilinear_floats<S: Simd>(
    [a, b, c, d]: [Ints<S>; 4],
    (content, row, reference): (Content, usize, &Lanes),
    place: &Place,
    i: usize,
) -> Floats<S> {
    let across = (place.position[0][i].load(a.simd) & 0xff).to_float::<Floats<S>>() * (1.0 / 256.0);
    let up = (place.position[1][i].load(a.simd) & 0xff).to_float::<Floats<S>>() * (1.0 / 256.0);
    let lower = lerp(decode(a, content, row, reference), decode(b, content, row, reference), across);
    lerp(lower, lerp(decode(c, content, row, reference), decode(d, content, row, reference), across), up)
}

/// Fetches and filters the comparisons of a shadow map.
#[simd]
pub fn fetch_shadows<S: Simd>(
    simd: S,
    image: Squares<'_>,
    func: Compare,
    plan: &Plan<'_>,
    place: &Place,
    out: &mut Row<u32>,
) {
    let content = Content::Depth { mode: DepthMode::Luminance, compare: Some(func) };
    for i in set_bits(plan.stamps) {
        let i = i % BATCH;
        let (reference, offsets) = (&plan.coordinates[2][i], &place.offset[i]);
        let value = match plan.is_linear() {
            true => bilinear_floats(image.gather(simd, offsets), (content, 0, reference), place, i),
            false => decode(image.gather_first(simd, offsets), content, 0, reference),
        };
        out[i].store(value.bitcast());
    }
}

/// Moves `out` towards `other` by the fraction of `weights`. A negative weight counts as 0.
#[simd]
pub fn mix<S: Simd>(
    simd: S,
    content: Content,
    stamps: u32,
    weights: &Row,
    other: &Samples,
    out: &mut [Row<u32>],
) {
    for i in set_bits(stamps) {
        let i = i % BATCH;
        let weight = weights[i].load(simd).max(0.0);
        let fraction = weight - weight.to_int::<Ints<S>>().to_float::<Floats<S>>();
        if content == Content::Color {
            Color::load(simd, out, i).mix(Color::load(simd, other, i), Color::weight(fraction)).store(out, i);
        } else {
            for (out, other) in out.iter_mut().zip(other).take(content.float_rows()) {
                let mixed = lerp(out[i].load(simd).bitcast(), other[i].load(simd).bitcast(), fraction);
                out[i].store(mixed.bitcast());
            }
        }
    }
}

/// Gives the border colour the share of each sample that is not `inside`.
#[simd]
pub fn add_border<S: Simd>(
    simd: S,
    parameters: &Parameters,
    plan: &Plan<'_>,
    inside: &Row,
    out: &mut [Row<u32>],
) {
    let (content, border) = (parameters.content, Ints::splat(simd, parameters.border_texel as i32));
    for i in set_bits(plan.stamps) {
        let share = -inside[i].load(simd) + 1.0;
        if content == Content::Color {
            Color::load(simd, out, i).mix(Color::unpack(border), Color::weight(share)).store(out, i);
        } else {
            for (row, out) in out.iter_mut().enumerate().take(content.float_rows()) {
                let border = decode(border, content, row, &plan.coordinates[2][i]);
                out[i].store(lerp(out[i].load(simd).bitcast(), border, share).bitcast());
            }
        }
    }
}

/// Red, green, blue and alpha of the samples of stamp `i`.
#[inline(always)]
fn components<S: Simd>(simd: S, content: Content, samples: &Samples, i: usize) -> [Floats<S>; 4] {
    let first = samples[0][i].load(simd).bitcast();
    let (zero, one) = (Floats::splat(simd, 0.0), Floats::splat(simd, 1.0));
    match content {
        Content::Color => Color::load(simd, samples, i).to_floats(),
        Content::Srgb => [
            first,
            samples[1][i].load(simd).bitcast(),
            samples[2][i].load(simd).bitcast(),
            samples[3][i].load(simd).bitcast(),
        ],
        Content::Depth { mode: DepthMode::Luminance, .. } => [first, first, first, one],
        Content::Depth { mode: DepthMode::Intensity, .. } => [first; 4],
        Content::Depth { mode: DepthMode::Alpha, .. } => [zero, zero, zero, first],
    }
}

#[simd]
#[inline(never)]
pub fn to_colors<S: Simd>(simd: S, content: Content, samples: &Samples, count: usize, out: &mut Colors) {
    for i in 0..count.min(BATCH) {
        Color::from_floats(components(simd, content, samples, i)).store(out, i);
    }
}

/// Writes the lanes of `out` that have a bit in `lanes`.
#[simd]
pub fn to_floats<S: Simd>(
    simd: S,
    content: Content,
    samples: &Samples,
    count: usize,
    lanes: u16,
    out: &mut [Row; 4],
) {
    if content == Content::Color && lanes == u16::MAX {
        // The commonest case is spelled out, so that the branches fold away.
        return to_floats_with(simd, Content::Color, samples, count, u16::MAX, out);
    }
    to_floats_with(simd, content, samples, count, lanes, out);
}

#[inline(always)]
fn to_floats_with<S: Simd>(
    simd: S,
    content: Content,
    samples: &Samples,
    count: usize,
    lanes: u16,
    out: &mut [Row; 4],
) {
    let mask = Mask::from_bitmask(simd, lanes.into());
    for i in 0..count.min(BATCH) {
        for (row, value) in out.iter_mut().zip(components(simd, content, samples, i)) {
            let value = if lanes == u16::MAX { value } else { mask.select(value, row[i].load(simd)) };
            row[i].store(value);
        }
    }
}
