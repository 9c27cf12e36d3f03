//! What `glGetString` says of us.

use super::{Context, GlEnum, gl_enum};
use crate::settings::{self, Settings};
use crate::simd::Isa;
use once_cell::sync::Lazy;

/// The version of OpenGL that we implement.
pub const VERSION: (u8, u8) = (2, 1);

const PRODUCT: &str = "opengl32-rs";

const EXTENSIONS: &[&str] = include!(concat!(env!("OUT_DIR"), "/extensions.rs"));

gl_enum!(pub enum StringName {
    GL_VENDOR => Vendor,
    GL_RENDERER => Renderer,
    GL_VERSION => Version,
    GL_EXTENSIONS => Extensions,
    GL_SHADING_LANGUAGE_VERSION => ShadingLanguage,
    GL_PROGRAM_ERROR_STRING_ARB => ProgramError,
});

/// The version that programs are told, which the settings can lower.
pub fn reported_version() -> (u8, u8) {
    settings::get().version.map_or(VERSION, |lower| lower.min(VERSION))
}

/// Whole names, oldest first, each followed by a space.
fn extensions(settings: &Settings) -> String {
    let offered = |name: &&&str| (cfg!(windows) || !name.starts_with("WGL_")) && !settings.hides(name);
    let mut text = String::new();
    for name in EXTENSIONS.iter().filter(offered) {
        if settings.max_extensions_length.is_some_and(|limit| text.len() + name.len() >= limit) {
            break;
        }
        text.extend([name, " "]);
    }
    text
}

impl StringName {
    pub fn text(self) -> String {
        let (settings, (major, minor)) = (settings::get(), reported_version());
        match self {
            StringName::Vendor => settings.vendor.clone().unwrap_or_else(|| PRODUCT.into()),
            StringName::Renderer => {
                settings.renderer.clone().unwrap_or_else(|| format!("{PRODUCT} ({})", Isa::chosen().name()))
            }
            StringName::Version => format!("{major}.{minor} {PRODUCT} {}", env!("CARGO_PKG_VERSION")),
            StringName::Extensions => extensions(settings),
            StringName::ShadingLanguage => if (major, minor) >= (2, 1) { "1.20" } else { "1.10" }.into(),
            StringName::ProgramError => String::new(),
        }
    }
}

impl Context {
    /// Programs keep these pointers after the context is gone, so the strings belong to the library.
    pub fn get_string(&mut self, name: StringName) -> *const u8 {
        static STRINGS: Lazy<Vec<String>> = Lazy::new(|| {
            let names = StringName::ALLOWED.iter().filter_map(|&name| StringName::try_from_gl(name));
            names.map(|name| name.text() + "\0").collect()
        });
        let program_error = self.programs.error_string().filter(|_| name == StringName::ProgramError);
        program_error.map_or(STRINGS[name as usize].as_ptr(), |text| text.as_ptr().cast())
    }
}
