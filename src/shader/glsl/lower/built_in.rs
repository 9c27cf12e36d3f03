//! The formulas of the built-in functions (GLSL 1.20 chapter 8).

use super::expression::{compare, component};
use super::{Lowering, Values};
use crate::shader::glsl::Error;
use crate::shader::glsl::library::{BuiltIn, Componentwise};
use crate::shader::glsl::tree::Expr;
use crate::shader::glsl::types::{Scalar, Type};
use crate::shader::graph::{Graph, Level, Value};
use crate::shader::interface::{SamplerKind, SamplerUse, Slot};
use crate::shader::op::Op;
use crate::shader::state::Matrix;

impl Lowering<'_> {
    pub(super) fn built_in(
        &mut self,
        function: BuiltIn,
        arguments: &[Expr],
        ty: &Type,
    ) -> Result<Values, Error> {
        let mut values =
            arguments.iter().map(|argument| self.expression(argument)).collect::<Result<Vec<_>, _>>()?;
        values.resize(3, Vec::new());
        let (graph, [a, b, c]) = (&mut *self.graph, [0, 1, 2].map(|index| &values[index][..]));
        Ok(match function {
            BuiltIn::Each(function) => {
                let scalar = arguments[0].ty.scalar().unwrap_or(Scalar::Float);
                // A missing argument is 1, which makes the one form of `atan` the other.
                let at = |index| {
                    [a, b, c].map(|list| if list.is_empty() { Value::ONE } else { component(list, index) })
                };
                (0..ty.size()).map(|index| componentwise(graph, function, scalar, at(index))).collect()
            }
            BuiltIn::Length => vec![length(graph, a)],
            BuiltIn::Distance => {
                let difference: Values = a.iter().zip(b).map(|(&a, &b)| graph.subtract(a, b)).collect();
                vec![length(graph, &difference)]
            }
            BuiltIn::Dot => vec![graph.dot(a, b)],
            BuiltIn::Cross => graph.cross(a, b).into(),
            BuiltIn::Normalize => {
                let square = graph.dot(a, a);
                let factor = graph.op(Op::InverseSqrt, [square]);
                scale(graph, a, factor)
            }
            BuiltIn::FaceForward => {
                let cosine = graph.dot(c, b);
                let facing = graph.less(cosine, Value::ZERO);
                let sign = graph.select(facing, Value::ONE, Value::MINUS_ONE);
                scale(graph, a, sign)
            }
            BuiltIn::Reflect => {
                let cosine = graph.dot(b, a);
                let twice = graph.add(cosine, cosine);
                subtract_scaled(graph, a, b, twice)
            }
            BuiltIn::Refract => refract(graph, a, b, c[0]),
            BuiltIn::FixedTransform => {
                let position = Slot::Position.ports().map(|port| graph.input(port));
                graph.transform(Matrix::ModelViewProjection, &position).into()
            }
            BuiltIn::OuterProduct => b.iter().flat_map(|&factor| scale(graph, a, factor)).collect(),
            BuiltIn::Transpose => {
                let columns = ty.shape().map_or(1, |shape| shape.columns);
                (0..columns).flat_map(|row| a[row..].iter().step_by(columns).copied()).collect()
            }
            BuiltIn::Any => vec![a.iter().fold(Value::FALSE, |any, &next| graph.or(any, next))],
            BuiltIn::All => vec![a.iter().fold(Value::TRUE, |all, &next| graph.and(all, next))],
            BuiltIn::Noise => (0..ty.size()).map(|index| noise(graph, a, index as f32 * 19.37)).collect(),
            BuiltIn::Texture { kind, projective, level } => {
                let mut coordinates = b.to_vec();
                if projective && let Some(q) = coordinates.pop() {
                    let factor = graph.divide(Value::ONE, q);
                    coordinates = scale(graph, &coordinates, factor);
                }
                texture(graph, a[0], kind, level, &coordinates, c.first().copied())
            }
        })
    }
}

fn scale(graph: &mut Graph, vector: &[Value], factor: Value) -> Values {
    vector.iter().map(|&value| graph.multiply(value, factor)).collect()
}

fn subtract_scaled(graph: &mut Graph, from: &[Value], vector: &[Value], factor: Value) -> Values {
    from.iter().zip(scale(graph, vector, factor)).map(|(&from, part)| graph.subtract(from, part)).collect()
}

fn length(graph: &mut Graph, vector: &[Value]) -> Value {
    if let [only] = vector {
        return graph.op(Op::Abs, [*only]);
    }
    let square = graph.dot(vector, vector);
    graph.op(Op::Sqrt, [square])
}

/// 1 - a * b.
fn one_minus_product(graph: &mut Graph, a: Value, b: Value) -> Value {
    let product = graph.multiply(a, b);
    graph.subtract(Value::ONE, product)
}

fn refract(graph: &mut Graph, incident: &[Value], normal: &[Value], eta: Value) -> Values {
    let cosine = graph.dot(normal, incident);
    let (sine_squared, eta_squared) = (one_minus_product(graph, cosine, cosine), graph.multiply(eta, eta));
    let k = one_minus_product(graph, eta_squared, sine_squared);
    let reflects = graph.less(k, Value::ZERO);
    let (bent, root) = (graph.multiply(eta, cosine), graph.op(Op::Sqrt, [k]));
    let (along, factor) = (scale(graph, incident, eta), graph.add(bent, root));
    let refracted = subtract_scaled(graph, &along, normal, factor);
    refracted.into_iter().map(|value| graph.select(reflects, Value::ZERO, value)).collect()
}

