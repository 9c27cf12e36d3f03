//! Drawing one tile: covers and tests each primitive in order, then shades what is left in batches.

use super::batch::{Batch, Stamp, Tiles};
use super::bins::PAGE;
use super::cover::cover;
use super::pipeline::{Kind, Pixels};
use super::scene::Scene;
use super::shade::{self, Scratch};
use super::waiting::Waiting;
use super::{Target, clear, depth, output, stencil, stipple, watch};
use crate::image::OutOfMemory;
use crate::image::tile::TILE;
use crate::simd::*;

/// Stamps are tested when this many have gathered, across primitives.
const TESTED_TOGETHER: usize = 4 * BATCH;

struct Painter<'a, 's> {
    batch: Batch<'a>,
    tiles: Tiles<'a>,
    waiting: &'s mut Waiting<'a>,
    scratch: &'s mut Scratch,
}

/// Draws all that `scenes` have in one tile of `target`.
pub fn draw_tile<'a, S: Simd>(
    simd: S,
    target: &'a Target,
    scenes: impl Iterator<Item = &'a Scene>,
    [column, row]: [usize; 2],
    waiting: &mut Waiting<'a>,
    scratch: &mut Scratch,
) -> Result<(), OutOfMemory> {
    let mut scenes = scenes.skip_while(|scene| !scene.bins.touches([column, row])).peekable();
    let Some(&scene) = scenes.peek() else { return Ok(()) };
    let (pipeline, corner) = (&scene.pipelines[0], [(column * TILE) as i32, (row * TILE) as i32]);
    let batch = Batch { target, scene, pipeline, state: &scene.states[pipeline.state], corner };
    waiting.clear();
    let mut painter = Painter { batch, tiles: Tiles::lock(target, column, row), waiting, scratch };
    let mut found = [0; PAGE];
    scenes.try_for_each(|scene| draw_scene(simd, scene, [column, row], &mut found, &mut painter))?;
    painter.test(simd)?;
    painter.shade(simd)
}

#[simd]
fn draw_scene<'a, S: Simd>(
    simd: S,
    scene: &'a Scene,
    tile: [usize; 2],
    found: &mut [u32; PAGE],
    painter: &mut Painter<'a, '_>,
) -> Result<(), OutOfMemory> {
    let (mut bound, mut rasterizes, corner) = (usize::MAX, false, painter.batch.corner);
    let primitives = &*scene.primitives;
    for page in 0..scene.bins.pages() {
        // Another thread made the primitives, so all are asked for before the first is needed.
        let mut count = 0;
        scene.bins.find(
            simd,
            page,
            tile,
            #[inline(always)]
            |number| {
                let primitive = primitives.as_ptr().wrapping_add(number);
                prefetch(primitive);
                prefetch(primitive.wrapping_add(1).cast::<u8>().wrapping_sub(16));
                found[count % PAGE] = number as u32;
                count += 1;
            },
        );
        for &number in &found[..count] {
            let primitive = &primitives[number as usize];
            if bound != usize::from(primitive.pipeline) {
                bound = primitive.pipeline.into();
                rasterizes = painter.bind(simd, scene, bound)?;
            }
            if rasterizes {
                let room = painter.waiting.room(Stamp { primitive, x: 0.0, y: 0.0, mask: 0, place: 0 });
                let count = cover(simd, scene, primitive, corner, room);
                painter.waiting.accept(count);
                if painter.waiting.untested_count() >= TESTED_TOGETHER {
                    painter.test(simd)?;
                }
            }
        }
    }
    Ok(())
}

impl<'a> Painter<'a, '_> {
    /// Changes the pipeline, and says whether its primitives need rasterizing in this tile.
    #[inline(never)]
    fn bind<S: Simd>(&mut self, simd: S, scene: &'a Scene, pipeline: usize) -> Result<bool, OutOfMemory> {
        self.test(simd)?;
        let pipeline = &scene.pipelines[pipeline];
        self.batch = Batch { scene, pipeline, state: &scene.states[pipeline.state], ..self.batch };
        match pipeline.kind {
            Kind::Clear(clear) => {
                if clear.color.is_some() {
                    self.shade(simd)?;
                }
                clear::clear(&self.batch, &clear, &mut self.tiles).map(|()| false)
            }
            Kind::Pixels(Pixels::Stencil(_)) => Ok(true),
            _ => Ok(!stencil::rejects_tile(&self.batch, &self.tiles)),
        }
    }

    /// Runs the stages that come before shading on the newest stamps.
    #[inline(never)]
    fn test<S: Simd>(&mut self, simd: S) -> Result<(), OutOfMemory> {
        let Self { batch, tiles, waiting, .. } = self;
        let (pipeline, stamps) = (batch.pipeline, waiting.untested());
        let mut kept = stamps.len();
        if kept == 0 {
            return Ok(());
        }
        if let Kind::Pixels(Pixels::Stencil(write_mask)) = pipeline.kind {
            stencil::write_pixels(batch, stamps, write_mask, tiles)?;
            waiting.keep(batch, 0);
            return Ok(());
        }
        if pipeline.stippled && batch.state.watch.is_none() {
            stipple::apply(simd, batch, stamps);
        }
        if let Some(tests) = &pipeline.early {
            kept = depth::test_early(simd, batch, tests, stamps, tiles)?;
        }
        waiting.keep(batch, if pipeline.shades { kept } else { 0 });
        // Late tests must be over before the next early ones.
        if pipeline.late.is_some() || waiting.is_full() { self.shade(simd) } else { Ok(()) }
    }

    #[inline(never)]
    fn shade<S: Simd>(&mut self, simd: S) -> Result<(), OutOfMemory> {
        let Self { tiles, waiting, scratch, .. } = self;
        waiting.drain(|batch, stamps| {
            if let Some(watch) = &batch.state.watch {
                return watch::draw(simd, batch, watch, stamps, tiles, scratch);
            }
            stamps.chunks_mut(BATCH).try_for_each(|stamps| {
                shade::shade(simd, batch, stamps, scratch);
                if let Some(tests) = &batch.pipeline.late {
                    depth::test_late(simd, batch, tests, stamps, scratch.depths(batch), tiles)?;
                }
                output::write(simd, batch, stamps, scratch, tiles)
            })
        })
    }
}
