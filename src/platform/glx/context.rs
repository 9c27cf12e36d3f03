//! The GLX calls that make contexts, bind them and ask about them.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{c_int, c_ulong};
use std::ptr;
use std::sync::Arc;

use parking_lot::Mutex;
use x11_dl::glx::arb::*;
use x11_dl::glx::*;
use x11_dl::xlib::{Bool, Display, False, True, XID, XVisualInfo};

use super::config::Config;
use super::connection::Connection;
use super::{Refusal, config_of, config_of_visual, drawables, on_display};
use crate::gl::Context;
use crate::gl::drawable::Drawable;
use crate::platform::contexts::{self, Failure, Handle};
use crate::platform::{attempt, attribute_pairs};

/// What the thread last bound. It counts only while that context is still its current one.
#[derive(Clone, Copy)]
struct Current {
    handle: Handle,
    display: *mut Display,
    draw: XID,
    read: XID,
}

thread_local!(static CURRENT: Cell<Option<Current>> = const { Cell::new(None) });
static CONFIGS: Mutex<BTreeMap<Handle, Config>> = Mutex::new(BTreeMap::new());

fn current() -> Option<Current> {
    CURRENT.get().filter(|current| contexts::current() == Some(current.handle))
}

/// The drawable that this thread draws to, if `id` is its number.
pub fn current_drawable(id: XID) -> Option<Arc<Drawable>> {
    current().filter(|current| current.draw == id)?;
    contexts::with_current(|gl| gl.drawables.bound().map(|[draw, _]| draw.clone()))?
}

fn handle(context: GLXContext) -> Handle {
    Handle(context as usize)
}

fn config_of_context(context: GLXContext) -> Result<Config, Failure> {
    CONFIGS.lock().get(&handle(context)).copied().ok_or(Failure::Stale)
}

fn render_type(config: &Config) -> c_int {
    if config.format.index_bits > 0 { GLX_COLOR_INDEX_TYPE } else { GLX_RGBA_TYPE }
}

