//! S3TC blocks to and from rows of `0xAARRGGBB` texels.

use texpresso::{Algorithm, Params};

use super::swizzle::swap_red_blue;

/// Texels along each side of a block.
pub const BLOCK_SIDE: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum S3tc {
    Dxt1Opaque,
    Dxt1,
    Dxt3,
    Dxt5,
}

impl S3tc {
    fn codec(self) -> texpresso::Format {
        match self {
            Self::Dxt1Opaque | Self::Dxt1 => texpresso::Format::Bc1,
            Self::Dxt3 => texpresso::Format::Bc2,
            Self::Dxt5 => texpresso::Format::Bc3,
        }
    }

    fn forced_alpha(self) -> u32 {
        if self == Self::Dxt1Opaque { 0xff00_0000 } else { 0 }
    }

    /// Bytes in the blocks that cover an image.
    pub fn size(self, width: usize, height: usize) -> usize {
        self.codec().compressed_size(width, height)
    }

    /// Decodes one row of blocks into `texels`: up to four rows of `width`.
    pub fn decode(self, blocks: &[u8], width: usize, texels: &mut [u32]) {
        for (column, block) in blocks.chunks_exact(self.size(1, 1)).enumerate() {
            let decoded = self.codec().decompress_block(block);
            for (row, decoded) in texels.chunks_exact_mut(width).zip(decoded.chunks_exact(BLOCK_SIDE)) {
                for (texel, rgba) in row[column * BLOCK_SIDE..].iter_mut().zip(decoded) {
                    *texel = swap_red_blue(u32::from_le_bytes(*rgba)) | self.forced_alpha();
                }
            }
        }
    }

    /// Encodes up to four rows of `width` texels as one row of blocks.
    pub fn encode(self, texels: &[u32], width: usize, blocks: &mut [u8]) {
        // Programs compress while they load a level, and the cluster fit is ten times slower.
        let params = Params { algorithm: Algorithm::RangeFit, ..Params::default() };
        for (column, block) in blocks.chunks_exact_mut(self.size(1, 1)).enumerate() {
            let (mut rgba, mut present) = ([[0; 4]; 16], 0);
            for (y, row) in texels.chunks_exact(width).enumerate() {
                for (x, texel) in row[column * BLOCK_SIDE..].iter().take(BLOCK_SIDE).enumerate() {
                    rgba[y * BLOCK_SIDE + x] = swap_red_blue(texel | self.forced_alpha()).to_le_bytes();
                    present |= 1 << (y * BLOCK_SIDE + x);
                }
            }
            self.codec().compress_block_masked(rgba, present, params, block);
        }
    }
}
