//! Weighing texels together: in 8 bits for plain colours, in floats for sRGB and depth.

use super::address::{Place, Plan};
use super::fetch::Fetched;
use super::{Compare, Content, DepthMode, Parameters, Samples};
use crate::image::SRGB_TO_LINEAR;
use crate::image::tile::{LANE_X, LANE_Y, lane_of, stamp_of_rows};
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
fn weight<S: Simd>(position: Ints<S>) -> Pairs<S> {
    (duplicate::<LOW_HALVES, S>(position.bitcast::<Pairs<S>>() << 8).cast_unsigned() >> 1).cast_signed()
}

#[inline(always)]
fn bilinear<S: Simd>([a, b, c, d]: [Ints<S>; 4], place: &Place, i: usize) -> Color<S> {
    let (across, up) = (weight(place.position[0][i].load(a.simd)), weight(place.position[1][i].load(a.simd)));
    let lower = Color::unpack(a).mix(Color::unpack(b), across);
    lower.mix(Color::unpack(c).mix(Color::unpack(d), across), up)
}

/// Those of `stamps` that `holds` is true of.
#[inline(always)]
fn those(stamps: u32, holds: impl Fn(usize) -> bool) -> u32 {
    let mut found = 0;
    for i in set_bits(stamps) {
        found |= u32::from(holds(i % BATCH)) << i;
    }
    found
}

/// Those of `stamps` in which no lane lies between two texels along `axis`.
#[inline(always)]
fn on_texels<S: Simd>(simd: S, place: &Place, axis: usize, stamps: u32) -> u32 {
    let (positions, first) = (&place.position[axis], stamps.trailing_zeros() as usize % BATCH);
    let is_likely = (positions[first][0] | positions[first][LANES - 1]) & 0xff == 0;
    those(
        if is_likely { stamps } else { 0 },
        #[inline(always)]
        |i| (positions[i].load(simd) & 0xff).simd_eq(0).all_true(),
    )
}

/// Those of `stamps` whose lanes are at `pattern` from the first lane.
#[inline(always)]
fn arranged<S: Simd>(offsets: &Row<u32>, pattern: Ints<S>, stamps: u32) -> u32 {
    let first = &offsets[stamps.trailing_zeros() as usize % BATCH];
    let is_likely =
        [3, 12, 15].iter().all(|&lane| first[lane].wrapping_sub(first[0]) == pattern[lane] as u32);
    those(
        if is_likely { stamps } else { 0 },
        #[inline(always)]
        |i| offsets[i].load(pattern.simd).simd_eq(pattern + offsets[i][0] as i32).all_true(),
    )
}

/// Asks for texels that the next batch will probably need: those two stamps further up.
#[derive(Clone, Copy)]
struct Above<'a> {
    image: Squares<'a>,
    offsets: &'a Row<u32>,
    distance: u32,
}

impl<'a> Above<'a> {
    #[inline(always)]
    fn new(image: Squares<'a>, offsets: &'a Row<u32>, stamps: u32) -> Self {
        let first = &offsets[stamps.trailing_zeros() as usize % BATCH];
        Self { image, offsets, distance: first[lane_of(0, 2)].wrapping_sub(first[0]).wrapping_mul(4) }
    }

    /// Four stamps in a row share their cache lines, so each asks for one of their four rows.
    #[inline(always)]
    fn ask(self, stamp: usize) {
        const FIRSTS: [u8; 4] =
            [lane_of(0, 0) as u8, lane_of(0, 1) as u8, lane_of(0, 2) as u8, lane_of(0, 3) as u8];
        let lane = usize::from(FIRSTS[stamp % 4]) % LANES;
        self.image.prefetch(self.offsets[stamp % BATCH][lane].wrapping_add(self.distance));
    }
}

