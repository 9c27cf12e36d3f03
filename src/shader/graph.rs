//! The intermediate form: scalar operations in single assignment, folded and shared as they are made.
//!
//! There are no branches. Both sides of an `if` are in the graph and a select joins them, so that a
//! lane's result never depends on its neighbours in the batch. Only loops jump.

use std::collections::HashMap;

use super::interface::{Port, SamplerUse};
use super::limits::OPERATION_WORK;
use super::op::{MAX_ARGUMENTS, Op};
use super::state::Parameter;
use crate::sample::Shape;

/// A node, by its position. Arguments come before their users, but for the later ones of a phi.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub u32);

impl Value {
    pub const ZERO: Self = Self(0);
    pub const FALSE: Self = Self::ZERO;
    pub const ONE: Self = Self(1);
    pub const TRUE: Self = Self(2);
    /// A zero that tells an output that nothing has written.
    pub const UNSET: Self = Self(3);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The mask for a truth value.
pub fn truth(holds: bool) -> f32 {
    f32::from_bits(if holds { !0 } else { 0 })
}

/// What a look-up's last argument means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Level {
    Derived,
    Biased,
    Explicit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Constant(u32),
    Parameter(Parameter, u8),
    Input(Port),
    Op(Op),
    /// The entry of a table that the argument selects.
    Gather(u32),
    /// A look-up at s, t, r and a level. Its four `Texel`s follow it.
    Sample(u32, Level),
    Texel(u8),
    /// The value before a loop, the value for the next iteration, and the loop's end.
    Phi,
    LoopStart,
    /// Jumps back while any lane of the first argument is set; the second is the start.
    LoopEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub kind: Kind,
    count: u8,
    arguments: [Value; MAX_ARGUMENTS],
}

impl Node {
    pub fn new(kind: Kind, given: &[Value]) -> Self {
        let mut arguments = [Value::ZERO; MAX_ARGUMENTS];
        arguments[..given.len()].copy_from_slice(given);
        Self { kind, count: given.len() as u8, arguments }
    }

    pub fn arguments(&self) -> &[Value] {
        &self.arguments[..self.count.into()]
    }
}

pub struct Graph {
    pub nodes: Vec<Node>,
    /// Whether each node is the same through a whole draw.
    uniform: Vec<bool>,
    known: HashMap<Node, Value>,
    /// Lists of uniform values.
    pub tables: Vec<Vec<Value>>,
    known_tables: HashMap<Vec<Value>, u32>,
    pub samplers: Vec<SamplerUse>,
    /// The steps taken so far, for the front ends to hold against their limit.
    pub work: usize,
}

impl Graph {
    pub fn new() -> Self {
        let mut graph = Self {
            nodes: Vec::new(),
            uniform: Vec::new(),
            known: HashMap::new(),
            tables: Vec::new(),
            known_tables: HashMap::new(),
            samplers: Vec::new(),
            work: 0,
        };
        for value in [0.0, 1.0, truth(true)] {
            graph.constant(value);
        }
        graph.append(Node::new(Kind::Constant(0), &[]));
        graph
    }

    fn append(&mut self, node: Node) -> Value {
        self.work += OPERATION_WORK;
        self.uniform.push(match node.kind {
            Kind::Constant(_) | Kind::Parameter(..) => true,
            Kind::Op(_) | Kind::Gather(_) => node.arguments().iter().all(|value| self.uniform[value.index()]),
            _ => false,
        });
        self.nodes.push(node);
        Value(self.nodes.len() as u32 - 1)
    }

    fn node(&mut self, kind: Kind, arguments: &[Value]) -> Value {
        let node = Node::new(kind, arguments);
        self.work += 1;
        self.known.get(&node).copied().unwrap_or_else(|| {
            let value = self.append(node);
            self.known.insert(node, value);
            value
        })
    }

    pub fn constant(&mut self, value: f32) -> Value {
        self.node(Kind::Constant(value.to_bits()), &[])
    }

    pub fn parameter(&mut self, parameter: Parameter, component: u8) -> Value {
        self.node(Kind::Parameter(parameter, component), &[])
    }

    pub fn input(&mut self, port: Port) -> Value {
        self.node(Kind::Input(port), &[])
    }

    pub fn as_constant(&self, value: Value) -> Option<f32> {
        if let Kind::Constant(bits) = self.nodes[value.index()].kind {
            Some(f32::from_bits(bits))
        } else {
            None
        }
    }

    /// The mask that `value` is the opposite of.
    fn negated(&self, value: Value) -> Option<Value> {
        let node = &self.nodes[value.index()];
        (node.kind == Kind::Op(Op::Xor) && node.arguments[0] == Value::TRUE).then_some(node.arguments[1])
    }

