//! Turns a graph into a program: the work of a draw apart, and the rest in as few registers as it can.

use std::collections::HashMap;

use super::graph::{Graph, Kind, Level, Node, Value};
use super::interface::Port;
use super::limits::MAX_REGISTERS;
use super::machine::{Instruction, Operand};
use super::op::Op;
use super::optimize::{Analysis, Guard, Rate, optimize};
use super::program::{Formula, Program, Step};
use crate::simd::BATCH;

/// A test costs about one pass, so it pays only in front of several.
const WORTH_SKIPPING: usize = 6;
const SAMPLE_COST: usize = 30;
const GATHER_COST: usize = 10;

/// A skip whose end is not yet known.
struct OpenSkip {
    guard: Guard,
    at: usize,
    cost_before: usize,
}

struct Emitter<'a> {
    nodes: &'a [Node],
    analysis: Analysis,
    program: Program,
    places: Vec<Operand>,
    /// The node after which each value is no longer read.
    last_use: Vec<usize>,
    /// The registers that each node is the last to need.
    expiring: HashMap<usize, Vec<usize>>,
    /// A bit for each register after those of the shared vectors.
    busy: Vec<u64>,
    /// The phis of the loop that each node ends.
    phis: HashMap<usize, Vec<usize>>,
    /// For a value that is computed straight into the register of its phi, that phi.
    in_place: HashMap<usize, usize>,
    skips: Vec<OpenSkip>,
    loop_starts: Vec<usize>,
    /// Where the last skip or loop ended.
    joined: usize,
    cost: usize,
}

/// `None` if the program needs more than [`MAX_REGISTERS`].
pub fn emit(mut graph: Graph, outputs: &[(Port, Value)]) -> Option<Program> {
    let results: Vec<_> = outputs.iter().map(|output| output.1).collect();
    let analysis = optimize(&mut graph, &results);
    let mut emitter = Emitter {
        nodes: &graph.nodes,
        analysis,
        program: Program::default(),
        places: vec![Operand::default(); graph.nodes.len()],
        last_use: vec![0; graph.nodes.len()],
        expiring: HashMap::new(),
        busy: Vec::new(),
        phis: HashMap::new(),
        in_place: HashMap::new(),
        skips: Vec::new(),
        loop_starts: Vec::new(),
        joined: 0,
        cost: 0,
    };
    emitter.find_lifetimes(&results);
    emitter.prologue(&graph);
    emitter.inputs();
    for index in 0..graph.nodes.len() {
        if emitter.is_in_body(index) {
            emitter.node(index, &graph);
        }
        if emitter.program.registers > MAX_REGISTERS {
            return None;
        }
    }
    emitter.guard(&[]);
    emitter.program.cost = emitter.cost;
    emitter.program.outputs =
        outputs.iter().map(|&(port, value)| (port, emitter.places[value.index()])).collect();
    Some(emitter.program)
}

/// One instruction for four that normalize a vector.
fn normalization(code: &[Instruction]) -> Option<Instruction> {
    let [Instruction::Op { op: Op::InverseLength, out: scale, arguments: [x, y, z, ..] }, products @ ..] =
        code
    else {
        return None;
    };
    let (mut out, vector, mut written) = ([*scale; 4], [*x, *y, *z], Vec::new());
    for product in products.get(..3)? {
        let &Instruction::Op { op: Op::Multiply, out: product, arguments: [a, b, ..] } = product else {
            return None;
        };
        let i = vector
            .iter()
            .position(|&component| [a, b] == [component, *scale] || [b, a] == [component, *scale])?;
        // Each factor must still be in its register, and the order of the stores must not matter.
        let is_intact = !written.contains(&vector[i]) && !written.contains(scale) && vector[i] != *scale;
        if !(is_intact
            && out[i + 1] == *scale
            && !written.contains(&product)
            && product.is_register()
            && scale.is_register())
        {
            return None;
        }
        out[i + 1] = product;
        written.push(product);
    }
    Some(Instruction::Normalize { out, vector })
}

