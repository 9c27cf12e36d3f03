//! The window systems: contexts, formats and presenting, thin over one shared core.

pub mod contexts;
pub mod formats;
#[cfg(unix)]
mod glx;
mod glyph;
pub mod headless;
pub mod layouts;
pub mod osmesa;
#[cfg(windows)]
mod wgl;

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{self, NonNull};

/// Runs the body of an export in our floating-point mode, and gives `fallback` if it panics.
pub fn guard<T>(fallback: T, body: impl FnOnce() -> T) -> T {
    crate::api::guard(body).unwrap_or(fallback)
}

/// Runs an export whose refusals are logged in words, and all look like `failure` to the program.
pub fn attempt<T>(call: &str, failure: T, body: impl FnOnce() -> Result<T, &'static str>) -> T {
    let logged = |reason: &&str| crate::log::line(&format!("{call} failed: {reason}"));
    guard(None, || body().inspect_err(logged).ok()).unwrap_or(failure)
}

/// The pairs of a list that ends with a zero name.
///
/// # Safety
/// `list` is null, or such a list.
pub unsafe fn attribute_pairs(mut list: *const c_int) -> impl Iterator<Item = (c_int, c_int)> {
    // SAFETY: a name that is not zero has a value after it, and then another name.
    std::iter::from_fn(move || unsafe {
        let pair = (*list.as_ref().filter(|name| **name != 0)?, *list.add(1));
        list = list.add(2);
        Some(pair)
    })
}

/// Sets an output that the program may have declined with a null pointer.
///
/// # Safety
/// `output` is null, or can be written.
pub unsafe fn store<T>(output: *mut T, value: T) {
    if !output.is_null() {
        // SAFETY: by the contract.
        unsafe { output.write(value) };
    }
}

/// The address of the function with this name, among GL's and those that `own` knows, or null.
///
/// # Safety
/// `name` is null, or ends with a zero.
unsafe fn proc_address(name: *const c_char, own: fn(&[u8]) -> Option<*const c_void>) -> *const c_void {
    if name.is_null() {
        return ptr::null();
    }
    // SAFETY: by the contract.
    let name = unsafe { CStr::from_ptr(name) }.to_bytes();
    let of_gl = crate::api::proc_address(name).map(|address| NonNull::as_ptr(address).cast_const());
    of_gl.or_else(|| own(name)).unwrap_or_default()
}

/// Makes a function that finds the listed exports by name.
macro_rules! exports_by_name {
    ($($function:ident),* $(,)?) => {
        |name: &[u8]| {
            let exports = [$((stringify!($function), $function as *const std::ffi::c_void)),*];
            exports.into_iter().find(|export| export.0.as_bytes() == name).map(|export| export.1)
        }
    };
}
use exports_by_name;
