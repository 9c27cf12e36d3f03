//! Vertices to primitives: fetch, transform, light, clip and assemble; selection and feedback.
//!
//! The caller's thread only cuts a draw into pieces and copies their vertices ([`Recording`]).
//! Any thread then turns a piece into primitives ([`rasterize`]).

mod assemble;
mod clip;
mod emit;
mod feedback;
mod fetch;
mod input;
mod light;
mod needs;
mod position;
mod primitives;
mod program;
mod record;
mod state;
mod texgen;
mod triangles;
mod varyings;

pub use emit::{Destination, rasterize};
pub use feedback::{Detail, Reported, Shaded, Visible, feedback};
pub use fetch::{Component, padded};
pub use input::*;
pub use light::Lamp;
pub use needs::Needs;
pub use position::{Work, is_unseen};
pub use program::Shading;
pub use record::{Cursor, Job, Piece, Recording};
pub use state::*;
