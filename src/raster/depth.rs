//! The depth bounds, stencil and depth tests, in that order, and the count of what passes them.

use std::sync::atomic::Ordering;

use super::batch::{Batch, Positions, Stamp, Tiles};
use super::scene::DEPTH;
use super::stencil::Side;
use super::{Compare, State, Target, quantize_depth};
use crate::image::OutOfMemory;
use crate::image::tile::Stamps;
use crate::sample::Comparator;
use crate::simd::*;

#[derive(Clone, Copy)]
pub struct Tests {
    pub func: Option<Compare>,
    comparator: Comparator,
    pub writes_depth: bool,
    bounds: Option<[i32; 2]>,
    stencil: bool,
    counts: bool,
    /// What fragment depths are clamped to, in the buffer's units.
    range: [f32; 2],
}

/// The lanes that were left after each test.
#[derive(Clone, Copy)]
pub struct Survivors {
    pub bounds: u16,
    pub stencil: u16,
    pub depth: u16,
}

/// The pixels that the tests use.
pub struct Buffers<'a> {
    pub depth: Option<&'a mut Stamps<u32>>,
    pub stencil: Option<(&'a [Side; 2], &'a mut Stamps<u8>)>,
}

impl Tests {
    /// A test whose buffer the target lacks always passes.
    pub fn new(target: &Target, state: &State, range: Option<[f32; 2]>) -> Self {
        let bits = target.depth.as_ref().map(|buffer| buffer.bits);
        let func = bits.and(state.depth_test);
        Self {
            func,
            comparator: func.unwrap_or(Compare::Always).comparator(),
            writes_depth: func.is_some() && state.depth_write,
            bounds: bits
                .zip(state.depth_bounds)
                .map(|(bits, ends)| ends.map(|end| quantize_depth(end, bits) as i32)),
            stencil: state.stencil.is_some() && target.stencil.is_some(),
            counts: state.samples_passed.is_some(),
            range: range.unwrap_or([0.0, 1.0]).map(|end| end * target.depth_scale()),
        }
    }

    pub fn is_needed(&self) -> bool {
        self.func.is_some() || self.bounds.is_some() || self.stencil || self.counts
    }

    /// Tests that change nothing, and reject only fragments that would still fail after the writes
    /// of those ahead of them.
    pub fn rejecting_only(self) -> Option<Self> {
        let settled = !self.stencil && !matches!(self.func, None | Some(Compare::NotEqual | Compare::Always));
        settled.then_some(Self { writes_depth: false, counts: false, bounds: None, ..self })
    }

