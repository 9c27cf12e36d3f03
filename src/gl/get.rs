//! The one lookup behind `glGetBooleanv`, `glGetIntegerv`, `glGetFloatv` and `glGetDoublev`.

use super::{Context, Error, Result, Value};

/// Each topic answers for its own state. Those that programs ask most often come first.
#[rustfmt::skip]
const TOPICS: &[fn(&Context, u32) -> Option<Value>] = &[
    Context::get_switch,
    Context::get_texture,
    Context::get_pixel_store,
    Context::get_framebuffer,
    Context::get_pixel_transfer,
    Context::get_accumulation,
    Context::get_current,
    Context::get_raster_position,
    Context::get_list,
    Context::get_render_mode,
    Context::get_evaluator,
    Context::get_arrays,
];

impl Context {
    pub fn get(&mut self, pname: u32) -> Result<Value> {
        TOPICS.iter().find_map(|topic| topic(self, pname)).ok_or(Error::bad_enum(pname))
    }
}
