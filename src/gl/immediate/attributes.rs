//! The commands that set current attributes, their queries, and `GL_CURRENT_BIT`.

use super::material;
use crate::gl::consts::*;
use crate::gl::raster_position::RasterPosition;
use crate::gl::{Context, Error, Result, Value};
use crate::raster::TEXTURE_UNITS;
use crate::vertex::{Attribute, AttributeSet, Current, GENERIC_ATTRIBUTES};

/// The coordinates that `target` names, where `first` names those of unit 0.
#[inline]
pub fn texture_attribute(target: u32, first: u32) -> Result<Attribute> {
    match target.wrapping_sub(first) as usize {
        unit @ ..TEXTURE_UNITS => Ok(Attribute::texture(unit)),
        _ => Err(Error::bad_enum(target)),
    }
}

#[inline]
pub fn generic_attribute(index: u32) -> Result<Attribute> {
    match index as usize {
        index @ ..GENERIC_ATTRIBUTES => Ok(Attribute::generic(index)),
        _ => Err(Error::InvalidValue("index must be below GL_MAX_VERTEX_ATTRIBS")),
    }
}

/// What `GL_CURRENT_BIT` saves.
#[derive(Clone)]
pub struct CurrentGroup {
    values: Current,
    raster: RasterPosition,
}

impl Context {
    #[inline]
    pub fn normal(&mut self, normal: [f32; 4]) {
        self.set_attribute(Attribute::NORMAL, normal);
    }

    #[inline]
    pub fn color(&mut self, color: [f32; 4]) {
        self.set_attribute(Attribute::COLOR, color);
    }

    #[inline]
    pub fn secondary_color(&mut self, color: [f32; 4]) {
        self.set_attribute(Attribute::SECONDARY_COLOR, color);
    }

    #[inline]
    pub fn fog_coord(&mut self, coordinate: f32) {
        self.set_attribute(Attribute::FOG, [coordinate, 0.0, 0.0, 1.0]);
    }

    #[inline]
    pub fn index(&mut self, index: f32) {
        self.set_attribute(Attribute::INDEX, [index, 0.0, 0.0, 1.0]);
    }

    #[inline]
    pub fn edge_flag(&mut self, boundary: bool) {
        self.set_attribute(Attribute::EDGE_FLAG, [f32::from(boundary), 0.0, 0.0, 1.0]);
    }

    #[inline]
    pub fn tex_coord(&mut self, coordinates: [f32; 4]) {
        self.set_attribute(Attribute::texture(0), coordinates);
    }

    #[inline]
    pub fn multi_tex_coord(&mut self, target: u32, coordinates: [f32; 4]) -> Result {
        texture_attribute(target, GL_TEXTURE0).map(|attribute| self.set_attribute(attribute, coordinates))
    }

    #[inline]
    pub fn multi_tex_coord_sgis(&mut self, target: u32, coordinates: [f32; 4]) -> Result {
        texture_attribute(target, GL_TEXTURE0_SGIS)
            .map(|attribute| self.set_attribute(attribute, coordinates))
    }

    #[inline]
    pub fn vertex_attrib(&mut self, index: u32, value: [f32; 4]) -> Result {
        generic_attribute(index).map(|attribute| self.specify(attribute, value))
    }

    pub fn save_current(&self) -> CurrentGroup {
        CurrentGroup { values: self.immediate.current, raster: self.raster }
    }

    pub fn restore_current(&mut self, saved: &CurrentGroup) {
        let all_but_position = (1 << Attribute::COUNT) - 2;
        self.restore_attributes(AttributeSet(all_but_position & !material::ALL.0), &saved.values);
        self.raster = saved.raster;
    }

    pub fn get_current(&self, pname: u32) -> Option<Value> {
        Some(match pname {
            GL_CURRENT_COLOR => Value::color(&self.current(Attribute::COLOR)),
            GL_CURRENT_SECONDARY_COLOR => Value::color(&self.current(Attribute::SECONDARY_COLOR)),
            GL_CURRENT_NORMAL => Value::color(&self.current(Attribute::NORMAL)[..3]),
            GL_CURRENT_INDEX => self.current(Attribute::INDEX)[0].into(),
            GL_CURRENT_FOG_COORD => self.current(Attribute::FOG)[0].into(),
            GL_CURRENT_TEXTURE_COORDS => self.current(Attribute::texture(self.active_texture)).into(),
            GL_EDGE_FLAG => (self.current(Attribute::EDGE_FLAG)[0] != 0.0).into(),
            _ => return None,
        })
    }
}
