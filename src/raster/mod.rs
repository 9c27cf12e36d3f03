//! Primitives to pixels: set-up, bins, tiles and the fragment stages.

mod batch;
mod bins;
mod blend;
mod clear;
mod combine;
mod cover;
mod coverage;
mod depth;
mod fog;
mod index;
mod interpolate;
mod output;
mod painter;
mod pipeline;
mod program;
mod rectangle;
mod scene;
mod setup;
mod shade;
mod state;
mod stencil;
mod stipple;
mod target;
mod triangles;
mod waiting;
mod watch;

pub use painter::draw_tile;
pub use pipeline::{Kind, Layout, Pixels};
pub use program::Outputs;
pub use scene::Scene;
pub use setup::{Corner, Frame, GUARD_CENTER, GUARD_RADIUS, Origin, SUBPIXELS, depth_slope, doubled_area};
pub use shade::Scratch;
pub use state::*;
pub use target::*;
pub use triangles::Triangles;
pub use waiting::Waiting;
