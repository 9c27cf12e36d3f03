//! Surfaces and pixel formats.

mod plane;
mod rect;
mod texels;
pub mod tile;

use std::collections::TryReserveError;

pub use plane::{Band, Linear, MAX_PLANE_SIZE, Plane, Resolve, RowLayout, Store, Value};
pub use rect::Rect;
pub use texels::{Region, Texels};

/// An allocation whose size the caller chose has failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfMemory;

impl From<TryReserveError> for OutOfMemory {
    fn from(_: TryReserveError) -> Self {
        Self
    }
}
