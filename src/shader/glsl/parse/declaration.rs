//! Parses types, structures and the declarations of variables (GLSL 1.20 chapter 4).

use std::collections::HashSet;

use super::{Parser, Symbol};
use crate::sample::Shape as Target;
use crate::shader::glsl::token::Kind;
use crate::shader::glsl::tree::{self, Expr, Meaning, Operator, Statement, Storage, Variable, VariableId};
use crate::shader::glsl::types::{Scalar, Type};
use crate::shader::glsl::{Error, variables};
use crate::shader::interface::Stage;
use crate::shader::limits::{MAX_NESTING, MAX_VARIABLE_SIZE};

#[derive(Clone, Copy)]
struct Qualifiers {
    storage: Storage,
    invariant: bool,
    centroid: bool,
}

impl<'a> Parser<'a> {
    /// The type that the next token names.
    pub(super) fn type_ahead(&self) -> Option<Type> {
        let word = self.peek().text;
        Type::named(word, self.dialect.version).or_else(|| match self.lookup(word) {
            Some(Symbol::Struct(ty)) => Some(ty.clone()),
            _ => variables::built_in_type(word),
        })
    }

    /// Tells a declaration from an expression, which can also open with a type.
    pub(super) fn sees_declaration(&self) -> bool {
        match self.peek().text {
            "const" | "attribute" | "uniform" | "varying" | "struct" => true,
            "invariant" | "centroid" if self.is_120() => true,
            _ if self.peek().kind != Kind::Word || self.type_ahead().is_none() => false,
            _ => {
                let (mut distance, mut open) = (1, 0usize);
                while self.ahead(distance).kind != Kind::End && (open > 0 || self.ahead(distance).text == "[")
                {
                    let text = self.ahead(distance).text;
                    open = open + usize::from(text == "[") - usize::from(text == "]");
                    distance += 1;
                }
                self.ahead(distance).text != "("
            }
        }
    }

    pub(super) fn type_specifier(&mut self) -> Result<Type, Error> {
        let ty = if self.eat("struct") {
            self.nested(Self::structure)?
        } else {
            let Some(ty) = self.type_ahead() else { return self.expected("a type") };
            self.at += 1;
            ty
        };
        if matches!(ty, Type::Sampler(kind) if kind.target == Target::Rectangle) {
            self.require(self.dialect.rectangles, "GL_ARB_texture_rectangle is disabled")?;
        }
        if self.sees("[") {
            self.require_120("an array type")?;
        }
        self.array_suffix(ty)
    }

    pub(super) fn array_suffix(&mut self, element: Type) -> Result<Type, Error> {
        if !self.eat("[") {
            return Ok(element);
        }
        self.require(!element.is_array(), "an array cannot hold arrays")?;
        self.require(element != Type::Void, "an array cannot hold void")?;
        if self.eat("]") {
            return Ok(element.array(0));
        }
        let length = self.nested(Self::conditional)?;
        let is_sequence = matches!(&length.kind, tree::Kind::Chain(_, links) if links.iter().any(|link| link.operator == Operator::Sequence));
        self.require(!is_sequence, "an array's size cannot be a sequence")?;
        self.require(
            length.constant && length.ty == Type::INT,
            "an array's size must be a constant integer",
        )?;
        let length = self.evaluate(&length)?[0];
        self.require(length >= 1.0, "an array's size must be greater than zero")?;
        self.expect("]")?;
        self.within_limits(element.array(length as usize))
    }

    pub(super) fn within_limits(&self, ty: Type) -> Result<Type, Error> {
        if ty.size() > MAX_VARIABLE_SIZE {
            return self.error(format!("`{ty}` has more than {MAX_VARIABLE_SIZE} components"));
        }
        if ty.depth() > MAX_NESTING { self.too_deep() } else { Ok(ty) }
    }

