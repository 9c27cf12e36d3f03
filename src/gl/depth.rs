//! The state of the depth test and of the depth bounds test.

use super::{Context, Dirty, Enables, Error, Result, Value, consts::*};
use crate::image::saturate;
use crate::raster::Compare;

#[derive(Clone, Copy, PartialEq)]
pub struct Depth {
    func: Compare,
    pub write: bool,
    bounds: [f64; 2],
    pub clear: f64,
}

impl Default for Depth {
    fn default() -> Depth {
        Depth { func: Compare::Less, write: true, bounds: [0.0, 1.0], clear: 1.0 }
    }
}

impl Context {
    pub fn depth_func(&mut self, func: Compare) {
        self.set(Dirty::DEPTH, |gl| &mut gl.depth.func, func);
    }

    pub fn depth_mask(&mut self, write: bool) {
        self.set(Dirty::DEPTH, |gl| &mut gl.depth.write, write);
    }

    pub fn depth_bounds(&mut self, min: f64, max: f64) -> Result {
        if min > max {
            return Err(Error::InvalidValue("zmin must not exceed zmax"));
        }
        self.set(Dirty::DEPTH, |gl| &mut gl.depth.bounds, [min, max].map(saturate));
        Ok(())
    }

    pub fn clear_depth(&mut self, depth: f64) {
        self.depth.clear = saturate(depth);
    }

    pub(super) fn derive_depth(&mut self) {
        let (state, enables, depth) = (self.queue.fragment_state_mut(), self.enables, &self.depth);
        state.depth_test = enables.contains(Enables::DEPTH_TEST).then_some(depth.func);
        state.depth_write = depth.write;
        state.depth_bounds =
            enables.contains(Enables::DEPTH_BOUNDS_TEST).then(|| depth.bounds.map(|z| z as f32));
    }

    pub(super) fn get_depth(&self, pname: u32) -> Option<Value> {
        Some(match pname {
            GL_DEPTH_FUNC => Value::enumerant(self.depth.func),
            GL_DEPTH_WRITEMASK => self.depth.write.into(),
            GL_DEPTH_BOUNDS_EXT => Value::color(&self.depth.bounds),
            GL_DEPTH_CLEAR_VALUE => Value::color(&[self.depth.clear]),
            _ => return None,
        })
    }
}
