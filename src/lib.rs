//! A software OpenGL for old programs.

mod host;
pub mod log;
pub mod settings;