impl Emitter<'_> {
    fn is_in_body(&self, index: usize) -> bool {
        self.analysis.uses[index] > 0 && self.analysis.rates[index] > Rate::Draw
    }

    fn find_lifetimes(&mut self, results: &[Value]) {
        let nodes = self.nodes;
        let body: Vec<_> = (0..nodes.len()).filter(|&index| self.is_in_body(index)).collect();
        let mut ends = HashMap::new();
        for &index in body.iter().filter(|&&index| nodes[index].kind == Kind::Phi) {
            let end = nodes[index].arguments()[2].index();
            self.phis.entry(end).or_default().push(index);
            ends.insert(nodes[end].arguments()[1].index(), end);
        }
        let mut open: Vec<(usize, usize)> = Vec::new();
        for index in body {
            let arguments = nodes[index].arguments();
            let read = match nodes[index].kind {
                Kind::Phi => arguments[..1].to_vec(),
                Kind::LoopEnd => self.phis[&index]
                    .iter()
                    .map(|&phi| nodes[phi].arguments()[1])
                    .chain([arguments[0]])
                    .collect(),
                _ => arguments.to_vec(),
            };
            for value in read {
                let made = match (nodes[value.index()].kind, nodes[value.index()].arguments()) {
                    (Kind::Input(_), _) => 0,
                    (Kind::Phi, &[_, _, end]) => nodes[end.index()].arguments()[1].index(),
                    _ => value.index(),
                };
                // What was made outside a loop is needed again in its next iteration.
                let until = open.iter().find(|&&(start, _)| start > made).map_or(index, |&(_, end)| end);
                self.last_use[value.index()] = self.last_use[value.index()].max(until);
            }
            match nodes[index].kind {
                Kind::LoopStart => open.push((index, ends[&index])),
                Kind::LoopEnd => drop(open.pop()),
                _ => {}
            }
        }
        for result in results {
            self.last_use[result.index()] = usize::MAX;
        }
    }

    /// Gives each value of the draw a slot, and a vector too if the body reads it.
    fn prologue(&mut self, graph: &Graph) {
        let program = &mut self.program;
        let needed = || self.nodes.iter().enumerate().filter(|&(index, _)| self.analysis.uses[index] > 0);
        let mut slots = vec![0; self.nodes.len()];
        let mut vectors = HashMap::new();
        for (index, node) in needed() {
            if let Kind::Parameter(parameter, component) = node.kind {
                let first = vectors.entry(parameter).or_insert_with(|| {
                    program.parameters.push(parameter);
                    4 * (program.parameters.len() as u32 - 1)
                });
                slots[index] = *first + u32::from(component);
            }
        }
        program.slots.resize(4 * program.parameters.len(), 0.0);
        for (index, node) in needed().filter(|&(index, _)| self.analysis.rates[index] == Rate::Draw) {
            let out = program.slots.len() as u32;
            let arguments =
                std::array::from_fn(|at| node.arguments().get(at).map_or(0, |value| slots[value.index()]));
            let (first, formula) = match node.kind {
                Kind::Constant(bits) => (Some(f32::from_bits(bits)), None),
                Kind::Op(op) => (Some(0.0), Some(Formula::Op(op))),
                Kind::Gather(table) => (Some(0.0), Some(Formula::Gather(table))),
                _ => (None, None),
            };
            if let Some(first) = first {
                slots[index] = out;
                program.slots.push(first);
            }
            program.steps.extend(formula.map(|formula| Step { formula, out, arguments }));
            if self.last_use[index] > 0 {
                self.places[index] = Operand::shared(program.broadcasts.len());
                program.broadcasts.push(slots[index]);
            }
        }
        let mut shared = program.broadcasts.len();
        for (index, _) in needed().filter(|&(index, _)| self.analysis.rates[index] == Rate::Batch) {
            self.places[index] = Operand::shared(shared);
            shared += 1;
        }
        program.tables = graph
            .tables
            .iter()
            .map(|table| table.iter().map(|value| slots[value.index()]).collect())
            .collect();
        program.registers = shared.div_ceil(BATCH);
        program.first_input = program.registers;
    }

    fn inputs(&mut self) {
        let port = |(index, node): (usize, &Node)| match node.kind {
            Kind::Input(port) if self.analysis.uses[index] > 0 => Some((port, index)),
            _ => None,
        };
        let mut inputs: Vec<_> = self.nodes.iter().enumerate().filter_map(port).collect();
        inputs.sort_unstable();
        for (port, index) in inputs {
            self.program.inputs.push(port);
            self.place(index, self.last_use[index]);
        }
    }

    /// The first of `count` free registers in a row. The lowest are the likeliest to be in the cache.
    fn allocate(&mut self, count: usize) -> usize {
        let starts = |busy: u64| (0..count).fold(!0, |starts, offset| starts & !busy >> offset);
        let word = self.busy.iter().position(|&busy| starts(busy) != 0).unwrap_or_else(|| {
            self.busy.push(0);
            self.busy.len() - 1
        });
        let bit = starts(self.busy[word]).trailing_zeros() as usize;
        self.busy[word] |= ((1 << count) - 1) << bit;
        let first = self.program.first_input + 64 * word + bit;
        self.program.registers = self.program.registers.max(first + count);
        first
    }

    fn hold(&mut self, register: usize, until: usize) -> Operand {
        self.expiring.entry(until).or_default().push(register);
        Operand::register(register)
    }

    fn release(&mut self, index: usize) {
        for register in self.expiring.remove(&index).unwrap_or_default() {
            let bit = register - self.program.first_input;
            self.busy[bit / 64] &= !(1 << (bit % 64));
        }
    }

    fn place(&mut self, index: usize, until: usize) -> Operand {
        if let Some(&phi) = self.in_place.get(&index) {
            self.places[index] = self.places[phi];
        } else if self.analysis.rates[index] == Rate::Lane {
            let register = self.allocate(1);
            self.places[index] = self.hold(register, until);
        }
        self.places[index]
    }

    fn push_op(&mut self, op: Op, out: Operand, given: &[Value]) {
        let arguments =
            std::array::from_fn(|at| given.get(at).map_or(out, |value| self.places[value.index()]));
        self.program.code.push(Instruction::Op { op, out, arguments });
        self.cost += op.cost();
        let start = self.program.code.len().saturating_sub(4);
        let is_straight = self
            .skips
            .iter()
            .map(|skip| skip.at)
            .chain(self.loop_starts.last().copied())
            .all(|at| at <= start);
        if let Some(fused) =
            normalization(&self.program.code[start..]).filter(|_| is_straight && self.joined <= start)
        {
            self.program.code.insert(start, fused);
        }
    }

    /// Ends the open skips that are not among `guards`, and opens the rest.
    fn guard(&mut self, guards: &[Guard]) {
        let kept = self.skips.iter().zip(guards).take_while(|(skip, guard)| skip.guard == **guard).count();
        for OpenSkip { guard, at, cost_before } in self.skips.drain(kept..).rev() {
            if self.cost - cost_before >= WORTH_SKIPPING {
                let (mask, over) = (self.places[guard.mask.index()], self.program.code.len() - at);
                self.program.code.insert(at, Instruction::Skip { mask, unless: guard.set, over });
                self.joined = self.program.code.len();
            }
        }
        let (at, cost_before) = (self.program.code.len(), self.cost);
        self.skips.extend(guards[kept..].iter().map(|&guard| OpenSkip { guard, at, cost_before }));
    }

    fn node(&mut self, index: usize, graph: &Graph) {
        let node = &self.nodes[index];
        if matches!(node.kind, Kind::Input(_) | Kind::Texel(_)) {
            return;
        }
        let guards = self.analysis.guards[index].unwrap_or_default();
        self.guard(&guards.iter().filter(|guard| guard.mask.index() < index).collect::<Vec<_>>());
        match node.kind {
            Kind::Op(op) => {
                self.release(index);
                let out = self.place(index, self.last_use[index]);
                self.push_op(op, out, node.arguments());
            }
            Kind::Gather(table) => {
                let (out, position) =
                    (self.place(index, self.last_use[index]), self.places[node.arguments()[0].index()]);
                self.program.code.push(Instruction::Gather { table, out, position });
                self.cost += GATHER_COST;
            }
            Kind::Sample(sampler, level) => self.sample(index, graph, sampler, level),
            Kind::Phi => self.phi(index),
            Kind::LoopStart => self.loop_starts.push(self.program.code.len()),
            _ => self.loop_end(index),
        }
        self.release(index);
    }

    fn sample(&mut self, index: usize, graph: &Graph, sampler: u32, level: Level) {
        let used = graph.samplers[sampler as usize];
        let samplers = &mut self.program.samplers;
        let texture = samplers.iter().position(|known| *known == used).unwrap_or_else(|| {
            samplers.push(used);
            samplers.len() - 1
        });
        let arguments = std::array::from_fn(|at| {
            let value = self.nodes[index].arguments()[at];
            if self.analysis.rates[value.index()] < Rate::Lane {
                let register = self.allocate(1);
                let out = self.hold(register, index);
                self.push_op(Op::Copy, out, &[value]);
                return register;
            }
            self.places[value.index()].row()
        });
        let out = self.allocate(4);
        for component in 0..4 {
            let texel = index + 1 + component;
            self.places[texel] = self.hold(out + component, self.last_use[texel].max(index));
        }
        self.program.code.push(Instruction::Sample { texture, level, out, arguments });
        self.cost += SAMPLE_COST;
    }

    fn phi(&mut self, index: usize) {
        let &[first, next, end] = self.nodes[index].arguments() else { return };
        let next = next.index();
        let in_place = next > index
            && self.last_use[index] <= next
            && matches!(self.nodes[next].kind, Kind::Op(_))
            && self.analysis.rates[next] == self.analysis.rates[index]
            && !self.in_place.contains_key(&next);
        if in_place {
            self.in_place.insert(next, index);
        }
        let until = self.last_use[if in_place { next } else { index }].max(end.index());
        let out = self.place(index, until);
        self.push_op(Op::Copy, out, &[first]);
    }

    fn loop_end(&mut self, index: usize) {
        let at = self.program.code.len();
        for phi in self.phis.remove(&index).unwrap_or_default() {
            let next = self.nodes[phi].arguments()[1];
            if self.places[next.index()] != self.places[phi] {
                self.push_op(Op::Copy, self.places[phi], &[next]);
            }
        }
        let code = &mut self.program.code;
        code.push(Instruction::Jump(self.loop_starts.pop().unwrap_or(0)));
        let mask = self.places[self.nodes[index].arguments()[0].index()];
        code.insert(at, Instruction::Skip { mask, unless: true, over: code.len() - at });
        self.joined = code.len();
    }
}
