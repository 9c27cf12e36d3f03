//! Finding the stamps of a tile that a primitive covers.

use super::batch::Stamp;
use super::painter::Painter;
use super::scene::Primitive;
use crate::image::tile::{LANE_X, LANE_Y, STAMP, STAMPS_ACROSS, TILE};
use crate::image::{OutOfMemory, Rect};
use crate::simd::*;

/// Up to this many stamps across, testing each is cheaper than sorting them first.
const NARROW: usize = 3;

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

    /// The lanes of a stamp that are within the range.
    #[inline(always)]
    pub fn lanes(self, stamp: usize) -> u16 {
        let unless = |condition: bool| u16::from(condition).wrapping_sub(1);
        (self.first_lanes | unless(stamp == self.first)) & (self.last_lanes | unless(stamp == self.last))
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

    #[inline(always)]
    fn at(&self, column: usize, row: usize) -> i32 {
        self.c + self.a * (column * STAMP) as i32 + self.b * (row * STAMP) as i32
    }

    /// The least and the greatest change within a stamp.
    #[inline(always)]
    fn reach(&self) -> (i32, i32) {
        let side = STAMP as i32 - 1;
        (side * (self.a.min(0) + self.b.min(0)), side * (self.a.max(0) + self.b.max(0)))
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

/// Hands the painter each stamp in which `primitive` has a fragment.
#[inline(always)]
pub fn cover<'a, S: Simd>(
    simd: S,
    primitive: &'a Primitive,
    painter: &mut Painter<'a, '_>,
) -> Result<(), OutOfMemory> {
    let corner = painter.batch.corner;
    let [columns, rows] = Span::of(within_tile(primitive.rect(), corner));
    let e0 = TileEdge::new(simd, primitive, 0, corner);
    let e1 = TileEdge::new(simd, primitive, 1, corner);
    let e2 = TileEdge::new(simd, primitive, 2, corner);
    let (x, y) = (corner[0] - i32::from(primitive.origin[0]), corner[1] - i32::from(primitive.origin[1]));
    let stamp = |column: usize, row: usize, mask: u16| Stamp {
        primitive,
        x: (x + (column * STAMP) as i32) as f32,
        y: (y + (row * STAMP) as i32) as f32,
        mask,
        place: (row * STAMPS_ACROSS + column) as u8,
    };
    if columns.last - columns.first < NARROW {
        for row in rows.first..rows.last + 1 {
            for column in columns.first..columns.last + 1 {
                let inside = all_inside(
                    e0.lanes + e0.at(column, row),
                    e1.lanes + e1.at(column, row),
                    e2.lanes + e2.at(column, row),
                );
                painter.push(stamp(column, row, inside & rows.lanes(row) & columns.lanes(column)));
            }
            painter.make_room(simd)?;
        }
        return Ok(());
    }
    // A tile is as many stamps across as a vector has lanes, so one test sorts a whole row.
    let across = Ints::from_fn(simd, |column| (column * STAMP) as i32);
    let (across0, across1, across2) = (across * e0.a, across * e1.a, across * e2.a);
    let ((low0, high0), (low1, high1), (low2, high2)) = (e0.reach(), e1.reach(), e2.reach());
    let in_bounds = ((2 << columns.last) - (1 << columns.first)) as u16;
    for row in rows.first..rows.last + 1 {
        let (c0, c1, c2) = (e0.at(0, row), e1.at(0, row), e2.at(0, row));
        let touched =
            all_inside(across0 + (c0 + high0), across1 + (c1 + high1), across2 + (c2 + high2)) & in_bounds;
        if touched == 0 {
            continue;
        }
        let whole = all_inside(across0 + (c0 + low0), across1 + (c1 + low1), across2 + (c2 + low2));
        for column in set_bits(touched.into()) {
            let mut mask = rows.lanes(row) & columns.lanes(column);
            if whole >> column & 1 == 0 {
                mask &= all_inside(
                    e0.lanes + e0.at(column, row),
                    e1.lanes + e1.at(column, row),
                    e2.lanes + e2.at(column, row),
                );
            }
            painter.push(stamp(column, row, mask));
        }
        painter.make_room(simd)?;
    }
    Ok(())
}
