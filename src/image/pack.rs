//! Writes rows of colours, indices or depths as client pixels.

use super::components::Components;
use super::format::{round_wrapping, saturate};
use super::{CHUNK, ClientLayout, DEPTH_MAX, DataType, Transfer, swizzle};
use crate::simd::vectorized;

/// Each writer takes `row`, the bytes that [`ClientLayout::row`] names, and a value for each of its pixels.
impl ClientLayout {
    /// Writes `0xAARRGGBB` colours.
    pub fn pack_colors(&self, transfer: &Transfer, colors: &[u32], row: &mut [u8]) {
        if !(transfer.keeps_colors() && swizzle::pack(self, colors, row)) {
            self.pack_general_colors(transfer, colors, row);
        }
    }

    pub(super) fn pack_general_colors(&self, transfer: &Transfer, colors: &[u32], row: &mut [u8]) {
        self.pack_components(colors, row, &|colors, wide| {
            vectorized(
                #[inline(always)]
                || wide.fill_with_argb(colors),
            );
            transfer.colors(wide);
        });
    }

    /// Writes the colours that the pixel maps give to indices.
    pub fn pack_index_colors(&self, transfer: &Transfer, indices: &[u32], row: &mut [u8]) {
        self.pack_components(indices, row, &|indices, wide| {
            wide.fill(indices.len(), |i| transfer.index_color(indices[i]))
        });
    }

    fn pack_components(&self, pixels: &[u32], row: &mut [u8], widen: &dyn Fn(&[u32], &mut Components)) {
        let (mut colors, mut elements) = (Components::new(), [0.0; 4 * CHUNK]);
        for (pixels, bytes) in pixels.chunks(CHUNK).zip(row.chunks_mut(CHUNK * self.pixel_bytes())) {
            widen(pixels, &mut colors);
            vectorized(
                #[inline(always)]
                || self.convert(&mut colors, &mut elements, bytes),
            );
        }
        self.swap(row);
    }

    /// Conversion to luminance and the final conversion (section 4.3.2).
    #[inline(always)]
    fn convert(&self, colors: &mut Components, elements: &mut [f32; 4 * CHUNK], bytes: &mut [u8]) {
        let channels = self.format.channels();
        if self.format.is_luminance() {
            colors.sum_luminance();
        }
        if self.data_type.fields().is_empty() {
            colors.interleave(channels, elements);
            let (scale, offset) = self.data_type.normalization();
            self.data_type.write(elements, bytes, |element| f64::from(saturate(element)) * scale + offset);
        } else {
            let mut words = [0u32; CHUNK];
            for (&(shift, bits), &channel) in self.data_type.fields().iter().zip(channels) {
                let largest = f64::from((1u32 << bits) - 1);
                for (word, value) in words.iter_mut().zip(colors.channel(channel)) {
                    *word |= round_wrapping(f64::from(saturate(*value)) * largest) << shift;
                }
            }
            self.data_type.write(&words, bytes, f64::from);
        }
    }

    /// Writes colour or stencil indices, masked to the type. A bitmap keeps the bits around the row.
    pub fn pack_indices(&self, indices: &[u32], row: &mut [u8]) {
        match self.data_type {
            DataType::Bitmap => {
                for (x, index) in indices.iter().enumerate() {
                    let (byte, mask) = self.bit(x);
                    row[byte] = if index & 1 == 0 { row[byte] & !mask } else { row[byte] | mask };
                }
            }
            DataType::U8 => row.iter_mut().zip(indices).for_each(|(byte, index)| *byte = *index as u8),
            DataType::F32 => DataType::F32.write(indices, row, |index| f64::from(index as i32)),
            integer => integer.write(indices, row, |index| f64::from(index & integer.index_mask())),
        }
        self.swap(row);
    }

    /// Writes depths that run from 0 to `largest`.
    pub fn pack_depths(&self, transfer: &Transfer, largest: u32, depths: &[u32], row: &mut [u8]) {
        let (step, adjust) = (f64::from(largest).recip(), transfer.depth());
        let (scale, offset) = self.data_type.normalization();
        let stored = move |depth: u32| adjust(f64::from(depth as i32) * step) * scale + offset;
        vectorized(
            #[inline(always)]
            || self.data_type.write(depths, row, stored),
        );
        self.swap(row);
    }

    /// Writes depths that run from 0 to `largest`, each with its stencil index.
    pub fn pack_depth_stencil(
        &self,
        transfer: &Transfer,
        largest: u32,
        depths: &[u32],
        stencils: &[u32],
        row: &mut [u8],
    ) {
        let (step, adjust) = (f64::from(largest).recip(), transfer.depth());
        let units = row.as_chunks_mut().0;
        vectorized(
            #[inline(always)]
            move || {
                for ((unit, depth), stencil) in units.iter_mut().zip(depths).zip(stencils) {
                    let depth =
                        round_wrapping(adjust(f64::from(*depth as i32) * step) * f64::from(DEPTH_MAX));
                    *unit = (depth << 8 | stencil & 0xff).to_ne_bytes();
                }
            },
        );
        self.swap(row);
    }
}