    fn structure(&mut self) -> Result<Type, Error> {
        let name = if self.sees("{") { "" } else { self.identifier()? };
        self.expect("{")?;
        let (mut members, mut names) = (Vec::new(), HashSet::new());
        while members.is_empty() || !self.eat("}") {
            self.require(
                !self.is_120() || !self.sees("struct"),
                "a structure cannot be defined inside another",
            )?;
            let base = self.type_specifier()?;
            loop {
                let member = self.identifier()?;
                let ty = self.array_suffix(base.clone())?;
                self.require_unreserved(member)?;
                self.require(ty.size() > 0, "a member cannot be void or an array with no size")?;
                self.require(names.insert(member), "two members have the same name")?;
                members.push((member.to_owned(), ty));
                if !self.eat(",") {
                    break;
                }
            }
            self.expect(";")?;
        }
        let ty = self.within_limits(Type::structure(name, members))?;
        if !name.is_empty() {
            self.require(
                !self.is_global() || !self.overloads.contains_key(name),
                "a function already has this name",
            )?;
            self.declare(name, Symbol::Struct(ty.clone()))?;
        }
        Ok(ty)
    }

    fn qualifiers(&mut self) -> Result<Qualifiers, Error> {
        let invariant = self.is_120() && self.eat("invariant");
        let centroid = self.is_120() && self.eat("centroid");
        let keywords = [
            ("const", Storage::Const),
            ("attribute", Storage::Attribute),
            ("uniform", Storage::Uniform),
            ("varying", Storage::Varying),
        ];
        let plain = if self.is_global() { Storage::Global } else { Storage::Local };
        let storage = keywords.into_iter().find(|(word, _)| self.eat(word)).map_or(plain, |found| found.1);
        self.require(
            storage == Storage::Varying || !(invariant || centroid),
            "only a varying can be invariant or centroid",
        )?;
        self.require(
            self.is_global() || !storage.is_linked(),
            "attributes, uniforms and varyings must be declared outside functions",
        )?;
        Ok(Qualifiers { storage, invariant, centroid })
    }

    /// `invariant a, b;`
    fn invariant_list(&mut self) -> Result<(), Error> {
        self.require(self.is_global(), "`invariant` must be used outside functions")?;
        loop {
            let name = self.identifier()?;
            let id = self.variable(name)?;
            let Variable { storage, used, .. } = self.unit.variables[id];
            let crosses = storage == Storage::Varying
                || storage == if self.unit.stage == Stage::Vertex { Storage::Output } else { Storage::Input };
            self.require(crosses, "only what passes from the vertex to the fragment stage can be invariant")?;
            self.require(!used, "a variable must be made invariant before it is used")?;
            self.unit.variables[id].invariant = true;
            if !self.eat(",") {
                return self.expect(";");
            }
        }
    }

    /// Parses a declaration of any kind, and adds what it runs to `statements`.
    pub(super) fn declaration(&mut self, statements: &mut Vec<Statement>) -> Result<(), Error> {
        if self.is_120() && matches!(self.ahead(2).text, "," | ";") && self.eat("invariant") {
            return self.invariant_list();
        }
        let qualifiers = self.qualifiers()?;
        let base = self.type_specifier()?;
        if self.eat(";") {
            return Ok(());
        }
        if self.ahead(1).text == "(" {
            let plain = matches!(qualifiers.storage, Storage::Global | Storage::Local);
            self.require(plain, "a function's result cannot have a qualifier")?;
            return self.function(base);
        }
        loop {
            let name = self.identifier()?;
            let ty = self.array_suffix(base.clone())?;
            let mut variable = Variable::new(name, ty, qualifiers.storage);
            (variable.invariant, variable.centroid) = (qualifiers.invariant, qualifiers.centroid);
            variable.all_invariant = self.dialect.all_invariant;
            self.check_storage(&variable)?;
            let initializer = if self.eat("=") { self.initializer(&mut variable)? } else { None };
            let has_value = variable.value.is_some();
            self.require(variable.storage != Storage::Const || has_value, "a constant needs an initializer")?;
            let (id, is_new) = self.introduce(name, variable)?;
            self.unit.variables[id].used |= initializer.is_some() && self.is_global();
            match (qualifiers.storage, initializer) {
                (Storage::Const, _) if self.is_global() => self.unit.constants.push(id),
                (Storage::Global, Some(initializer)) => self.unit.initializers.push((id, initializer)),
                (Storage::Local, value) if is_new || value.is_some() => {
                    statements.push(Statement::Declare(id, value));
                }
                _ => {}
            }
            if !self.eat(",") {
                return self.expect(";");
            }
        }
    }

