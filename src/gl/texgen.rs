//! The generation of texture coordinates, and what each unit does to them on their way.

use super::{Context, Dirty, Error, GlEnum, Params, Result, Value, consts::*, gl_enum};
use crate::raster::TEXTURE_UNITS;
use crate::vertex::{Coordinates, Generate};
use glam::{Mat4, Vec4};
use std::{array, sync::Arc};

gl_enum!(pub enum Coordinate { GL_S => S, GL_T => T, GL_R => R, GL_Q => Q });

gl_enum!(pub enum Parameter {
    GL_TEXTURE_GEN_MODE => Mode,
    GL_OBJECT_PLANE => ObjectPlane,
    GL_EYE_PLANE => EyePlane,
});

gl_enum!(enum Mode {
    GL_OBJECT_LINEAR => ObjectLinear,
    GL_EYE_LINEAR => EyeLinear,
    GL_SPHERE_MAP => SphereMap,
    GL_REFLECTION_MAP => ReflectionMap,
    GL_NORMAL_MAP => NormalMap,
});

impl Mode {
    fn generates(self, coordinate: Coordinate) -> bool {
        match self {
            Mode::ObjectLinear | Mode::EyeLinear => true,
            Mode::SphereMap => matches!(coordinate, Coordinate::S | Coordinate::T),
            Mode::ReflectionMap | Mode::NormalMap => coordinate != Coordinate::Q,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Generator {
    mode: Mode,
    pub object_plane: Vec4,
    pub eye_plane: Vec4,
}

impl Generator {
    fn rule(&self) -> Generate {
        match self.mode {
            Mode::ObjectLinear => Generate::ObjectLinear(self.object_plane),
            Mode::EyeLinear => Generate::EyeLinear(self.eye_plane),
            Mode::SphereMap => Generate::SphereMap,
            Mode::ReflectionMap => Generate::ReflectionMap,
            Mode::NormalMap => Generate::NormalMap,
        }
    }
}

/// For each unit, the generators of s, t, r and q.
#[derive(Clone, Copy, PartialEq)]
pub struct TexGen(pub [[Generator; 4]; TEXTURE_UNITS]);

/// For each unit, whether s, t, r and q are generated.
pub type Generated = [[bool; 4]; TEXTURE_UNITS];

impl Default for TexGen {
    fn default() -> TexGen {
        let generator = |plane| Generator { mode: Mode::EyeLinear, object_plane: plane, eye_plane: plane };
        TexGen([[Vec4::X, Vec4::Y, Vec4::ZERO, Vec4::ZERO].map(generator); TEXTURE_UNITS])
    }
}

/// The coordinate that a name such as `GL_TEXTURE_GEN_S` switches.
fn switched_coordinate(name: u32) -> Option<usize> {
    (GL_TEXTURE_GEN_S..=GL_TEXTURE_GEN_Q).contains(&name).then(|| (name - GL_TEXTURE_GEN_S) as usize)
}

impl Context {
    pub fn tex_gen(&mut self, coordinate: Coordinate, pname: Parameter, params: Params) -> Result {
        let unit = self.fixed_function_unit()?;
        let mut generator = self.texgen.0[unit][coordinate as usize];
        match pname {
            Parameter::Mode => generator.mode = params.enumerant()?,
            Parameter::ObjectPlane => generator.object_plane = params.floats::<4>()?.into(),
            Parameter::EyePlane => {
                generator.eye_plane = self.eye_plane(Vec4::from(params.floats::<4>()?).as_dvec4()).as_vec4();
            }
        }
        if !generator.mode.generates(coordinate) {
            return Err(Error::bad_enum(generator.mode.to_gl()));
        }
        self.set(Dirty::TEXGEN, |gl| &mut gl.texgen.0[unit][coordinate as usize], generator);
        Ok(())
    }

    pub fn get_tex_gen(&mut self, coordinate: Coordinate, pname: Parameter) -> Result<Value> {
        let generator = &self.texgen.0[self.fixed_function_unit()?][coordinate as usize];
        Ok(match pname {
            Parameter::Mode => Value::enumerant(generator.mode),
            Parameter::ObjectPlane => generator.object_plane.to_array().into(),
            Parameter::EyePlane => generator.eye_plane.to_array().into(),
        })
    }

    pub(super) fn texgen_switch(&self, name: u32) -> Option<bool> {
        switched_coordinate(name).map(|coordinate| self.generated[self.active_texture][coordinate])
    }

    pub(super) fn set_texgen_switch(&mut self, name: u32, on: bool) -> Option<()> {
        let (unit, coordinate) = (self.active_texture, switched_coordinate(name)?);
        self.set(Dirty::TEXGEN, |gl| &mut gl.generated[unit][coordinate], on);
        Some(())
    }

    pub(super) fn derive_coordinates(&mut self) {
        for (unit, derived) in self.queue.vertex_state_mut().coordinates.iter_mut().enumerate() {
            let (generated, matrix) = (self.generated[unit], &self.matrices.texture[unit].top);
            let is_identity = *matrix == Mat4::IDENTITY;
            if is_identity && generated == [false; 4] {
                *derived = None;
                continue;
            }
            let generate = array::from_fn(|at| generated[at].then(|| self.texgen.0[unit][at].rule()));
            let coordinates = Coordinates { generate, matrix: (!is_identity).then_some(*matrix) };
            if derived.as_deref() != Some(&coordinates) {
                *derived = Some(Arc::new(coordinates));
            }
        }
    }
}
