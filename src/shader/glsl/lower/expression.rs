//! Lowers operators and constructors.

use super::{Lowering, Values};
use crate::shader::glsl::Error;
use crate::shader::glsl::tree::{Expr, Kind, Link, Operator};
use crate::shader::glsl::types::{Scalar, Shape, Type};
use crate::shader::graph::{Graph, Value};
use crate::shader::op::Op;

/// A component of an operand; a scalar serves for all.
pub fn component(values: &[Value], index: usize) -> Value {
    values[index.min(values.len() - 1)]
}

pub fn compare(graph: &mut Graph, operator: Operator, scalar: Scalar, a: Value, b: Value) -> Value {
    match operator {
        Operator::Less => graph.less(a, b),
        Operator::Greater => graph.less(b, a),
        Operator::LessEqual => graph.op(Op::LessEqual, [a, b]),
        Operator::GreaterEqual => graph.op(Op::LessEqual, [b, a]),
        _ => {
            let op = if scalar == Scalar::Bool { Op::Xor } else { Op::Equal };
            let mask = graph.op(op, [a, b]);
            if (op == Op::Equal) == (operator == Operator::Equal) { mask } else { graph.not(mask) }
        }
    }
}

fn all_equal(graph: &mut Graph, ty: &Type, a: &[Value], b: &[Value]) -> Value {
    let parts: Vec<_> = match ty {
        Type::Struct(structure) => structure
            .fields
            .iter()
            .map(|field| all_equal(graph, &field.ty, &a[field.offset..], &b[field.offset..]))
            .collect(),
        Type::Array(element, _) => (0..ty.size())
            .step_by(element.size())
            .map(|at| all_equal(graph, element, &a[at..], &b[at..]))
            .collect(),
        _ => {
            let scalar = ty.scalar().unwrap_or(Scalar::Float);
            (0..ty.size()).map(|at| compare(graph, Operator::Equal, scalar, a[at], b[at])).collect()
        }
    };
    parts.into_iter().fold(Value::TRUE, |all, part| graph.and(all, part))
}

fn convert(graph: &mut Graph, value: Value, from: Scalar, to: Scalar) -> Value {
    match (from, to) {
        (Scalar::Float, Scalar::Int) => graph.op(Op::Truncate, [value]),
        (Scalar::Float | Scalar::Int, Scalar::Bool) => graph.is_nonzero(value),
        (Scalar::Bool, Scalar::Float | Scalar::Int) => graph.number(value),
        _ => value,
    }
}

/// The product of linear algebra. A vector on the left is a row.
fn product(graph: &mut Graph, a: &[Value], left: Shape, b: &[Value]) -> Values {
    let (rows, inner) = if left.is_matrix() { (left.rows, left.columns) } else { (1, left.rows) };
    let rows: Vec<Values> = (0..rows).map(|row| a[row..].iter().step_by(rows).copied().collect()).collect();
    b.chunks(inner)
        .flat_map(|column| rows.iter().map(|row| graph.dot(row, column)).collect::<Values>())
        .collect()
}

