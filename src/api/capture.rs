//! `opengl32SavePng`, whose path is a C string.

use std::ffi::{CStr, c_char};
use std::path::Path;

use crate::gl::Context;
use crate::log;

/// Never raises a GL error, so that looking at a program does not change what it does.
///
/// # Safety
/// `path` is null, or ends with a zero.
pub unsafe fn save_png(gl: &mut Context, buffer: u32, path: *const c_char) -> bool {
    // SAFETY: the caller's promise.
    let bytes = if path.is_null() { &[] } else { unsafe { CStr::from_ptr(path) }.to_bytes() };
    #[cfg(unix)]
    let path = Some(Path::new(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes)));
    #[cfg(not(unix))]
    let path = str::from_utf8(bytes).ok().map(Path::new);
    let saved = match path {
        Some(path) if !bytes.is_empty() => gl.save_png(buffer, path).map_err(|error| error.to_string()),
        _ => Err("the path must be given, and on Windows in UTF-8".into()),
    };
    let call = || {
        format!("opengl32SavePng({}, \"{}\")", crate::gl::enum_name(buffer), String::from_utf8_lossy(bytes))
    };
    saved.inspect_err(|reason| log::alert(&format!("{} failed: {reason}", call()))).is_ok()
}
