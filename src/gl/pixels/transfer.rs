//! `glPixelTransfer`, `glPixelMap` and `glPixelZoom`.

use crate::gl::{Context, Error, GlEnum, Params, Result, Value, consts::*, gl_enum};
use crate::image::{ClientLayout, DataType, PixelMap, TransferModes};

const MAX_PIXEL_MAP_TABLE: usize = 4096;

gl_enum!(PixelMap {
    GL_PIXEL_MAP_I_TO_I => IndexToIndex,
    GL_PIXEL_MAP_S_TO_S => StencilToStencil,
    GL_PIXEL_MAP_I_TO_R => IndexToRed,
    GL_PIXEL_MAP_I_TO_G => IndexToGreen,
    GL_PIXEL_MAP_I_TO_B => IndexToBlue,
    GL_PIXEL_MAP_I_TO_A => IndexToAlpha,
    GL_PIXEL_MAP_R_TO_R => RedToRed,
    GL_PIXEL_MAP_G_TO_G => GreenToGreen,
    GL_PIXEL_MAP_B_TO_B => BlueToBlue,
    GL_PIXEL_MAP_A_TO_A => AlphaToAlpha,
});

enum Mode<'a> {
    Flag(&'a mut bool),
    Integer(&'a mut i32),
    Float(&'a mut f32),
}

fn mode(modes: &mut TransferModes, pname: u32) -> Option<Mode<'_>> {
    Some(match pname {
        GL_MAP_COLOR => Mode::Flag(&mut modes.map_color),
        GL_MAP_STENCIL => Mode::Flag(&mut modes.map_stencil),
        GL_INDEX_SHIFT => Mode::Integer(&mut modes.index_shift),
        GL_INDEX_OFFSET => Mode::Integer(&mut modes.index_offset),
        GL_RED_SCALE => Mode::Float(&mut modes.scale[0]),
        GL_GREEN_SCALE => Mode::Float(&mut modes.scale[1]),
        GL_BLUE_SCALE => Mode::Float(&mut modes.scale[2]),
        GL_ALPHA_SCALE => Mode::Float(&mut modes.scale[3]),
        GL_DEPTH_SCALE => Mode::Float(&mut modes.depth_scale),
        GL_RED_BIAS => Mode::Float(&mut modes.bias[0]),
        GL_GREEN_BIAS => Mode::Float(&mut modes.bias[1]),
        GL_BLUE_BIAS => Mode::Float(&mut modes.bias[2]),
        GL_ALPHA_BIAS => Mode::Float(&mut modes.bias[3]),
        GL_DEPTH_BIAS => Mode::Float(&mut modes.depth_bias),
        _ => return None,
    })
}

/// Checks the size that `glPixelMap` was given, and describes its values as a row of pixels.
pub fn pixel_map_layout(size: i32, data_type: u32) -> Result<ClientLayout> {
    if !(1..=MAX_PIXEL_MAP_TABLE as i32).contains(&size) {
        return Err(Error::InvalidValue("mapsize must be from 1 to GL_MAX_PIXEL_MAP_TABLE"));
    }
    super::client_layout(GL_RED, data_type, [size, 1, 1], &crate::image::Packing::TIGHT)
}

/// What the integer forms store for a value of one.
fn unit(map: PixelMap, data_type: DataType) -> f64 {
    if map.gives_index() { 1.0 } else { data_type.normalization().0 }
}

impl Context {
    pub fn pixel_transfer(&mut self, pname: u32, param: Params) -> Result<()> {
        match mode(&mut self.pixels.transfer.modes, pname).ok_or(Error::bad_enum(pname))? {
            Mode::Flag(flag) => *flag = param.boolean(),
            Mode::Integer(value) => *value = param.int(),
            Mode::Float(value) => *value = param.float(),
        }
        Ok(())
    }

    pub fn pixel_zoom(&mut self, x: f32, y: f32) {
        self.pixels.zoom = [x, y];
    }

    pub fn pixel_map(&mut self, map: u32, layout: &ClientLayout, bytes: &[u8]) -> Result<()> {
        let (map, size) = (PixelMap::from_gl(map)?, layout.size[0]);
        if map.takes_index() && !size.is_power_of_two() {
            return Err(Error::InvalidValue("a map from indices must have a power of two as its size"));
        }
        let mut values = vec![0.0; size];
        let unit = unit(map, layout.data_type);
        layout.data_type.read(bytes, &mut values, |value| (value / unit) as f32);
        self.pixels.transfer.set_map(map, values);
        Ok(())
    }

    pub fn get_pixel_map(&self, map: PixelMap, data_type: DataType, bytes: &mut [u8]) {
        let unit = unit(map, data_type);
        data_type.write(self.pixels.transfer.map(map), bytes, |value| f64::from(value) * unit);
    }

    pub(in crate::gl) fn get_pixel_transfer(&self, pname: u32) -> Option<Value> {
        Some(match pname {
            GL_ZOOM_X => Value::from(self.pixels.zoom[0]),
            GL_ZOOM_Y => Value::from(self.pixels.zoom[1]),
            GL_MAX_PIXEL_MAP_TABLE => Value::from(MAX_PIXEL_MAP_TABLE),
            GL_PIXEL_MAP_I_TO_I_SIZE..=GL_PIXEL_MAP_A_TO_A_SIZE => {
                let map = PixelMap::from_gl(pname - GL_PIXEL_MAP_I_TO_I_SIZE + GL_PIXEL_MAP_I_TO_I).ok()?;
                Value::from(self.pixels.transfer.map(map).len())
            }
            _ => match mode(&mut { self.pixels.transfer.modes }, pname)? {
                Mode::Flag(flag) => Value::from(*flag),
                Mode::Integer(value) => Value::from(*value),
                Mode::Float(value) => Value::from(*value),
            },
        })
    }
}
