//! The OpenGL state machine, a file a topic. Each command is a method of [`Context`].

pub mod arrays;
pub mod buffer;
pub mod capture;
mod client_memory;
pub mod command;
mod context;
pub mod convert;
pub mod drawable;
mod enable;
mod enums;
mod error;
pub mod evaluator;
pub mod framebuffer;
mod get;
pub mod immediate;
pub mod list;
pub mod names;
mod occlusion;
mod raster_position;
pub mod render_mode;
pub mod pixels;
mod seams;
pub mod texture;
mod present;
mod value;

pub use client_memory::ClientMemory;
pub use command::Command;
pub use context::{Context, Dirty, ListMode, Shared, new_queue};
pub use convert::Params;
pub use drawable::Format;
pub use enable::Enables;
pub(crate) use enums::gl_enum;
pub use enums::{GlEnum, consts, enum_name};
pub use error::{Error, Result};
pub use value::Value;
