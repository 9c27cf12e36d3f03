//! The OpenGL state machine, a file a topic. Each command is a method of [`Context`].

pub mod capture;
pub mod command;
mod context;
pub mod convert;
pub mod drawable;
mod enable;
mod enums;
mod error;
pub mod framebuffer;
mod get;
pub mod names;
pub mod pixels;
mod seams;
pub mod texture;
mod present;
mod value;

pub use command::Command;
pub use context::{Context, Dirty, ListMode, Shared, new_queue};
pub use convert::Params;
pub use drawable::Format;
pub use enable::Enables;
pub(crate) use enums::gl_enum;
pub use enums::{GlEnum, consts, enum_name};
pub use error::{Error, Result};
pub use value::Value;
