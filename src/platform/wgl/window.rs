//! A window as a surface: tiles resolve into a DIB section, and one `BitBlt` shows it.

use std::ptr::null_mut;
use std::sync::Arc;

use parking_lot::Mutex;
use windows_sys::Win32::Foundation::{HWND, RECT};
use windows_sys::Win32::Graphics::Gdi::*;
use windows_sys::Win32::UI::WindowsAndMessaging::{
    GWL_STYLE, GetClientRect, GetWindowLongW, WS_CLIPCHILDREN, WS_CLIPSIBLINGS,
};

use super::LastError;
use super::gdi::{Id, Section};
use crate::gl::drawable::{Kind, Surface};
use crate::image::Store;
use crate::platform::layouts;

/// The logical palette that gives a window's colour indices their colours.
#[derive(Default)]
pub struct Palette {
    /// The DC that the program named last. It may select its palette later, or release the DC.
    dc: Id,
    palette: Id,
}

impl Palette {
    pub fn follow(&mut self, dc: HDC) {
        // SAFETY: these take no pointers.
        let (selected, default) =
            unsafe { (GetCurrentObject(dc, OBJ_PAL as u32), GetStockObject(DEFAULT_PALETTE)) };
        self.dc = Id::of(dc);
        // A fresh DC has the default palette, which says nothing of the window's.
        if !selected.is_null() && (selected != default || self.palette == Id::NONE) {
            self.palette = Id::of(selected);
        }
    }

    fn color(&mut self, window: HWND, image: &Section) {
        let mut entries = [PALETTEENTRY::default(); 256];
        // SAFETY: both arrays have the 256 entries that are named.
        unsafe {
            if WindowFromDC(self.dc.get()) == window {
                self.follow(self.dc.get());
            }
            GetPaletteEntries(self.palette.get(), 0, 256, entries.as_mut_ptr());
            let table = entries.map(|entry| RGBQUAD {
                rgbRed: entry.peRed,
                rgbGreen: entry.peGreen,
                rgbBlue: entry.peBlue,
                rgbReserved: 0,
            });
            SetDIBColorTable(image.dc(), 0, 256, table.as_ptr());
        }
    }
}

pub struct Window {
    window: Id,
    image: Option<Arc<Section>>,
    /// Only in colour-index mode.
    palette: Option<Arc<Mutex<Palette>>>,
}

impl Window {
    pub fn new(window: Id, palette: Option<Arc<Mutex<Palette>>>) -> Self {
        Self { window, image: None, palette }
    }
}

impl Surface for Window {
    fn kind(&self) -> Kind {
        Kind::Window
    }

    fn size(&mut self) -> Option<(u32, u32)> {
        let (_error, mut area) = (LastError::keep(), RECT::default());
        // SAFETY: `area` can be written.
        let exists = unsafe { GetClientRect(self.window.get(), &mut area) } != 0;
        exists.then_some((area.right.max(0) as u32, area.bottom.max(0) as u32))
    }

    fn image(&mut self, width: u32, height: u32) -> Option<Arc<dyn Store>> {
        let _error = LastError::keep();
        let (bit_count, layout) = if self.palette.is_some() { (8, Some(layouts::INDEX)) } else { (32, None) };
        Some(self.image.insert(Arc::new(Section::new(width, height, bit_count, layout)?)).clone())
    }

    /// Goes through a DC of our own: the program's may be released, mapped, or clipped to what `WM_PAINT` asked.
    fn present(&mut self) -> bool {
        let (_error, window) = (LastError::keep(), self.window.get());
        let Some(image) = &self.image else { return false };
        if let Some(palette) = &self.palette {
            palette.lock().color(window, image);
        }
        // SAFETY: these take no pointers, and the DC is released on the thread that got it.
        unsafe {
            let style = GetWindowLongW(window, GWL_STYLE) as u32;
            let clip = |wanted, flag| if style & wanted != 0 { flag } else { 0 };
            let clipping = clip(WS_CLIPCHILDREN, DCX_CLIPCHILDREN) | clip(WS_CLIPSIBLINGS, DCX_CLIPSIBLINGS);
            let dc = GetDCEx(window, null_mut(), DCX_CACHE | clipping);
            if dc.is_null() {
                return false;
            }
            // A right-to-left window would mirror the picture.
            if GetLayout(dc) != 0 {
                SetLayout(dc, 0);
            }
            let shown = image.copy_to(dc);
            ReleaseDC(window, dc);
            shown
        }
    }
}
