//! The numbered pixel formats: their descriptors, the nearest to a request, and setting one.

use once_cell::sync::Lazy;
use windows_sys::Win32::Foundation::ERROR_INVALID_PARAMETER;
use windows_sys::Win32::Graphics::Gdi::HDC;
use windows_sys::Win32::Graphics::OpenGL::{
    PFD_DEPTH_DONTCARE, PFD_DOUBLEBUFFER, PFD_DOUBLEBUFFER_DONTCARE, PFD_DRAW_TO_BITMAP, PFD_DRAW_TO_WINDOW,
    PFD_NEED_PALETTE, PFD_SUPPORT_GDI, PFD_SUPPORT_OPENGL, PFD_SWAP_COPY, PFD_TYPE_COLORINDEX, PFD_TYPE_RGBA,
    PIXELFORMATDESCRIPTOR,
};
use windows_sys::core::BOOL;

use super::bitmap::{Bitmap, Pixels};
use super::target::{self, Target};
use super::{BAD_FORMAT, NULL_POINTER, Refusal, Result, export, succeeds};
use crate::gl::Format;
use crate::platform::formats::{self, INDEXED, RGB8, RGB555, RGB565, RGBA8};

/// For 8-bit DIBs only.
const RGB332: [u8; 4] = [3, 3, 2, 0];

/// Each format's buffers, and the size of a pixel in bits.
static ALL: Lazy<Vec<(Format, u8)>> = Lazy::new(|| {
    let shared = formats::all().iter().map(|&format| match format.color_bits {
        RGBA8 | RGB8 => (format, 32),
        INDEXED => (format, 8),
        _ => (format, 16),
    });
    let without_alpha = formats::all().iter().filter(|format| format.color_bits == RGB8);
    let of_24_bits = without_alpha.clone().map(|&format| (format, 24));
    let single = without_alpha.filter(|format| !format.double_buffered);
    let of_8_bits = single.map(|&format| (Format { color_bits: RGB332, ..format }, 8));
    shared.chain(of_24_bits).chain(of_8_bits).collect()
});

/// A place in the list. Programs count from 1.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct PixelFormat(usize);

impl PixelFormat {
    pub fn count() -> i32 {
        ALL.len() as i32
    }

