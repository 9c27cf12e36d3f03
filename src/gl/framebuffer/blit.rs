//! `glBlitFramebuffer`: copies between framebuffers, with stretching and mirroring.

use std::ops::Range;

use crate::gl::pixels::{Buffer, Placement, Snapshot};
use crate::gl::{Context, Error, Result, consts::*};
use crate::image::Rect;
use crate::queue::Pixels;
use crate::sample::Filter;
use crate::simd::vectorized;

/// Along one axis, the two source pixels of a destination pixel, and the share of the second in 256.
#[derive(Clone, Copy)]
struct Tap {
    first: usize,
    second: usize,
    weight: u32,
}

/// The destination pixels of one axis that are written.
struct Axis {
    written: Range<i32>,
    read: Range<i32>,
    /// Counted from the start of `read`.
    taps: Vec<Tap>,
}

impl Axis {
    /// `None` if no pixel of the destination has a source. The limits are the framebuffers' sides.
    fn new(source: [i32; 2], destination: [i32; 2], limits: [i32; 2], filter: Filter) -> Option<Self> {
        let ([from, to], [start, end]) = (source.map(f64::from), destination.map(f64::from));
        let position = |at: i32| from + (f64::from(at) + 0.5 - start) * (to - from) / (end - start);
        let span =
            destination[0].min(destination[1]).max(0)..destination[0].max(destination[1]).min(limits[1]);
        let mut sourced =
            span.filter(|at| from != to && (0.0..f64::from(limits[0])).contains(&position(*at)));
        let first = sourced.next()?;
        let written = first..sourced.next_back().unwrap_or(first) + 1;
        let tap = |at| {
            let (position, last) = (position(at), limits[0] as usize - 1);
            let fixed = match filter {
                Filter::Nearest => position as usize * 256,
                Filter::Linear => ((position - 0.5) * 256.0 + 0.5) as usize,
            };
            let (first, weight) = ((fixed / 256).min(last), fixed as u32 % 256);
            Tap { first, second: (first + usize::from(weight > 0)).min(last), weight }
        };
        let mut taps: Vec<Tap> = written.clone().map(tap).collect();
        let (low, high) = (taps.iter().map(|tap| tap.first).min()?, taps.iter().map(|tap| tap.second).max()?);
        taps.iter_mut().for_each(|tap| (tap.first, tap.second) = (tap.first - low, tap.second - low));
        Some(Self { written, read: low as i32..high as i32 + 1, taps })
    }

    fn is_shift(&self) -> bool {
        self.taps.iter().enumerate().all(|(at, tap)| (tap.first, tap.weight) == (at, 0))
    }
}

fn rect(x: &Range<i32>, y: &Range<i32>) -> Rect {
    Rect { left: x.start, bottom: y.start, right: x.end, top: y.end }
}

#[inline(always)]
fn mix(first: u32, second: u32, weight: u32) -> u32 {
    let half = |shift: u32| {
        let pair = |color: u32| color >> shift & 0x00ff_00ff;
        ((pair(first) * (256 - weight) + pair(second) * weight + 0x0080_0080) >> 8 & 0x00ff_00ff) << shift
    };
    half(0) | half(8)
}

fn stretch(source: &Snapshot, columns: &[Tap], line: Tap, filter: Filter, row: &mut [u32]) {
    let (lower, upper) = (source.row(line.first), source.row(line.second));
    if filter == Filter::Nearest {
        return row.iter_mut().zip(columns).for_each(|(pixel, tap)| *pixel = lower[tap.first]);
    }
    const RUN: usize = 64;
    let [mut a, mut b, mut c, mut d, mut weights] = [[0; RUN]; 5];
    for (pixels, taps) in row.chunks_mut(RUN).zip(columns.chunks(RUN)) {
        for (i, &Tap { first, second, weight }) in (0..RUN).zip(taps) {
            (a[i], b[i], c[i], d[i], weights[i]) =
                (lower[first], lower[second], upper[first], upper[second], weight);
        }
        vectorized(
            #[inline(always)]
            || {
                for i in 0..pixels.len().min(RUN) {
                    pixels[i] = mix(mix(a[i], b[i], weights[i]), mix(c[i], d[i], weights[i]), line.weight);
                }
            },
        );
    }
}

impl Context {
    /// `source` and `destination` are two corners each.
    pub fn blit_framebuffer(
        &mut self,
        source: [i32; 4],
        destination: [i32; 4],
        mask: u32,
        filter: Filter,
    ) -> Result {
        if mask & !(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT) != 0 {
            return Err(Error::InvalidValue("mask may name only the colour, depth and stencil buffers"));
        }
        if filter == Filter::Linear && mask & !GL_COLOR_BUFFER_BIT != 0 {
            return Err(Error::InvalidOperation(
                "depths and stencil indices can be copied only with GL_NEAREST",
            ));
        }
        let from = self.readable()?;
        self.validate()?;
        let (to, largest_depth) = (self.target().clone(), self.largest_drawn_depth());
        let copies = [
            (GL_COLOR_BUFFER_BIT, from.color.is_some() && !to.color.is_empty(), Buffer::Color, Pixels::Color),
            (GL_DEPTH_BUFFER_BIT, from.depth.is_some() && to.depth.is_some(), Buffer::Depth, Pixels::Depth),
            (
                GL_STENCIL_BUFFER_BIT,
                from.stencil.is_some() && to.stencil.is_some(),
                Buffer::Stencil,
                Pixels::Stencil(!0),
            ),
        ];
        let copies = copies.into_iter().filter(|(bit, present, ..)| mask & bit != 0 && *present);
        if copies.clone().any(|copy| copy.2 == Buffer::Depth) && from.largest_depth() != largest_depth {
            return Err(Error::InvalidOperation("the two depth buffers must have the same format"));
        }
        let limits = [[from.bounds.right, to.width as i32], [from.bounds.top, to.height as i32]];
        let axis = |at: usize| {
            Axis::new(
                [source[at], source[at + 2]],
                [destination[at], destination[at + 2]],
                limits[at],
                filter,
            )
        };
        let (Some(x), Some(y)) = (axis(0), axis(1)) else { return Ok(()) };
        let (placement, shifted) = (Placement::covering(rect(&x.written, &y.written)), x.is_shift());
        for (.., buffer, kind) in copies {
            self.with_snapshot(&from, buffer, rect(&x.read, &y.read), |gl, snapshot| {
                placement.draw_directly(
                    &mut gl.queue,
                    kind,
                    |_, _| {},
                    &mut |column, line, row| match y.taps[line] {
                        Tap { first, weight: 0, .. } if shifted => {
                            row.copy_from_slice(&snapshot.row(first)[column..][..row.len()])
                        }
                        line => stretch(snapshot, &x.taps[column..], line, filter, row),
                    },
                );
            })?;
        }
        Ok(())
    }
}
