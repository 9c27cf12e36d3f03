//! Primitives to pixels: set-up, bins, tiles and the fragment stages.

mod state;
mod target;

pub use state::*;
pub use target::*;
