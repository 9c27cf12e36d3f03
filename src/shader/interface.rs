//! The names of what a shader reads and writes.

use crate::sample::Shape;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Vertex,
    Fragment,
}

/// A vector that enters or leaves a stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Slot {
    /// Object coordinates into the vertex stage, clip coordinates out of it, and window coordinates
    /// with 1/w into the fragment stage.
    Position,
    Normal,
    /// Out of the fragment stage, the colour for every draw buffer.
    Color,
    SecondaryColor,
    BackColor,
    BackSecondaryColor,
    Fog,
    Texture(u8),
    Generic(u8),
    /// All the declared varyings that the fragment stage reads, as one long vector.
    Varying,
    PointSize,
    ClipVertex,
    PointCoordinate,
    /// A mask of the fragments that face the front.
    FrontFacing,
    /// A mask of the lanes whose results count. Loops do not wait for the others.
    Live,
    /// The colour for one draw buffer.
    Data(u8),
    Depth,
    /// A mask of the discarded fragments.
    Discard,
}

/// One component of a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Port {
    pub slot: Slot,
    pub component: u32,
}

impl Slot {
    pub const fn port(self, component: usize) -> Port {
        Port { slot: self, component: component as u32 }
    }

    pub fn ports(self) -> [Port; 4] {
        [0, 1, 2, 3].map(|component| self.port(component))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SamplerKind {
    pub target: Shape,
    pub shadow: bool,
}

/// A texture that a program looks into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SamplerUse {
    /// For an ARB program the image unit; for GLSL, the uniform component that holds the unit.
    pub index: usize,
    pub kind: SamplerKind,
}
