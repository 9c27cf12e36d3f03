//! Finding the stamps of a tile that a primitive covers.
//!
//! A block is 4 by 4 stamps, which lie in it as pixels do in a stamp. Most primitives fit in one.

use fearless_simd::{f32x4, i32x4};

use super::batch::Stamp;
use super::scene::{Edge, Primitive, Scene};
use super::waiting::Room;
use crate::image::Rect;
use crate::image::tile::{LANE_X, LANE_Y, STAMP, STAMPS_ACROSS, TILE};
use crate::simd::*;

const BLOCK: usize = STAMP * STAMP;

/// The lanes whose position along one axis is from `low` up to `high`.
const fn lanes_between(positions: [i32; LANES], low: i32, high: i32) -> u16 {
    let (mut lanes, mut lane) = (0, 0);
    while lane < LANES {
        lanes |= ((low <= positions[lane] && positions[lane] < high) as u16) << lane;
        lane += 1;
    }
    lanes
}

/// A range of a block's pixels along one axis.
#[derive(Clone, Copy)]
#[repr(align(16))]
pub struct Span {
    /// For each stamp along the axis, the lanes in the range.
    pub lanes: [u16; STAMP],
    /// The block's stamps that the range touches.
    touched: u16,
}

/// By the first pixel and the one after the last.
type Spans = [[Span; BLOCK + 1]; BLOCK + 1];

const fn spans(positions: [i32; LANES]) -> Spans {
    let mut table = [[Span { lanes: [0; STAMP], touched: 0 }; BLOCK + 1]; BLOCK + 1];
    let mut i = 0;
    while i < (BLOCK + 1) * (BLOCK + 1) * STAMP {
        let (low, high, stamp) = (i / STAMP / (BLOCK + 1), i / STAMP % (BLOCK + 1), i % STAMP);
        let (span, first) = (&mut table[low][high], (stamp * STAMP) as i32);
        let stamps = lanes_between(positions, stamp as i32, stamp as i32 + 1);
        span.lanes[stamp] = lanes_between(positions, low as i32 - first, high as i32 - first);
        span.touched |= if span.lanes[stamp] != 0 { stamps } else { 0 };
        i += 1;
    }
    table
}

static COLUMNS: Spans = spans(LANE_X);
static ROWS: Spans = spans(LANE_Y);

/// The columns and rows that `rect` has in the block whose lower left pixel is `x`, `y`.
#[inline(always)]
pub fn block_spans(rect: Rect, x: i32, y: i32) -> [&'static Span; 2] {
    let within = |position: i32| position.clamp(0, BLOCK as i32) as usize;
    [
        &COLUMNS[within(rect.left - x)][within(rect.right - x)],
        &ROWS[within(rect.bottom - y)][within(rect.top - y)],
    ]
}

/// The part of `rect` that is in the tile at `corner`, in the tile's coordinates.
#[inline(always)]
pub fn within_tile(rect: Rect, [x, y]: [i32; 2]) -> Rect {
    let moved =
        Rect { left: rect.left - x, bottom: rect.bottom - y, right: rect.right - x, top: rect.top - y };
    moved.intersect(Rect { left: 0, bottom: 0, right: TILE as i32, top: TILE as i32 })
}

/// Where each stamp lies in its block.
struct Offsets {
    /// The x and y of each lane, as two halves.
    lanes: [Lanes<u32>; LANES],
    pixels: [[f32; 2]; LANES],
    column: [u8; LANES],
    row: [u8; LANES],
    place: [u8; LANES],
}

static OFFSETS: Offsets = {
    let (lanes, pixels) = ([Lanes([0; LANES]); LANES], [[0.0; 2]; LANES]);
    let mut all = Offsets { lanes, pixels, column: [0; LANES], row: [0; LANES], place: [0; LANES] };
    let mut i = 0;
    while i < LANES * LANES {
        let (stamp, lane) = (i / LANES, i % LANES);
        let (x, y) = (LANE_X[stamp] * STAMP as i32, LANE_Y[stamp] * STAMP as i32);
        all.lanes[stamp].0[lane] = ((x + LANE_X[lane]) | (y + LANE_Y[lane]) << 16) as u32;
        all.pixels[stamp] = [x as f32, y as f32];
        (all.column[stamp], all.row[stamp]) = (LANE_X[stamp] as u8, LANE_Y[stamp] as u8);
        all.place[stamp] = all.row[stamp] * STAMPS_ACROSS as u8 + all.column[stamp];
        i += 1;
    }
    all
};

