//! Parses statements (GLSL 1.20 chapter 6).

use super::Parser;
use crate::shader::glsl::Error;
use crate::shader::glsl::tree::{Expr, Kind, Loop, Statement, Storage, Variable};
use crate::shader::glsl::types::Type;
use crate::shader::interface::Stage;

impl Parser<'_> {
    /// The statements up to and with the closing brace.
    pub(super) fn block_rest(&mut self) -> Result<Vec<Statement>, Error> {
        let mut statements = Vec::new();
        while !self.eat("}") {
            self.statement(&mut statements)?;
        }
        Ok(statements)
    }

    /// The body of a branch or loop, in the current scope.
    fn substatement(&mut self) -> Result<Vec<Statement>, Error> {
        self.nested(|this| {
            if this.eat("{") {
                return this.block_rest();
            }
            let mut statements = Vec::new();
            this.statement(&mut statements)?;
            Ok(statements)
        })
    }

    fn statement(&mut self, statements: &mut Vec<Statement>) -> Result<(), Error> {
        let word = self.peek().text;
        let parse = match word {
            "{" => {
                statements.push(Statement::Block(self.scoped(Self::substatement)?));
                return Ok(());
            }
            "if" => Self::if_statement,
            "for" | "while" | "do" => Self::loop_statement,
            "break" | "continue" | "discard" | "return" => Self::jump,
            _ => return self.simple_statement(statements),
        };
        self.at += 1;
        statements.push(parse(self, word)?);
        Ok(())
    }

    fn simple_statement(&mut self, statements: &mut Vec<Statement>) -> Result<(), Error> {
        if self.sees_declaration() {
            return self.declaration(statements);
        }
        if !self.sees(";") {
            statements.push(Statement::Expression(self.expression()?));
        }
        self.expect(";")
    }

    fn boolean(&mut self) -> Result<Expr, Error> {
        let condition = self.expression()?;
        self.convert(condition, &Type::BOOL)
    }

    fn parenthesized_condition(&mut self) -> Result<Expr, Error> {
        self.expect("(")?;
        let condition = self.boolean()?;
        self.expect(")")?;
        Ok(condition)
    }

    fn if_statement(&mut self, _: &str) -> Result<Statement, Error> {
        let condition = self.parenthesized_condition()?;
        let then = self.scoped(Self::substatement)?;
        let otherwise = if self.eat("else") { self.scoped(Self::substatement)? } else { Vec::new() };
        Ok(Statement::If(condition, then, otherwise))
    }

    fn jump(&mut self, word: &str) -> Result<Statement, Error> {
        let statement = match word {
            "return" => {
                let value = if self.sees(";") { None } else { Some(self.expression()?) };
                let ty = value.as_ref().map_or(&Type::Void, |value| &value.ty);
                if *ty != self.result {
                    return self.error(format!("the function returns `{}`, not `{ty}`", self.result));
                }
                self.require(value.is_none() || *ty != Type::Void, "a void function returns no value")?;
                self.has_returned = true;
                Statement::Return(value)
            }
            "discard" if self.unit.stage == Stage::Fragment => {
                self.unit.discards = true;
                Statement::Discard
            }
            "discard" => return self.error("only a fragment shader can discard"),
            _ if self.loops == 0 => return self.error(format!("`{word}` is outside any loop")),
            "break" => Statement::Break,
            _ => Statement::Continue,
        };
        self.expect(";")?;
        Ok(statement)
    }

    /// A block of what runs once, then the loop.
    fn loop_statement(&mut self, word: &str) -> Result<Statement, Error> {
        self.scoped(|this| {
            let mut block = Vec::new();
            if word != "do" {
                this.expect("(")?;
            }
            if word == "for" {
                this.simple_statement(&mut block)?;
            }
            let outer = std::mem::take(&mut this.effects);
            this.loops += 1;
            let mut repeated = this.loop_parts(word, &mut block)?;
            this.loops -= 1;
            repeated.effects = std::mem::replace(&mut this.effects, outer);
            for (inner, outer) in [
                (&mut repeated.effects.writes, &mut this.effects.writes),
                (&mut repeated.effects.calls, &mut this.effects.calls),
            ] {
                inner.sort_unstable();
                inner.dedup();
                outer.extend(&*inner);
            }
            this.spend(repeated.effects.writes.len() + repeated.effects.calls.len())?;
            block.push(Statement::Loop(Box::new(repeated)));
            Ok(Statement::Block(block))
        })
    }

    fn loop_parts(&mut self, word: &str, before: &mut Vec<Statement>) -> Result<Loop, Error> {
        let (mut condition, mut step) = (None, None);
        let (body, first_local);
        if word == "do" {
            first_local = self.unit.variables.len();
            body = self.scoped(Self::substatement)?;
            self.expect("while")?;
            condition = Some(self.parenthesized_condition()?);
            self.expect(";")?;
        } else {
            if word == "while" || !self.sees(";") {
                condition = Some(self.loop_condition(before)?);
            }
            if word == "for" {
                self.expect(";")?;
                step = if self.sees(")") { None } else { Some(self.expression()?) };
            }
            self.expect(")")?;
            first_local = self.unit.variables.len();
            body = self.scoped(Self::substatement)?;
        }
        Ok(Loop {
            condition,
            tests_first: word != "do",
            step,
            body,
            first_local,
            effects: Default::default(),
        })
    }

    /// A condition can declare a variable, which becomes a declaration before the loop and an assignment.
    fn loop_condition(&mut self, before: &mut Vec<Statement>) -> Result<Expr, Error> {
        if !self.sees_declaration() {
            return self.boolean();
        }
        self.expect("bool")?;
        let name = self.identifier()?;
        self.expect("=")?;
        let value = self.assignment()?;
        let (id, _) = self.introduce(name, Variable::new(name, Type::BOOL, Storage::Local))?;
        before.push(Statement::Declare(id, None));
        self.assign(Expr::new(Kind::Variable(id), Type::BOOL), None, value, false)
    }
}
