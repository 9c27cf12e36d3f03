//! Links shaders into a program: lays out uniforms, attributes and varyings, and compiles each stage.
//!
//! A variable is active if any code names it, so that what a program can set does not depend on the
//! optimizer.

use std::collections::HashMap;
use std::sync::Arc;

use super::merge::{Merged, unify};
use super::tree::{Meaning, Storage, Unit, Variable};
use super::types::{Scalar, Type};
use super::{Error, lower, on_large_stack, refuse};
use crate::shader::emit::emit;
use crate::shader::graph::{Graph, Value};
use crate::shader::interface::{Port, Slot, Stage};
use crate::shader::limits::{
    ATTRIBUTES, IMAGE_UNITS, MAX_MEMBER_NAME, MAX_WORK, UNIFORM_COMPONENTS, VARYING_FLOATS,
};
use crate::shader::program::Program;
use crate::shader::state::Parameter;

/// A uniform as OpenGL sees it: a scalar, vector, matrix or sampler, or an array of one of those.
#[derive(Clone, Debug)]
pub struct Uniform {
    pub name: String,
    pub ty: Type,
    /// Where it starts in the storage; `None` for OpenGL state.
    pub offset: Option<usize>,
}

impl Uniform {
    /// The number of elements; 1 if it is not an array.
    pub fn length(&self) -> usize {
        if let Type::Array(_, length) = self.ty { length } else { 1 }
    }
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: String,
    pub ty: Type,
    /// `None` for a built-in one.
    pub location: Option<usize>,
}

#[derive(Debug, Default)]
pub struct Linked {
    pub vertex: Option<Arc<Program>>,
    pub fragment: Option<Arc<Program>>,
    pub uniforms: Vec<Uniform>,
    /// The first value of every component of the uniforms, with 1 for true. Its length is a multiple of 4.
    pub storage: Vec<f32>,
    pub attributes: Vec<Attribute>,
}

#[derive(Default)]
struct Linker {
    linked: Linked,
    /// Where each uniform is in the storage, and each varying in its slot, and which location each attribute has.
    uniforms: HashMap<String, usize>,
    varyings: HashMap<String, usize>,
    locations: HashMap<String, usize>,
    /// The components of varyings that the fragment stage reads, in order.
    read: Vec<u32>,
}

/// A shader that did not compile is `None`. `bound` has the locations that the application chose for attributes.
pub fn link(shaders: &[Option<&Unit>], bound: &HashMap<String, usize>) -> Result<Linked, Error> {
    let Some(units) = shaders.iter().copied().collect::<Option<Vec<_>>>() else {
        return refuse("an attached shader is not compiled");
    };
    on_large_stack(|| {
        let merge = |stage| Merged::new(units.iter().copied().filter(|unit| unit.stage == stage).collect());
        let (mut vertex, mut fragment) = (merge(Stage::Vertex)?, merge(Stage::Fragment)?);
        let mut linker = Linker::default();
        linker.share(&mut vertex, &mut fragment)?;
        linker.lay_out_uniforms([&vertex, &fragment])?;
        linker.locate_attributes(&vertex, bound)?;
        let written = |merged: &Merged, name| merged.global(name).is_some_and(|global| global.written);
        if written(&fragment, "gl_FragColor") && written(&fragment, "gl_FragData") {
            return refuse("a program cannot write both gl_FragColor and gl_FragData");
        }
        linker.linked.fragment = linker.compile(&fragment, Stage::Fragment)?;
        linker.linked.vertex = linker.compile(&vertex, Stage::Vertex)?;
        if linker.linked.vertex.is_some() && !written(&vertex, "gl_Position") {
            return refuse("the vertex shader does not write gl_Position");
        }
        Ok(linker.linked)
    })
}

/// Calls `visit` with the name, type and offset of each part of a variable that is not a structure.
fn leaves(name: &str, ty: &Type, offset: usize, visit: &mut impl FnMut(&str, &Type, usize)) {
    match (ty, ty.element()) {
        (Type::Struct(structure), _) => {
            for field in &structure.fields {
                leaves(&format!("{name}.{}", field.name), &field.ty, offset + field.offset, visit);
            }
        }
        (Type::Array(element, length), Type::Struct(_)) => {
            for index in 0..*length {
                leaves(&format!("{name}[{index}]"), element, offset + index * element.size(), visit);
            }
        }
        _ => visit(name, ty, offset),
    }
}

fn active<'a>(merged: &'a Merged, storage: Storage) -> impl Iterator<Item = &'a Variable> {
    merged.globals.iter().filter(move |global| global.storage == storage && global.used)
}

