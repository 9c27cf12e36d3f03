//! Stand-ins for topics that have not landed. Delete each as its own arrives, and the file with the last.

use super::{Context, Result};

impl Context {
    pub fn validate(&mut self) -> Result {
        self.derive_texture_units()?;
        self.update_target()
    }
    pub fn stencil_write_mask(&self) -> u8 { 0xff }
    pub fn set_polygon_stipple(&mut self, _: [u32; 32]) {}
    pub fn polygon_stipple_rows(&self) -> [u32; 32] { [0; 32] }
    pub fn set_coord_replace(&mut self, _: usize, _: bool) {}
    pub fn coord_replace(&self, _: usize) -> bool { false }

    pub fn client_active_texture(&mut self, _: u32) -> Result { Ok(()) }
    pub fn raster_is_valid(&self) -> bool { true }
    pub fn raster_vertex(&self) -> crate::vertex::Shaded { Default::default() }
    pub fn move_raster(&mut self, _: f32, _: f32) {}
    pub fn feed_pixel_operation(&mut self, _: u32) -> bool { false }
    pub fn is_rendering(&self) -> bool { true }
}

use crate::sample::Compare;
super::gl_enum!(Compare { GL_NEVER => Never, GL_LESS => Less, GL_EQUAL => Equal, GL_LEQUAL => LessOrEqual, GL_GREATER => Greater, GL_NOTEQUAL => NotEqual, GL_GEQUAL => GreaterOrEqual, GL_ALWAYS => Always });

