//! The geometry of a display list: packed vertices, each kept once, with their bounds.

use glam::Vec3;

use crate::gl::immediate::{Geometry, Streams, append_run, same_bits};
use crate::gl::{Command, Context, Error, Result};
use crate::vertex::{Attribute, AttributeSet, Indices, Run, Scalar, Stream};

/// A vertex is merged only with one of this many before it, which keeps the indices of a primitive close.
const REACH: usize = 1 << 12;

/// The commands that a mesh stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// `glBegin`/`glEnd` pairs, which leave current values behind.
    Pairs,
    /// Draws from arrays, which do not.
    Arrays,
}

/// How many components a value needs, given that those left out are those of (0, 0, 0, 1).
fn size_needed(value: [f32; 4]) -> u8 {
    match value.map(f32::to_bits) {
        [.., w] if w != 1f32.to_bits() => 4,
        [_, _, 0, _] => 2,
        _ => 3,
    }
}

#[derive(Clone, Copy)]
struct Column {
    attribute: Attribute,
    size: u8,
    varies: bool,
}

pub struct MeshBuilder {
    pub origin: Origin,
    pub attributes: AttributeSet,
    columns: Vec<Column>,
    /// A value for each column of each vertex.
    values: Vec<[f32; 4]>,
    vertices: u32,
    runs: Vec<Run>,
}

impl MeshBuilder {
    pub fn new(origin: Origin, attributes: AttributeSet) -> Self {
        let column = |attribute| Column {
            attribute,
            size: 2,
            varies: origin == Origin::Arrays || attribute == Attribute::POSITION,
        };
        let columns = attributes.iter().map(column).collect();
        Self { origin, attributes, columns, values: Vec::new(), vertices: 0, runs: Vec::new() }
    }

    pub fn vertices(&self) -> u32 {
        self.vertices
    }

    pub fn varies(&self, attribute: Attribute) -> bool {
        self.columns.iter().any(|column| column.attribute == attribute && column.varies)
    }

    /// Adds a vertex: a value for each attribute, lowest slot first.
    #[inline(always)]
    pub fn push(&mut self, vertex: impl Iterator<Item = [f32; 4]>) -> Result {
        self.values.try_reserve(self.columns.len())?;
        self.vertices = self.vertices.checked_add(1).ok_or(Error::OutOfMemory)?;
        for (place, (column, value)) in self.columns.iter_mut().zip(vertex).enumerate() {
            self.values.push(value);
            column.size = column.size.max(size_needed(value));
            column.varies |= !same_bits(value, self.values[place]);
        }
        Ok(())
    }

    pub fn add_run(&mut self, run: Run) -> Result {
        self.runs.try_reserve(1)?;
        append_run(&mut self.runs, run);
        Ok(())
    }

    /// `last` has the values that the commands leave behind.
    pub fn finish(self, last: &[[f32; 4]]) -> Result<Mesh> {
        let first_vertex = || self.columns.iter().zip(self.values.iter().copied());
        let constants = first_vertex().filter(|(column, _)| !column.varies);
        let left = self.columns[1..].iter().map(|column| (column, last[column.attribute.slot()]));
        let changed = left.zip(first_vertex().skip(1)).filter(|&((column, last), (_, first))| {
            self.origin == Origin::Pairs && (column.varies || !same_bits(last, first))
        });
        let columns: Box<[_]> = self.columns.iter().filter(|column| column.varies).copied().collect();
        let width = columns.iter().map(|column| usize::from(column.size)).sum();
        let mut floats = Vec::new();
        floats.try_reserve_exact(width * self.vertices as usize + 4)?;
        for vertex in self.values.chunks_exact(self.columns.len()) {
            for (column, value) in self.columns.iter().zip(vertex).filter(|(column, _)| column.varies) {
                // A copy of constant length needs no call.
                floats.extend_from_slice(value);
                floats.truncate(floats.len() + usize::from(column.size) - 4);
            }
        }
        let indices = merge_duplicates(&mut floats, width)?;
        Ok(Mesh {
            origin: self.origin,
            before: constants.map(|(column, value)| (column.attribute, value)).collect(),
            after: changed.map(|((column, value), _)| (column.attribute, value)).collect(),
            bounds: self.bounds(),
            columns,
            width,
            floats: floats.into(),
            indices,
            runs: self.runs.into(),
        })
    }

    fn bounds(&self) -> Option<[Vec3; 2]> {
        let mut positions =
            self.values.iter().step_by(self.columns.len()).map(|value| Vec3::from_slice(value));
        let first = positions.clone().next().filter(|_| self.columns[0].size < 4)?;
        positions.try_fold([first; 2], |[low, high], at| at.is_finite().then(|| [low.min(at), high.max(at)]))
    }
}

