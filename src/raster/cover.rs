//! Finding the stamps of a tile that a primitive covers.
//!
//! A block is 4 by 4 stamps, which lie in it as pixels do in a stamp. Most primitives fit in one.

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
    /// The block's stamps that the range touches, and those that it holds whole.
    touched: u16,
    whole: u16,
}

/// By the first pixel and the one after the last.
type Spans = [[Span; BLOCK + 1]; BLOCK + 1];

const fn spans(positions: [i32; LANES]) -> Spans {
    let mut table = [[Span { lanes: [0; STAMP], touched: 0, whole: 0 }; BLOCK + 1]; BLOCK + 1];
    let mut i = 0;
    while i < (BLOCK + 1) * (BLOCK + 1) * STAMP {
        let (low, high, stamp) = (i / STAMP / (BLOCK + 1), i / STAMP % (BLOCK + 1), i % STAMP);
        let (span, first) = (&mut table[low][high], (stamp * STAMP) as i32);
        let stamps = lanes_between(positions, stamp as i32, stamp as i32 + 1);
        span.lanes[stamp] = lanes_between(positions, low as i32 - first, high as i32 - first);
        span.touched |= if span.lanes[stamp] != 0 { stamps } else { 0 };
        span.whole |= if span.lanes[stamp] == u16::MAX { stamps } else { 0 };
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

/// An edge in a tile's coordinates.
struct TileEdge<S: Simd> {
    a: i32,
    b: i32,
    c: i32,
    /// The change from a stamp's first lane to each of the others.
    lanes: Ints<S>,
    /// The least and the greatest of those.
    fall: i32,
    rise: i32,
}

impl<S: Simd> TileEdge<S> {
    /// `x` and `y` lead from the primitive's origin to the tile's corner.
    #[inline(always)]
    fn new(simd: S, &Edge { a, b, c }: &Edge, x: i32, y: i32) -> Self {
        // So far from the edge, its sign is the same all over the tile.
        const LIMIT: i64 = 1 << 30;
        let c = (c + i64::from(a) * i64::from(x) + i64::from(b) * i64::from(y)).clamp(-LIMIT, LIMIT) as i32;
        // Two halves make the 32-bit multiply that SSE2 lacks.
        let at = OFFSETS.lanes[0].load(simd);
        let lanes = dot(at, a & 0xff | (b & 0xff) << 16) + dot(at << 8, (a >> 8) & 0xffff | (b >> 8) << 16);
        let side = STAMP as i32 - 1;
        let rise = side * (a.max(0) + b.max(0));
        Self { a, b, c, lanes, fall: side * (a + b) - rise, rise }
    }

    /// The values at the first pixels of a block's stamps.
    #[inline(always)]
    fn block(&self, x: i32, y: i32) -> Ints<S> {
        (self.lanes << STAMP.ilog2()) + (self.c + self.a * x + self.b * y)
    }

    /// Whether a block lies wholly outside, and whether wholly inside.
    #[inline(always)]
    fn sides(&self, x: i32, y: i32) -> (bool, bool) {
        let (first, stamps) = (self.c + self.a * x + self.b * y, (BLOCK as i32 - 1) / (STAMP as i32 - 1));
        (first + stamps * self.rise < 0, first + stamps * self.fall >= 0)
    }
}

#[simd]
#[inline(never)]
fn cover_large<'a, S: Simd>(
    simd: S,
    edges: &[Edge; 3],
    primitive: &'a Primitive,
    corner: [i32; 2],
    mut room: Room<'_, 'a>,
) -> usize {
    let rect = within_tile(primitive.rect(), corner);
    let (tile_x, tile_y) =
        (corner[0] - i32::from(primitive.origin[0]), corner[1] - i32::from(primitive.origin[1]));
    let e0 = TileEdge::new(simd, &edges[0], tile_x, tile_y);
    let e1 = TileEdge::new(simd, &edges[1], tile_x, tile_y);
    let e2 = TileEdge::new(simd, &edges[2], tile_x, tile_y);
    let mut y = rect.bottom & -(STAMP as i32);
    while y < rect.top {
        let mut x = rect.left & -(STAMP as i32);
        while x < rect.right {
            let sides = [e0.sides(x, y), e1.sides(x, y), e2.sides(x, y)];
            if !(sides[0].0 | sides[1].0 | sides[2].0) {
                let spans = block_spans(rect, x, y);
                let (first, left, bottom) = (place(x, y), (tile_x + x) as f32, (tile_y + y) as f32);
                let stamp = |i: usize, mask: u16| {
                    let ([x, y], place) = (OFFSETS.pixels[i], first.wrapping_add(OFFSETS.place[i]));
                    Stamp { primitive, x: left + x, y: bottom + y, mask, place }
                };
                let mut whole = spans[0].whole & spans[1].whole;
                if sides[0].1 & sides[1].1 & sides[2].1 & (whole == u16::MAX) {
                    room.push_block(std::array::from_fn(|i| stamp(i, u16::MAX)));
                } else {
                    let (v0, v1, v2) = (e0.block(x, y), e1.block(x, y), e2.block(x, y));
                    let touched = all_inside(v0 + e0.rise, v1 + e1.rise, v2 + e2.rise)
                        & spans[0].touched
                        & spans[1].touched;
                    whole &= all_inside(v0 + e0.fall, v1 + e1.fall, v2 + e2.fall);
                    for i in set_bits(whole.into()) {
                        room.push(stamp(i % LANES, u16::MAX));
                    }
                    for i in set_bits((touched & !whole).into()) {
                        let i = i % LANES;
                        let inside = all_inside(e0.lanes + v0[i], e1.lanes + v1[i], e2.lanes + v2[i]);
                        room.push(stamp(i, inside & bounded(spans, i)));
                    }
                }
            }
            x += BLOCK as i32;
        }
        y += BLOCK as i32;
    }
    room.length
}
