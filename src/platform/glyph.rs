//! The characters of a window system's fonts as display lists.

use crate::gl::consts::GL_COMPILE;
use crate::gl::{Command, Context, Result};
use crate::image::{ClientLayout, DataType, Format, Packing};

/// A `glBitmap` that no unpack state affects. Its rows go from the bottom, each of whole bytes, with
/// the leftmost pixel in the high bit. `None` if the size cannot be addressed.
pub fn bitmap(
    [width, height]: [usize; 2],
    origin: [f32; 2],
    advance: [f32; 2],
    bits: Vec<u8>,
) -> Option<Command> {
    let layout =
        ClientLayout::new(Format::ColorIndex, DataType::Bitmap, [width, height, 1], &Packing::TIGHT)?;
    Some(Command::owned("glBitmap", move |gl| gl.bitmap(origin, advance, &layout, Some(&bits))))
}

pub fn define_list(gl: &mut Context, name: u32, commands: impl IntoIterator<Item = Command>) -> Result {
    gl.outside_begin()?;
    gl.new_list(name, GL_COMPILE)?;
    commands.into_iter().for_each(|command| gl.record(command));
    gl.end_list()
}
