//! The type rules of operators, assignments and implicit conversions.

use std::sync::Arc;

use super::Parser;
use crate::shader::glsl::tree::{Expr, Kind, Link, Operator};
use crate::shader::glsl::types::{Scalar, Shape, Type};
use crate::shader::glsl::{Error, lower};
use crate::shader::limits::MAX_NESTING;

impl Parser<'_> {
    fn within_depth(&self, expr: Expr) -> Result<Expr, Error> {
        // A level of parentheses can hold more than one node.
        if expr.depth > 2 * MAX_NESTING { self.too_deep() } else { Ok(expr) }
    }

    pub(super) fn node(&self, kind: Kind, ty: Type) -> Result<Expr, Error> {
        self.within_depth(Expr::new(kind, ty))
    }

    /// The value of a constant expression.
    pub(super) fn evaluate(&mut self, expr: &Expr) -> Result<Arc<[f32]>, Error> {
        if let Kind::Constant(value) = &expr.kind {
            return Ok(value.clone());
        }
        lower::constant(expr, &mut self.budget).or_else(|error| self.error(error.cause))
    }

    pub(super) fn converts(&self, from: &Type, to: &Type) -> bool {
        from == to || (self.is_120() && from.widens_to(to))
    }

    pub(super) fn convert(&self, expr: Expr, to: &Type) -> Result<Expr, Error> {
        if expr.ty == *to {
            Ok(expr)
        } else if self.converts(&expr.ty, to) {
            self.node(Kind::Construct(vec![expr]), to.clone())
        } else {
            self.error(format!("expected `{to}` but found `{}`", expr.ty))
        }
    }

    /// Checks that values of a type can be copied, chosen or compared.
    pub(super) fn require_whole_value(&self, ty: &Type) -> Result<(), Error> {
        if ty.is_array() {
            self.require_120("using a whole array")?;
        }
        self.require(!ty.is_unsized(), "this array has no size")?;
        self.require(!ty.has_sampler(), "a sampler can only be passed to a function")
    }

    fn arithmetic_shape(&self, left: &Type, operator: Operator, right: &Type) -> Option<Shape> {
        let (left, right) = (left.shape()?, right.shape()?);
        let scalar = match (left.scalar, right.scalar) {
            (Scalar::Bool, _) | (_, Scalar::Bool) => return None,
            (left, right) if left == right => left,
            _ => self.is_120().then_some(Scalar::Float)?,
        };
        let (columns, rows) = if left.size() == 1 {
            (right.columns, right.rows)
        } else if right.size() == 1 {
            (left.columns, left.rows)
        } else if operator == Operator::Multiply && left.is_matrix() {
            (left.columns == right.rows).then_some((right.columns, left.rows))?
        } else if operator == Operator::Multiply && right.is_matrix() {
            (left.rows == right.rows).then_some((1, right.columns))?
        } else {
            Some((left.columns, left.rows)).filter(|&size| size == (right.columns, right.rows))?
        };
        Some(Shape { scalar, columns, rows })
    }

    fn result_type(&self, left: &Type, operator: Operator, right: &Type) -> Result<Type, Error> {
        let result = match operator {
            Operator::Sequence => Some(right.clone()),
            Operator::And | Operator::Or | Operator::Xor => {
                (*left == Type::BOOL && left == right).then_some(Type::BOOL)
            }
            Operator::Equal | Operator::NotEqual => {
                self.require_whole_value(left)?;
                if left.has_array() {
                    self.require_120("comparing arrays")?;
                }
                let alike = self.converts(left, right) || self.converts(right, left);
                (alike && *left != Type::Void).then_some(Type::BOOL)
            }
            Operator::Less | Operator::Greater | Operator::LessEqual | Operator::GreaterEqual => self
                .arithmetic_shape(left, operator, right)
                .filter(|shape| shape.size() == 1)
                .map(|_| Type::BOOL),
            _ => self.arithmetic_shape(left, operator, right).map(Type::Numeric),
        };
        result
            .map_or_else(|| self.error(format!("the operator does not apply to `{left}` and `{right}`")), Ok)
    }

    pub(super) fn operate(&self, left: Expr, operator: Operator, operand: Expr) -> Result<Expr, Error> {
        let ty = self.result_type(&left.ty, operator, &operand.ty)?;
        self.within_depth(left.then(Link { operator, operand, ty }))
    }

    pub(super) fn assign(
        &mut self,
        target: Expr,
        operator: Option<Operator>,
        mut value: Expr,
        yields_old: bool,
    ) -> Result<Expr, Error> {
        self.note_write(&target)?;
        let ty = target.ty.clone();
        match operator {
            None => value = self.convert(value, &ty)?,
            Some(operator) => {
                let result = self.result_type(&ty, operator, &value.ty)?;
                self.require(result == ty, "the result does not have the type of the left side")?;
            }
        }
        self.node(Kind::Assign { target: Box::new(target), operator, value: Box::new(value), yields_old }, ty)
    }

    /// Checks that `target` is an l-value, and records that its variable changes.
    pub(super) fn note_write(&mut self, target: &Expr) -> Result<(), Error> {
        self.require_whole_value(&target.ty)?;
        let mut part = target;
        let id = loop {
            part = match &part.kind {
                Kind::Variable(id) => break *id,
                Kind::Field(whole, _) | Kind::Index(whole, _) => whole,
                Kind::Swizzle(whole, components) => {
                    let repeats = (1..part.ty.size()).any(|at| components[..at].contains(&components[at]));
                    self.require(!repeats, "a swizzle that repeats a component cannot be written")?;
                    whole
                }
                _ => return self.error("this expression cannot be written"),
            };
        };
        let variable = &mut self.unit.variables[id];
        variable.written = true;
        if !variable.storage.is_writable(self.unit.stage) {
            return self.error(format!("`{}` is read-only", self.unit.variables[id].name));
        }
        self.effects.writes.push(id);
        Ok(())
    }
}