fn create(config: Config, wanted_type: Option<c_int>, share: GLXContext) -> Result<GLXContext, Refusal> {
    if wanted_type.is_some_and(|wanted| wanted != render_type(&config)) {
        return Err("the configuration does not have that render type");
    }
    let handle = contexts::create(config.format, (!share.is_null()).then(|| handle(share)))?;
    let mut configs = CONFIGS.lock();
    // A destroyed context is still asked about while it is current, so its line goes only now.
    configs.retain(|handle, _| contexts::format(*handle).is_ok());
    configs.insert(handle, config);
    Ok(handle.0 as GLXContext)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn glXCreateContext(
    display: *mut Display,
    visual: *const XVisualInfo,
    share: GLXContext,
    _direct: Bool,
) -> GLXContext {
    // SAFETY: see the top of the module.
    unsafe {
        on_display("glXCreateContext", display, ptr::null_mut(), |connection| {
            create(config_of_visual(connection, visual)?, None, share)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn glXCreateNewContext(
    display: *mut Display,
    config: GLXFBConfig,
    render_type: c_int,
    share: GLXContext,
    _direct: Bool,
) -> GLXContext {
    let make =
        |connection: &Arc<Connection>| create(config_of(connection, config)?, Some(render_type), share);
    // SAFETY: see the top of the module.
    unsafe { on_display("glXCreateNewContext", display, ptr::null_mut(), make) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn glXCreateContextAttribsARB(
    display: *mut Display,
    config: GLXFBConfig,
    share: GLXContext,
    _direct: Bool,
    attributes: *const c_int,
) -> GLXContext {
    let make = |connection: &Arc<Connection>| {
        let (mut major, mut minor, mut render_type, mut debug) = (1, 0, GLX_RGBA_TYPE, false);
        // SAFETY: see the top of the module.
        for (name, value) in unsafe { attribute_pairs(attributes) } {
            match (name, value) {
                (GLX_CONTEXT_MAJOR_VERSION_ARB, _) => major = value,
                (GLX_CONTEXT_MINOR_VERSION_ARB, _) => minor = value,
                (GLX_RENDER_TYPE, _) => render_type = value,
                (GLX_CONTEXT_FLAGS_ARB, 0 | GLX_CONTEXT_DEBUG_BIT_ARB) => debug = value != 0,
                // Profiles begin with OpenGL 3.2, and are ignored before it.
                (
                    GLX_CONTEXT_PROFILE_MASK_ARB,
                    GLX_CONTEXT_CORE_PROFILE_BIT_ARB | GLX_CONTEXT_COMPATIBILITY_PROFILE_BIT_ARB,
                ) => {}
                _ => return Err("an attribute, flag or profile is not offered"),
            }
        }
        if !contexts::supports_version(major, minor) {
            return Err("that version of OpenGL is not offered");
        }
        let context = create(config_of(connection, config)?, Some(render_type), share)?;
        if debug {
            contexts::make_debug(handle(context))?;
        }
        Ok(context)
    };
    // SAFETY: see the top of the module.
    unsafe { on_display("glXCreateContextAttribsARB", display, ptr::null_mut(), make) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn glXDestroyContext(display: *mut Display, context: GLXContext) {
    let destroy = |connection: &Arc<Connection>| {
        if !context.is_null() {
            contexts::destroy_when_released(handle(context))?;
            connection.drawables.collect();
        }
        Ok(())
    };
    // SAFETY: see the top of the module.
    unsafe { on_display("glXDestroyContext", display, (), destroy) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn glXMakeContextCurrent(
    display: *mut Display,
    draw: XID,
    read: XID,
    context: GLXContext,
) -> Bool {
    if context.is_null() {
        // Programs also release after they have closed the display, so it is not looked at.
        return attempt("glXMakeCurrent", False, || match (draw, read) {
            (0, 0) => {
                contexts::release();
                Ok(True)
            }
            _ => Err("a drawable was given with no context"),
        });
    }
    let bind = |connection: &Arc<Connection>| {
        let config = config_of_context(context)?;
        let drawable = |id| drawables::for_context(connection, id, config);
        contexts::make_current(handle(context), &drawable(draw)?, &drawable(read)?)?;
        CURRENT.set(Some(Current { handle: handle(context), display, draw, read }));
        Ok(True)
    };
    // SAFETY: see the top of the module.
    unsafe { on_display("glXMakeCurrent", display, False, bind) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn glXMakeCurrent(display: *mut Display, drawable: XID, context: GLXContext) -> Bool {
    // SAFETY: see the top of the module.
    unsafe { glXMakeContextCurrent(display, drawable, drawable, context) }
}

#[unsafe(no_mangle)]
pub extern "C" fn glXCopyContext(
    _display: *mut Display,
    source: GLXContext,
    destination: GLXContext,
    mask: c_ulong,
) {
    attempt("glXCopyContext", (), || match contexts::current() == Some(handle(destination)) {
        true => Err("the destination is current"),
        false => Ok(contexts::copy(handle(source), handle(destination), mask as u32)?),
    });
}

#[unsafe(no_mangle)]
pub extern "C" fn glXIsDirect(_display: *mut Display, context: GLXContext) -> Bool {
    attempt("glXIsDirect", False, || Ok(contexts::format(handle(context)).map(|_| True)?))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn glXQueryContext(
    _display: *mut Display,
    context: GLXContext,
    name: c_int,
    value: *mut c_int,
) -> c_int {
    attempt("glXQueryContext", GLX_BAD_CONTEXT, || {
        contexts::format(handle(context))?;
        let config = config_of_context(context)?;
        let answer = match name {
            GLX_RENDER_TYPE => Some(render_type(&config)),
            GLX_FBCONFIG_ID | GLX_SCREEN | GLX_VISUAL_ID => config.attribute(name),
            _ => None,
        };
        // SAFETY: see the top of the module.
        Ok(unsafe { super::answer(value, answer) })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn glXGetCurrentContext() -> GLXContext {
    current().map_or(ptr::null_mut(), |current| current.handle.0 as GLXContext)
}

#[unsafe(no_mangle)]
pub extern "C" fn glXGetCurrentDisplay() -> *mut Display {
    current().map_or(ptr::null_mut(), |current| current.display)
}

#[unsafe(no_mangle)]
pub extern "C" fn glXGetCurrentDrawable() -> XID {
    current().map_or(0, |current| current.draw)
}

#[unsafe(no_mangle)]
pub extern "C" fn glXGetCurrentReadDrawable() -> XID {
    current().map_or(0, |current| current.read)
}

#[unsafe(no_mangle)]
pub extern "C" fn glXWaitGL() {
    contexts::with_current(Context::finish);
}

#[unsafe(no_mangle)]
pub extern "C" fn glXWaitX() {
    contexts::with_current(Context::take_in_window_system_drawing);
}
