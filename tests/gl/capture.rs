//! Pictures of the buffers, and the settings that ask for them and for a log.

use std::ffi::CString;
use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::Command;

use opengl32::Headless;
use opengl32::ffi::*;
use opengl32::platform::osmesa::*;

/// Set in the process that a test starts to get settings of its own.
const IN_CHILD: &str = "GL_TEST_CHILD";

fn scratch(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
}

fn decode(path: PathBuf) -> Vec<u8> {
    let mut reader = png::Decoder::new(BufReader::new(File::open(path).unwrap())).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut bytes).unwrap();
    bytes
}

fn save(buffer: u32, path: &Path) -> bool {
    unsafe { opengl32SavePng(buffer, CString::new(path.to_str().unwrap()).unwrap().as_ptr()) != 0 }
}

#[test]
fn each_buffer_is_saved_with_its_top_row_first() {
    let (_gl, folder) = (Headless::new(1, 2).unwrap(), scratch("saved-buffers"));
    unsafe {
        glEnable(GL_SCISSOR_TEST);
        glScissor(0, 1, 1, 1);
        glClearColor(1.0, 0.2, 0.0, 0.0);
        glClearDepth(0.0);
        glClearStencil(2);
        glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT);
    }
    let expected: [(_, &[u8]); 3] = [
        (GL_COLOR, &[255, 51, 0, 0, 0, 0]),
        (GL_DEPTH, &[0, 0, 255, 255]),
        (GL_STENCIL, &[0, 255, 0, 0, 0, 0]),
    ];
    for (buffer, bytes) in expected {
        assert!(save(buffer, &folder.join("größe.png")));
        assert_eq!(decode(folder.join("größe.png")), bytes);
    }
}

#[test]
fn a_picture_that_cannot_be_saved_fails_with_no_gl_error() {
    let (_gl, folder) = (Headless::new(1, 1).unwrap(), scratch("refused-buffers"));
    assert!(!save(GL_COLOR, &folder.join("no/such/folder.png")) && !save(GL_TEXTURE, &folder.join("a.png")));
    assert_eq!(unsafe { (opengl32SavePng(GL_COLOR, std::ptr::null()), glGetError()) }, (0, GL_NO_ERROR));
    assert_eq!(fs::read_dir(folder).unwrap().count(), 0);
}

/// Three frames, each a little redder, and each with the same mistake.
fn draw_three_frames() {
    let (context, mut pixel) = (OSMesaCreateContextExt(GL_RGBA, 0, 8, 0, std::ptr::null_mut()), [0_u8; 4]);
    unsafe {
        OSMesaMakeCurrent(context, pixel.as_mut_ptr().cast(), GL_UNSIGNED_BYTE, 1, 1);
        for frame in 1..=3_u8 {
            glStencilFunc(0x1234, 1, 0xFF);
            glClearColor(f32::from(frame) / 255.0, 0.0, 0.0, 0.0);
            glClear(GL_COLOR_BUFFER_BIT);
            glFlush();
            glFinish();
        }
    }
}

#[test]
fn the_settings_capture_the_frames_that_they_name_and_log_the_errors() {
    if std::env::var_os(IN_CHILD).is_some() {
        return draw_three_frames();
    }
    let folder = scratch("captured-frames");
    let variables =
        [("CAPTURE_FRAMES", "2"), ("CAPTURE_DIR", "new/frames"), ("LOG", "gl.log"), ("THREADS", "many")];
    let child = Command::new(std::env::current_exe().unwrap())
        .arg("the_settings_capture_the_frames_that_they_name")
        .current_dir(&folder)
        .env(IN_CHILD, "1")
        .envs(variables.map(|(key, value)| (format!("OPENGL32_{key}"), value)))
        .output()
        .unwrap();
    assert!(child.status.success());
    assert_eq!(
        String::from_utf8_lossy(&child.stderr).matches("OPENGL32_THREADS: threads must be").count(),
        1
    );

    assert_eq!(fs::read_dir(folder.join("new/frames")).unwrap().count(), 2);
    assert_eq!(decode(folder.join("new/frames/frame-000002-color.png")), [2, 0, 0]);
    assert_eq!(decode(folder.join("new/frames/frame-000002-stencil.png")), [0, 0, 0]);

    let log = fs::read_to_string(folder.join("gl.log")).unwrap();
    let starts = [
        concat!("opengl32-rs ", env!("CARGO_PKG_VERSION")),
        "settings: capture_dir=new/frames; capture_frames=2; log=gl.log",
        "OPENGL32_THREADS",
        "pixel format: RGBA 8-8-8-8, depth 0, stencil 8",
        "glStencilFunc(0x1234, 1, 0xff): GL_INVALID_ENUM",
        "repeated 2 times: glStencilFunc",
    ];
    assert_eq!(log.lines().count(), starts.len(), "{log}");
    assert!(log.lines().zip(starts).all(|(line, start)| line.starts_with(start)), "{log}");
}
