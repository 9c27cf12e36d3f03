//! What a draw consists of: attributes, the memory that they come from, and runs of primitives.

use glam::Vec3;

use crate::raster::TEXTURE_UNITS;

/// A slot for one value of a vertex.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attribute(pub u8);

/// A material value. Shininess uses one component; the indexes use three.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Material {
    Ambient,
    Diffuse,
    Specular,
    Emission,
    Shininess,
    Indexes,
}

pub const GENERIC_ATTRIBUTES: usize = crate::shader::limits::ATTRIBUTES;

impl Attribute {
    pub const POSITION: Self = Self(0);
    pub const NORMAL: Self = Self(1);
    pub const COLOR: Self = Self(2);
    pub const SECONDARY_COLOR: Self = Self(3);
    pub const FOG: Self = Self(4);
    pub const INDEX: Self = Self(5);
    /// The first component is 0 where the edge that starts here is no boundary.
    pub const EDGE_FLAG: Self = Self(6);
    pub const COUNT: usize = 26 + GENERIC_ATTRIBUTES;

    pub const fn texture(unit: usize) -> Self {
        Self(7 + unit as u8)
    }

    pub const fn material(value: Material, back: bool) -> Self {
        Self(7 + TEXTURE_UNITS as u8 + 2 * value as u8 + back as u8)
    }

    /// Generic attribute 0 is the position.
    pub const fn generic(index: usize) -> Self {
        if index == 0 { Self::POSITION } else { Self(26 + index as u8) }
    }

    #[inline]
    pub const fn slot(self) -> usize {
        self.0 as usize
    }
}

/// The value of every attribute.
pub type Current = [[f32; 4]; Attribute::COUNT];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    F32,
    F64,
}

impl Scalar {
    pub const fn bytes(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::F64 => 8,
        }
    }
}

/// An array of one attribute. An element that `bytes` does not hold whole reads as zeros.
#[derive(Clone, Copy, Debug)]
pub struct Stream<'a> {
    pub attribute: Attribute,
    /// Starts at element 0, with any alignment.
    pub bytes: &'a [u8],
    pub stride: usize,
    pub scalar: Scalar,
    /// Components in an element, 1 to 4; the others are those of (0, 0, 0, 1).
    pub size: u8,
    /// Integers are mapped to 0..1 or -1..1, as for colours and normals.
    pub normalized: bool,
}

impl<'a> Stream<'a> {
    /// The same position for every element.
    pub fn of_one_position(position: &'a [f32; 4]) -> Self {
        let bytes = bytemuck::cast_slice(position);
        Self {
            attribute: Attribute::POSITION,
            bytes,
            stride: 0,
            scalar: Scalar::F32,
            size: 4,
            normalized: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Points,
    Lines,
    LineLoop,
    LineStrip,
    Triangles,
    TriangleStrip,
    TriangleFan,
    Quads,
    QuadStrip,
    Polygon,
}

/// One `glBegin`/`glEnd` pair's worth of consecutive vertices, or of consecutive indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    pub mode: Mode,
    pub first: u32,
    pub count: u32,
    /// Carries on from the last draw: a line strip's stipple does not restart, and a polygon's first
    /// edge is no boundary.
    pub continued: bool,
    /// Goes on in the next draw: a polygon's closing edge is no boundary.
    pub unfinished: bool,
}

/// Indices, with any alignment. A run that reaches past their end is cut short.
#[derive(Clone, Copy, Debug)]
pub enum Indices<'a> {
    U8(&'a [u8]),
    U16(&'a [[u8; 2]]),
    U32(&'a [[u8; 4]]),
}

impl Indices<'_> {
    /// The elements that a run uses, in order. It must lie within the indices.
    pub fn elements(indices: Option<Self>, run: &Run) -> impl Iterator<Item = usize> {
        (run.first as usize..run.first as usize + run.count as usize).map(move |place| match indices {
            None => place,
            Some(Self::U8(all)) => all[place].into(),
            Some(Self::U16(all)) => u16::from_ne_bytes(all[place]).into(),
            Some(Self::U32(all)) => u32::from_ne_bytes(all[place]) as usize,
        })
    }
}

/// A draw of any size. All that it borrows has been copied when the call returns, and only the
/// elements between the lowest and the highest index are read.
#[derive(Clone, Copy, Debug)]
pub struct Draw<'a> {
    pub streams: &'a [Stream<'a>],
    /// For the attributes that have no stream.
    pub current: &'a Current,
    pub indices: Option<Indices<'a>>,
    pub runs: &'a [Run],
    /// The low and high corners of a box around all positions, which have w = 1. An unseen draw
    /// then costs nothing.
    pub bounds: Option<[Vec3; 2]>,
}