    /// The most useful come first.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..ALL.len()).map(Self)
    }

    pub fn numbered(number: i32) -> Result<Self> {
        (1..=Self::count()).contains(&number).then(|| Self(number as usize - 1)).ok_or(BAD_FORMAT)
    }

    pub fn with_buffers(buffers: Format) -> Result<Self> {
        Self::all().find(|format| format.buffers() == buffers).ok_or(BAD_FORMAT)
    }

    pub fn number(self) -> i32 {
        self.0 as i32 + 1
    }

    pub fn buffers(self) -> Format {
        ALL[self.0].0
    }

    pub fn descriptor(self) -> PIXELFORMATDESCRIPTOR {
        let (buffers, size) = ALL[self.0];
        let Format { color_bits: [red, green, blue, alpha], accum_bits: accum, .. } = buffers;
        let (shifts, uses) = match buffers.color_bits {
            RGB332 => ([0, 3, 6], PFD_NEED_PALETTE),
            INDEXED => ([0; 3], PFD_NEED_PALETTE | PFD_DRAW_TO_WINDOW),
            _ => ([green + blue, blue, 0], PFD_DRAW_TO_WINDOW),
        };
        let buffering = match buffers.double_buffered {
            true => PFD_DOUBLEBUFFER | PFD_SWAP_COPY,
            false => PFD_SUPPORT_GDI | PFD_DRAW_TO_BITMAP,
        };
        PIXELFORMATDESCRIPTOR {
            nSize: size_of::<PIXELFORMATDESCRIPTOR>() as u16,
            nVersion: 1,
            dwFlags: PFD_SUPPORT_OPENGL | uses | buffering,
            iPixelType: if buffers.index_bits > 0 { PFD_TYPE_COLORINDEX } else { PFD_TYPE_RGBA },
            cColorBits: size,
            cRedBits: red,
            cRedShift: shifts[0],
            cGreenBits: green,
            cGreenShift: shifts[1],
            cBlueBits: blue,
            cBlueShift: shifts[2],
            cAlphaBits: alpha,
            cAlphaShift: if alpha > 0 { 24 } else { 0 },
            cAccumBits: accum.iter().sum(),
            cAccumRedBits: accum[0],
            cAccumGreenBits: accum[1],
            cAccumBlueBits: accum[2],
            cAccumAlphaBits: accum[3],
            cDepthBits: buffers.depth_bits,
            cStencilBits: buffers.stencil_bits,
            ..Default::default()
        }
    }

    /// Any request gets a format. In a bitmap, the bitmap decides the colour bits.
    pub fn nearest(dc: HDC, wanted: &PIXELFORMATDESCRIPTOR) -> Self {
        let has_flag = |flag| wanted.dwFlags & flag != 0;
        let in_memory = matches!(Target::of(dc), Ok(Target::MemoryDc(_)));
        let bitmap = in_memory.then(|| Bitmap::selected_into(dc)?.pixels).flatten();
        let for_bitmap =
            in_memory || has_flag(PFD_DRAW_TO_BITMAP) && !has_flag(PFD_DRAW_TO_WINDOW | PFD_DOUBLEBUFFER);
        let deep = if wanted.cAlphaBits > 0 { RGBA8 } else { RGB8 };
        let (color, size) = match (bitmap, wanted.cColorBits) {
            _ if wanted.iPixelType == PFD_TYPE_COLORINDEX => (INDEXED, 8),
            (Some(Pixels::Bgra | Pixels::Rgba), _) => (deep, 32),
            (Some(Pixels::Bgr), _) => (RGB8, 24),
            (Some(Pixels::Rgb565), _) => (RGB565, 16),
            (Some(Pixels::Rgb555), _) => (RGB555, 16),
            (Some(Pixels::Indexed(_)), _) => (RGB332, 8),
            (None, _) if deep == RGBA8 => (RGBA8, 32),
            (None, 8) if for_bitmap => (RGB332, 8),
            (None, 15) => (RGB555, 16),
            (None, 16) => (if for_bitmap { RGB555 } else { RGB565 }, 16),
            (None, 17..=24) => (RGB8, 24),
            (None, _) => (RGB8, 32),
        };
        // Only this flag declines a depth buffer: programs that need one often leave the field 0.
        let depth =
            if wanted.cDepthBits == 0 && !has_flag(PFD_DEPTH_DONTCARE) { 24 } else { wanted.cDepthBits };
        let accum = wanted.cAccumBits | wanted.cAccumRedBits | wanted.cAccumGreenBits | wanted.cAccumBlueBits;
        let needs_single = for_bitmap || has_flag(PFD_DOUBLEBUFFER_DONTCARE) && has_flag(PFD_SUPPORT_GDI);
        let double = has_flag(PFD_DOUBLEBUFFER) && !needs_single;
        let buffers = formats::nearest(color, depth.into(), wanted.cStencilBits.into(), accum.into(), double);
        Self(ALL.iter().position(|format| *format == (buffers, size)).unwrap_or(0))
    }

    /// The format of a DC that was given none, as when gdi32 forwarded that call to another library.
    pub fn default_for(dc: HDC) -> Self {
        let mut wanted = Self(0).descriptor();
        (wanted.dwFlags, wanted.cDepthBits, wanted.cStencilBits) = (PFD_DOUBLEBUFFER, 24, 8);
        Self::nearest(dc, &wanted)
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "system" fn wglChoosePixelFormat(dc: HDC, wanted: *const PIXELFORMATDESCRIPTOR) -> i32 {
    export("wglChoosePixelFormat", || {
        // SAFETY: the program passes a descriptor, perhaps in a packed structure.
        let wanted = (!wanted.is_null()).then(|| unsafe { wanted.read_unaligned() }).ok_or(NULL_POINTER)?;
        Ok(PixelFormat::nearest(dc, &wanted).number())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "system" fn wglDescribePixelFormat(_: HDC, number: i32, size: u32, output: *mut u8) -> i32 {
    export("wglDescribePixelFormat", || {
        if number != 0 && !output.is_null() {
            let format =
                PixelFormat::numbered(number).map_err(|bad| Refusal(ERROR_INVALID_PARAMETER, bad.1))?;
            let descriptor = format.descriptor();
            // SAFETY: the program has `size` bytes there, and a descriptor has no padding.
            unsafe {
                output.copy_from((&raw const descriptor).cast(), size_of_val(&descriptor).min(size as usize))
            };
        }
        Ok(PixelFormat::count())
    })
}

#[unsafe(no_mangle)]
pub extern "system" fn wglGetPixelFormat(dc: HDC) -> i32 {
    export("wglGetPixelFormat", || Ok(target::format(dc)?.map_or(0, PixelFormat::number)))
}

/// The descriptor is only for metafiles.
#[unsafe(no_mangle)]
pub extern "system" fn wglSetPixelFormat(dc: HDC, number: i32, _: *const PIXELFORMATDESCRIPTOR) -> BOOL {
    succeeds("wglSetPixelFormat", || target::set_format(dc, PixelFormat::numbered(number)?))
}
