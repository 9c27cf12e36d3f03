//! Internal formats: what a texture image or a renderbuffer keeps of the pixels that it is given.

use crate::gl::consts::*;
use crate::image::{DEPTH_BITS, S3tc};

/// The base internal formats (table 3.15).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Alpha,
    Luminance,
    LuminanceAlpha,
    Intensity,
    Rgb,
    Rgba,
    Depth,
    DepthStencil,
    /// Only renderbuffers have it.
    Stencil,
    /// Indices into a palette, whose format then counts.
    Index,
}

const ALPHA: u32 = 0xff00_0000;

impl Base {
    pub fn has_depth(self) -> bool {
        matches!(self, Self::Depth | Self::DepthStencil)
    }

    pub fn has_stencil(self) -> bool {
        matches!(self, Self::Stencil | Self::DepthStencil)
    }

    /// Whether texels are colours, as opposed to depths or indices.
    pub fn is_components(self) -> bool {
        !self.has_depth() && !matches!(self, Self::Stencil | Self::Index)
    }

    pub fn has_color(self) -> bool {
        self != Self::Alpha
    }

    pub fn has_alpha(self) -> bool {
        matches!(self, Self::Alpha | Self::LuminanceAlpha | Self::Intensity | Self::Rgba)
    }

    /// Turns colours into what sampling gives: the components that the format keeps, spread as in table 3.20.
    #[inline(always)]
    pub fn keep(self, texels: &mut [u32]) {
        let red = |texel: u32| texel >> 16 & 0xff;
        match self {
            Self::Alpha => texels.iter_mut().for_each(|t| *t &= ALPHA),
            Self::Luminance => texels.iter_mut().for_each(|t| *t = (red(*t) * 0x01_0101) | ALPHA),
            Self::LuminanceAlpha => texels.iter_mut().for_each(|t| *t = (red(*t) * 0x01_0101) | *t & ALPHA),
            Self::Intensity => texels.iter_mut().for_each(|t| *t = red(*t) * 0x0101_0101),
            Self::Rgb => texels.iter_mut().for_each(|t| *t |= ALPHA),
            Self::Rgba | Self::Depth | Self::DepthStencil | Self::Stencil | Self::Index => {}
        }
    }

    /// Turns texels into what a query returns (table 6.1), for a client format that is luminance or not.
    pub fn reveal(self, as_luminance: bool, texels: &mut [u32]) {
        let red_only =
            as_luminance || matches!(self, Self::Luminance | Self::LuminanceAlpha | Self::Intensity);
        let opaque = if self == Self::Intensity { ALPHA } else { 0 };
        if red_only {
            texels.iter_mut().for_each(|texel| *texel = *texel & 0xffff_0000 | opaque);
        }
    }
}

/// A component whose size can be queried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Component {
    Color,
    Alpha,
    Luminance,
    Intensity,
    Depth,
    Stencil,
    Index,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InternalFormat {
    /// What a query reports.
    pub name: u32,
    pub base: Base,
    pub compression: Option<S3tc>,
    pub srgb: bool,
}

/// What `GL_COMPRESSED_TEXTURE_FORMATS` lists; sRGB and one-bit alpha are not for general use.
pub const COMPRESSED_FORMATS: [u32; 3] =
    [GL_COMPRESSED_RGB_S3TC_DXT1_EXT, GL_COMPRESSED_RGBA_S3TC_DXT3_EXT, GL_COMPRESSED_RGBA_S3TC_DXT5_EXT];

impl InternalFormat {
    /// That of an image that was never specified.
    pub const INITIAL: Self = Self { name: 1, base: Base::Luminance, compression: None, srgb: false };
    pub const RGBA: Self = Self { name: GL_RGBA, base: Base::Rgba, ..Self::INITIAL };

