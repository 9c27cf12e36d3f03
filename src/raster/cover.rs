//! Finding the stamps of a tile that a primitive covers.

use super::batch::Stamp;
use super::scene::Primitive;
use super::waiting::Room;
use crate::image::Rect;
use crate::image::tile::{LANE_X, LANE_Y, STAMP, STAMPS_ACROSS, TILE};
use crate::simd::*;

/// For each n, the lanes with at least that position along one axis.
const fn lanes_from(positions: [i32; LANES]) -> [u16; STAMP + 1] {
    let mut table = [0; STAMP + 1];
    let mut i = 0;
    while i < (STAMP + 1) * LANES {
        table[i / LANES] |= ((positions[i % LANES] >= (i / LANES) as i32) as u16) << (i % LANES);
        i += 1;
    }
    table
}

const FROM_COLUMN: [u16; STAMP + 1] = lanes_from(LANE_X);
const FROM_ROW: [u16; STAMP + 1] = lanes_from(LANE_Y);

/// The stamps that a range of pixels crosses on one axis.
#[derive(Clone, Copy)]
pub struct Span {
    pub first: usize,
    pub last: usize,
    first_lanes: u16,
    last_lanes: u16,
}

impl Span {
    /// The columns and the rows of `rect`, which is within a tile and not empty.
    #[inline(always)]
    pub fn of(rect: Rect) -> [Self; 2] {
        let span = |low: i32, high: i32, from: &[u16; STAMP + 1]| Self {
            first: low as usize / STAMP,
            last: (high - 1) as usize / STAMP,
            first_lanes: from[low as usize % STAMP],
            last_lanes: !from[(high - 1) as usize % STAMP + 1],
        };
        [span(rect.left, rect.right, &FROM_COLUMN), span(rect.bottom, rect.top, &FROM_ROW)]
    }

    /// For each stamp from the first to the last, its lanes that are within the range.
    #[inline(always)]
    pub fn table(self) -> [u16; STAMPS_ACROSS] {
        let mut table = [u16::MAX; STAMPS_ACROSS];
        table[self.first % STAMPS_ACROSS] = self.first_lanes;
        table[self.last % STAMPS_ACROSS] &= self.last_lanes;
        table
    }
}

/// The part of `rect` that is in the tile at `corner`, in the tile's coordinates.
#[inline(always)]
pub fn within_tile(rect: Rect, [x, y]: [i32; 2]) -> Rect {
    let moved =
        Rect { left: rect.left - x, bottom: rect.bottom - y, right: rect.right - x, top: rect.top - y };
    moved.intersect(Rect { left: 0, bottom: 0, right: TILE as i32, top: TILE as i32 })
}

/// An edge in a tile's coordinates.
#[derive(Clone, Copy)]
struct TileEdge<S: Simd> {
    a: i32,
    b: i32,
    c: i32,
    /// The change from a stamp's first lane to each of the others.
    lanes: Ints<S>,
}

impl<S: Simd> TileEdge<S> {
    #[inline(always)]
    fn new(simd: S, primitive: &Primitive, number: usize, [x, y]: [i32; 2]) -> Self {
        const LIMIT: i64 = 1 << 30;
        let edge = primitive.edges[number];
        // So far from the edge, its sign is the same all over the tile.
        let c = (edge.c + i64::from(edge.a) * i64::from(x) + i64::from(edge.b) * i64::from(y))
            .clamp(-LIMIT, LIMIT);
        let lanes = times_lane(simd, edge.a, LANE_X) + times_lane(simd, edge.b, LANE_Y);
        Self { a: edge.a, b: edge.b, c: c as i32, lanes }
    }

    /// The values at the first pixels of a block's stamps, which lie as a stamp's pixels do.
    #[inline(always)]
    fn block(&self, column: usize, row: usize) -> Ints<S> {
        let first = self
            .a
            .wrapping_mul((column * STAMP) as i32)
            .wrapping_add(self.b.wrapping_mul((row * STAMP) as i32));
        (self.lanes << STAMP.ilog2()) + self.c.wrapping_add(first)
    }

    /// The greatest change within a stamp.
    #[inline(always)]
    fn rise(&self) -> i32 {
        (STAMP as i32 - 1) * (self.a.max(0) + self.b.max(0))
    }

    /// The least change within a stamp.
    #[inline(always)]
    fn fall(&self) -> i32 {
        (STAMP as i32 - 1) * (self.a.min(0) + self.b.min(0))
    }
}