/// The lanes of a block's stamp that both spans have.
#[inline(always)]
fn bounded([columns, rows]: [&Span; 2], stamp: usize) -> u16 {
    columns.lanes[usize::from(OFFSETS.column[stamp]) % STAMP]
        & rows.lanes[usize::from(OFFSETS.row[stamp]) % STAMP]
}

#[inline(always)]
fn all_inside<S: Simd>(a: Ints<S>, b: Ints<S>, c: Ints<S>) -> u16 {
    !((a | b | c).simd_lt(0).to_bitmask() as u16)
}

/// `a * x + b * y`, where each argument has its two numbers as halves.
#[inline(always)]
fn dot<S: Simd>(positions: Ints<S>, normal: i32) -> Ints<S> {
    positions
        .bitcast::<Pairs<S>>()
        .pairwise_dot_product(Ints::splat(positions.simd, normal).bitcast::<Pairs<S>>())
}

/// The place in its tile of the stamp at `x`, `y`, wrapping if that is outside.
#[inline(always)]
fn place(x: i32, y: i32) -> u8 {
    ((y >> STAMP.ilog2()) * STAMPS_ACROSS as i32 + (x >> STAMP.ilog2())) as u8
}

/// Puts each stamp in which `primitive` has a fragment into `room`, and returns their number.
#[inline(always)]
pub fn cover<'a, S: Simd>(
    simd: S,
    scene: &Scene,
    primitive: &'a Primitive,
    corner: [i32; 2],
    mut room: Room<'_, 'a>,
) -> usize {
    let (rect, [x, y]) = (primitive.rect(), primitive.origin.map(i32::from));
    let (right, top) = ((rect.right - x) as usize, (rect.top - y) as usize);
    if right > BLOCK || top > BLOCK || primitive.wide_edges != 0 {
        return cover_large(simd, &scene.edges(primitive), primitive, corner, room);
    }
    let (tile_x, tile_y) = (corner[0] - x, corner[1] - y);
    let (left, bottom) = ((rect.left - x).max(tile_x) as usize, (rect.bottom - y).max(tile_y) as usize);
    let (right, top) = (right.min((tile_x + TILE as i32) as usize), top.min((tile_y + TILE as i32) as usize));
    let spans = [&COLUMNS[left % BLOCK][right], &ROWS[bottom % BLOCK][top]];
    let (first, [n0, n1, n2], [c0, c1, c2]) =
        (place(-tile_x, -tile_y), primitive.normals, primitive.constants);
    let (n0, n1, n2) = (bytemuck::cast(n0), bytemuck::cast(n1), bytemuck::cast(n2));
    for stamp in set_bits((spans[0].touched & spans[1].touched).into()) {
        let stamp = stamp % LANES;
        let (at, [x, y]) = (OFFSETS.lanes[stamp].load(simd), OFFSETS.pixels[stamp]);
        let mask = all_inside(dot(at, n0) + c0, dot(at, n1) + c1, dot(at, n2) + c2) & bounded(spans, stamp);
        room.push(Stamp { primitive, x, y, mask, place: first.wrapping_add(OFFSETS.place[stamp]) });
    }
    room.length
}

/// For each stamp of a tile, its lower left pixel.
static PIXELS: [[f32; 2]; STAMPS_ACROSS * STAMPS_ACROSS] = {
    let mut table = [[0.0; 2]; STAMPS_ACROSS * STAMPS_ACROSS];
    let mut i = 0;
    while i < table.len() {
        table[i] = [(i % STAMPS_ACROSS * STAMP) as f32, (i / STAMPS_ACROSS * STAMP) as f32];
        i += 1;
    }
    table
};