    pub fn new(name: u32) -> Option<Self> {
        let srgb = (GL_SRGB..=GL_COMPRESSED_SRGB_ALPHA_S3TC_DXT5_EXT).contains(&name);
        // A generic compressed format may be stored as its base format, which is faster and loses nothing.
        let name = match name {
            GL_COMPRESSED_ALPHA => GL_ALPHA,
            GL_COMPRESSED_LUMINANCE | GL_COMPRESSED_SLUMINANCE => GL_LUMINANCE,
            GL_COMPRESSED_LUMINANCE_ALPHA | GL_COMPRESSED_SLUMINANCE_ALPHA => GL_LUMINANCE_ALPHA,
            GL_COMPRESSED_INTENSITY => GL_INTENSITY,
            GL_COMPRESSED_RGB | GL_COMPRESSED_SRGB => GL_RGB,
            GL_COMPRESSED_RGBA | GL_COMPRESSED_SRGB_ALPHA => GL_RGBA,
            name => name,
        };
        let compression = match name {
            GL_COMPRESSED_RGB_S3TC_DXT1_EXT | GL_COMPRESSED_SRGB_S3TC_DXT1_EXT => Some(S3tc::Dxt1Opaque),
            GL_COMPRESSED_RGBA_S3TC_DXT1_EXT | GL_COMPRESSED_SRGB_ALPHA_S3TC_DXT1_EXT => Some(S3tc::Dxt1),
            GL_COMPRESSED_RGBA_S3TC_DXT3_EXT | GL_COMPRESSED_SRGB_ALPHA_S3TC_DXT3_EXT => Some(S3tc::Dxt3),
            GL_COMPRESSED_RGBA_S3TC_DXT5_EXT | GL_COMPRESSED_SRGB_ALPHA_S3TC_DXT5_EXT => Some(S3tc::Dxt5),
            _ => None,
        };
        let base = match name {
            GL_ALPHA | GL_ALPHA4..=GL_ALPHA16 => Base::Alpha,
            1 | GL_LUMINANCE | GL_LUMINANCE4..=GL_LUMINANCE16 | GL_SLUMINANCE | GL_SLUMINANCE8 => {
                Base::Luminance
            }
            2 | GL_LUMINANCE_ALPHA | GL_LUMINANCE4_ALPHA4..=GL_LUMINANCE16_ALPHA16 => Base::LuminanceAlpha,
            GL_SLUMINANCE_ALPHA | GL_SLUMINANCE8_ALPHA8 => Base::LuminanceAlpha,
            GL_INTENSITY..=GL_INTENSITY16 => Base::Intensity,
            3 | GL_RGB | GL_R3_G3_B2 | GL_RGB4..=GL_RGB16 | GL_SRGB | GL_SRGB8 => Base::Rgb,
            4 | GL_RGBA | GL_RGBA2..=GL_RGBA16 | GL_SRGB_ALPHA | GL_SRGB8_ALPHA8 => Base::Rgba,
            GL_DEPTH_COMPONENT | GL_DEPTH_COMPONENT16..=GL_DEPTH_COMPONENT32 => Base::Depth,
            GL_DEPTH_STENCIL | GL_DEPTH24_STENCIL8 => Base::DepthStencil,
            GL_COLOR_INDEX1_EXT..=GL_COLOR_INDEX16_EXT => Base::Index,
            _ if compression? == S3tc::Dxt1Opaque => Base::Rgb,
            _ => Base::Rgba,
        };
        Some(Self { name, base, compression, srgb })
    }

    pub fn for_renderbuffer(name: u32) -> Option<Self> {
        match name {
            GL_STENCIL_INDEX | GL_STENCIL_INDEX1..=GL_STENCIL_INDEX16 => {
                Some(Self { name, base: Base::Stencil, ..Self::INITIAL })
            }
            1..=4 => None,
            _ => Self::new(name).filter(|format| format.name == name && format.is_renderable()),
        }
    }

    pub fn is_renderable(self) -> bool {
        self.compression.is_none() && self.base != Base::Index
    }

    /// The bits that are stored of a component.
    pub fn bits(self, component: Component) -> u32 {
        match (component, self.base) {
            (Component::Depth, Base::Depth | Base::DepthStencil) => DEPTH_BITS,
            (Component::Color, _) if self.compression.is_some() => 5,
            (Component::Alpha, _) if self.compression == Some(S3tc::Dxt1) => 1,
            (Component::Alpha, _) if self.compression == Some(S3tc::Dxt3) => 4,
            (Component::Color, Base::Rgb | Base::Rgba)
            | (Component::Alpha, Base::Alpha | Base::LuminanceAlpha | Base::Rgba)
            | (Component::Luminance, Base::Luminance | Base::LuminanceAlpha)
            | (Component::Intensity, Base::Intensity)
            | (Component::Stencil, Base::DepthStencil | Base::Stencil)
            | (Component::Index, Base::Index) => 8,
            _ => 0,
        }
    }

    /// The bits of red, green, blue and alpha that a framebuffer has with an image of this format.
    pub fn color_bits(self) -> [u8; 4] {
        let color = self.bits(Component::Color) as u8;
        let red = color + (self.bits(Component::Luminance) + self.bits(Component::Intensity)) as u8;
        [red, color, color, self.bits(Component::Alpha) as u8]
    }

    /// Whether two images may be levels of one texture. `3` and `GL_RGB8` store the same, and
    /// programs mix them.
    pub fn matches(self, other: Self) -> bool {
        (self.base, self.compression, self.srgb) == (other.base, other.compression, other.srgb)
    }
}