/// Fetches and filters plain colours from one image. The loads overlap with the arithmetic.
///
/// The first stamp tells which short cuts are worth looking for in the others.
#[simd]
pub fn fetch_colors<S: Simd>(
    simd: S,
    image: Squares<'_>,
    plan: &Plan<'_>,
    place: &Place,
    offsets: &Row<u32>,
    out: &mut [Row<u32>],
) {
    let (out, stamps, above) = (&mut out[..2], plan.stamps, Above::new(image, offsets, plan.stamps));
    let [one_column, one_row] = match plan.is_linear() {
        true => [on_texels(simd, place, 0, stamps), on_texels(simd, place, 1, stamps)],
        false => [stamps; 2],
    };
    if one_column & one_row != 0 {
        fetch_texels(simd, image, one_column & one_row, offsets, out);
    }
    for i in set_bits(one_row & !one_column) {
        above.ask(i);
        let (i, [left, right, ..]) = (i % BATCH, image.gather(simd, &offsets[i % BATCH]));
        Color::unpack(left).mix(Color::unpack(right), weight(place.position[0][i].load(simd))).store(out, i);
    }
    for i in set_bits(one_column & !one_row) {
        above.ask(i);
        let (i, [lower, _, upper, _]) = (i % BATCH, image.gather(simd, &offsets[i % BATCH]));
        Color::unpack(lower).mix(Color::unpack(upper), weight(place.position[1][i].load(simd))).store(out, i);
    }
    let rest = stamps & !(one_column | one_row);
    let one_square = arranged(offsets, Ints::splat(simd, 0), rest);
    for i in set_bits(one_square) {
        let [a, b, c, d]: [i32; 4] = bytemuck::cast(image.get(offsets[i % BATCH][0] as usize));
        let square = [Ints::splat(simd, a), Ints::splat(simd, b), Ints::splat(simd, c), Ints::splat(simd, d)];
        bilinear(square, place, i % BATCH).store(out, i % BATCH);
    }
    for i in set_bits(rest & !one_square) {
        above.ask(i);
        fetch_bilinear(simd, image, offsets, place, i % BATCH, out);
    }
}

/// [`bilinear`] for eight lanes at a time. A vector holds both their rows, and then both parts of their colours.
#[inline(always)]
fn fetch_bilinear<S: Simd>(
    simd: S,
    image: Squares<'_>,
    offsets: &Row<u32>,
    place: &Place,
    i: usize,
    out: &mut [Row<u32>],
) {
    image.gather_halves(
        simd,
        &offsets[i],
        #[inline(always)]
        |half, [left, right]| {
            let rows = Color::unpack(left)
                .mix(Color::unpack(right), weight(place.position[0][i].load_half(simd, half)));
            let [lower, upper] = regroup([rows.br.bitcast(), rows.ga.bitcast()]);
            let up = weight(place.position[1][i].load_half(simd, half));
            let (br, ga) = mix_bytes(lower.bitcast(), upper.bitcast(), up).bitcast::<Ints<S>>().split();
            out[0][i].store_half(half, br);
            out[1][i].store_half(half, ga);
        },
    );
}

/// One texel for each lane. Where an image is drawn at its own size, a stamp is four short rows of it.
#[inline(always)]
fn fetch_texels<S: Simd>(simd: S, image: Squares<'_>, stamps: u32, offsets: &Row<u32>, out: &mut [Row<u32>]) {
    let first = &offsets[stamps.trailing_zeros() as usize % BATCH];
    let above = Above::new(image, offsets, stamps);
    let step = first[lane_of(0, 1)].wrapping_sub(first[0]) as i32;
    let in_rows =
        arranged(offsets, Ints::load_array(simd, LANE_Y) * step + Ints::load_array(simd, LANE_X), stamps);
    for i in set_bits(in_rows) {
        above.ask(i);
        let offsets = &offsets[i % BATCH];
        let row = |y: usize| image.four(offsets[lane_of(0, y)] as usize);
        Color::unpack(stamp_of_rows(simd, [row(0), row(1), row(2), row(3)])).store(out, i % BATCH);
    }
    for i in set_bits(stamps & !in_rows) {
        above.ask(i);
        Color::unpack(image.gather_first(simd, &offsets[i % BATCH])).store(out, i % BATCH);
    }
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
        _ => Floats::load_array(simd, to_linear(&texels.to_array(), 16 - 8 * row)),
    }
}

#[inline(never)]
fn to_linear(texels: &[i32; LANES], shift: usize) -> [f32; LANES] {
    let table = &*SRGB_TO_LINEAR;
    texels.map(|texel| table[usize::from((texel >> shift) as u8)])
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

/// Like [`fetch_colors`], for the comparisons of a shadow map.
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
