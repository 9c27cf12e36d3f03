//! Surfaces and pixel formats.

pub mod accumulate;
mod ahead;
mod format;
mod mipmap;
mod pack;
mod packing;
mod plane;
mod reader;
mod rect;
mod s3tc;
mod swizzle;
mod texels;
pub mod tile;
mod transfer;
mod unpack;

use std::collections::TryReserveError;

pub use ahead::{Ahead, Rows};
pub use format::{DataType, Format, from_argb, saturate, to_argb};
pub use mipmap::{Average, SRGB_TO_LINEAR, linear_to_srgb, minify};
pub use packing::{ClientLayout, Packing};
pub use plane::{Band, Linear, MAX_PLANE_SIZE, Plane, Resolve, RowLayout, Store, Value};
pub use reader::Reader;
pub use rect::Rect;
pub use s3tc::{BLOCK_SIDE, S3tc};
pub use texels::{Region, Texels};
pub use transfer::{PixelMap, Transfer, TransferModes};
pub use unpack::Source;

/// The precision of depth texels.
pub const DEPTH_BITS: u32 = 24;
pub const DEPTH_MAX: u32 = (1 << DEPTH_BITS) - 1;

/// Pixels that the general conversions handle in one go, on the stack.
const CHUNK: usize = 64;

/// An allocation whose size the caller chose has failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfMemory;

impl From<TryReserveError> for OutOfMemory {
    fn from(_: TryReserveError) -> Self {
        Self
    }
}

/// `length` zeros, which the system provides as they are touched.
pub fn zeroed<T: bytemuck::Zeroable>(length: usize) -> Result<Vec<T>, OutOfMemory> {
    bytemuck::allocation::try_zeroed_vec(length).map_err(|()| OutOfMemory)
}

/// Makes room in a list that the pipeline fills. If there is none, it unwinds with [`OutOfMemory`] as
/// the payload, so that the inner loops need not carry a result; the queue catches that.
#[inline(always)]
pub fn make_room<T>(list: &mut Vec<T>, additional: usize) {
    if list.try_reserve(additional).is_err() {
        std::panic::resume_unwind(Box::new(OutOfMemory));
    }
}

/// Like `Vec::resize`, through [`make_room`].
#[inline]
pub fn lengthen<T: Clone>(list: &mut Vec<T>, length: usize, value: T) {
    make_room(list, length.saturating_sub(list.len()));
    list.resize(length, value);
}

/// An empty list in the memory of `list`, for values that differ only in what they borrow.
pub fn recycled<T, U>(mut list: Vec<T>) -> Vec<U> {
    list.clear();
    list.into_iter().filter_map(|_| None).collect()
}