    pub fn op<const N: usize>(&mut self, op: Op, mut arguments: [Value; N]) -> Value {
        if op.is_commutative() {
            arguments.sort_unstable();
        }
        let mut constants = [0.0; MAX_ARGUMENTS];
        if arguments
            .iter()
            .zip(&mut constants)
            .all(|(&value, out)| self.as_constant(value).map(|c| *out = c).is_some())
        {
            return self.constant(op.evaluate(&constants));
        }
        self.simplify(op, &arguments).unwrap_or_else(|| self.node(Kind::Op(op), &arguments))
    }

    /// The constants that these rules look for have the lowest positions, so they sort first.
    fn simplify(&mut self, op: Op, arguments: &[Value]) -> Option<Value> {
        use Value as V;
        Some(match (op, arguments) {
            (Op::Add | Op::Or | Op::Xor, &[V::ZERO, a])
            | (Op::Multiply, &[V::ONE, a])
            | (Op::Subtract, &[a, V::ZERO])
            | (Op::Divide, &[a, V::ONE])
            | (Op::And, &[V::TRUE, a])
            | (Op::Select, &[V::TRUE, a, _] | &[V::FALSE, _, a] | &[a, V::TRUE, V::FALSE]) => a,
            (Op::Multiply | Op::And, &[V::ZERO, _]) => V::ZERO,
            (Op::Or, &[V::TRUE, _]) => V::TRUE,
            (Op::And | Op::Or | Op::Min | Op::Max, &[a, b]) | (Op::Select, &[_, a, b]) if a == b => a,
            (Op::Xor, &[V::TRUE, a]) => self.negated(a)?,
            (Op::Select, &[mask, a, b]) => {
                let opposite = self.negated(mask)?;
                self.op(Op::Select, [opposite, b, a])
            }
            _ => return None,
        })
    }

    /// The entry at `index`, which is whole. One out of range gives the nearest entry.
    pub fn pick(&mut self, index: Value, entries: Vec<Value>) -> Value {
        self.work += entries.len();
        if let Some(position) = self.as_constant(index) {
            return entries[(position as usize).min(entries.len() - 1)];
        }
        if entries.iter().all(|entry| self.uniform[entry.index()]) {
            let table = *self.known_tables.entry(entries).or_insert_with_key(|entries| {
                self.tables.push(entries.clone());
                self.tables.len() as u32 - 1
            });
            return self.node(Kind::Gather(table), &[index]);
        }
        (1..entries.len()).fold(entries[0], |earlier, position| {
            let threshold = self.constant(position as f32);
            let reached = self.op(Op::LessEqual, [threshold, index]);
            self.op(Op::Select, [reached, entries[position], earlier])
        })
    }

    /// The constants that a value can take, where only tables of constants have made it.
    pub fn possible_constants(&self, value: Value) -> Vec<Value> {
        let mut found = match self.nodes[value.index()].kind {
            Kind::Gather(table) => {
                self.tables[table as usize].iter().flat_map(|&entry| self.possible_constants(entry)).collect()
            }
            _ => vec![value],
        };
        found.sort_unstable();
        found.dedup();
        found
    }

    pub fn sample(
        &mut self,
        sampler: SamplerUse,
        level: Level,
        at: &[Value],
        lod: Option<Value>,
    ) -> [Value; 4] {
        let used = match sampler.kind.target {
            _ if sampler.kind.shadow => 3,
            Shape::Line => 1,
            Shape::Flat | Shape::Rectangle => 2,
            Shape::Volume | Shape::Cube => 3,
        };
        // What the look-up ignores is s again, which costs no register.
        let [s, t, r] = [0, 1, 2].map(|index| at[if index < used { index } else { 0 }]);
        let arguments = [s, t, r, lod.unwrap_or(if level == Level::Explicit { Value::ZERO } else { s })];
        self.work += self.samplers.len();
        let index = self.samplers.iter().position(|known| *known == sampler).unwrap_or_else(|| {
            self.samplers.push(sampler);
            self.samplers.len() - 1
        });
        let sample = self.node(Kind::Sample(index as u32, level), &arguments);
        [0, 1, 2, 3].map(|component| self.node(Kind::Texel(component), &[sample]))
    }

    /// A value that a loop changes. All of a loop's phis come just before its start.
    pub fn phi(&mut self, first: Value) -> Value {
        self.append(Node::new(Kind::Phi, &[first]))
    }

    pub fn start_loop(&mut self) -> Value {
        self.append(Node::new(Kind::LoopStart, &[]))
    }

    /// `carried` has each phi with its next value. After the loop, values hold their last iteration's.
    pub fn end_loop(&mut self, start: Value, again: Value, carried: &mut [(Value, Value)]) {
        // Phis take their next values one by one, so none may read another.
        for (_, next) in carried.iter_mut() {
            if self.nodes[next.index()].kind == Kind::Phi {
                *next = self.append(Node::new(Kind::Op(Op::Copy), &[*next]));
            }
        }
        let end = self.append(Node::new(Kind::LoopEnd, &[again, start]));
        for &mut (phi, next) in carried {
            let node = &mut self.nodes[phi.index()];
            *node = Node::new(Kind::Phi, &[node.arguments[0], next, end]);
        }
    }
}
