//! Asking for the memory of tiles a little at a time, so that it arrives while other work goes on.

use arrayvec::ArrayVec;

use super::tile::TILE;
use crate::simd::prefetch;

const LINE: usize = 64;
/// The bytes in a row of a tile of 32-bit values.
pub(super) const ROW: usize = 4 * TILE;
/// A processor can wait for about this many rows at once.
const ROWS_AT_ONCE: usize = 5;

/// Rows of [`ROW`] bytes. The addresses are only hints, and are never read.
#[derive(Clone, Copy, Default)]
pub struct Rows {
    pub(super) first: usize,
    pub(super) stride: isize,
    pub(super) count: usize,
}

impl Rows {
    /// Where these are the rows at the left of an image, those of one tile.
    pub fn of_tile(self, column: usize, row: usize) -> Self {
        let first = self
            .first
            .wrapping_add(column * ROW)
            .wrapping_add_signed(self.stride.wrapping_mul((row * TILE) as isize));
        Self { first, count: self.count.saturating_sub(row * TILE).min(TILE), ..self }
    }
}

/// What has yet to be asked for, the most urgent last.
#[derive(Default)]
pub struct Ahead(ArrayVec<Rows, 4>);

impl Ahead {
    pub fn push(&mut self, rows: Rows) {
        if rows.count > 0 {
            let _ = self.0.try_push(rows);
        }
    }

    #[inline(always)]
    pub fn advance(&mut self) {
        let Some(rows) = self.0.last_mut() else { return };
        for _ in 0..ROWS_AT_ONCE {
            for line in (0..ROW).step_by(LINE) {
                prefetch(std::ptr::without_provenance::<u8>(rows.first.wrapping_add(line)));
            }
            rows.first = rows.first.wrapping_add_signed(rows.stride);
        }
        rows.count = rows.count.saturating_sub(ROWS_AT_ONCE);
        if rows.count == 0 {
            self.0.pop();
        }
    }
}