    #[inline(always)]
    pub fn buffers<'a>(
        &self,
        batch: &Batch<'a>,
        tiles: &'a mut Tiles<'_>,
    ) -> Result<Buffers<'a>, OutOfMemory> {
        let depth = tiles.depth.as_mut().filter(|_| self.func.is_some() || self.bounds.is_some());
        let stencil = batch.pipeline.stencil.as_deref().zip(tiles.stencil.as_mut());
        Ok(Buffers {
            depth: depth.map(|tile| tile.stamps_mut()).transpose()?,
            stencil: stencil
                .map(|(sides, tile)| tile.stamps_mut().map(|stamps| (sides, stamps)))
                .transpose()?,
        })
    }

    /// The depths of a stamp's fragments, unless `given` replaces them.
    #[inline(always)]
    pub fn depths<S: Simd>(&self, simd: S, stamp: &Stamp<'_>, given: Option<&Lanes<u32>>) -> Ints<S> {
        match given {
            Some(given) => given.load(simd),
            None => round(clamp(
                Positions::of(simd, stamp).value(stamp.primitive, DEPTH) + stamp.primitive.depth_offset,
                self.range[0],
                self.range[1],
            )),
        }
    }

    #[inline(always)]
    pub fn apply<S: Simd>(
        &self,
        simd: S,
        stamp: &Stamp<'_>,
        given: Option<&Lanes<u32>>,
        buffers: &mut Buffers<'_>,
    ) -> Survivors {
        let place = usize::from(stamp.place);
        let zero = Ints::splat(simd, 0);
        let (mut bounds, mut nearer, mut incoming, mut stored) =
            (stamp.mask, Mask::splat(simd, true), zero, zero);
        if let Some(depth) = &buffers.depth {
            stored = Ints::load_array_ref(simd, bytemuck::cast_ref(&depth.0[place]));
            if let Some([low, high]) = self.bounds {
                bounds &= (stored.simd_ge(low) & stored.simd_le(high)).to_bitmask() as u16;
            }
            incoming = self.depths(simd, stamp, given);
            nearer = self.comparator.holds(incoming, stored);
        }
        let [stencil, passed] = match &mut buffers.stencil {
            Some((sides, values)) => {
                let side = &sides[usize::from(stamp.primitive.is_back_facing())];
                side.apply(simd, &mut values.0[place], bounds, nearer)
            }
            None => [bounds, bounds & nearer.to_bitmask() as u16],
        };
        if let Some(depth) = buffers.depth.as_mut().filter(|_| self.writes_depth) {
            // Without a stencil test, the store need not wait for the mask to leave the vectors and come back.
            let written = match buffers.stencil {
                Some(_) => Mask::from_bitmask(simd, passed.into()),
                None => Mask::from_bitmask(simd, bounds.into()) & nearer,
            };
            let kept = written.select(incoming, stored);
            kept.store_array(bytemuck::cast_mut(&mut depth.0[place]));
        }
        Survivors { bounds, stencil, depth: passed }
    }

    pub fn count(&self, batch: &Batch<'_>, stamps: &[Stamp<'_>]) {
        if let Some(counter) = batch.state.samples_passed.as_ref().filter(|_| self.counts) {
            counter.fetch_add(
                stamps.iter().map(|stamp| u64::from(stamp.mask.count_ones())).sum(),
                Ordering::Relaxed,
            );
        }
    }
}

/// Tests the stamps, moves those with a fragment left to the front, and returns their number.
#[simd]
pub fn test_early<S: Simd>(
    simd: S,
    batch: &Batch<'_>,
    tests: &Tests,
    stamps: &mut [Stamp<'_>],
    tiles: &mut Tiles<'_>,
) -> Result<usize, OutOfMemory> {
    // The commonest cases are spelled out, so that the other branches fold away.
    let unbounded = Tests { bounds: None, ..*tests };
    let kept = match (tests.buffers(batch, tiles)?, tests.bounds) {
        (Buffers { depth: Some(depth), stencil: None }, None) => {
            keep_survivors(simd, unbounded, stamps, Buffers { depth: Some(depth), stencil: None })
        }
        (Buffers { depth: Some(depth), stencil: Some(stencil) }, None) => {
            keep_survivors(simd, unbounded, stamps, Buffers { depth: Some(depth), stencil: Some(stencil) })
        }
        (buffers, _) => keep_survivors(simd, *tests, stamps, buffers),
    };
    tests.count(batch, &stamps[..kept]);
    Ok(kept)
}

#[inline(always)]
fn keep_survivors<S: Simd>(
    simd: S,
    tests: Tests,
    stamps: &mut [Stamp<'_>],
    mut buffers: Buffers<'_>,
) -> usize {
    let mut kept = 0;
    for i in 0..stamps.len() {
        let stamp = stamps[i];
        let mask = tests.apply(simd, &stamp, None, &mut buffers).depth;
        stamps[kept] = Stamp { mask, ..stamp };
        kept += usize::from(mask != 0);
    }
    kept
}

/// Tests a shaded batch in place.
#[simd]
pub fn test_late<S: Simd>(
    simd: S,
    batch: &Batch<'_>,
    tests: &Tests,
    stamps: &mut [Stamp<'_>],
    depths: Option<&Row<u32>>,
    tiles: &mut Tiles<'_>,
) -> Result<(), OutOfMemory> {
    let (tests, mut buffers) = (*tests, tests.buffers(batch, tiles)?);
    for (i, stamp) in (0..BATCH).zip(stamps.iter_mut()) {
        stamp.mask = tests.apply(simd, stamp, depths.map(|row| &row[i]), &mut buffers).depth;
    }
    tests.count(batch, stamps);
    Ok(())
}
