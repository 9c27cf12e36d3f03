//! Which primitives may touch each tile.
//!
//! Every row and every column of tiles has one bit for each primitive, and a tile's primitives are
//! those in both its row and its column. So they come out in drawing order, and the memory is the
//! same however large the primitives are.

use crate::image::Rect;
use crate::image::tile::TILE;
use crate::simd::set_bits;

const WORD: usize = u32::BITS as usize;

#[derive(Default)]
pub struct Bins {
    columns: usize,
    lines: usize,
    groups: usize,
    /// For each 32 primitives: a word for each column, then one for each row.
    words: Vec<u32>,
}

impl Bins {
    pub fn reset(&mut self, width: u32, height: u32) {
        self.columns = (width as usize).div_ceil(TILE);
        self.lines = (self.columns + (height as usize).div_ceil(TILE)).max(1);
        self.groups = 0;
        self.words.clear();
    }

    /// Adds the next primitive. Its bounds are inside the target, and not empty.
    #[inline(always)]
    pub fn add(&mut self, number: usize, bounds: Rect) {
        if number.is_multiple_of(WORD) {
            self.groups += 1;
            self.words.resize(self.words.len() + self.lines, 0);
        }
        let (start, bit) = (self.words.len() - self.lines, 1 << (number % WORD));
        let mut mark = |base: usize, low: i32, high: i32| {
            let (first, last) = (base + low as usize / TILE, base + (high - 1) as usize / TILE);
            self.words[first] |= bit;
            self.words[last] |= bit;
            if last - first > 1 {
                self.words[first..last].iter_mut().for_each(|word| *word |= bit);
            }
        };
        mark(start, bounds.left, bounds.right);
        mark(start + self.columns, bounds.bottom, bounds.top);
    }

    /// Appends a summary of all primitives, which [`Self::may_touch`] reads.
    pub fn seal(&mut self) {
        let end = self.words.len();
        self.words.resize(end + self.lines, 0);
        let (words, summary) = self.words.split_at_mut(end);
        for group in words.chunks_exact(self.lines) {
            summary.iter_mut().zip(group).for_each(|(all, word)| *all |= word);
        }
    }

    #[inline]
    pub fn may_touch(&self, column: usize, row: usize) -> bool {
        let summary = &self.words[self.words.len() - self.lines..];
        summary[column] & summary[self.columns + row] != 0
    }

    #[inline(always)]
    pub fn groups(&self) -> usize {
        self.groups
    }

    /// The primitives of one group of 32 that the tile's row and column both have.
    #[inline(always)]
    pub fn primitives(&self, group: usize, column: usize, row: usize) -> impl Iterator<Item = usize> {
        let start = group * self.lines;
        set_bits(self.words[start + column] & self.words[start + self.columns + row])
            .map(move |bit| group * WORD + bit)
    }
}
