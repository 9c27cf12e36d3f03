//! What a texture look-up depends on, apart from its coordinates.

use super::Compare;

/// How coordinates address a texture. One of a single row uses `Line`; `Rectangle` counts in texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Line,
    Flat,
    Rectangle,
    Volume,
    Cube,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    Repeat,
    MirroredRepeat,
    Clamp,
    ClampToEdge,
    ClampToBorder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::Zeroable)]
#[repr(u8)]
pub enum Filter {
    Nearest,
    Linear,
}

/// The colour components that a depth texture's result goes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DepthMode {
    Luminance,
    Intensity,
    Alpha,
}

/// What the texels mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Color,
    Srgb,
    /// 24-bit depths. With `compare`, each gives 1 where `r compare depth` holds, else 0.
    Depth {
        mode: DepthMode,
        compare: Option<Compare>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parameters {
    pub shape: Shape,
    pub content: Content,
    pub wrap: [Wrap; 3],
    pub magnify: Filter,
    pub minify: Filter,
    /// The filter between levels, if there are mipmaps.
    pub mipmap: Option<Filter>,
    /// The border colour in the texels' own form: expanded by base format, or a depth.
    pub border_texel: u32,
    /// The images have a border of one texel on each axis that the shape has.
    pub has_border: bool,
    pub min_lod: f32,
    pub max_lod: f32,
    pub lod_bias: f32,
    /// 1 to [`MAX_ANISOTROPY`].
    pub max_anisotropy: f32,
}

pub const MAX_ANISOTROPY: f32 = 16.0;
/// The sum of the biases is kept within this magnitude.
pub const MAX_LOD_BIAS: f32 = 16.0;

impl Shape {
    /// The axes along which an image of this shape extends.
    #[inline]
    pub fn axes(self) -> usize {
        match self {
            Self::Line => 1,
            Self::Flat | Self::Rectangle | Self::Cube => 2,
            Self::Volume => 3,
        }
    }
}
