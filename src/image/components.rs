//! A run of pixels as floats, a component at a time, which lets every step of a conversion vectorise.

use super::{CHUNK, from_argb, to_argb};

/// Red, green, blue and alpha.
pub(super) struct Components {
    values: [[f32; CHUNK]; 4],
    count: usize,
}

impl Components {
    #[inline(always)]
    pub fn new() -> Self {
        Self { values: [[0.0; CHUNK]; 4], count: 0 }
    }

    #[inline(always)]
    pub fn channel(&mut self, channel: usize) -> &mut [f32] {
        &mut self.values[channel][..self.count]
    }

    /// Takes the colour of each of at most [`CHUNK`] pixels.
    #[inline(always)]
    pub fn fill(&mut self, count: usize, color: impl Fn(usize) -> [f32; 4]) {
        self.count = count.min(CHUNK);
        let [r, g, b, a] = &mut self.values;
        for i in 0..self.count {
            [r[i], g[i], b[i], a[i]] = color(i);
        }
    }

    #[inline(always)]
    pub fn fill_with_argb(&mut self, colors: &[u32]) {
        self.fill(
            colors.len(),
            #[inline(always)]
            |i| from_argb(colors[i]),
        );
    }

    #[inline(always)]
    pub fn write_argb(&self, out: &mut [u32]) {
        let [r, g, b, a] = &self.values;
        for i in 0..out.len().min(CHUNK) {
            out[i] = to_argb([r[i], g[i], b[i], a[i]]);
        }
    }

    /// Gives red to green and blue.
    #[inline(always)]
    pub fn spread_luminance(&mut self) {
        let [r, g, b, _] = &mut self.values;
        (*g, *b) = (*r, *r);
    }

    /// Adds green and blue to red.
    #[inline(always)]
    pub fn sum_luminance(&mut self) {
        let [r, g, b, _] = &mut self.values;
        (0..self.count.min(CHUNK)).for_each(|i| r[i] += g[i] + b[i]);
    }

    /// Takes `channels` from pixels that have an element for each.
    #[inline(always)]
    pub fn deinterleave(&mut self, channels: &[usize], elements: &[f32; 4 * CHUNK]) {
        for (first, &channel) in channels.iter().enumerate() {
            let values = self.channel(channel);
            with_step(
                channels.len(),
                #[inline(always)]
                |step| {
                    (0..values.len().min(CHUNK)).for_each(|i| values[i] = elements[i * step + first % step]);
                },
            );
        }
    }

    /// The inverse of [`Self::deinterleave`].
    #[inline(always)]
    pub fn interleave(&mut self, channels: &[usize], elements: &mut [f32; 4 * CHUNK]) {
        for (first, &channel) in channels.iter().enumerate() {
            let pixels = elements.chunks_exact_mut(channels.len());
            pixels.zip(self.channel(channel)).for_each(|(pixel, value)| pixel[first] = *value);
        }
    }
}

/// Runs `work` with `step`, from 1 to 4, as a constant.
#[inline(always)]
fn with_step(step: usize, mut work: impl FnMut(usize)) {
    match step {
        1 => work(1),
        2 => work(2),
        3 => work(3),
        _ => work(4),
    }
}
