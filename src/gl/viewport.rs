//! The two rectangles of the window: the viewport with its depth range, and the scissor box.

use super::{Context, Dirty, Enables, Value, consts::*};
use crate::image::{Rect, saturate};
use crate::vertex::{self, MAX_VIEWPORT};

#[derive(Clone, Copy, PartialEq)]
pub struct Viewport {
    /// x, y, width and height.
    area: [i32; 4],
    depth_range: [f64; 2],
}

impl Default for Viewport {
    fn default() -> Viewport {
        Viewport { area: [0; 4], depth_range: [0.0, 1.0] }
    }
}

/// x, y, width and height.
pub type Scissor = [i32; 4];

impl Context {
    /// A context takes these from the first drawable that it is bound to.
    pub fn set_initial_size(&mut self, width: u32, height: u32) {
        self.set_viewport(0, 0, width as i32, height as i32);
        self.scissor(0, 0, width as i32, height as i32);
    }

    fn set_viewport(&mut self, x: i32, y: i32, width: i32, height: i32) {
        let area = [x, y, width.min(MAX_VIEWPORT), height.min(MAX_VIEWPORT)];
        self.set(Dirty::VIEWPORT, |gl| &mut gl.viewport.area, area);
    }

    pub fn viewport(&mut self, x: i32, y: i32, width: i32, height: i32) {
        self.follow_window_size(x, y, width, height);
        self.set_viewport(x, y, width, height);
    }

    pub fn depth_range(&mut self, near: f64, far: f64) {
        self.set(Dirty::VIEWPORT, |gl| &mut gl.viewport.depth_range, [near, far].map(saturate));
    }

    /// Near, then far.
    pub fn depth_range_bounds(&self) -> [f32; 2] {
        self.viewport.depth_range.map(|depth| depth as f32)
    }

    pub fn scissor(&mut self, x: i32, y: i32, width: i32, height: i32) {
        self.set(Dirty::SCISSOR, |gl| &mut gl.scissor, [x, y, width, height]);
    }

    /// The pixels that pass the scissor test.
    pub fn scissor_rect(&self) -> Rect {
        let [x, y, width, height] = self.scissor;
        if self.enabled(Enables::SCISSOR_TEST) { Rect::new(x, y, width, height) } else { Rect::EVERYTHING }
    }

    pub(super) fn derive_viewport(&mut self) {
        let ([x, y, width, height], [near, far]) = (self.viewport.area, self.depth_range_bounds());
        let state = self.queue.vertex_state_mut();
        state.viewport = vertex::Viewport { x, y, width, height, near, far };
        state.depth_clamp = self.enables.contains(Enables::DEPTH_CLAMP);
    }

    pub(super) fn derive_scissor(&mut self) {
        self.queue.fragment_state_mut().scissor = self.scissor_rect();
    }

    pub(super) fn get_viewport(&self, pname: u32) -> Option<Value> {
        Some(match pname {
            GL_VIEWPORT => self.viewport.area.into(),
            GL_DEPTH_RANGE => Value::color(&self.viewport.depth_range),
            GL_SCISSOR_BOX => self.scissor.into(),
            GL_MAX_VIEWPORT_DIMS => [MAX_VIEWPORT; 2].into(),
            _ => return None,
        })
    }
}
