//! The exported GL functions: each finds the context, turns pointers into values, and guards against panics.
//!
//! 32-bit Windows promises a stack aligned to 4 bytes only. The compiler's targets for it assume no more, and
//! realign in each function that needs it.

mod capture;
pub mod current;
mod debug;
pub mod exports;
mod images;
mod pointers;
mod programs;
mod vertices;

use crate::fpu;
use crate::gl::Context;
use std::any::Any;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;

/// Runs a call on the thread's context, if it has one.
///
/// All exports share this one copy, which keeps them small. The indirect call also keeps the compiler from
/// moving arithmetic across the change of floating-point mode.
#[inline(never)]
fn enter(call: &mut dyn FnMut(&mut Context)) {
    let _mode = fpu::Mode::enter();
    enter_to_copy(call);
}

/// Like [`enter`], for calls that do no arithmetic.
#[inline(always)]
fn enter_to_copy(call: impl FnOnce(&mut Context)) {
    // SAFETY: `current::set` requires that the context lives and that only this thread uses it.
    let Some(gl) = (unsafe { current::get().as_mut() }) else { return };
    if let Err(panic) = catch_unwind(AssertUnwindSafe(|| call(gl))) {
        recover(panic);
    }
}

/// Runs the body of a window-system export in our floating-point mode. Gives `None` if it panics.
pub fn guard<T>(body: impl FnOnce() -> T) -> Option<T> {
    let _mode = fpu::Mode::enter();
    catch_unwind(AssertUnwindSafe(body)).map_err(recover).ok()
}

#[cold]
#[inline(never)]
fn recover(panic: Box<dyn Any + Send>) {
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    // SAFETY: as in `enter_to_copy`; the call that held the context has been unwound.
    if let Some(gl) = unsafe { current::get().as_mut() } {
        let _ = catch_unwind(AssertUnwindSafe(|| gl.report_panic(text.unwrap_or("unknown cause"))));
    }
}

/// A name and the function that serves it.
struct Export(&'static str, *const c_void);

// SAFETY: the pointer is the address of a function.
unsafe impl Sync for Export {}

/// The address of the GL function with this name, if we have it.
pub fn proc_address(name: &[u8]) -> Option<NonNull<c_void>> {
    let index = exports::EXPORTS.binary_search_by(|export| export.0.as_bytes().cmp(name)).ok()?;
    NonNull::new(exports::EXPORTS[index].1.cast_mut())
}
