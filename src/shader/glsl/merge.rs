//! Joins the shaders of one stage: globals by name, and functions by signature.

use std::collections::HashMap;

use super::tree::{Body, FunctionId, Unit, Variable};
use super::types::Type;
use super::{Error, refuse};
use crate::shader::limits::MAX_NESTING;

#[derive(Default)]
pub struct Merged<'a> {
    pub units: Vec<&'a Unit>,
    pub globals: Vec<Variable>,
    /// For each variable of each shader, the global that it is, if it is one.
    pub global_of: Vec<Vec<usize>>,
    /// For each function of each shader, the shader that defines it and the definition.
    pub bodies: Vec<Vec<Option<(usize, &'a Body)>>>,
    /// The globals that functions other than `main` write.
    pub written_in_calls: Vec<usize>,
    pub main: Option<(usize, FunctionId)>,
    pub discards: bool,
}

/// Adds to `known` what another declaration of the same name says.
pub fn unify(known: &mut Variable, other: &Variable) -> Result<(), Error> {
    let name = &other.name;
    let open_arrays =
        known.ty.is_array() && other.ty.is_array() && (known.ty.is_unsized() || other.ty.is_unsized());
    let same_type = if open_arrays { known.ty.element() == other.ty.element() } else { known.ty == other.ty };
    if !same_type || known.storage != other.storage {
        return refuse(format!("`{name}` is declared in two different ways"));
    }
    let same_invariance = known.invariant == other.invariant || known.all_invariant || other.all_invariant;
    if (!same_invariance || known.centroid != other.centroid) && !name.starts_with("gl_") {
        return refuse(format!("`{name}` is invariant or centroid in only some of its declarations"));
    }
    if known.ty.is_unsized() {
        known.ty = other.ty.clone();
    }
    known.reach = known.reach.max(other.reach);
    if matches!(known.ty, Type::Array(_, length @ 1..) if length < known.reach) {
        return refuse(format!("`{name}` is indexed past its size"));
    }
    if let Some(value) = &other.value {
        let bits = bytemuck::cast_slice::<f32, u32>;
        if bits(known.value.get_or_insert_with(|| value.clone())) != bits(value) {
            return refuse(format!("`{name}` has two different initializers"));
        }
    }
    known.used |= other.used;
    known.written |= other.written;
    Ok(())
}

impl<'a> Merged<'a> {
    pub fn new(units: Vec<&'a Unit>) -> Result<Self, Error> {
        let mut merged = Self { discards: units.iter().any(|unit| unit.discards), units, ..Self::default() };
        merged.merge_globals()?;
        merged.merge_functions()?;
        let mut heights: Vec<_> = merged.bodies.iter().map(|unit| vec![None; unit.len()]).collect();
        for (unit, bodies) in merged.bodies.iter().enumerate() {
            for function in 0..bodies.len() {
                merged.call_height(unit, function, 0, &mut heights)?;
            }
        }
        Ok(merged)
    }

    pub fn global(&self, name: &str) -> Option<&Variable> {
        self.globals.iter().find(|global| global.name == name)
    }

    fn merge_globals(&mut self) -> Result<(), Error> {
        let mut names = HashMap::new();
        for unit in &self.units {
            let mut global_of = vec![0; unit.variables.len()];
            for (id, variable) in
                unit.variables.iter().enumerate().filter(|(_, variable)| variable.storage.is_linked())
            {
                global_of[id] = *names.entry(&variable.name).or_insert(self.globals.len());
                match self.globals.get_mut(global_of[id]) {
                    Some(known) => unify(known, variable)?,
                    None => self.globals.push(variable.clone()),
                }
            }
            self.global_of.push(global_of);
        }
        let mut constants = HashMap::new();
        for constant in
            self.units.iter().flat_map(|unit| unit.constants.iter().map(|&id| &unit.variables[id]))
        {
            unify(constants.entry(&constant.name).or_insert_with(|| constant.clone()), constant)?;
        }
        let mut initialized: Vec<_> = self.globals.iter().map(|global| global.value.is_some()).collect();
        for (unit, global_of) in self.units.iter().zip(&self.global_of) {
            for &(id, _) in &unit.initializers {
                if std::mem::replace(&mut initialized[global_of[id]], true) {
                    return refuse(format!("`{}` has two initializers", unit.variables[id].name));
                }
            }
        }
        Ok(())
    }

    fn merge_functions(&mut self) -> Result<(), Error> {
        let mut defined = HashMap::new();
        for (index, unit) in self.units.iter().enumerate() {
            for (id, function) in unit.functions.iter().enumerate() {
                let Some(body) = &function.body else { continue };
                if defined.insert(function.signature(), (index, function, body)).is_some() {
                    return refuse(format!("the function `{}` is defined twice", function.signature()));
                }
                if function.name == "main" {
                    self.main = Some((index, id));
                } else {
                    let globals =
                        body.effects.writes.iter().filter(|&&id| unit.variables[id].storage.is_linked());
                    self.written_in_calls.extend(globals.map(|&id| self.global_of[index][id]));
                }
            }
        }
        self.written_in_calls.sort_unstable();
        self.written_in_calls.dedup();
        for unit in &self.units {
            let bodies = unit.functions.iter().map(|function| {
                let &(index, definition, body) = defined.get(&function.signature())?;
                (definition.result == function.result && definition.parameters == function.parameters)
                    .then_some((index, body))
            });
            self.bodies.push(bodies.collect());
        }
        Ok(())
    }

    /// The length of the longest chain of calls from a function. A height of 0 marks one that is under way.
    fn call_height(
        &self,
        unit: usize,
        id: FunctionId,
        depth: usize,
        heights: &mut [Vec<Option<usize>>],
    ) -> Result<usize, Error> {
        let too_deep = || refuse(format!("calls nest deeper than {MAX_NESTING}"));
        match heights[unit][id] {
            Some(0) => {
                return refuse(format!(
                    "the function `{}` is recursive",
                    self.units[unit].functions[id].signature()
                ));
            }
            Some(height) => return Ok(height),
            None if depth > MAX_NESTING => return too_deep(),
            None => heights[unit][id] = Some(0),
        }
        let mut height = 1;
        if let Some((home, body)) = self.bodies[unit][id] {
            for &callee in &body.effects.calls {
                height = height.max(1 + self.call_height(home, callee, depth + 1, heights)?);
            }
        }
        heights[unit][id] = Some(height);
        if height > MAX_NESTING { too_deep() } else { Ok(height) }
    }
}
