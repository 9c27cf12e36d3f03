//! Feedback: primitives as tokens and transformed vertices.

use super::{Output, Records};
use crate::gl::consts::*;
use crate::gl::{Context, Error, Result, gl_enum};
use crate::vertex::{Detail, Shaded, Visible};

gl_enum!(pub enum VertexKind {
    GL_2D => Xy,
    GL_3D => Xyz,
    GL_3D_COLOR => XyzColor,
    GL_3D_COLOR_TEXTURE => XyzColorTexture,
    GL_4D_COLOR_TEXTURE => XyzwColorTexture,
});

pub struct Feedback {
    pub records: Records,
    pub kind: VertexKind,
    color_index: bool,
}

impl Default for Feedback {
    fn default() -> Self {
        Self { records: Records::default(), kind: VertexKind::Xy, color_index: false }
    }
}

impl Feedback {
    pub fn detail(&self) -> Detail {
        match self.kind {
            VertexKind::Xy | VertexKind::Xyz => Detail::Position,
            kind => Detail::Color { index: self.color_index, units: u8::from(kind != VertexKind::XyzColor) },
        }
    }

    pub fn primitive(&mut self, visible: Visible<'_>) {
        match visible {
            Visible::Point(vertex) => self.record(&[GL_POINT_TOKEN as f32], std::slice::from_ref(vertex)),
            Visible::Line { ends, stipple_restarts: true } => {
                self.record(&[GL_LINE_RESET_TOKEN as f32], ends)
            }
            Visible::Line { ends, .. } => self.record(&[GL_LINE_TOKEN as f32], ends),
            Visible::Polygon(corners) => {
                self.record(&[GL_POLYGON_TOKEN as f32, corners.len() as f32], corners)
            }
        }
    }

    fn record(&mut self, head: &[f32], vertices: &[Shaded]) {
        let color = if self.color_index { 1 } else { 4 };
        let (window, color, texture) = match self.kind {
            VertexKind::Xy => (2, 0, 0),
            VertexKind::Xyz => (3, 0, 0),
            VertexKind::XyzColor => (3, color, 0),
            VertexKind::XyzColorTexture => (3, color, 4),
            VertexKind::XyzwColorTexture => (4, color, 4),
        };
        // Each part is copied whole, and the next one covers what was not wanted of it.
        let length = head.len() + vertices.len() * (window + color + texture);
        self.records.append(length, |words| {
            let (values, mut at): (&mut [f32], _) = (bytemuck::cast_slice_mut(words), head.len());
            values.iter_mut().zip(head).take(2).for_each(|(value, head)| *value = *head);
            for vertex in vertices {
                for (part, used) in
                    [(&vertex.window, window), (&vertex.color, color), (&vertex.coordinates[0], texture)]
                {
                    values[at..][..4].copy_from_slice(part);
                    at += used;
                }
            }
        });
    }
}

impl Context {
    pub fn feedback_buffer(&mut self, size: usize, kind: VertexKind, address: usize) -> Result {
        if self.render_mode.output == Output::Feedback {
            return Err(Error::InvalidOperation("the buffer cannot change while the mode is GL_FEEDBACK"));
        }
        let mut records = Records::new(address, size)?;
        // Programs name their buffer again each frame.
        records.words = std::mem::take(&mut self.render_mode.feedback.records.words);
        self.render_mode.feedback = Feedback { records, kind, color_index: self.format.index_bits > 0 };
        Ok(())
    }

    pub fn pass_through(&mut self, marker: f32) {
        self.feed(&[GL_PASS_THROUGH_TOKEN as f32, marker], &[]);
    }

    /// Feeds back a bitmap or a pixel rectangle at the raster position, and says whether that is all it does.
    pub fn feed_pixel_operation(&mut self, token: u32) -> bool {
        if !self.is_rendering() {
            self.feed(&[token as f32], &[self.raster_vertex()]);
        }
        !self.is_rendering()
    }

    fn feed(&mut self, head: &[f32], vertices: &[Shaded]) {
        if self.render_mode.output == Output::Feedback {
            self.flush_vertices();
            self.render_mode.feedback.record(head, vertices);
        }
    }
}
