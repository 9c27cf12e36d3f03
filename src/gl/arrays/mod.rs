//! Vertex arrays: where each attribute comes from, and the objects that hold such a description.

mod draw;
mod interleaved;
mod queries;

use std::sync::Arc;

pub use draw::{IndexType, Vertices};

use crate::gl::buffer::Buffer;
use crate::gl::consts::*;
use crate::gl::debug::ObjectKind;
use crate::gl::immediate::{generic_attribute, texture_attribute};
use crate::gl::names::NameTable;
use crate::gl::{Context, Error, GlEnum, Result, gl_enum};
use crate::vertex::{Attribute, AttributeSet, Scalar};

gl_enum!(Scalar {
    GL_BYTE => I8,
    GL_UNSIGNED_BYTE => U8,
    GL_SHORT => I16,
    GL_UNSIGNED_SHORT => U16,
    GL_INT => I32,
    GL_UNSIGNED_INT => U32,
    GL_FLOAT => F32,
    GL_DOUBLE => F64,
});

/// Generic array 0 gives positions, but is not the vertex array. It borrows a material's slot, which has no array.
const GENERIC_POSITION: Attribute = Attribute(Attribute::generic(1).0 - 1);

fn generic_array(index: u32) -> Result<Attribute> {
    generic_attribute(index).map(|attribute| if index == 0 { GENERIC_POSITION } else { attribute })
}

/// The sizes and types that an array may have, and whether its integers are normalised.
fn allowed(attribute: Attribute) -> (std::ops::RangeInclusive<i32>, &'static [Scalar], bool) {
    use Scalar::*;
    const ANY: &[Scalar] = &[F32, U8, I8, I16, U16, I32, U32, F64];
    match attribute {
        Attribute::POSITION => (2..=4, &[F32, I16, I32, F64], false),
        Attribute::NORMAL => (3..=3, &[F32, I8, I16, I32, F64], true),
        Attribute::COLOR => (3..=4, ANY, true),
        // OpenGL 1.4 allows only 3, but drivers have always taken 4 too.
        Attribute::SECONDARY_COLOR => (3..=4, ANY, true),
        Attribute::FOG => (1..=1, &[F32, F64], false),
        Attribute::INDEX => (1..=1, &[F32, U8, I16, I32, F64], false),
        Attribute::EDGE_FLAG => (1..=1, &[U8], false),
        _ if attribute.0 < GENERIC_POSITION.0 => (1..=4, &[F32, I16, I32, F64], false),
        _ => (1..=4, ANY, false),
    }
}

#[derive(Clone)]
struct Array {
    size: u8,
    scalar: Scalar,
    normalized: bool,
    /// As it was given: 0 where the elements are packed.
    stride: usize,
    /// An address, or an offset into the buffer.
    pointer: usize,
    buffer: Option<Arc<Buffer>>,
    /// The buffer was deleted, which leaves an offset that must not be taken for an address.
    orphaned: bool,
}

/// The state of a vertex array object.
#[derive(Clone)]
pub struct VertexArray {
    arrays: [Array; Attribute::COUNT],
    enabled: AttributeSet,
    pub element_buffer: Option<Arc<Buffer>>,
}

impl Default for VertexArray {
    fn default() -> Self {
        let array = |slot| {
            let attribute = Attribute(slot as u8);
            let (sizes, scalars, normalized) = allowed(attribute);
            let size = if attribute == Attribute::SECONDARY_COLOR { 3 } else { *sizes.end() as u8 };
            Array {
                size,
                scalar: scalars[0],
                normalized,
                stride: 0,
                pointer: 0,
                buffer: None,
                orphaned: false,
            }
        };
        Self { arrays: std::array::from_fn(array), enabled: AttributeSet::default(), element_buffer: None }
    }
}

/// What `GL_CLIENT_VERTEX_ARRAY_BIT` saves.
#[derive(Clone, Default)]
pub struct Arrays {
    pub bound: Box<VertexArray>,
    bound_name: u32,
    pub array_buffer: Option<Arc<Buffer>>,
    pub client_active_texture: usize,
    /// The first element and the count given to `glLockArraysEXT`.
    locked: [i32; 2],
}

/// The vertex array objects, with 0 for the default one. The entry of the bound one is a placeholder.
pub type VertexArrayObjects = NameTable<Box<VertexArray>>;

impl Arrays {
    /// Unbinds a buffer that has been deleted.
    pub fn forget(&mut self, deleted: &Arc<Buffer>) {
        let unbind = |binding: &mut Option<Arc<Buffer>>| {
            binding.take_if(|bound| Arc::ptr_eq(bound, deleted)).is_some()
        };
        unbind(&mut self.array_buffer);
        unbind(&mut self.bound.element_buffer);
        self.bound.arrays.iter_mut().for_each(|array| array.orphaned |= unbind(&mut array.buffer));
    }

    fn texture(&self) -> Attribute {
        Attribute::texture(self.client_active_texture)
    }

    fn named(&self, name: u32) -> Option<Attribute> {
        Some(match name {
            GL_VERTEX_ARRAY => Attribute::POSITION,
            GL_NORMAL_ARRAY => Attribute::NORMAL,
            GL_COLOR_ARRAY => Attribute::COLOR,
            GL_SECONDARY_COLOR_ARRAY => Attribute::SECONDARY_COLOR,
            GL_FOG_COORD_ARRAY => Attribute::FOG,
            GL_INDEX_ARRAY => Attribute::INDEX,
            GL_EDGE_FLAG_ARRAY => Attribute::EDGE_FLAG,
            GL_TEXTURE_COORD_ARRAY => self.texture(),
            _ => return None,
        })
    }

