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

    pub fn color_material_attributes(&self) -> crate::vertex::AttributeSet { Default::default() }
    pub fn depth_range_bounds(&self) -> [f32; 2] { [0.0, 1.0] }
    pub fn fog_from_attribute(&self) -> bool { false }
}

use crate::sample::Compare;
super::gl_enum!(Compare { GL_NEVER => Never, GL_LESS => Less, GL_EQUAL => Equal, GL_LEQUAL => LessOrEqual, GL_GREATER => Greater, GL_NOTEQUAL => NotEqual, GL_GEQUAL => GreaterOrEqual, GL_ALWAYS => Always });

