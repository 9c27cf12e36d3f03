//! Turns checked GLSL into a graph, by running it on symbolic values with every call inlined.

mod built_in;
mod expression;
mod flow;
mod place;

use std::rc::Rc;
use std::sync::Arc;

use super::merge::Merged;
use super::tree::{Expr, FunctionId};
use super::{Error, refuse};
use crate::shader::graph::{Graph, Value};
use crate::shader::limits::{MAX_NESTING, MAX_WORK};

/// The scalars of a value.
type Values = Vec<Value>;

/// The lanes that have come one way through the code, and what the variables hold for them.
#[derive(Clone)]
struct Path {
    mask: Value,
    /// The two of the compiler's own, the globals, then the locals of every open scope. What other
    /// lanes hold is of no account.
    stack: Vec<Rc<Values>>,
}

impl Path {
    const NONE: Self = Self { mask: Value::FALSE, stack: Vec::new() };
}

/// Where the stack has the mask of discarded lanes, the count of iterations, and the globals.
const DISCARDED: usize = 0;
const ITERATIONS: usize = 1;
const GLOBALS: usize = 2;

/// The paths that have left by a jump, and wait where it leads.
struct Jumps {
    broken: Path,
    continued: Path,
    returned: Path,
}

impl Jumps {
    const NONE: Self = Self { broken: Path::NONE, continued: Path::NONE, returned: Path::NONE };
}

struct Lowering<'a> {
    graph: &'a mut Graph,
    merged: &'a Merged<'a>,
    /// The shader whose code is running.
    unit: usize,
    /// For each shader, the place of each of its variables on the stack. Without recursion one is enough.
    homes: Vec<Vec<usize>>,
    /// Where the running function's result goes.
    result: usize,
    path: Path,
    jumps: Jumps,
    depth: usize,
    budget: usize,
}

/// The end of a stage.
pub struct Outcome {
    pub globals: Vec<Rc<Values>>,
    pub discarded: Value,
}

/// Runs `main`, with `globals` as the first values of the merged globals.
pub fn stage(
    graph: &mut Graph,
    merged: &Merged,
    main: (usize, FunctionId),
    globals: Vec<Values>,
) -> Result<Outcome, Error> {
    let mut lowering = Lowering::new(graph, merged, MAX_WORK);
    lowering.path.stack.extend(globals.into_iter().map(Rc::new));
    for (index, unit) in merged.units.iter().enumerate() {
        lowering.unit = index;
        for (variable, value) in &unit.initializers {
            let value = lowering.expression(value)?;
            lowering.path.stack[lowering.homes[index][*variable]] = Rc::new(value);
        }
    }
    lowering.unit = main.0;
    lowering.call(main.1, &[])?;
    let mut stack = lowering.path.stack;
    Ok(Outcome { globals: stack.split_off(GLOBALS), discarded: stack[DISCARDED][0] })
}

/// The value of a constant expression. The work comes off `budget`.
pub fn constant(expr: &Expr, budget: &mut usize) -> Result<Arc<[f32]>, Error> {
    let mut graph = Graph::new();
    let values = Lowering::new(&mut graph, &Merged::default(), *budget).expression(expr)?;
    *budget = budget.saturating_sub(graph.work);
    let numbers: Option<_> = values.into_iter().map(|value| graph.as_constant(value)).collect();
    numbers.map_or_else(|| refuse("the expression is not constant"), Ok)
}

impl<'a> Lowering<'a> {
    fn new(graph: &'a mut Graph, merged: &'a Merged<'a>, budget: usize) -> Self {
        let homes = merged
            .global_of
            .iter()
            .map(|unit| unit.iter().map(|global| GLOBALS + global).collect())
            .collect();
        let path =
            Path { mask: Value::TRUE, stack: (0..GLOBALS).map(|_| Rc::new(vec![Value::ZERO])).collect() };
        Self { graph, merged, unit: 0, homes, result: 0, path, jumps: Jumps::NONE, depth: 0, budget }
    }

    fn spend(&mut self, work: usize) -> Result<(), Error> {
        self.graph.work = self.graph.work.saturating_add(work);
        if self.graph.work > self.budget {
            refuse("the shader is too large once its calls are inlined")
        } else {
            Ok(())
        }
    }

    fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        self.spend(1)?;
        if self.depth > 8 * MAX_NESTING {
            return refuse("the shader nests too deeply once its calls are inlined");
        }
        self.depth += 1;
        let lowered = lower(self);
        self.depth -= 1;
        lowered
    }

    fn push(&mut self, values: Values) -> usize {
        self.graph.work += values.len();
        self.path.stack.push(Rc::new(values));
        self.path.stack.len() - 1
    }
}