    fn enable(&mut self, attribute: Attribute, on: bool) {
        let enabled = &mut self.bound.enabled.0;
        *enabled = *enabled & !(1 << attribute.0) | u64::from(on) << attribute.0;
    }

    fn point(
        &mut self,
        attribute: Attribute,
        size: i32,
        scalar: Scalar,
        stride: usize,
        pointer: usize,
    ) -> Result {
        let (sizes, scalars, _) = allowed(attribute);
        if !scalars.contains(&scalar) {
            return Err(Error::bad_enum(scalar.to_gl()));
        }
        if !sizes.contains(&size) {
            return Err(Error::InvalidValue("this array cannot have that many components"));
        }
        if self.bound_name != 0 && self.array_buffer.is_none() && pointer != 0 {
            return Err(Error::InvalidOperation("the arrays of a vertex array object must be in buffers"));
        }
        let array = &mut self.bound.arrays[attribute.slot()];
        (array.size, array.scalar, array.stride, array.pointer) = (size as u8, scalar, stride, pointer);
        array.orphaned = false;
        if array.buffer.as_ref().map(Arc::as_ptr) != self.array_buffer.as_ref().map(Arc::as_ptr) {
            array.buffer = self.array_buffer.clone();
        }
        Ok(())
    }
}

impl Context {
    pub fn array_pointer(
        &mut self,
        array: u32,
        size: i32,
        scalar: Scalar,
        stride: usize,
        pointer: usize,
    ) -> Result {
        let attribute = self.arrays.named(array).ok_or(Error::bad_enum(array))?;
        self.arrays.point(attribute, size, scalar, stride, pointer)
    }

    pub fn tex_coord_pointer_sgis(
        &mut self,
        target: u32,
        size: i32,
        scalar: Scalar,
        stride: usize,
        pointer: usize,
    ) -> Result {
        self.arrays.point(texture_attribute(target, GL_TEXTURE0_SGIS)?, size, scalar, stride, pointer)
    }

    pub fn vertex_attrib_pointer(
        &mut self,
        index: u32,
        size: i32,
        scalar: Scalar,
        normalized: bool,
        stride: usize,
        pointer: usize,
    ) -> Result {
        let attribute = generic_array(index)?;
        self.arrays.point(attribute, size, scalar, stride, pointer)?;
        self.arrays.bound.arrays[attribute.slot()].normalized = normalized;
        Ok(())
    }

    pub fn set_client_state(&mut self, array: u32, on: bool) -> Result {
        let attribute = self.arrays.named(array).ok_or(Error::bad_enum(array))?;
        self.arrays.enable(attribute, on);
        Ok(())
    }

    pub fn set_vertex_attrib_array(&mut self, index: u32, on: bool) -> Result {
        generic_array(index).map(|attribute| self.arrays.enable(attribute, on))
    }

    pub fn client_active_texture(&mut self, target: u32) -> Result {
        texture_attribute(target, GL_TEXTURE0)?;
        self.arrays.client_active_texture = (target - GL_TEXTURE0) as usize;
        Ok(())
    }

    pub fn lock_arrays(&mut self, first: i32, count: i32) -> Result {
        if first < 0 || count == 0 {
            return Err(Error::InvalidValue("first must not be negative, and count must be positive"));
        }
        if self.arrays.locked[1] != 0 {
            return Err(Error::InvalidOperation("the arrays are already locked"));
        }
        self.arrays.locked = [first, count];
        Ok(())
    }

    pub fn unlock_arrays(&mut self) -> Result {
        match std::mem::take(&mut self.arrays.locked) {
            [_, 0] => Err(Error::InvalidOperation("the arrays are not locked")),
            _ => Ok(()),
        }
    }

    pub fn gen_vertex_arrays(&mut self, names: &mut [u32]) {
        self.vertex_arrays.generate(names);
    }

    pub fn delete_vertex_arrays(&mut self, names: &[u32]) -> Result {
        self.forget_labels(ObjectKind::VertexArray, names);
        for &name in names.iter().filter(|&&name| name != 0) {
            if name == self.arrays.bound_name {
                self.bind_vertex_array(0)?;
            }
            self.vertex_arrays.remove(name);
        }
        Ok(())
    }

    pub fn is_vertex_array(&mut self, name: u32) -> bool {
        name != 0 && self.vertex_arrays.get(name).is_some()
    }

    pub fn bind_vertex_array(&mut self, name: u32) -> Result {
        if name != 0 && !self.vertex_arrays.is_used(name) {
            return Err(Error::InvalidOperation("array must come from glGenVertexArrays"));
        }
        // The first exchange puts the old object back in place of its placeholder.
        for name in [self.arrays.bound_name, name] {
            std::mem::swap(&mut self.arrays.bound, self.vertex_arrays.get_or_insert_with(name, Box::default));
        }
        self.arrays.bound_name = name;
        Ok(())
    }

    /// Nothing is restored into an object that has been deleted since.
    pub fn restore_arrays(&mut self, saved: Arrays) {
        if self.bind_vertex_array(saved.bound_name).is_ok() {
            self.arrays = saved;
        }
    }
}
