//! Drawing one tile: gathers stamps across primitives into batches, and runs the stages in order.

use super::batch::{Batch, Stamp, Tiles};
use super::cover::cover;
use super::pipeline::{Kind, Pixels};
use super::scene::Scene;
use super::shade::{self, Scratch};
use super::{Target, clear, depth, output, stencil, stipple, watch};
use crate::image::OutOfMemory;
use crate::image::tile::{STAMPS_ACROSS, TILE};
use crate::simd::*;

const CAPACITY: usize = 64;

pub struct Painter<'a, 's> {
    pub batch: Batch<'a>,
    pub tiles: Tiles<'a>,
    pub scratch: &'s mut Scratch,
    stamps: [Stamp<'a>; CAPACITY],
    length: usize,
    /// The first stamps have passed the early tests, and wait for a batch to fill.
    tested: usize,
}

/// Draws all that `scenes` have in one tile of `target`.
pub fn draw_tile<S: Simd>(
    simd: S,
    target: &Target,
    scenes: &[&Scene],
    [column, row]: [usize; 2],
    scratch: &mut Scratch,
) -> Result<(), OutOfMemory> {
    let mut scenes = scenes.iter().filter(|scene| scene.bins.may_touch(column, row)).peekable();
    let Some(&&scene) = scenes.peek() else { return Ok(()) };
    let (pipeline, corner) = (&scene.pipelines[0], [(column * TILE) as i32, (row * TILE) as i32]);
    let mut painter = Painter {
        batch: Batch { target, scene, pipeline, state: &scene.states[pipeline.state], corner },
        tiles: Tiles::lock(target, column, row),
        scratch,
        stamps: [Stamp { primitive: &scene.primitives[0], x: 0.0, y: 0.0, mask: 0, place: 0 }; CAPACITY],
        length: 0,
        tested: 0,
    };
    scenes.try_for_each(|scene| draw_scene(simd, scene, column, row, &mut painter))
}

#[simd]
fn draw_scene<'a, S: Simd>(
    simd: S,
    scene: &'a Scene,
    column: usize,
    row: usize,
    painter: &mut Painter<'a, '_>,
) -> Result<(), OutOfMemory> {
    let (mut bound, mut rasterizes) = (None, false);
    for group in 0..scene.bins.groups() {
        for number in scene.bins.primitives(group, column, row) {
            let primitive = &scene.primitives[number];
            if bound != Some(primitive.pipeline) {
                bound = Some(primitive.pipeline);
                rasterizes = painter.bind(simd, scene, primitive.pipeline)?;
            }
            if rasterizes {
                cover(simd, primitive, painter)?;
            }
        }
    }
    painter.drain(simd, true)
}

impl<'a> Painter<'a, '_> {
    /// Keeps the stamp if it has a fragment. There is room for a row of them.
    #[inline(always)]
    pub fn push(&mut self, stamp: Stamp<'a>) {
        self.stamps[self.length % CAPACITY] = stamp;
        self.length += usize::from(stamp.mask != 0);
    }

    #[inline(always)]
    pub fn make_room<S: Simd>(&mut self, simd: S) -> Result<(), OutOfMemory> {
        if self.length > CAPACITY - STAMPS_ACROSS { self.drain(simd, false) } else { Ok(()) }
    }

    /// Changes the pipeline, and says whether its primitives need rasterizing in this tile.
    #[inline(never)]
    fn bind<S: Simd>(&mut self, simd: S, scene: &'a Scene, pipeline: u16) -> Result<bool, OutOfMemory> {
        self.drain(simd, true)?;
        let pipeline = &scene.pipelines[usize::from(pipeline)];
        self.batch = Batch { scene, pipeline, state: &scene.states[pipeline.state], ..self.batch };
        match pipeline.kind {
            Kind::Clear(clear) => clear::clear(&self.batch, &clear, &mut self.tiles).map(|()| false),
            Kind::Pixels(Pixels::Stencil(_)) => Ok(true),
            _ => Ok(!stencil::rejects_tile(&self.batch, &self.tiles)),
        }
    }

    /// Runs the waiting stamps through the stages: all of them, or only those that fill batches.
    #[inline(never)]
    fn drain<S: Simd>(&mut self, simd: S, all: bool) -> Result<(), OutOfMemory> {
        let Self { batch, tiles, scratch, stamps, length, tested } = self;
        let (pipeline, mut end) = (batch.pipeline, std::mem::take(length));
        if end == 0 {
            return Ok(());
        }
        if let Kind::Pixels(Pixels::Stencil(write_mask)) = pipeline.kind {
            return stencil::write_pixels(batch, &stamps[..end], write_mask, tiles);
        }
        if let Some(watch) = &batch.state.watch {
            return watch::draw(simd, batch, watch, &mut stamps[..end], tiles, scratch);
        }
        let fresh = &mut stamps[*tested..end];
        if pipeline.stippled {
            stipple::apply(simd, batch, fresh);
        }
        if let Some(tests) = &pipeline.early {
            end = *tested + depth::test_early(simd, batch, tests, fresh, tiles)?;
        }
        let ready = if all || !pipeline.shades { end } else { end - end % BATCH };
        if pipeline.shades {
            for stamps in stamps[..ready].chunks_mut(BATCH) {
                shade::shade(simd, batch, stamps, scratch);
                if let Some(tests) = &pipeline.late {
                    depth::test_late(simd, batch, tests, stamps, scratch.depths(batch), tiles)?;
                }
                output::write(simd, batch, stamps, scratch, tiles)?;
            }
        }
        stamps.copy_within(ready..end, 0);
        (*length, *tested) = (end - ready, end - ready);
        Ok(())
    }
}
