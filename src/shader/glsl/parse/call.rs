//! Parses constructors and calls, and chooses among overloads.

use super::{Parser, Symbol};
use crate::shader::glsl::library::BuiltIn;
use crate::shader::glsl::tree::{Expr, FunctionId, Kind, Parameter};
use crate::shader::glsl::types::{Shape, Type};
use crate::shader::glsl::{Error, library};

impl Parser<'_> {
    fn arguments(&mut self) -> Result<Vec<Expr>, Error> {
        self.expect("(")?;
        if self.ahead(1).text == ")" {
            self.eat("void");
        }
        let mut arguments = Vec::new();
        while !self.eat(")") {
            if !arguments.is_empty() {
                self.expect(",")?;
            }
            arguments.push(self.nested(Self::assignment)?);
        }
        Ok(arguments)
    }

    pub(super) fn constructor(&mut self) -> Result<Expr, Error> {
        let mut ty = self.type_specifier()?;
        let mut arguments = self.arguments()?;
        self.require(!arguments.is_empty(), "a constructor needs arguments")?;
        if ty.is_unsized() {
            ty = self.within_limits(ty.element().clone().array(arguments.len()))?;
        }
        let members: Vec<&Type> = match &ty {
            Type::Numeric(shape) => {
                self.check_components(*shape, &arguments)?;
                return self.node(Kind::Construct(arguments), ty);
            }
            Type::Array(element, length) if !ty.has_sampler() => vec![element; *length],
            Type::Struct(structure) if !ty.has_sampler() => {
                structure.fields.iter().map(|field| &field.ty).collect()
            }
            _ => return self.error(format!("`{ty}` has no constructor")),
        };
        if members.len() != arguments.len() {
            return self.error(format!("the constructor of `{ty}` takes {} arguments", members.len()));
        }
        let converted = arguments.into_iter().zip(members).map(|(argument, ty)| self.convert(argument, ty));
        arguments = converted.collect::<Result<_, _>>()?;
        self.node(Kind::Construct(arguments), ty)
    }

    fn check_components(&self, shape: Shape, arguments: &[Expr]) -> Result<(), Error> {
        let mut given = 0;
        for argument in arguments {
            let Some(part) = argument.ty.shape() else {
                return self.error(format!("`{}` cannot be converted", argument.ty));
            };
            if shape.is_matrix() && part.is_matrix() {
                self.require_120("making a matrix from a matrix")?;
                return self.require(arguments.len() == 1, "a matrix must be the only argument");
            }
            self.require(given < shape.size(), "the constructor has too many arguments")?;
            given += part.size();
        }
        self.require(given == 1 || given >= shape.size(), "the constructor has too few components")
    }

    pub(super) fn call(&mut self, name: &str) -> Result<Expr, Error> {
        if self.is_120() && matches!(self.lookup(name), Some(Symbol::Variable(_))) {
            return self.error(format!("`{name}` is not a function"));
        }
        let arguments = self.arguments()?;
        if let Some(id) = self.choose_overload(name, &arguments)? {
            for (index, argument) in arguments.iter().enumerate() {
                if self.unit.functions[id].parameters[index].copied_out {
                    self.note_write(argument)?;
                }
            }
            self.effects.calls.push(id);
            return self.node(Kind::Call(id, arguments), self.unit.functions[id].result.clone());
        }
        let hidden = self.overloads.contains_key(name);
        let found = library::resolve(name, &arguments, self.dialect, self.unit.stage).filter(|_| !hidden);
        let Some((function, result)) = found else {
            let types: Vec<_> = arguments.iter().map(|argument| argument.ty.to_string()).collect();
            return self.error(format!("no function matches `{name}({})`", types.join(", ")));
        };
        if function == BuiltIn::FixedTransform {
            for name in ["gl_Vertex", "gl_ModelViewProjectionMatrix"] {
                let id = self.variable(name)?;
                self.unit.variables[id].used = true;
            }
        }
        let mut call = self.node(Kind::BuiltIn(function, arguments), result)?;
        call.constant &= self.is_120() && function.folds();
        Ok(call)
    }

    fn choose_overload(&mut self, name: &str, arguments: &[Expr]) -> Result<Option<FunctionId>, Error> {
        self.spend(self.overloads.get(name).map_or(0, Vec::len))?;
        let matching = |fits: &dyn Fn(&Parameter, &Type) -> bool| -> Vec<FunctionId> {
            let accepts = |id: &FunctionId| {
                let parameters = &self.unit.functions[*id].parameters;
                parameters.len() == arguments.len()
                    && parameters.iter().zip(arguments).all(|(p, a)| fits(p, &a.ty))
            };
            self.overloads.get(name).into_iter().flatten().copied().filter(accepts).collect()
        };
        let mut found = matching(&|parameter, given| parameter.ty == *given);
        if found.is_empty() {
            found = matching(&|parameter, given| {
                (!parameter.copied_in || self.converts(given, &parameter.ty))
                    && (!parameter.copied_out || self.converts(&parameter.ty, given))
            });
        }
        if found.len() > 1 {
            return self.error(format!("the call of `{name}` is ambiguous"));
        }
        Ok(found.pop())
    }
}
