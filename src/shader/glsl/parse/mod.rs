//! Parses and checks GLSL in one pass. This file has the cursor and the scopes.

mod call;
mod declaration;
mod expression;
mod function;
mod statement;
mod typing;

use std::collections::HashMap;

use super::preprocess::{Dialect, PRAGMA};
use super::token::{Kind, Token};
use super::tree::{Effects, FunctionId, Unit, Variable, VariableId};
use super::types::Type;
use super::{Error, variables};
use crate::shader::interface::Stage;
use crate::shader::limits::{MAX_NESTING, MAX_WORK};

#[derive(Clone)]
enum Symbol {
    Variable(VariableId),
    Struct(Type),
    Function,
}

struct Parser<'a> {
    tokens: &'a [Token<'a>],
    at: usize,
    dialect: Dialect,
    unit: Unit,
    /// For each name, its declarations from the outermost in, with the depth of their scopes.
    symbols: HashMap<&'a str, Vec<(usize, Symbol)>>,
    /// The names that each open scope declares, but for the global one.
    scopes: Vec<Vec<&'a str>>,
    built_ins: HashMap<&'a str, VariableId>,
    overloads: HashMap<&'a str, Vec<FunctionId>>,
    /// Those of the innermost loop or function.
    effects: Effects,
    result: Type,
    has_returned: bool,
    loops: usize,
    nesting: usize,
    /// What is left for the work that the length of the source does not bound.
    budget: usize,
}

pub fn parse(tokens: &[Token], dialect: Dialect, stage: Stage) -> Result<Unit, Error> {
    let mut parser = Parser {
        tokens,
        at: 0,
        dialect,
        unit: Unit {
            stage,
            variables: Vec::new(),
            functions: Vec::new(),
            initializers: Vec::new(),
            constants: Vec::new(),
            discards: false,
        },
        symbols: HashMap::new(),
        scopes: Vec::new(),
        built_ins: HashMap::new(),
        overloads: HashMap::new(),
        effects: Effects::default(),
        result: Type::Void,
        has_returned: false,
        loops: 0,
        nesting: 0,
        budget: MAX_WORK,
    };
    while parser.peek().kind != Kind::End {
        if !parser.eat(";") && !parser.eat(PRAGMA) {
            parser.declaration(&mut Vec::new())?;
        }
    }
    let written = |name| parser.built_ins.get(name).is_some_and(|&id| parser.unit.variables[id].written);
    if written("gl_FragColor") && written("gl_FragData") {
        return parser.error("a shader cannot write both gl_FragColor and gl_FragData");
    }
    Ok(parser.unit)
}

fn is_keyword(word: &str, version: u32) -> bool {
    match word {
        "attribute" | "const" | "uniform" | "varying" | "break" | "continue" | "do" | "for" | "while"
        | "if" | "else" | "in" | "out" | "inout" | "true" | "false" | "discard" | "return" | "struct"
        | "asm" | "class" | "union" | "enum" | "typedef" | "template" | "this" | "packed" | "goto"
        | "switch" | "default" | "inline" | "noinline" | "volatile" | "public" | "static" | "extern"
        | "external" | "interface" | "long" | "short" | "double" | "half" | "fixed" | "unsigned"
        | "input" | "output" | "hvec2" | "hvec3" | "hvec4" | "dvec2" | "dvec3" | "dvec4" | "fvec2"
        | "fvec3" | "fvec4" | "sampler3DRect" | "sizeof" | "cast" | "namespace" | "using" => true,
        "centroid" | "invariant" | "lowp" | "mediump" | "highp" | "precision" => version >= 120,
        _ => Type::named(word, version).is_some(),
    }
}

