//! A software OpenGL for old programs.

pub mod api;
mod fpu;
pub mod gl;
mod host;
pub mod image;
pub mod log;
pub mod queue;
pub mod raster;
pub mod sample;
pub mod settings;
pub mod simd;
pub mod vertex;