/// 3 t^2 - 2 t^3.
fn ease(graph: &mut Graph, t: Value) -> Value {
    let (square, twice) = (graph.multiply(t, t), graph.with(Op::Multiply, t, -2.0));
    let rest = graph.with(Op::Add, twice, 3.0);
    graph.multiply(square, rest)
}

/// Value noise: a hash from -1 to 1 at each whole point, eased in between.
fn noise(graph: &mut Graph, point: &[Value], seed: f32) -> Value {
    let mut corners = vec![graph.constant(seed)];
    for (&coordinate, step) in point.iter().zip([1.0, 57.0, 113.0, 271.0]) {
        let cell = graph.op(Op::Floor, [coordinate]);
        let sides = [cell, graph.add(cell, Value::ONE)].map(|side| graph.with(Op::Multiply, side, step));
        corners = corners.into_iter().flat_map(|corner| sides.map(|side| graph.add(corner, side))).collect();
    }
    for corner in &mut corners {
        let wave = graph.sine(*corner);
        let scattered = graph.with(Op::Multiply, wave, 4375.85);
        *corner = graph.fraction(scattered);
    }
    for &coordinate in point.iter().rev() {
        let fraction = graph.fraction(coordinate);
        let weight = ease(graph, fraction);
        corners = corners.chunks(2).map(|pair| graph.mix(pair[0], pair[1], weight)).collect();
    }
    let twice = graph.add(corners[0], corners[0]);
    graph.subtract(twice, Value::ONE)
}

/// A sampler's value is the index of its uniform. An array with a run-time index looks into each.
fn texture(
    graph: &mut Graph,
    sampler: Value,
    kind: SamplerKind,
    level: Level,
    at: &[Value],
    lod: Option<Value>,
) -> Values {
    let mut result = [Value::ZERO; 4];
    for candidate in graph.possible_constants(sampler) {
        let chosen = graph.op(Op::Equal, [sampler, candidate]);
        let index = graph.as_constant(candidate).unwrap_or(0.0) as usize;
        let texel = graph.sample(SamplerUse { index, kind }, level, at, lod);
        result = [0, 1, 2, 3].map(|at| graph.select(chosen, texel[at], result[at]));
    }
    result.into()
}

fn componentwise(graph: &mut Graph, function: Componentwise, scalar: Scalar, [a, b, c]: [Value; 3]) -> Value {
    use Componentwise::*;
    match function {
        Unary(op) => graph.op(op, [a]),
        Binary(op) => graph.op(op, [a, b]),
        Scale(factor) => graph.with(Op::Multiply, a, factor),
        Sin => graph.sine(a),
        Cos => graph.cosine(a),
        Tan => {
            let (sine, cosine) = (graph.sine(a), graph.cosine(a));
            graph.divide(sine, cosine)
        }
        Asin | Acos => {
            // Rounding takes many a dot product of unit vectors just past 1.
            let square = one_minus_product(graph, a, a);
            let square = graph.op(Op::Max, [square, Value::ZERO]);
            let other = graph.op(Op::Sqrt, [square]);
            if function == Asin { graph.arc_tangent(a, other) } else { graph.arc_tangent(other, a) }
        }
        Atan => graph.arc_tangent(a, b),
        Pow => graph.power(a, b),
        Exp => graph.exp(a),
        Log => {
            let binary = graph.op(Op::Log2, [a]);
            graph.with(Op::Multiply, binary, std::f32::consts::LN_2)
        }
        Sign => {
            let [above, below] =
                [graph.less(Value::ZERO, a), graph.less(a, Value::ZERO)].map(|mask| graph.number(mask));
            graph.subtract(above, below)
        }
        Ceil => {
            let negated = graph.negate(a);
            let floor = graph.op(Op::Floor, [negated]);
            graph.negate(floor)
        }
        Fract => graph.fraction(a),
        Mod => {
            let quotient = graph.divide(a, b);
            let whole = graph.op(Op::Floor, [quotient]);
            subtract_scaled(graph, &[a], &[b], whole)[0]
        }
        Clamp => graph.clamp(a, b, c),
        Mix => graph.mix(a, b, c),
        Step => {
            let reached = graph.op(Op::LessEqual, [a, b]);
            graph.number(reached)
        }
        SmoothStep => {
            let (past, span) = (graph.subtract(c, a), graph.subtract(b, a));
            let t = graph.divide(past, span);
            let t = graph.saturate(t);
            ease(graph, t)
        }
        Width => {
            let slopes = [Op::DerivativeX, Op::DerivativeY].map(|op| graph.op(op, [a]));
            let [x, y] = slopes.map(|slope| graph.op(Op::Abs, [slope]));
            graph.add(x, y)
        }
        Compare(operator) => compare(graph, operator, scalar, a, b),
        Not => graph.not(a),
    }
}
