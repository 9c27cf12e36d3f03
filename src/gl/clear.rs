//! `glClear`.

use super::{Context, Enables, Error, Result, consts::*};
use crate::raster::Clear;

const BUFFERS: u32 = GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT | GL_ACCUM_BUFFER_BIT;

impl Context {
    pub fn clear(&mut self, mask: u32) -> Result {
        if mask & !BUFFERS != 0 {
            return Err(Error::InvalidValue(
                "mask may hold only the colour, depth, stencil and accumulation bits",
            ));
        }
        self.flush_vertices();
        self.validate()?;
        if !self.is_rendering() {
            return Ok(());
        }
        let named = |buffer| mask & buffer != 0;
        if named(GL_ACCUM_BUFFER_BIT) {
            self.clear_accum_buffer()?;
        }
        self.queue.clear(Clear {
            scissor: self.scissor_rect(),
            color: named(GL_COLOR_BUFFER_BIT).then(|| (self.color_clear_value(), self.color_write_mask())),
            dither: self.enabled(Enables::DITHER),
            depth: (named(GL_DEPTH_BUFFER_BIT) && self.depth.write).then_some(self.depth.clear as f32),
            stencil: named(GL_STENCIL_BUFFER_BIT)
                .then(|| (self.stencil.clear as u8, self.stencil_write_mask())),
        });
        Ok(())
    }
}
