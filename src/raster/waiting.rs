//! The stamps of a tile that wait to be shaded.
//!
//! Shading is put off for as long as possible, since a later opaque fragment may hide an earlier one.

use super::batch::{Batch, Stamp};
use super::scene::Primitive;
use crate::image::lengthen;
use crate::image::tile::STAMPS_ACROSS;

const STAMPS_IN_TILE: usize = STAMPS_ACROSS * STAMPS_ACROSS;
/// More stamps than this are shaded without waiting, while they are still in the cache.
const LIMIT: usize = 8 * STAMPS_IN_TILE;

/// The memory is reused from tile to tile.
#[derive(Default)]
pub struct Waiting<'a> {
    /// Only the first `length` count.
    stamps: Vec<Stamp<'a>>,
    length: usize,
    /// Those before this were found to be hidden.
    first: usize,
    /// The stamps before this have passed the early tests, and belong to a run.
    tested: usize,
    /// Stretches of stamps that share a pipeline, each with its length.
    runs: Vec<(Batch<'a>, usize)>,
}

/// Room for a tile's worth of stamps.
pub struct Room<'r, 'a> {
    stamps: &'r mut [Stamp<'a>; 2 * STAMPS_IN_TILE],
    pub length: usize,
}

impl<'a> Room<'_, 'a> {
    /// Keeps the stamp if it has a fragment, with no branch.
    #[inline(always)]
    pub fn push(&mut self, stamp: Stamp<'a>) {
        self.stamps[self.length % (2 * STAMPS_IN_TILE)] = stamp;
        self.length += usize::from(stamp.mask != 0);
    }

    /// Keeps a stamp that has a fragment.
    #[inline(always)]
    pub fn add(&mut self, stamp: Stamp<'a>) {
        self.stamps[self.length % (2 * STAMPS_IN_TILE)] = stamp;
        self.length += 1;
    }
}

impl<'a> Waiting<'a> {
    pub(super) fn clear(&mut self) {
        (self.first, self.length, self.tested) = (0, 0, 0);
        self.runs.clear();
    }

    /// `filler` is any primitive. What is pushed counts once it is given to [`Self::accept`].
    #[inline(always)]
    pub(super) fn room(&mut self, filler: &'a Primitive) -> Room<'_, 'a> {
        let end = self.length + 2 * STAMPS_IN_TILE;
        if self.stamps.len() < end {
            lengthen(
                &mut self.stamps,
                end + STAMPS_IN_TILE,
                Stamp { primitive: filler, x: 0.0, y: 0.0, mask: 0, place: 0 },
            );
        }
        Room { stamps: self.stamps[self.length..].first_chunk_mut().expect("just made"), length: 0 }
    }

    #[inline(always)]
    pub(super) fn accept(&mut self, count: usize) {
        self.length += count;
    }

    #[inline(always)]
    pub(super) fn untested_count(&self) -> usize {
        self.length - self.tested
    }

    pub(super) fn untested(&mut self) -> &mut [Stamp<'a>] {
        &mut self.stamps[self.tested..self.length]
    }

    /// Keeps the first `count` untested stamps, to be shaded as `batch` says.
    pub(super) fn keep(&mut self, batch: &Batch<'a>, count: usize) {
        self.tested += count;
        self.length = self.tested;
        match self.runs.last_mut() {
            Some((last, length)) if std::ptr::eq(last.pipeline, batch.pipeline) => *length += count,
            _ => self.runs.extend((count > 0).then_some((*batch, count))),
        }
    }

    pub(super) fn is_full(&self) -> bool {
        self.tested > LIMIT
    }

    /// Hands over each run in order, and leaves nothing waiting.
    pub(super) fn drain<E>(
        &mut self,
        mut shade: impl FnMut(&Batch<'a>, &mut [Stamp<'a>]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut rest = &mut self.stamps[self.first..self.tested];
        for (batch, length) in &self.runs {
            shade(batch, rest.split_off_mut(..*length).expect("the runs add up to the stamps"))?;
        }
        self.clear();
        Ok(())
    }

    /// Drops the fragments that later ones hide, and says whether every pixel of the tile will be replaced.
    /// [`Self::drain`] must follow.
    #[inline(never)]
    pub(super) fn drop_hidden(&mut self) -> bool {
        let Some(last) = self.runs.iter().rposition(|(batch, _)| batch.pipeline.hides) else { return false };
        let runs = &mut self.runs[..=last];
        let count: usize = runs.iter().map(|(_, length)| length).sum();
        if count < STAMPS_IN_TILE {
            return false;
        }
        let mut hidden = [0_u16; STAMPS_IN_TILE];
        let is_all = |hidden: &[u16]| hidden.iter().fold(u16::MAX, |all, lanes| all & lanes) == u16::MAX;
        // With little drawn, little can be hidden.
        if count <= STAMPS_IN_TILE + 2 * STAMPS_ACROSS && runs.iter().all(|(batch, _)| batch.pipeline.hides) {
            self.stamps[..count].iter().for_each(|stamp| hidden[usize::from(stamp.place)] |= stamp.mask);
            return is_all(&hidden);
        }
        // From the last stamp back, what is left is packed against the end.
        let stamps = &mut self.stamps[..count];
        let (mut from, mut to) = (count, count);
        for (batch, length) in runs.iter_mut().rev() {
            let (end, hides) = (to, if batch.pipeline.hides { u16::MAX } else { 0 });
            for at in (from - *length..from).rev() {
                let stamp = stamps[at];
                let hidden = &mut hidden[usize::from(stamp.place)];
                let mask = stamp.mask & !*hidden;
                *hidden |= mask & hides;
                stamps[to - 1] = Stamp { mask, ..stamp };
                to -= usize::from(mask != 0);
            }
            (from, *length) = (from - *length, end - to);
        }
        self.first = to;
        is_all(&hidden)
    }
}