/// `step` times positions from 0 to 3, without the 32-bit multiply that SSE2 lacks.
#[inline(always)]
fn times_lane<S: Simd>(simd: S, step: i32, positions: [i32; LANES]) -> Ints<S> {
    let (step, positions) = (Ints::splat(simd, step), Ints::load_array(simd, positions));
    (step & -(positions & 1)) + ((step + step) & -(positions >> 1))
}

#[inline(always)]
fn all_inside<S: Simd>(a: Ints<S>, b: Ints<S>, c: Ints<S>) -> u16 {
    !((a | b | c).simd_lt(0).to_bitmask() as u16)
}

/// Where a stamp lies in its block.
#[derive(Clone, Copy)]
struct Offset {
    pixels: [f32; 2],
    column: u8,
    row: u8,
    place: u8,
}

static OFFSETS: [Offset; LANES] = {
    let mut table = [Offset { pixels: [0.0; 2], column: 0, row: 0, place: 0 }; LANES];
    let mut i = 0;
    while i < LANES {
        let (column, row) = (LANE_X[i] as u8, LANE_Y[i] as u8);
        let pixels = [(column * STAMP as u8) as f32, (row * STAMP as u8) as f32];
        table[i] = Offset { pixels, column, row, place: row * STAMPS_ACROSS as u8 + column };
        i += 1;
    }
    table
};

/// Puts each stamp in which `primitive` has a fragment into `room`, and returns their number.
///
/// A block is 4 by 4 stamps, from the corner of the primitive's bounds on. One vector tells which
/// of its stamps the edges touch, and which they hold whole.
#[inline(always)]
pub fn cover<'a, S: Simd>(
    simd: S,
    primitive: &'a Primitive,
    corner: [i32; 2],
    mut room: Room<'_, 'a>,
) -> usize {
    let [columns, rows] = Span::of(within_tile(primitive.rect(), corner));
    let e0 = TileEdge::new(simd, primitive, 0, corner);
    let e1 = TileEdge::new(simd, primitive, 1, corner);
    let e2 = TileEdge::new(simd, primitive, 2, corner);
    let (x, y) = (corner[0] - i32::from(primitive.origin[0]), corner[1] - i32::from(primitive.origin[1]));
    let (column_lanes, row_lanes) = (columns.table(), rows.table());
    let is_large = (columns.last - columns.first) * (rows.last - rows.first) >= LANES;
    let (mut column, mut row) = (columns.first, rows.first);
    loop {
        let (v0, v1, v2) = (e0.block(column, row), e1.block(column, row), e2.block(column, row));
        let beyond =
            FROM_COLUMN[(columns.last + 1 - column).min(STAMP)] | FROM_ROW[(rows.last + 1 - row).min(STAMP)];
        let mut touched = all_inside(v0 + e0.rise(), v1 + e1.rise(), v2 + e2.rise()) & !beyond;
        let (left, bottom) = ((x + (column * STAMP) as i32) as f32, (y + (row * STAMP) as i32) as f32);
        let stamp = |i: usize, inside: u16| {
            let at = &OFFSETS[i];
            Stamp {
                primitive,
                x: left + at.pixels[0],
                y: bottom + at.pixels[1],
                mask: inside
                    & column_lanes[(column + usize::from(at.column)) % STAMPS_ACROSS]
                    & row_lanes[(row + usize::from(at.row)) % STAMPS_ACROSS],
                place: ((row * STAMPS_ACROSS + column) as u8).wrapping_add(at.place),
            }
        };
        if is_large {
            let whole = all_inside(v0 + e0.fall(), v1 + e1.fall(), v2 + e2.fall()) & touched;
            touched &= !whole;
            for i in set_bits(whole.into()) {
                room.push(stamp(i % LANES, u16::MAX));
            }
        }
        let firsts = [v0.to_array(), v1.to_array(), v2.to_array()];
        for i in set_bits(touched.into()) {
            let i = i % LANES;
            room.push(stamp(
                i,
                all_inside(e0.lanes + firsts[0][i], e1.lanes + firsts[1][i], e2.lanes + firsts[2][i]),
            ));
        }
        column += STAMP;
        if column > columns.last {
            (column, row) = (columns.first, row + STAMP);
            if row > rows.last {
                return room.length;
            }
        }
    }
}
