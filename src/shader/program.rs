//! A compiled stage, and the same with the values and textures of one draw.

use std::sync::Arc;

use super::interface::{Port, SamplerUse, Slot};
use super::machine::{Instruction, Operand};
use super::op::{MAX_ARGUMENTS, Op};
use super::state::Parameter;
use crate::sample::Sampler;

#[derive(Clone, Copy, Debug)]
pub(super) enum Formula {
    Op(Op),
    Gather(u32),
}

/// One operation on the slots of a draw.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub formula: Formula,
    pub out: u32,
    pub arguments: [u32; MAX_ARGUMENTS],
}

#[derive(Debug, Default)]
pub struct Program {
    /// What it reads, in order.
    pub inputs: Vec<Port>,
    /// What it writes, and where a run leaves each.
    pub outputs: Vec<(Port, Operand)>,
    pub samplers: Vec<SamplerUse>,
    pub parameters: Vec<Parameter>,
    /// Room for four components of each parameter, then constants and room for the steps' results.
    pub(super) slots: Vec<f32>,
    pub(super) steps: Vec<Step>,
    /// Lists of slots.
    pub(super) tables: Vec<Vec<u32>>,
    /// The slots that fill the first vectors of the registers.
    pub(super) broadcasts: Vec<u32>,
    pub(super) first_input: usize,
    pub(super) registers: usize,
    pub(super) code: Vec<Instruction>,
    /// The time of one run without its jumps, in passes of a plain operation.
    pub cost: usize,
}

impl Program {
    pub fn output(&self, port: Port) -> Option<Operand> {
        self.outputs.iter().find(|output| output.0 == port).map(|output| output.1)
    }

    pub fn writes(&self, slot: Slot) -> bool {
        self.outputs.iter().any(|output| output.0.slot == slot)
    }

    pub fn reads(&self, slot: Slot) -> bool {
        self.inputs.iter().any(|port| port.slot == slot)
    }

    /// The entry of a table at `position`, or the nearest one.
    #[inline(always)]
    pub(super) fn entry(table: &[u32], slots: &[f32], position: f32) -> f32 {
        slots[table[(position as u32 as usize).min(table.len() - 1)] as usize]
    }
}

/// A complete texture, and the bias of its unit.
#[derive(Clone, Debug)]
pub struct Texture {
    pub sampler: Arc<Sampler>,
    pub lod_bias: f32,
}

impl PartialEq for Texture {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.sampler, &other.sampler) && self.lod_bias == other.lod_bias
    }
}

/// A program that is ready to run.
#[derive(Debug)]
pub struct Binding {
    pub program: Arc<Program>,
    /// For each of the program's samplers. One that is missing reads as opaque black.
    pub textures: Vec<Option<Texture>>,
    pub(super) slots: Vec<f32>,
}

impl Binding {
    /// Does all the work that depends on parameters alone. `values` has those of the program, in order.
    pub fn new(program: Arc<Program>, values: &[[f32; 4]], textures: Vec<Option<Texture>>) -> Self {
        let mut slots = program.slots.clone();
        slots[..4 * values.len()].copy_from_slice(values.as_flattened());
        for step in &program.steps {
            let arguments = step.arguments.map(|slot| slots[slot as usize]);
            slots[step.out as usize] = match step.formula {
                Formula::Op(op) => op.evaluate(&arguments),
                Formula::Gather(table) => {
                    Program::entry(&program.tables[table as usize], &slots, arguments[0])
                }
            };
        }
        Self { program, textures, slots }
    }

    /// Whether it was made from these very values.
    pub fn has_values(&self, values: &[[f32; 4]]) -> bool {
        let bits: &[u32] = bytemuck::cast_slice(values);
        bytemuck::cast_slice(&self.slots).starts_with(bits)
    }
}