    fn check_storage(&self, Variable { ty, storage, .. }: &Variable) -> Result<(), Error> {
        self.require(*ty != Type::Void, "a variable cannot be void")?;
        match storage {
            Storage::Attribute => {
                self.require(self.unit.stage == Stage::Vertex, "only a vertex shader has attributes")?;
                self.require(
                    ty.scalar() == Some(Scalar::Float),
                    "an attribute must be a float, vector or matrix",
                )
            }
            Storage::Varying => self.require(
                ty.element().scalar() == Some(Scalar::Float),
                "a varying must be a float, vector or matrix, or an array of them",
            ),
            Storage::Uniform => Ok(()),
            _ => self.require(!ty.has_sampler(), "a sampler must be a uniform or a parameter"),
        }
    }

    /// Gives `variable` its size and its constant value, if any, and returns what is left to run.
    fn initializer(&mut self, variable: &mut Variable) -> Result<Option<Expr>, Error> {
        match variable.storage {
            Storage::Attribute | Storage::Varying => {
                return self.error("an attribute or varying has no initializer");
            }
            Storage::Uniform => self.require_120("a uniform's initializer")?,
            _ => {}
        }
        if variable.ty.is_array() {
            self.require_120("an array's initializer")?;
        }
        let value = self.assignment()?;
        if variable.ty.is_unsized() && value.ty.is_array() && value.ty.element() == variable.ty.element() {
            variable.ty = value.ty.clone();
        }
        self.require(!value.ty.is_unsized(), "an array with no size cannot be copied")?;
        let value = self.convert(value, &variable.ty)?;
        if matches!(variable.storage, Storage::Const | Storage::Uniform) {
            self.require(value.constant, "the initializer must be a constant expression")?;
        }
        if value.constant && variable.storage != Storage::Local {
            variable.value = Some(self.evaluate(&value)?);
            return Ok(None);
        }
        Ok(Some(value))
    }

    /// Declares `new`, or declares again an array that had no size or a built-in varying. True if it is new.
    pub(super) fn introduce(&mut self, name: &'a str, new: Variable) -> Result<(VariableId, bool), Error> {
        let id = match self.lookup_here(name) {
            Some(&Symbol::Variable(id)) => id,
            _ if self.is_global() && name.starts_with("gl_") && new.storage == Storage::Varying => {
                self.variable(name)?
            }
            _ => {
                let id = self.add_variable(new);
                return self.declare(name, Symbol::Variable(id)).map(|()| (id, true));
            }
        };
        let old = &self.unit.variables[id];
        let resizes = old.ty.is_unsized() && new.ty.is_array() && old.ty.element() == new.ty.element();
        let requalifies = (new.invariant || new.centroid) && name.starts_with("gl_") && old.ty == new.ty;
        if !(resizes || requalifies) || old.storage != new.storage {
            return self.error(format!("`{name}` is already declared in this scope"));
        }
        if let Type::Array(_, length @ 1..) = new.ty {
            self.require(length >= old.reach, "the array was already indexed past this size")?;
        }
        if let Meaning::Ports(ports) = &old.meaning {
            self.require(new.ty.size() <= ports.len(), "the size is more than the built-in array can have")?;
        }
        let old = &mut self.unit.variables[id];
        (old.ty, old.value) = (new.ty, new.value);
        old.invariant |= new.invariant;
        Ok((id, false))
    }
}