enum IndexList {
    None,
    Short(Box<[u16]>),
    Long(Box<[u32]>),
}

/// Keeps one of each set of equal vertices, if that saves enough to pay for the indices.
fn merge_duplicates(floats: &mut Vec<f32>, width: usize) -> Result<IndexList> {
    let words: &[u32] = bytemuck::cast_slice(floats);
    let count = words.len() / width;
    // Each entry has the latest vertex with its hash. A collision costs a merge, and never a search.
    let mut latest = vec![0u32; (4 * count.min(REACH)).next_power_of_two()];
    let (mut kept, mut indices) = (Vec::<u32>::new(), Vec::new());
    kept.try_reserve_exact(words.len())?;
    indices.try_reserve_exact(count)?;
    let mut distinct = 0;
    for vertex in words.chunks_exact(width) {
        let mix =
            |hash: u64, &word| (hash.rotate_left(26) ^ u64::from(word)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let place = (vertex.iter().fold(0, mix) >> 48) as usize & (latest.len() - 1);
        let candidate = latest[place] as usize;
        let is_same = |earlier: &[u32]| earlier.iter().zip(vertex).all(|(a, b)| a == b);
        if distinct - candidate > REACH
            || !kept.get(candidate * width..(candidate + 1) * width).is_some_and(is_same)
        {
            kept.extend_from_slice(vertex);
            latest[place] = distinct as u32;
            distinct += 1;
        }
        indices.push(latest[place]);
    }
    if distinct * 4 >= count * 3 {
        return Ok(IndexList::None);
    }
    *floats = bytemuck::cast_vec(kept);
    if distinct > usize::from(u16::MAX) {
        return Ok(IndexList::Long(indices.into()));
    }
    let mut short = Vec::new();
    short.try_reserve_exact(count)?;
    short.extend(indices.iter().map(|&index| index as u16));
    Ok(IndexList::Short(short.into()))
}

pub struct Mesh {
    origin: Origin,
    /// The attributes that all vertices share.
    before: Box<[(Attribute, [f32; 4])]>,
    /// The current values that the mesh leaves, where those are not in `before`.
    after: Box<[(Attribute, [f32; 4])]>,
    /// The position comes first.
    columns: Box<[Column]>,
    /// Floats in a vertex.
    width: usize,
    floats: Box<[f32]>,
    indices: IndexList,
    runs: Box<[Run]>,
    bounds: Option<[Vec3; 2]>,
}

impl Mesh {
    fn streams(&self) -> Streams<'_> {
        let mut rest = &self.floats[..];
        let stream = |&Column { attribute, size, .. }| {
            let bytes = bytemuck::cast_slice(rest);
            rest = rest.get(size.into()..).unwrap_or_default();
            let stride = self.width * size_of::<f32>();
            Stream { attribute, bytes, stride, scalar: Scalar::F32, size, normalized: false }
        };
        self.columns.iter().map(stream).collect()
    }

    fn indices(&self) -> Option<Indices<'_>> {
        match &self.indices {
            IndexList::None => None,
            IndexList::Short(indices) => Some(Indices::U16(bytemuck::cast_slice(indices))),
            IndexList::Long(indices) => Some(Indices::U32(bytemuck::cast_slice(indices))),
        }
    }

    /// Not inlined, so that nested lists do not each hold its streams on the stack.
    #[inline(never)]
    pub fn run(&self, gl: &mut Context) {
        self.before.iter().for_each(|&(attribute, value)| gl.set_attribute(attribute, value));
        if gl.in_begin && self.origin == Origin::Pairs {
            self.run_call_by_call(gl);
        } else if let Err(error) = self.draw(gl) {
            gl.report("glCallList", error);
        }
        self.after.iter().for_each(|&(attribute, value)| gl.set_attribute(attribute, value));
    }

    fn draw(&self, gl: &mut Context) -> Result {
        gl.outside_begin()?;
        gl.draw_geometry(|_, outlet| {
            let (streams, indices) = (&self.streams(), self.indices());
            outlet.draw(Geometry { streams, indices, runs: &self.runs, bounds: self.bounds });
            Ok(())
        })
    }

    /// Inside `glBegin` the first `glBegin` fails, and its vertices join the primitive that is open.
    #[cold]
    fn run_call_by_call(&self, gl: &mut Context) {
        let streams = self.streams();
        for run in &self.runs {
            gl.begin_from_list(run.mode);
            for element in Indices::elements(self.indices(), run) {
                streams.iter().rev().for_each(|stream| gl.specify(stream.attribute, stream.element(element)));
            }
            Command::End.run(gl);
        }
    }
}