impl<'a> Parser<'a> {
    fn ahead(&self, distance: usize) -> &'a Token<'a> {
        &self.tokens[(self.at + distance).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> &'a Token<'a> {
        self.ahead(0)
    }

    fn sees(&self, text: &str) -> bool {
        self.peek().text == text
    }

    fn eat(&mut self, text: &str) -> bool {
        let seen = self.sees(text);
        self.at += usize::from(seen);
        seen
    }

    fn expect(&mut self, text: &str) -> Result<(), Error> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    fn expected<T>(&self, what: &str) -> Result<T, Error> {
        self.peek().location.error(format!("expected {what} but found `{}`", self.peek().text))
    }

    /// An error in what was just read.
    fn error<T>(&self, cause: impl Into<String>) -> Result<T, Error> {
        self.tokens[self.at.saturating_sub(1)].location.error(cause)
    }

    fn require(&self, holds: bool, cause: &str) -> Result<(), Error> {
        if holds { Ok(()) } else { self.error(cause) }
    }

    fn is_120(&self) -> bool {
        self.dialect.version >= 120
    }

    fn require_120(&self, feature: &str) -> Result<(), Error> {
        if self.is_120() { Ok(()) } else { self.error(format!("{feature} needs #version 120")) }
    }

    fn spend(&mut self, work: usize) -> Result<(), Error> {
        self.budget = self.budget.saturating_sub(work);
        self.require(self.budget > 0, "the shader is too complex")
    }

    fn sees_identifier(&self) -> bool {
        self.peek().kind == Kind::Word && !is_keyword(self.peek().text, self.dialect.version)
    }

    fn identifier(&mut self) -> Result<&'a str, Error> {
        if !self.sees_identifier() {
            return self.expected("a name");
        }
        self.at += 1;
        Ok(self.tokens[self.at - 1].text)
    }

    fn too_deep<T>(&self) -> Result<T, Error> {
        self.error(format!("nesting is deeper than {MAX_NESTING}"))
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        if self.nesting >= MAX_NESTING {
            return self.too_deep();
        }
        self.nesting += 1;
        let parsed = parse(self);
        self.nesting -= 1;
        parsed
    }

    fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        self.scopes.push(Vec::new());
        let parsed = parse(self);
        for name in self.scopes.pop().unwrap_or_default() {
            self.symbols.get_mut(name).and_then(Vec::pop);
        }
        parsed
    }

    fn is_global(&self) -> bool {
        self.scopes.is_empty()
    }

    fn lookup(&self, name: &str) -> Option<&Symbol> {
        self.symbols.get(name)?.last().map(|(_, symbol)| symbol)
    }

    fn lookup_here(&self, name: &str) -> Option<&Symbol> {
        let (depth, symbol) = self.symbols.get(name)?.last()?;
        (*depth == self.scopes.len()).then_some(symbol)
    }

    fn require_unreserved(&self, name: &str) -> Result<(), Error> {
        self.require(!name.starts_with("gl_"), "names that begin with `gl_` are reserved")
    }

    fn declare(&mut self, name: &'a str, symbol: Symbol) -> Result<(), Error> {
        self.require_unreserved(name)?;
        if self.lookup_here(name).is_some() {
            return self.error(format!("`{name}` is already declared in this scope"));
        }
        self.symbols.entry(name).or_default().push((self.scopes.len(), symbol));
        if let Some(scope) = self.scopes.last_mut() {
            scope.push(name);
        }
        Ok(())
    }

    fn add_variable(&mut self, variable: Variable) -> VariableId {
        self.unit.variables.push(variable);
        self.unit.variables.len() - 1
    }

    /// Built-in variables come into being when they are first named.
    fn variable(&mut self, name: &'a str) -> Result<VariableId, Error> {
        match (self.lookup(name), self.built_ins.get(name)) {
            (Some(&Symbol::Variable(id)), _) | (None, Some(&id)) => Ok(id),
            (Some(_), _) => self.error(format!("`{name}` is not a variable")),
            (None, None) => {
                let Some(variable) = variables::built_in(name, self.unit.stage) else {
                    return self.error(format!("`{name}` is not declared"));
                };
                let id = self.add_variable(variable);
                self.built_ins.insert(name, id);
                Ok(id)
            }
        }
    }
}
