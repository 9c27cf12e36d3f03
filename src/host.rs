//! The few questions that the library asks of the process that loaded it.

use std::path::PathBuf;

/// The file that this code was loaded from.
#[cfg(unix)]
pub fn library_path() -> Option<PathBuf> {
    use std::ffi::{CStr, OsStr};
    use std::os::unix::ffi::OsStrExt;

    // SAFETY: `Dl_info` holds only pointers, `dladdr` fills it, and the name lives as long as the library.
    let name = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(library_path as *const _, &mut info) == 0 || info.dli_fname.is_null() {
            return None;
        }
        CStr::from_ptr(info.dli_fname)
    };
    std::path::absolute(OsStr::from_bytes(name.to_bytes())).ok()
}

/// The file that this code was loaded from.
#[cfg(windows)]
pub fn library_path() -> Option<PathBuf> {
    use std::os::windows::ffi::OsStringExt;
    use windows_sys::Win32::System::LibraryLoader::{
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
        GetModuleFileNameW, GetModuleHandleExW,
    };

    const LONGEST_PATH: u32 = 32_768;
    let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    let mut name = vec![0; LONGEST_PATH as usize];
    let mut module = std::ptr::null_mut();
    // SAFETY: the address lies in this module, and `name` has the length that is passed.
    let length = unsafe {
        if GetModuleHandleExW(flags, library_path as *const u16, &mut module) == 0 {
            return None;
        }
        GetModuleFileNameW(module, name.as_mut_ptr(), LONGEST_PATH)
    };
    (length > 0).then(|| std::ffi::OsString::from_wide(&name[..length as usize]).into())
}

/// Shows a line to an attached debugger, since a windowed program has no standard error.
#[cfg(windows)]
pub fn tell_debugger(line: &str) {
    let wide: Vec<u16> = line.encode_utf16().chain([0]).collect();
    // SAFETY: `wide` ends with a zero.
    unsafe { windows_sys::Win32::System::Diagnostics::Debug::OutputDebugStringW(wide.as_ptr()) }
}

/// Runs `action` when the process exits or the library is unloaded.
pub fn at_exit(action: extern "C" fn()) {
    unsafe extern "C" {
        // SAFETY: the C run-time only stores the pointer, and calls it before it unmaps this library.
        safe fn atexit(action: extern "C" fn()) -> std::ffi::c_int;
    }
    atexit(action);
}
