//! Reads and writes parts of variables, with indices that are known or not. An index stays in its array.

use std::rc::Rc;

use super::{Lowering, Values};
use crate::shader::glsl::Error;
use crate::shader::glsl::tree::{Expr, Kind};
use crate::shader::graph::Value;
use crate::shader::op::Op;

enum Root {
    Stack(usize),
    Temporary(Values),
}

pub struct Place {
    root: Root,
    /// The offsets that indices known only at run time can lead to, and which of them it is.
    choices: Vec<usize>,
    chosen: Value,
    /// From each choice.
    start: usize,
    length: usize,
    swizzle: Option<[u8; 4]>,
}

impl Place {
    fn new(root: Root, length: usize) -> Self {
        Self { root, choices: vec![0], chosen: Value::ZERO, start: 0, length, swizzle: None }
    }

    fn offset(&self, scalar: usize) -> usize {
        self.start + self.swizzle.map_or(scalar, |swizzle| swizzle[scalar].into())
    }
}

impl Lowering<'_> {
    pub(super) fn place(&mut self, expr: &Expr) -> Result<Place, Error> {
        let length = expr.ty.size();
        self.nested(|this| match &expr.kind {
            Kind::Variable(id) => {
                let home = this.homes[this.unit][*id];
                Ok(Place::new(Root::Stack(home), this.path.stack[home].len()))
            }
            Kind::Field(whole, offset) => {
                this.place(whole).map(|whole| Place { start: whole.start + offset, length, ..whole })
            }
            Kind::Swizzle(whole, components) => {
                let whole = this.place(whole)?;
                let swizzle = components.map(|at| whole.swizzle.map_or(at, |inner| inner[usize::from(at)]));
                Ok(Place { swizzle: Some(swizzle), length, ..whole })
            }
            Kind::Index(whole, index) => {
                let (whole, index) = (this.place(whole)?, this.expression(index)?[0]);
                this.element(whole, index, length)
            }
            _ => Ok(Place::new(Root::Temporary(this.expression(expr)?), length)),
        })
    }

    fn element(&mut self, whole: Place, index: Value, length: usize) -> Result<Place, Error> {
        let count = whole.length / length;
        let last = self.graph.constant((count - 1) as f32);
        let index = self.graph.clamp(index, Value::ZERO, last);
        if let Some(known) = self.graph.as_constant(index) {
            return Ok(Place {
                start: whole.offset(known as usize * length),
                length,
                swizzle: None,
                ..whole
            });
        }
        self.spend(whole.choices.len() * count)?;
        let offsets: Vec<_> = (0..count).map(|element| whole.offset(element * length)).collect();
        let choices = whole
            .choices
            .iter()
            .flat_map(|choice| offsets.iter().map(move |offset| choice + offset))
            .collect();
        let scaled = self.graph.with(Op::Multiply, whole.chosen, count as f32);
        Ok(Place { choices, chosen: self.graph.add(scaled, index), ..Place::new(whole.root, length) })
    }

    pub(super) fn read(&mut self, place: &Place) -> Result<Values, Error> {
        self.spend(place.length * place.choices.len())?;
        let values = match &place.root {
            Root::Stack(home) => &self.path.stack[*home],
            Root::Temporary(values) => values,
        };
        let scalar = |scalar| match place.choices[..] {
            [only] => values[only + place.offset(scalar)],
            _ => self.graph.pick(
                place.chosen,
                place.choices.iter().map(|choice| values[choice + place.offset(scalar)]).collect(),
            ),
        };
        Ok((0..place.length).map(scalar).collect())
    }

    pub(super) fn write(&mut self, place: &Place, new: &[Value]) -> Result<(), Error> {
        let Root::Stack(home) = place.root else { return Ok(()) };
        let copied =
            if Rc::strong_count(&self.path.stack[home]) > 1 { self.path.stack[home].len() / 8 } else { 0 };
        self.spend(copied + place.length * place.choices.len())?;
        let values = Rc::make_mut(&mut self.path.stack[home]);
        for (position, choice) in place.choices.iter().enumerate() {
            let is_chosen = self.graph.with(Op::Equal, place.chosen, position as f32);
            for (scalar, &new) in new.iter().enumerate() {
                let old = &mut values[choice + place.offset(scalar)];
                // A plain zero, so that an output that is written never looks unset.
                let new = if new == Value::UNSET { Value::ZERO } else { new };
                *old = if is_chosen == Value::TRUE { new } else { self.graph.select(is_chosen, new, *old) };
            }
        }
        Ok(())
    }
}