impl Linker {
    /// Matches the uniforms and varyings that both stages declare.
    fn share(&mut self, vertex: &mut Merged, fragment: &mut Merged) -> Result<(), Error> {
        let is_shared = |global: &&mut Variable| {
            matches!(
                (global.storage, &global.meaning),
                (Storage::Uniform, _) | (Storage::Varying, Meaning::User)
            )
        };
        let has_vertex_stage = !vertex.units.is_empty();
        let mut earlier: HashMap<_, _> =
            vertex.globals.iter_mut().filter(is_shared).map(|global| (global.name.clone(), global)).collect();
        let mut components = 0;
        for global in fragment.globals.iter_mut().filter(is_shared) {
            let mut declared = !has_vertex_stage;
            if let Some(other) = earlier.get_mut(&global.name).filter(|other| other.storage == global.storage)
            {
                let used = (other.used, global.used);
                unify(other, global)?;
                *global = other.clone();
                (other.used, global.used) = used;
                declared = true;
            }
            if global.storage == Storage::Varying && global.used {
                if !declared {
                    return refuse(format!("the vertex shader lacks the varying `{}`", global.name));
                }
                self.varyings.insert(global.name.clone(), components);
                components += global.sized_type().size();
            }
        }
        Ok(())
    }

    fn lay_out_uniforms(&mut self, stages: [&Merged; 2]) -> Result<(), Error> {
        let Linked { uniforms, storage, .. } = &mut self.linked;
        for merged in stages {
            let mut components = 0;
            for global in active(merged, Storage::Uniform) {
                let (ty, start, is_user) =
                    (global.sized_type(), storage.len(), matches!(global.meaning, Meaning::User));
                components += if is_user { ty.size() } else { 0 };
                if components > UNIFORM_COMPONENTS {
                    return refuse(format!("a stage has more than {UNIFORM_COMPONENTS} uniform components"));
                }
                // Every member of every element is listed under its whole name.
                if ty.depth() > 0 && global.name.len() + ty.longest_path() > MAX_MEMBER_NAME {
                    return refuse(format!(
                        "a member of a uniform has a name longer than {MAX_MEMBER_NAME} bytes"
                    ));
                }
                if self.uniforms.contains_key(&global.name) {
                    continue;
                }
                self.uniforms.insert(global.name.clone(), start);
                if is_user {
                    storage.extend(global.value.iter().flat_map(|value| value.iter()));
                    storage.resize(start + ty.size(), 0.0);
                }
                let reached =
                    if ty.is_array() { ty.element().clone().array(global.reach.max(1)) } else { ty };
                leaves(&global.name, &reached, start, &mut |name, ty, offset| {
                    uniforms.push(Uniform {
                        name: name.into(),
                        ty: ty.clone(),
                        offset: is_user.then_some(offset),
                    });
                    if ty.element().scalar() == Some(Scalar::Bool) {
                        for value in &mut storage[offset..][..ty.size()] {
                            *value = f32::from(value.to_bits() != 0);
                        }
                    }
                });
            }
        }
        storage.resize(storage.len().next_multiple_of(4), 0.0);
        Ok(())
    }

    fn locate_attributes(&mut self, vertex: &Merged, bound: &HashMap<String, usize>) -> Result<(), Error> {
        let columns = |global: &Variable| global.ty.shape().map_or(1, |shape| shape.columns);
        let mut taken = u32::from(vertex.global("gl_Vertex").is_some_and(|global| global.used));
        // Bound ones go first, then matrices, while there are still gaps for them.
        let turn = |global: &Variable| if bound.contains_key(&global.name) { 0 } else { 5 - columns(global) };
        let users =
            || active(vertex, Storage::Attribute).filter(|global| matches!(global.meaning, Meaning::User));
        for global in (0..5).flat_map(|now| users().filter(move |global| turn(global) == now)) {
            let span = (1 << columns(global)) - 1;
            let chosen = bound
                .get(&global.name)
                .copied()
                .or_else(|| (0..ATTRIBUTES).find(|at| taken & span << at == 0));
            let Some(location) = chosen.filter(|location| location + columns(global) <= ATTRIBUTES) else {
                return refuse(format!(
                    "the attribute `{}` does not fit in {ATTRIBUTES} locations",
                    global.name
                ));
            };
            taken |= span << location;
            self.locations.insert(global.name.clone(), location);
        }
        let attribute = |global: &Variable| Attribute {
            name: global.name.clone(),
            ty: global.ty.clone(),
            location: self.locations.get(&global.name).copied(),
        };
        self.linked.attributes = active(vertex, Storage::Attribute).map(attribute).collect();
        Ok(())
    }

