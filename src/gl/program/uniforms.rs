//! The uniforms of a linked program: their locations and values (OpenGL 2.1 section 2.15.3).

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::gl::{Context, Dirty, Error, Result, Value};
use crate::shader::SamplerUse;
use crate::shader::glsl::{Linked, Scalar, Shape, Type};
use crate::shader::limits::IMAGE_UNITS;

/// One uniform, or one element of an array.
#[derive(Clone, Copy)]
struct Location {
    /// `None` for a sampler.
    shape: Option<Shape>,
    offset: usize,
    /// For an array, the elements from this one on.
    remaining: Option<usize>,
}

impl Location {
    fn size(self) -> usize {
        self.shape.map_or(1, Shape::size)
    }
}

pub struct Executable {
    pub linked: Linked,
    locations: Vec<Location>,
    /// The first location of each name.
    named: HashMap<String, usize>,
    /// The bits of floats. Contexts that share the program need no lock to set them.
    values: Box<[AtomicU32]>,
}

impl Executable {
    pub fn new(linked: Linked) -> Self {
        let (mut locations, mut named) = (Vec::new(), HashMap::new());
        for uniform in &linked.uniforms {
            let Some(first) = uniform.offset else { continue };
            named.insert(uniform.name.clone(), locations.len());
            let (element, length) = (uniform.ty.element(), uniform.length());
            locations.extend((0..length).map(|index| Location {
                shape: element.shape(),
                offset: first + index * element.size(),
                remaining: matches!(uniform.ty, Type::Array(..)).then_some(length - index),
            }));
        }
        let values = linked.storage.iter().map(|value| AtomicU32::new(value.to_bits())).collect();
        Self { linked, locations, named, values }
    }

    #[inline]
    pub fn value(&self, component: usize) -> f32 {
        f32::from_bits(self.values[component].load(Relaxed))
    }

    pub fn unit(&self, sampler: &SamplerUse) -> usize {
        self.value(sampler.index) as usize
    }

    /// Why it cannot draw with the units that its samplers have now.
    pub fn sampler_conflict(&self) -> Option<&'static str> {
        let mut kinds = [None; IMAGE_UNITS];
        let stages = self.linked.vertex.iter().chain(&self.linked.fragment);
        let mut samplers = stages.flat_map(|program| &program.samplers);
        let clash =
            samplers.any(|sampler| *kinds[self.unit(sampler)].get_or_insert(sampler.kind) != sampler.kind);
        clash.then_some("samplers of different types use the same texture image unit")
    }

    fn find(&self, name: &str) -> Option<usize> {
        let Some(indexed) = name.strip_suffix(']') else { return self.named.get(name).copied() };
        let (array, digits) = indexed.rsplit_once('[')?;
        let (first, index) = (*self.named.get(array)?, digits.parse::<usize>().ok()?);
        (index < self.locations[first].remaining? && index.to_string() == digits).then_some(first + index)
    }

    fn location(&self, location: i32) -> Result<Location> {
        let found = self.locations.get(location as usize).copied();
        found.ok_or(Error::InvalidOperation("the program has no uniform at this location"))
    }
}

impl Context {
    pub fn uniform_location(&mut self, program: u32, name: &str) -> Result<i32> {
        let executable = self.shared.shaders.lock().executable(program)?;
        Ok(executable.find(name).map_or(-1, |location| location as i32))
    }

    pub fn get_uniform(&mut self, program: u32, location: i32) -> Result<Value> {
        let executable = self.shared.shaders.lock().executable(program)?;
        let location = executable.location(location)?;
        Ok(Value::floats((0..location.size()).map(|component| executable.value(location.offset + component))))
    }

    pub fn uniform_floats(&mut self, location: i32, rows: usize, values: &[f32]) -> Result {
        let given = Shape { scalar: Scalar::Float, columns: 1, rows };
        self.set_uniform(location, given, values.len(), |index| values[index])
    }

    pub fn uniform_ints(&mut self, location: i32, rows: usize, values: &[i32]) -> Result {
        let given = Shape { scalar: Scalar::Int, columns: 1, rows };
        self.set_uniform(location, given, values.len(), |index| values[index] as f32)
    }

    pub fn uniform_vector(&mut self, location: i32, rows: usize, is_int: bool, values: [f32; 4]) -> Result {
        let given = Shape { scalar: if is_int { Scalar::Int } else { Scalar::Float }, columns: 1, rows };
        self.set_uniform(location, given, rows, |index| values[index])
    }

    pub fn uniform_matrices(
        &mut self,
        location: i32,
        transpose: bool,
        columns: usize,
        rows: usize,
        values: &[f32],
    ) -> Result {
        let given = Shape { scalar: Scalar::Float, columns, rows };
        self.set_uniform(location, given, values.len(), |index| {
            if !transpose {
                return values[index];
            }
            let within = index % given.size();
            values[index - within + within % rows * columns + within / rows]
        })
    }

    /// Sets elements of the shape `given` from `count` components.
    #[inline]
    fn set_uniform(
        &mut self,
        location: i32,
        given: Shape,
        count: usize,
        component: impl Fn(usize) -> f32,
    ) -> Result {
        let no_program = Error::InvalidOperation("no program is in use");
        let executable = &self.programs.current.as_ref().ok_or(no_program)?.executable;
        if location == -1 {
            return Ok(());
        }
        let location = executable.location(location)?;
        let wanted = location.shape.unwrap_or(Shape { scalar: Scalar::Int, columns: 1, rows: 1 });
        let is_bool = wanted.scalar == Scalar::Bool;
        if (wanted.columns, wanted.rows) != (given.columns, given.rows)
            || !(is_bool || wanted.scalar == given.scalar)
        {
            return Err(Error::InvalidOperation("the call does not match the uniform's type"));
        }
        if location.remaining.is_none() && count > given.size() {
            return Err(Error::InvalidOperation("count must be 1 for a uniform that is not an array"));
        }
        let mut indices = 0..count.min(location.remaining.unwrap_or(1) * given.size());
        if location.shape.is_none()
            && indices.clone().any(|index| !(0.0..IMAGE_UNITS as f32).contains(&component(index)))
        {
            return Err(Error::InvalidValue("a sampler must name a texture image unit"));
        }
        let bits =
            |index| if is_bool { f32::from(component(index) != 0.0) } else { component(index) }.to_bits();
        let stored = &executable.values[location.offset..];
        let Some(first) = indices.find(|&index| stored[index].load(Relaxed) != bits(index)) else {
            return Ok(());
        };
        self.change(if location.shape.is_none() { Dirty::TEXTURE } else { Dirty::PARAMETERS });
        let stored = &self.programs.current.as_ref().ok_or(no_program)?.executable.values[location.offset..];
        (first..indices.end).for_each(|index| stored[index].store(bits(index), Relaxed));
        Ok(())
    }
}
