//! Runs a vertex shader or program in place of transformation, lighting and texture generation.

use std::sync::Arc;

use glam::Vec4;
use smallvec::SmallVec;

use super::position::{Work, dot4};
use super::record::Job;
use super::varyings::Records;
use super::{Attribute, AttributeSet, CLIP_PLANES};
use crate::raster::Layout;
use crate::shader::{Binding, Machine, Operand, Program, Slot, lane_mask};
use crate::simd::*;

#[derive(Clone, Debug)]
pub struct Shading {
    pub binding: Arc<Binding>,
    /// Back faces take the back colours.
    pub two_side: bool,
    /// Points take their size from the program.
    pub point_size: bool,
}

fn attribute(slot: Slot) -> Option<Attribute> {
    Some(match slot {
        Slot::Position => Attribute::POSITION,
        Slot::Normal => Attribute::NORMAL,
        Slot::Color => Attribute::COLOR,
        Slot::SecondaryColor => Attribute::SECONDARY_COLOR,
        Slot::Fog => Attribute::FOG,
        Slot::Texture(unit) => Attribute::texture(unit.into()),
        Slot::Generic(index) => Attribute::generic(index.into()),
        _ => return None,
    })
}

impl Shading {
    /// `set` and the attributes that the program reads.
    pub(super) fn attributes(&self, set: AttributeSet) -> AttributeSet {
        self.binding
            .program
            .inputs
            .iter()
            .filter_map(|port| attribute(port.slot))
            .fold(set, AttributeSet::with)
    }

    /// Those of `units` whose q can be other than 1.
    pub(super) fn projective(&self, units: u8) -> u8 {
        let writes_q = |unit: usize| self.binding.program.output(Slot::Texture(unit as u8).port(3)).is_some();
        set_bits(units.into()).map(|unit| u8::from(writes_q(unit)) << unit).sum()
    }
}

/// Four outputs. Those that the program does not write are as in (0, 0, 0, 1).
#[derive(Clone, Copy, PartialEq)]
struct Vector([Option<Operand>; 4]);

impl Vector {
    fn of(program: &Program, slot: Slot, first: usize) -> Self {
        Self([0, 1, 2, 3].map(|component| program.output(slot.port(first + component))))
    }

    fn is_written(&self) -> bool {
        self.0 != [None; 4]
    }

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, machine: &Machine, index: usize) -> [Floats<S>; 4] {
        let [x, y, z, w] = self.0;
        [
            machine.load(simd, x, index, 0.0),
            machine.load(simd, y, index, 0.0),
            machine.load(simd, z, index, 0.0),
            machine.load(simd, w, index, 1.0),
        ]
    }
}

/// What goes in each slot of a vertex's varyings, in the order of [`super::Needs::layout`].
fn varyings(job: &Job<'_>, program: &Program, layout: &Layout) -> SmallVec<[Vector; 8]> {
    let (needs, of) = (job.needs, |slot| Vector::of(program, slot, 0));
    let colors = [(Slot::Color, Slot::BackColor), (Slot::SecondaryColor, Slot::BackSecondaryColor)];
    let colors = &colors[..usize::from(needs.color) + usize::from(needs.secondary)];
    let mut vectors: SmallVec<_> = colors.iter().map(|&(front, _)| of(front)).collect();
    if layout.back_colors > 0 {
        vectors.extend(
            colors
                .iter()
                .map(|&(front, back)| Some(of(back)).filter(Vector::is_written).unwrap_or(of(front))),
        );
    }
    vectors.extend(needs.fog.then(|| of(Slot::Fog)));
    vectors.extend(set_bits(needs.units.into()).map(|unit| of(Slot::Texture(unit as u8))));
    vectors.extend((0..usize::from(needs.declared)).map(|slot| Vector::of(program, Slot::Varying, 4 * slot)));
    vectors
}

/// The user's planes, and the vector to hold against them: without a clip vertex, the position.
fn clipping(job: &Job<'_>, program: &Program) -> (SmallVec<[Vec4; CLIP_PLANES]>, Vector) {
    let planes = job.state.clip_planes.as_deref().unwrap_or_default();
    let vertex = Vector::of(program, Slot::ClipVertex, 0);
    if vertex.is_written() || planes.is_empty() {
        return (planes.into(), vertex);
    }
    let to_clip = job.transform.projection.try_inverse().unwrap_or_default().transpose();
    (planes.iter().map(|&plane| to_clip * plane).collect(), Vector::of(program, Slot::Position, 0))
}

#[inline(always)]
fn fill_inputs<S: Simd>(
    simd: S,
    job: &Job<'_>,
    program: &Program,
    blocks: std::ops::Range<usize>,
    mut rows: &mut [Row],
) {
    for ports in program.inputs.chunk_by(|a, b| a.slot == b.slot) {
        let Some(rows) = rows.split_off_mut(..ports.len()) else { return };
        for (index, block) in blocks.clone().enumerate() {
            let Some(attribute) = attribute(ports[0].slot) else {
                let live = (job.vertices - block * LANES).min(LANES);
                rows[0][index].store(lane_mask(simd, ((1_u32 << live) - 1) as u16));
                continue;
            };
            let components = job.load(simd, attribute, block);
            for (row, port) in rows.iter_mut().zip(ports) {
                row[index].store(components[port.component as usize % 4]);
            }
        }
    }
}

/// Fills the positions of `work`, and `out` with `slots` varyings for each vertex of each block.
#[simd]
pub fn run<S: Simd>(
    simd: S,
    job: &Job<'_>,
    shading: &Shading,
    layout: &Layout,
    work: &mut Work,
    out: &mut [[f32; 4]],
) {
    let (program, Work { vertices, machine, sampling, .. }) = (&*shading.binding.program, work);
    let (position, size) = (Vector::of(program, Slot::Position, 0), program.output(Slot::PointSize.port(0)));
    let (varyings, (planes, clip_vertex)) = (varyings(job, program, layout), clipping(job, program));
    for first in (0..job.blocks()).step_by(BATCH) {
        let blocks = first..job.blocks().min(first + BATCH);
        fill_inputs(simd, job, program, blocks.clone(), machine.inputs(program));
        machine.run(simd, &shading.binding, blocks.len(), sampling);
        for (index, block) in blocks.enumerate() {
            for (to, from) in vertices.clip[block].iter_mut().zip(position.load(simd, machine, index)) {
                to.store(from);
            }
            for (distances, &plane) in vertices.distances.iter_mut().zip(&planes) {
                distances[block].store(dot4(plane, clip_vertex.load(simd, machine, index)));
            }
            if shading.point_size {
                vertices.sizes[block].store(machine.load(simd, size, index, job.state.points.size));
            }
            let slots = varyings.len();
            let mut records = Records { values: &mut out[block * LANES * slots..][..LANES * slots], slots };
            for (slot, vector) in varyings.iter().enumerate() {
                let [x, y, z, w] = vector.load(simd, machine, index);
                let is_color = slot < layout.fog.into();
                records.store(
                    slot,
                    if is_color {
                        [saturate(x), saturate(y), saturate(z), saturate(w)]
                    } else {
                        [x, y, z, w]
                    },
                );
            }
        }
    }
}