    /// The port of each scalar of a variable that enters or leaves its stage.
    fn ports(&self, global: &Variable) -> Vec<Port> {
        let size = global.sized_type().size();
        match (&global.meaning, global.storage, global.ty.shape()) {
            (Meaning::Ports(ports), ..) => ports[..size].to_vec(),
            (_, Storage::Attribute, Some(shape)) => {
                let first = self.locations[&global.name];
                (0..size)
                    .map(|at| Slot::Generic((first + at / shape.rows) as u8).port(at % shape.rows))
                    .collect()
            }
            (_, Storage::Varying, _) => self
                .varyings
                .get(&global.name)
                .map_or(0..0, |&first| first..first + size)
                .map(|at| Slot::Varying.port(at))
                .collect(),
            _ => Vec::new(),
        }
    }

    fn first_value(&self, graph: &mut Graph, global: &Variable, stage: Stage) -> Vec<Value> {
        let ty = global.sized_type();
        match (&global.meaning, global.storage, &global.value) {
            _ if !global.used => Vec::new(),
            (Meaning::State(scalars), ..) => scalars
                .iter()
                .map(|&(state, component)| graph.parameter(Parameter::State(state), component))
                .collect(),
            (_, Storage::Uniform, _) => {
                let mut values = Vec::new();
                leaves("", &ty, self.uniforms[&global.name], &mut |_, ty, offset| {
                    values.extend((offset..offset + ty.size()).map(|at| {
                        let stored = graph.parameter(Parameter::Uniform(at as u32 / 4), at as u8 % 4);
                        match ty.element().scalar() {
                            None => graph.constant(at as f32),
                            Some(Scalar::Bool) => graph.is_nonzero(stored),
                            Some(_) => stored,
                        }
                    }));
                });
                values
            }
            (_, Storage::Global, Some(value)) => value.iter().map(|&number| graph.constant(number)).collect(),
            (_, Storage::Global, None) => vec![Value::ZERO; ty.size()],
            (_, storage, _) if storage.is_writable(stage) => vec![Value::UNSET; ty.size()],
            _ => self.ports(global).into_iter().map(|port| graph.input(port)).collect(),
        }
    }

    /// Numbers a declared varying among those that are read. False if it is not one of them.
    fn pack(&self, port: &mut Port) -> bool {
        port.slot != Slot::Varying
            || self.read.binary_search(&port.component).map(|at| port.component = at as u32).is_ok()
    }

    fn compile(&mut self, merged: &Merged, stage: Stage) -> Result<Option<Arc<Program>>, Error> {
        let name = if stage == Stage::Vertex { "vertex" } else { "fragment" };
        let Some(main) = merged.main else {
            return if merged.units.is_empty() {
                Ok(None)
            } else {
                refuse(format!("the {name} shader has no main"))
            };
        };
        let (mut graph, mut first) = (Graph::new(), Vec::new());
        for global in &merged.globals {
            first.push(self.first_value(&mut graph, global, stage));
            graph.work += first.last().map_or(0, Vec::len);
            if graph.work > MAX_WORK {
                return refuse(format!("the {name} shader's globals are too large"));
            }
        }
        let outcome = lower::stage(&mut graph, merged, main, first)?;
        let mut outputs = Vec::new();
        for (global, values) in merged.globals.iter().zip(&outcome.globals) {
            if global.storage == Storage::Varying
                && stage == Stage::Vertex
                && !global.written
                && self.ports(global).iter_mut().any(|port| port.slot == Slot::Varying && self.pack(port))
            {
                return refuse(format!("the vertex shader never writes the varying `{}`", global.name));
            }
            if global.used && global.storage.is_writable(stage) {
                outputs.extend(self.ports(global).into_iter().zip(values.iter().copied()));
            }
        }
        outputs.retain_mut(|(port, value)| *value != Value::UNSET && self.pack(port));
        if outcome.discarded != Value::FALSE {
            outputs.push((Slot::Discard.port(0), outcome.discarded));
        }
        let Some(mut program) = emit(graph, &outputs) else {
            return refuse(format!("the {name} shader needs too many values at once"));
        };
        if program.samplers.len() > IMAGE_UNITS {
            return refuse(format!("the {name} shader uses more than {IMAGE_UNITS} samplers"));
        }
        for port in program.inputs.iter_mut().filter(|port| port.slot == Slot::Varying) {
            self.read.push(port.component);
            self.pack(port);
        }
        if self.read.len() > VARYING_FLOATS {
            return refuse(format!("the program has more than {VARYING_FLOATS} varying components"));
        }
        Ok(Some(Arc::new(program)))
    }
}
