//! Rectangles of pixels.

use std::ops::Range;

use super::tile::TILE;

/// The pixels with `left <= x < right` and `bottom <= y < top`; y goes up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rect {
    pub left: i32,
    pub bottom: i32,
    pub right: i32,
    pub top: i32,
}

impl Rect {
    /// Cuts memory that holds these rows, `stride` apart and bottom first, where rows of tiles meet. Gives
    /// each part with its rows, counted from the bottom one.
    pub fn bands<T>(
        self,
        mut memory: &mut [T],
        stride: usize,
    ) -> impl Iterator<Item = (Range<usize>, &mut [T])> {
        let (bottom, top) = (self.bottom as usize, self.top as usize);
        (bottom / TILE..top.div_ceil(TILE)).map(move |band| {
            let rows = (band * TILE).max(bottom) - bottom..((band + 1) * TILE).min(top) - bottom;
            let length = rows.len().saturating_mul(stride).min(memory.len());
            (rows, memory.split_off_mut(..length).unwrap_or_default())
        })
    }

    pub fn area(self) -> usize {
        self.width() * self.height()
    }

    pub const EVERYTHING: Self = Self { left: i32::MIN, bottom: i32::MIN, right: i32::MAX, top: i32::MAX };

    pub fn new(x: i32, y: i32, width: i32, height: i32) -> Self {
        Self { left: x, bottom: y, right: x.saturating_add(width), top: y.saturating_add(height) }
    }

    pub fn width(self) -> usize {
        self.right.saturating_sub(self.left).max(0) as usize
    }

    pub fn height(self) -> usize {
        self.top.saturating_sub(self.bottom).max(0) as usize
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.left >= self.right || self.bottom >= self.top
    }

    pub fn contains(self, x: i32, y: i32) -> bool {
        (self.left..self.right).contains(&x) && (self.bottom..self.top).contains(&y)
    }

    /// The least rectangle that holds both.
    pub fn union(self, other: Self) -> Self {
        if self.is_empty() || other.is_empty() {
            return if self.is_empty() { other } else { self };
        }
        Self {
            left: self.left.min(other.left),
            bottom: self.bottom.min(other.bottom),
            right: self.right.max(other.right),
            top: self.top.max(other.top),
        }
    }

    pub(super) fn of_tile(column: usize, row: usize) -> Self {
        Self::new((column * TILE) as i32, (row * TILE) as i32, TILE as i32, TILE as i32)
    }

    #[inline]
    pub fn intersect(self, other: Self) -> Self {
        Self {
            left: self.left.max(other.left),
            bottom: self.bottom.max(other.bottom),
            right: self.right.min(other.right),
            top: self.top.min(other.top),
        }
    }
}
