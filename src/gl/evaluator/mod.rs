//! Evaluators: the maps, their grids, and the vertices made from them.

mod bezier;
mod mesh;

use bezier::{Axis, MAX_ORDER, Patch};

use crate::gl::consts::*;
use crate::gl::{Context, Error, Result, Value};

/// What the maps give, in the order of their enums: how many components, and the initial value.
const MAPS: [(usize, [f32; 4]); 9] = [
    (4, [1.0; 4]),
    (1, [1.0, 0.0, 0.0, 1.0]),
    (3, [0.0, 0.0, 1.0, 1.0]),
    (1, ORIGIN),
    (2, ORIGIN),
    (3, ORIGIN),
    (4, ORIGIN),
    (3, ORIGIN),
    (4, ORIGIN),
];
const ORIGIN: [f32; 4] = [0.0, 0.0, 0.0, 1.0];

/// One of the maps.
#[derive(Clone, Copy)]
struct Target {
    dimensions: usize,
    kind: usize,
}

impl Target {
    fn from_gl(target: u32) -> Result<Self> {
        match target {
            GL_MAP1_COLOR_4..=GL_MAP1_VERTEX_4 => {
                Ok(Self { dimensions: 1, kind: (target - GL_MAP1_COLOR_4) as _ })
            }
            GL_MAP2_COLOR_4..=GL_MAP2_VERTEX_4 => {
                Ok(Self { dimensions: 2, kind: (target - GL_MAP2_COLOR_4) as _ })
            }
            _ => Err(Error::bad_enum(target)),
        }
    }

    fn components(self) -> usize {
        MAPS[self.kind].0
    }
}

/// The arguments of `glMap` for one parameter.
#[derive(Clone, Copy)]
pub struct MapAxis {
    pub domain: [f32; 2],
    pub stride: i32,
    pub order: i32,
}

/// A map that has been checked and copied from the caller.
#[derive(Clone)]
pub struct Map {
    target: Target,
    patch: Patch,
}

impl Map {
    /// `axes` has one or two members. `value(n)` reads the caller's nth number.
    pub fn read(target: u32, axes: &[MapAxis], value: impl Fn(usize) -> f32) -> Result<Self> {
        let map = Target::from_gl(target).ok().filter(|map| map.dimensions == axes.len());
        let target = map.ok_or(Error::bad_enum(target))?;
        let mut checked = [(Axis::CONSTANT, 0); 2];
        for (&MapAxis { domain, stride, order }, checked) in axes.iter().zip(&mut checked) {
            if domain[0] == domain[1] {
                return Err(Error::InvalidValue("the ends of a domain must differ"));
            }
            if !(1..=MAX_ORDER as i32).contains(&order) {
                return Err(Error::InvalidValue("an order must be from 1 to GL_MAX_EVAL_ORDER"));
            }
            if stride < target.components() as i32 {
                return Err(Error::InvalidValue("a stride must be at least the size of a control point"));
            }
            *checked = (Axis { order: order as usize, domain }, stride as usize);
        }
        let [(u, u_stride), (v, v_stride)] = checked;
        let point = |number: usize| {
            let start = number / v.order * u_stride + number % v.order * v_stride;
            std::array::from_fn(|i| if i < target.components() { value(start + i) } else { ORIGIN[i] })
        };
        Ok(Self { target, patch: Patch { u, v, points: (0..u.order * v.order).map(point).collect() } })
    }
}

/// Evenly spaced values of one parameter.
#[derive(Clone, Copy, Debug)]
struct Grid {
    segments: i32,
    domain: [f32; 2],
}

impl Default for Grid {
    fn default() -> Self {
        Self { segments: 1, domain: [0.0, 1.0] }
    }
}

impl Grid {
    fn new(segments: i32, domain: [f32; 2]) -> Result<Self> {
        if segments < 1 {
            return Err(Error::InvalidValue("a grid must have at least one segment"));
        }
        Ok(Self { segments, domain })
    }

    /// The last point is exactly the end of the domain, so that neighbouring patches meet.
    fn at(self, point: i32) -> f32 {
        let [start, end] = self.domain;
        if point == self.segments {
            end
        } else {
            start + point as f32 * ((end - start) / self.segments as f32)
        }
    }
}

/// What `GL_EVAL_BIT` saves besides enables.
#[derive(Clone, Copy, Debug, Default)]
pub struct Grids {
    curve: Grid,
    surface: [Grid; 2],
}

pub struct Evaluators {
    /// By dimensions less one, then by kind.
    patches: [[Patch; MAPS.len()]; 2],
    pub grids: Grids,
}

impl Default for Evaluators {
    fn default() -> Self {
        let patches = [(); 2].map(|()| MAPS.map(|(_, initial)| Patch::constant(initial)));
        Self { patches, grids: Grids::default() }
    }
}

impl Context {
    pub fn set_map(&mut self, Map { target, patch }: Map) -> Result {
        if self.active_texture != 0 {
            return Err(Error::InvalidOperation("the active texture unit must be GL_TEXTURE0"));
        }
        self.evaluators.patches[target.dimensions - 1][target.kind] = patch;
        Ok(())
    }

    pub fn map_grid_1(&mut self, segments: i32, domain: [f32; 2]) -> Result {
        self.evaluators.grids.curve = Grid::new(segments, domain)?;
        Ok(())
    }

    pub fn map_grid_2(&mut self, u_segments: i32, u: [f32; 2], v_segments: i32, v: [f32; 2]) -> Result {
        self.evaluators.grids.surface = [Grid::new(u_segments, u)?, Grid::new(v_segments, v)?];
        Ok(())
    }

    pub fn get_map(&mut self, target: u32, query: u32) -> Result<Value> {
        let target = Target::from_gl(target)?;
        let patch = &self.evaluators.patches[target.dimensions - 1][target.kind];
        let axes = [patch.u, patch.v].into_iter().take(target.dimensions);
        match query {
            GL_COEFF => {
                Ok(Value::floats(patch.points.iter().flat_map(|p| &p[..target.components()]).copied()))
            }
            GL_ORDER => Ok(Value::ints(axes.map(|axis| axis.order as i32))),
            GL_DOMAIN => Ok(Value::floats(axes.flat_map(|axis| axis.domain))),
            _ => Err(Error::bad_enum(query)),
        }
    }

    pub fn get_evaluator(&self, pname: u32) -> Option<Value> {
        let Grids { curve, surface: [u, v] } = self.evaluators.grids;
        Some(match pname {
            GL_MAX_EVAL_ORDER => MAX_ORDER.into(),
            GL_MAP1_GRID_SEGMENTS => curve.segments.into(),
            GL_MAP1_GRID_DOMAIN => curve.domain.into(),
            GL_MAP2_GRID_SEGMENTS => [u.segments, v.segments].into(),
            GL_MAP2_GRID_DOMAIN => [u.domain[0], u.domain[1], v.domain[0], v.domain[1]].into(),
            _ => return None,
        })
    }
}