impl Lowering<'_> {
    pub(super) fn expression(&mut self, expr: &Expr) -> Result<Values, Error> {
        self.spend(expr.ty.size())?;
        self.nested(|this| match &expr.kind {
            Kind::Constant(numbers) => {
                Ok(numbers.iter().map(|&number| this.graph.constant(number)).collect())
            }
            Kind::Variable(_) | Kind::Field(..) | Kind::Swizzle(..) | Kind::Index(..) => {
                this.place(expr).and_then(|place| this.read(&place))
            }
            Kind::Construct(arguments) => this.construct(&expr.ty, arguments),
            Kind::Negate(operand) => {
                Ok(this.expression(operand)?.into_iter().map(|value| this.graph.negate(value)).collect())
            }
            Kind::Not(operand) => this.expression(operand).map(|value| vec![this.graph.not(value[0])]),
            Kind::Chain(first, links) => {
                let (mut left, mut ty) = (this.expression(first)?, &first.ty);
                for link in links {
                    (left, ty) = (this.link(left, ty, link)?, &link.ty);
                }
                Ok(left)
            }
            Kind::Assign { target, operator, value, yields_old } => {
                let (place, mut new) = (this.place(target)?, this.expression(value)?);
                let mut old = Vec::new();
                if let Some(operator) = *operator {
                    old = this.read(&place)?;
                    new = this.arithmetic(operator, (&old, &target.ty), (&new, &value.ty), &target.ty);
                }
                this.write(&place, &new)?;
                Ok(if *yields_old { old } else { new })
            }
            Kind::Conditional(operands) => {
                let condition = this.expression(&operands[0])?[0];
                this.branch(condition, |this, holds| this.expression(&operands[if holds { 1 } else { 2 }]))
            }
            Kind::Call(function, arguments) => this.call(*function, arguments),
            Kind::BuiltIn(function, arguments) => this.built_in(*function, arguments, &expr.ty),
        })
    }

    fn link(&mut self, left: Values, ty: &Type, link: &Link) -> Result<Values, Error> {
        if let Operator::And | Operator::Or = link.operator {
            return self.branch(left[0], |this, holds| {
                if holds == (link.operator == Operator::And) {
                    this.expression(&link.operand)
                } else {
                    Ok(vec![if holds { Value::TRUE } else { Value::FALSE }])
                }
            });
        }
        let right = self.expression(&link.operand)?;
        Ok(match link.operator {
            Operator::Sequence => right,
            Operator::Xor => vec![self.graph.op(Op::Xor, [left[0], right[0]])],
            Operator::Equal | Operator::NotEqual => {
                let equal = all_equal(self.graph, ty, &left, &right);
                vec![if link.operator == Operator::Equal { equal } else { self.graph.not(equal) }]
            }
            operator if link.ty == Type::BOOL => {
                vec![compare(self.graph, operator, Scalar::Float, left[0], right[0])]
            }
            operator => self.arithmetic(operator, (&left, ty), (&right, &link.operand.ty), &link.ty),
        })
    }

    fn arithmetic(
        &mut self,
        operator: Operator,
        left: (&[Value], &Type),
        right: (&[Value], &Type),
        ty: &Type,
    ) -> Values {
        let op = match operator {
            Operator::Add => Op::Add,
            Operator::Subtract => Op::Subtract,
            Operator::Multiply => Op::Multiply,
            _ => Op::Divide,
        };
        if let (Op::Multiply, Some(a), Some(b)) = (op, left.1.shape(), right.1.shape())
            && (a.is_matrix() || b.is_matrix())
            && a.size().min(b.size()) > 1
        {
            return product(self.graph, left.0, a, right.0);
        }
        let truncates = op == Op::Divide && ty.scalar() == Some(Scalar::Int);
        let each = |index| {
            let result = self.graph.op(op, [component(left.0, index), component(right.0, index)]);
            if truncates { self.graph.op(Op::Truncate, [result]) } else { result }
        };
        (0..ty.size()).map(each).collect()
    }

    fn construct(&mut self, ty: &Type, arguments: &[Expr]) -> Result<Values, Error> {
        let mut given = Vec::new();
        for argument in arguments {
            let values = self.expression(argument)?;
            match (argument.ty.scalar(), ty.scalar()) {
                (Some(from), Some(to)) => {
                    given.extend(values.into_iter().map(|value| convert(self.graph, value, from, to)))
                }
                _ => given.extend(values),
            }
        }
        let (Some(shape), Some(first)) = (ty.shape(), arguments[0].ty.shape()) else { return Ok(given) };
        let each = |index: usize| {
            let (column, row) = (index / shape.rows, index % shape.rows);
            let diagonal = |value| if column == row { value } else { Value::ZERO };
            match (shape.is_matrix(), first.is_matrix()) {
                (true, true) if column < first.columns && row < first.rows => {
                    given[column * first.rows + row]
                }
                (true, true) => diagonal(Value::ONE),
                (true, false) if given.len() == 1 => diagonal(given[0]),
                _ => component(&given, index),
            }
        };
        Ok((0..shape.size()).map(each).collect())
    }
}