/// A range of columns of stamps for each of a tile's rows, which are as many as a vector has lanes.
#[derive(Clone, Copy)]
struct Columns<S: Simd> {
    first: Floats<S>,
    last: Floats<S>,
}

impl<S: Simd> Columns<S> {
    /// The stamps from `left` up to `right` and from `bottom` up to `top`.
    #[inline(always)]
    fn new(simd: S, [left, bottom, right, top]: [i32; 4]) -> Self {
        let rows = Ints::from_fn(simd, |row| row as i32);
        let (none, last) = (Floats::splat(simd, -1.0), Floats::splat(simd, (right - 1) as f32));
        Self {
            first: Floats::splat(simd, left as f32),
            last: (rows.simd_ge(bottom) & rows.simd_lt(top)).select(last, none),
        }
    }

    /// A bit for each stamp that is on the inner side of three lines, which cross row n at column
    /// `offsets + n * slopes`. Of the two values in `away`, one is 0 and the other infinite.
    #[inline(always)]
    fn cut(mut self, slopes: f32x4<S>, offsets: f32x4<S>, away: [f32x4<S>; 2]) -> [u64; 4] {
        let (lower, upper) = (offsets - away[0], offsets + away[1]);
        for i in 0..3 {
            let crossing = Floats::from_fn(slopes.simd, |row| row as f32) * slopes[i];
            (self.first, self.last) =
                (self.first.max(crossing + lower[i]), self.last.min(crossing + upper[i]));
        }
        let side = STAMPS_ACROSS as i32;
        let first = -(-self.first + side as f32).max(0.0).to_int::<Ints<S>>() + side;
        let end = (self.last + 1.0).max(0.0).to_int::<Ints<S>>();
        let bits = (((end + 127) << 23).bitcast::<Floats<S>>()
            - ((first + 127) << 23).bitcast::<Floats<S>>())
        .max(0.0);
        let (low, high) = bits.to_int::<Ints<S>>().split();
        bytemuck::cast(low.narrow(high).to_array())
    }
}

/// The values of an edge across a tile, as a sum of three parts.
struct Exact<S: Simd> {
    lanes: Ints<S>,
    columns: Lanes<u32>,
    rows: Lanes<u32>,
}

impl<S: Simd> Exact<S> {
    #[inline(always)]
    fn new(simd: S, a: i32, b: i32, c: i32) -> Self {
        let stamps = Ints::from_fn(simd, |stamp| (stamp * STAMP) as i32);
        let lanes = Ints::load_array(simd, LANE_X) * a + Ints::load_array(simd, LANE_Y) * b + c;
        let mut exact = Self { lanes, columns: Lanes([0; LANES]), rows: Lanes([0; LANES]) };
        exact.columns.store(stamps * a);
        exact.rows.store(stamps * b);
        exact
    }

    #[inline(always)]
    fn at(&self, column: usize, row: usize) -> Ints<S> {
        self.lanes + self.columns[column].wrapping_add(self.rows[row]) as i32
    }
}

/// For each stamp along one axis of a tile that the pixels from `low` up to `high` touch, their lanes.
#[inline(always)]
fn tile_lanes(spans: &Spans, low: i32, high: i32) -> [u16; STAMPS_ACROSS] {
    let (mut lanes, low, last) = ([u16::MAX; STAMPS_ACROSS], low as usize, (high - 1) as usize);
    lanes[low / STAMP % STAMPS_ACROSS] = spans[low % STAMP][STAMP].lanes[0];
    lanes[last / STAMP % STAMPS_ACROSS] &= spans[0][last % STAMP + 1].lanes[0];
    lanes
}

