//! Texture targets: the kinds of texture, their limits, and the names of their images.

use crate::gl::{Error, GlEnum, Result, consts::*, gl_enum};

pub const MAX_SIZE: usize = 8192;
pub const MAX_3D_SIZE: usize = 2048;

gl_enum!(pub enum Target {
    GL_TEXTURE_1D => Line,
    GL_TEXTURE_2D => Flat,
    GL_TEXTURE_RECTANGLE => Rectangle,
    GL_TEXTURE_3D => Volume,
    GL_TEXTURE_CUBE_MAP => Cube,
});

impl Target {
    /// In rising order of precedence, when several are enabled.
    pub const ALL: [Self; 5] = [Self::Line, Self::Flat, Self::Rectangle, Self::Volume, Self::Cube];

    pub fn dimensions(self) -> usize {
        match self {
            Self::Line => 1,
            Self::Volume => 3,
            _ => 2,
        }
    }

    pub fn faces(self) -> usize {
        if self == Self::Cube { 6 } else { 1 }
    }

    pub fn max_size(self) -> usize {
        if self == Self::Volume { MAX_3D_SIZE } else { MAX_SIZE }
    }

    pub fn max_level(self) -> usize {
        if self == Self::Rectangle { 0 } else { self.max_size().ilog2() as usize }
    }

    pub fn from_proxy(name: u32) -> Option<Self> {
        Some(match name {
            GL_PROXY_TEXTURE_1D => Self::Line,
            GL_PROXY_TEXTURE_2D => Self::Flat,
            GL_PROXY_TEXTURE_RECTANGLE => Self::Rectangle,
            GL_PROXY_TEXTURE_3D => Self::Volume,
            GL_PROXY_TEXTURE_CUBE_MAP => Self::Cube,
            _ => return None,
        })
    }
}

/// One image of a texture or of a proxy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageName {
    pub target: Target,
    pub face: usize,
    pub level: usize,
    pub proxy: bool,
}

impl ImageName {
    /// An image of any target, proxies included.
    pub fn any(name: u32, level: i32) -> Result<Self> {
        let (target, face, proxy) = match (name, Target::from_proxy(name)) {
            (_, Some(target)) => (target, 0, true),
            (GL_TEXTURE_CUBE_MAP_POSITIVE_X..=GL_TEXTURE_CUBE_MAP_NEGATIVE_Z, _) => {
                (Target::Cube, (name - GL_TEXTURE_CUBE_MAP_POSITIVE_X) as usize, false)
            }
            (GL_TEXTURE_CUBE_MAP, _) => return Err(Error::bad_enum(name)),
            _ => (Target::from_gl(name)?, 0, false),
        };
        match usize::try_from(level) {
            Ok(level) if level <= target.max_level() => Ok(Self { target, face, level, proxy }),
            _ => {
                Err(Error::InvalidValue("level must be from 0 to the logarithm of the target's largest size"))
            }
        }
    }

    /// An image that has texels.
    pub fn stored(name: u32, level: i32) -> Result<Self> {
        if Target::from_proxy(name).is_some() { Err(Error::bad_enum(name)) } else { Self::any(name, level) }
    }
}

/// How a command for one, two or three dimensions names its image.
#[derive(Clone, Copy, Debug)]
pub struct ImageArguments {
    pub dimensions: usize,
    pub target: u32,
    pub level: i32,
}

impl ImageArguments {
    pub fn any(self) -> Result<ImageName> {
        self.check(ImageName::any)
    }

    pub fn stored(self) -> Result<ImageName> {
        self.check(ImageName::stored)
    }

    fn check(self, name: fn(u32, i32) -> Result<ImageName>) -> Result<ImageName> {
        if name(self.target, 0)?.target.dimensions() != self.dimensions {
            return Err(Error::bad_enum(self.target));
        }
        name(self.target, self.level)
    }
}
