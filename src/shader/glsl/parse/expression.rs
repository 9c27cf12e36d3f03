//! Parses expressions (GLSL 1.20 chapter 5).

use super::Parser;
use crate::shader::glsl::Error;
use crate::shader::glsl::token;
use crate::shader::glsl::tree::{Expr, Kind, Meaning, Operator, Storage};
use crate::shader::glsl::types::{Scalar, Shape, Type};
use crate::shader::graph::truth;

/// A binary operator and how tightly it binds.
fn binary_operator(text: &str) -> Option<(Operator, u8)> {
    Some(match text {
        "||" => (Operator::Or, 0),
        "^^" => (Operator::Xor, 1),
        "&&" => (Operator::And, 2),
        "==" => (Operator::Equal, 3),
        "!=" => (Operator::NotEqual, 3),
        "<" => (Operator::Less, 4),
        ">" => (Operator::Greater, 4),
        "<=" => (Operator::LessEqual, 4),
        ">=" => (Operator::GreaterEqual, 4),
        "+" => (Operator::Add, 5),
        "-" => (Operator::Subtract, 5),
        "*" => (Operator::Multiply, 6),
        "/" => (Operator::Divide, 6),
        _ => return None,
    })
}

impl<'a> Parser<'a> {
    pub(super) fn expression(&mut self) -> Result<Expr, Error> {
        let mut left = self.assignment()?;
        while self.eat(",") {
            let right = self.assignment()?;
            left = self.operate(left, Operator::Sequence, right)?;
        }
        Ok(left)
    }

    pub(super) fn assignment(&mut self) -> Result<Expr, Error> {
        let left = self.conditional()?;
        let operator = match self.peek().text {
            "=" => None,
            text @ ("+=" | "-=" | "*=" | "/=") => binary_operator(&text[..1]).map(|found| found.0),
            text @ ("%" | "<<" | ">>" | "&" | "|" | "^" | "%=" | "<<=" | ">>=" | "&=" | "|=" | "^=") => {
                return self.error(format!("the operator `{text}` is reserved"));
            }
            _ => return Ok(left),
        };
        self.at += 1;
        let right = self.nested(Self::assignment)?;
        self.assign(left, operator, right, false)
    }

    pub(super) fn conditional(&mut self) -> Result<Expr, Error> {
        let condition = self.binary(0)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let condition = self.convert(condition, &Type::BOOL)?;
        let then = self.nested(Self::expression)?;
        self.expect(":")?;
        let otherwise = self.nested(Self::assignment)?;
        let ty = if then.ty.widens_to(&otherwise.ty) { &otherwise.ty } else { &then.ty }.clone();
        self.require_whole_value(&ty)?;
        let operands = [condition, self.convert(then, &ty)?, self.convert(otherwise, &ty)?];
        self.node(Kind::Conditional(Box::new(operands)), ty)
    }