/// Finds, in floats and with a margin, the stamps that the edges may touch and those that they surely
/// hold whole. Only those between are tested exactly.
#[simd]
#[inline(never)]
fn cover_large<'a, S: Simd>(
    simd: S,
    edges: &[Edge; 3],
    primitive: &'a Primitive,
    corner: [i32; 2],
    mut room: Room<'_, 'a>,
) -> usize {
    // So far from an edge, its sign is the same all over the tile.
    const FAR: i64 = 1 << 30;
    const SIDE: f32 = STAMP as f32;
    let Rect { left, bottom, right, top } = within_tile(primitive.rect(), corner);
    let (x, y) = (corner[0] - i32::from(primitive.origin[0]), corner[1] - i32::from(primitive.origin[1]));
    let at_corner = |i: usize| {
        let Edge { a, b, c } = edges[i];
        (c + i64::from(a) * i64::from(x) + i64::from(b) * i64::from(y)).clamp(-FAR, FAR) as i32
    };
    let a = i32x4::load_array(simd, [edges[0].a, edges[1].a, edges[2].a, 0]);
    let b = i32x4::load_array(simd, [edges[0].b, edges[1].b, edges[2].b, 0]);
    let c = i32x4::load_array(simd, [at_corner(0), at_corner(1), at_corner(2), 0]);
    let best = |step: i32x4<S>, low: i32, high: i32| {
        step * step.simd_lt(0).select(i32x4::splat(simd, low), i32x4::splat(simd, high - 1))
    };
    if (c + best(a, left, right) + best(b, bottom, top)).simd_lt(0).any_true() {
        return 0;
    }

    let (across, up, value) = (a.to_float::<f32x4<S>>(), b.to_float::<f32x4<S>>(), c.to_float::<f32x4<S>>());
    let spread = across.abs() + up.abs();
    let reach =
        spread * (0.5 * (SIDE - 1.0)) + (spread * TILE as f32 + value.abs()) * (1.0 / (1 << 18) as f32);
    let middle = value + (across + up) * (0.5 * (SIDE - 1.0));
    let per_value = f32x4::splat(simd, -1.0 / SIDE) / (across + 1e-9);
    let (outer, inner, slope) =
        ((middle + reach) * per_value, (middle - reach) * per_value, up * SIDE * per_value);
    let (zero, infinite) = (f32x4::splat(simd, 0.0), f32x4::splat(simd, f32::INFINITY));
    let away = [across.simd_lt(0.0).select(infinite, zero), across.simd_lt(0.0).select(zero, infinite)];
    let (down, up) =
        (|pixel: i32| pixel >> STAMP.ilog2(), |pixel: i32| (pixel + STAMP as i32 - 1) >> STAMP.ilog2());
    let touched = Columns::new(simd, [down(left), down(bottom), up(right), up(top)]).cut(slope, outer, away);
    let whole = match (right - left) * (top - bottom) > 2 * (BLOCK * BLOCK) as i32 {
        true => Columns::new(simd, [up(left), up(bottom), down(right), down(top)]).cut(slope, inner, away),
        false => [0; 4],
    };
    let exact = [
        Exact::new(simd, a[0], b[0], c[0]),
        Exact::new(simd, a[1], b[1], c[1]),
        Exact::new(simd, a[2], b[2], c[2]),
    ];

    let (x, y) = (x as f32, y as f32);
    let stamp = |place: usize, mask: u16| {
        let [across, up] = PIXELS[place % PIXELS.len()];
        Stamp { primitive, x: x + across, y: y + up, mask, place: place as u8 }
    };
    let places = |word: usize, mut bits: u64| {
        std::iter::from_fn(move || {
            let bit = (bits != 0).then(|| bits.trailing_zeros())?;
            bits &= bits - 1;
            Some(64 * word + bit as usize)
        })
    };
    let (columns, rows) = (tile_lanes(&COLUMNS, left, right), tile_lanes(&ROWS, bottom, top));
    for word in bottom as usize / BLOCK..(top as usize).div_ceil(BLOCK).min(4) {
        for place in places(word, whole[word]) {
            room.push(stamp(place, u16::MAX));
        }
        for place in places(word, touched[word] & !whole[word]) {
            let (column, row) = (place % STAMPS_ACROSS, place / STAMPS_ACROSS % STAMPS_ACROSS);
            let inside =
                all_inside(exact[0].at(column, row), exact[1].at(column, row), exact[2].at(column, row));
            room.push(stamp(place, inside & columns[column] & rows[row]));
        }
    }
    room.length
}
