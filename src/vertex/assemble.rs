//! Breaking runs of any mode into points, lines and triangles.

use std::ops::Range;

use super::{Mode, Run};

/// A point, line or triangle. It always has three vertices, of which the last gives flat colours.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(16))]
pub struct Element {
    pub vertices: [u32; 3],
    pub flags: u32,
}

/// The lowest three flags say which edges are boundaries; edge n starts at vertex n.
pub const EDGES: u32 = 0b111;
pub const POINT: u32 = 1 << 3;
pub const LINE: u32 = 1 << 4;
pub const RESTARTS_STIPPLE: u32 = 1 << 5;
/// The vertices' edge flags apply.
pub const FLAGGED: u32 = 1 << 6;

impl Run {
    #[inline]
    pub(super) fn elements(&self) -> u32 {
        let count = self.count;
        match self.mode {
            Mode::Points => count,
            Mode::Lines => count / 2,
            Mode::LineLoop => count * u32::from(count > 1),
            Mode::LineStrip => count.saturating_sub(1),
            Mode::Triangles => count / 3,
            Mode::TriangleStrip | Mode::TriangleFan | Mode::Polygon => count.saturating_sub(2),
            Mode::Quads => count / 4 * 2,
            Mode::QuadStrip => (count / 2).saturating_sub(1) * 2,
        }
    }

    /// Appends the elements numbered in `range`. Their vertices are `vertex` of their places in the draw.
    #[inline]
    pub(super) fn assemble(
        &self,
        range: Range<u32>,
        out: &mut Vec<Element>,
        vertex: impl Fn(u32) -> u32 + Copy,
    ) {
        let Self { first, count, continued, unfinished, .. } = *self;
        let element = move |[a, b, c]: [u32; 3], flags: u32| Element {
            vertices: [vertex(first + a), vertex(first + b), vertex(first + c)],
            flags,
        };
        let line = move |from: u32, to: u32, restarts: bool| {
            element([from, to, to], LINE | (u32::from(restarts) * RESTARTS_STIPPLE))
        };
        const WHOLE: u32 = EDGES | RESTARTS_STIPPLE;
        match self.mode {
            Mode::Points => out.extend(range.map(move |i| element([i; 3], POINT))),
            Mode::Lines => out.extend(range.map(move |i| line(2 * i, 2 * i + 1, true))),
            Mode::LineLoop | Mode::LineStrip => {
                out.extend(
                    range.map(move |i| line(i, if i + 1 == count { 0 } else { i + 1 }, i == 0 && !continued)),
                );
            }
            Mode::Triangles => {
                out.extend(range.map(move |i| element([3 * i, 3 * i + 1, 3 * i + 2], WHOLE | FLAGGED)))
            }
            Mode::TriangleStrip => {
                out.extend(range.map(move |i| element([i + (i & 1), i + 1 - (i & 1), i + 2], WHOLE)))
            }
            Mode::TriangleFan => out.extend(range.map(move |i| element([0, i + 1, i + 2], WHOLE))),
            Mode::Quads => out.extend(range.map(move |i| match 2 * (i & !1) {
                at if i & 1 == 0 => element([at, at + 1, at + 3], 0b101 | RESTARTS_STIPPLE | FLAGGED),
                at => element([at + 1, at + 2, at + 3], 0b011 | FLAGGED),
            })),
            Mode::QuadStrip => out.extend(range.map(move |i| match i & !1 {
                at if i & 1 == 0 => element([at + 2, at, at + 3], 0b101 | RESTARTS_STIPPLE),
                at => element([at, at + 1, at + 3], 0b011),
            })),
            Mode::Polygon => out.extend(range.map(move |i| {
                let opens = u32::from(i == 0 && !continued) * (0b100 | RESTARTS_STIPPLE);
                let closes = u32::from(i + 3 == count && !unfinished) * 0b010;
                element([i + 1, i + 2, 0], 0b001 | opens | closes | FLAGGED)
            })),
        }
    }
}