    fn binary(&mut self, lowest: u8) -> Result<Expr, Error> {
        let mut left = self.unary()?;
        while let Some((operator, level)) = binary_operator(self.peek().text)
            && level >= lowest
        {
            self.at += 1;
            let right = self.binary(level + 1)?;
            left = self.operate(left, operator, right)?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expr, Error> {
        let operator @ ("+" | "-" | "!" | "++" | "--") = self.peek().text else { return self.postfix() };
        self.at += 1;
        let operand = self.nested(Self::unary)?;
        let ty = operand.ty.clone();
        match operator {
            "++" | "--" => self.step(operand, operator, false),
            "!" => self.node(Kind::Not(Box::new(self.convert(operand, &Type::BOOL)?)), ty),
            _ if ty.scalar().is_none_or(|scalar| scalar == Scalar::Bool) => {
                self.error(format!("`{operator}` does not apply to `{ty}`"))
            }
            "-" => self.node(Kind::Negate(Box::new(operand)), ty),
            _ => self.node(Kind::Construct(vec![operand]), ty),
        }
    }

    fn step(&mut self, target: Expr, operator: &str, yields_old: bool) -> Result<Expr, Error> {
        let one =
            Expr::literal(1.0, if target.ty.scalar() == Some(Scalar::Int) { Type::INT } else { Type::FLOAT });
        let operator = if operator == "++" { Operator::Add } else { Operator::Subtract };
        self.assign(target, Some(operator), one, yields_old)
    }

    fn postfix(&mut self) -> Result<Expr, Error> {
        let mut operand = self.primary()?;
        while let operator @ ("[" | "." | "++" | "--") = self.peek().text {
            self.at += 1;
            operand = match operator {
                "[" => self.index(operand)?,
                "." => self.member(operand)?,
                _ => self.step(operand, operator, true)?,
            };
        }
        Ok(operand)
    }

    fn index(&mut self, whole: Expr) -> Result<Expr, Error> {
        let mut index = self.nested(Self::expression)?;
        self.expect("]")?;
        let Some((element, mut length)) = whole.ty.indexed() else {
            return self.error(format!("`{}` cannot be indexed", whole.ty));
        };
        self.require(index.ty == Type::INT, "an index must be an integer")?;
        let mut reach = length;
        if index.constant {
            let position = self.evaluate(&index)?[0];
            self.require(position >= 0.0, "the index is negative")?;
            index = Expr::literal(position, Type::INT);
            reach = (position as usize).saturating_add(1);
        }
        if length == 0 {
            let Kind::Variable(id) = whole.kind else { return self.error("this array has no size") };
            self.require(index.constant, "an array with no size needs a constant index")?;
            self.within_limits(element.clone().array(reach))?;
            let variable = &self.unit.variables[id];
            length = if let Meaning::Ports(ports) = &variable.meaning {
                ports.len() / element.size()
            } else {
                reach
            };
        }
        self.require(reach <= length, "the index is past the end")?;
        if let (Kind::Variable(id), true) = (&whole.kind, whole.ty.is_array()) {
            self.unit.variables[*id].reach = self.unit.variables[*id].reach.max(reach);
        }
        self.node(Kind::Index(Box::new(whole), Box::new(index)), element)
    }

    fn member(&mut self, whole: Expr) -> Result<Expr, Error> {
        let name = self.identifier()?;
        match &whole.ty {
            Type::Array(_, length) if name == "length" => {
                self.require_120("length()")?;
                self.require(*length > 0, "this array has no size")?;
                self.expect("(")?;
                self.expect(")")?;
                return Ok(Expr::literal(*length as f32, Type::INT));
            }
            Type::Struct(structure) => {
                self.spend(structure.fields.len() / 16)?;
                if let Some(field) = structure.fields.iter().find(|field| field.name == name) {
                    let (offset, ty) = (field.offset, field.ty.clone());
                    return self.node(Kind::Field(Box::new(whole), offset), ty);
                }
            }
            &Type::Numeric(Shape { scalar, columns: 1, rows: rows @ 2.. }) => {
                if let Some(swizzle) = swizzle(name, rows) {
                    return self
                        .node(Kind::Swizzle(Box::new(whole), swizzle), Type::vector(scalar, name.len()));
                }
            }
            _ => {}
        }
        self.error(format!("`{}` has no member `{name}`", whole.ty))
    }

    fn primary(&mut self) -> Result<Expr, Error> {
        let token = self.peek();
        if token.kind == token::Kind::Number {
            self.at += 1;
            return self.number(token);
        }
        if self.eat("(") {
            let inner = self.nested(Self::expression)?;
            self.expect(")")?;
            return Ok(inner);
        }
        if self.eat("true") || self.eat("false") {
            return Ok(Expr::literal(truth(token.text == "true"), Type::BOOL));
        }
        if self.type_ahead().is_some() {
            return self.constructor();
        }
        if !self.sees_identifier() {
            return self.expected("an expression");
        }
        let name = self.identifier()?;
        if self.sees("(") {
            return self.call(name);
        }
        let id = self.variable(name)?;
        let is_indexed = self.sees("[");
        let variable = &mut self.unit.variables[id];
        variable.used = true;
        if let (Type::Array(_, length), false) = (&variable.ty, is_indexed) {
            variable.reach = variable.reach.max(*length);
        }
        let kind = match (variable.storage, &variable.value) {
            (Storage::Const, Some(value)) => Kind::Constant(value.clone()),
            _ => Kind::Variable(id),
        };
        Ok(Expr::new(kind, variable.ty.clone()))
    }

    fn number(&self, token: &token::Token<'a>) -> Result<Expr, Error> {
        if let Some(value) = token.integer() {
            return Ok(Expr::literal(value as i32 as f32, Type::INT));
        }
        // The suffix belongs to 1.20, but many shaders use it without saying so.
        let digits = token.text.strip_suffix(['f', 'F']).unwrap_or(token.text);
        match digits.parse() {
            Ok(value) if digits.contains(['.', 'e', 'E']) => Ok(Expr::literal(value, Type::FLOAT)),
            _ => self.error(format!("`{}` is not a number", token.text)),
        }
    }
}

fn swizzle(name: &str, size: usize) -> Option<[u8; 4]> {
    ["xyzw", "rgba", "stpq"].into_iter().find_map(|set| {
        let mut components = [0; 4];
        for (at, letter) in name.chars().enumerate() {
            *components.get_mut(at)? = set[..size].find(letter)? as u8;
        }
        Some(components)
    })
}
