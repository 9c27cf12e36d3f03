//! Framebuffer objects.

use crate::pixels::{assert_error, colors, context, pixel};
use crate::textures::{texels, textured, upload};
use opengl32::Headless;
use opengl32::ffi::*;
use opengl32::platform::formats;

fn attach_renderbuffer(name: u32, point: u32, format: u32, side: i32) {
    unsafe {
        glBindRenderbuffer(GL_RENDERBUFFER, name);
        glRenderbufferStorage(GL_RENDERBUFFER, format, side, side);
        glFramebufferRenderbuffer(GL_FRAMEBUFFER, point, GL_RENDERBUFFER, name);
    }
}

fn status() -> u32 {
    unsafe { glCheckFramebufferStatus(GL_FRAMEBUFFER) }
}

#[test]
fn what_is_drawn_to_a_texture_is_sampled() {
    let _context = context(1, 1);
    unsafe {
        glBindTexture(GL_TEXTURE_2D, 1);
        upload(0, GL_RGBA, &[[5; 4]; 4]);
        glBindFramebuffer(GL_FRAMEBUFFER, 1);
        glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, 1, 0);
        glDisable(GL_TEXTURE_2D);
        for value in [10, 20] {
            glColor4ub(value, value, value, value);
            glRectf(-1.0, -1.0, 1.0, 1.0);
            assert_eq!(texels(0), [[value; 4], [5; 4], [5; 4], [5; 4]]);
        }
        glViewport(0, 0, 2, 2);
        glRectf(-1.0, -1.0, 1.0, 1.0);
        glBindFramebuffer(GL_FRAMEBUFFER, 0);
        glEnable(GL_TEXTURE_2D);
        glColor4ub(255, 255, 255, 255);
    }
    assert_eq!(textured(), [20; 4]);
}

#[test]
fn a_texture_keeps_each_small_drawing_in_its_place() {
    const SIDE: usize = 150;
    let (_context, mut expected) = (context(1, 1), vec![[5; 4]; SIDE * SIDE]);
    unsafe {
        glBindTexture(GL_TEXTURE_2D, 1);
        upload(0, GL_RGBA, &expected);
        glBindFramebuffer(GL_FRAMEBUFFER, 1);
        glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, 1, 0);
        glDisable(GL_TEXTURE_2D);
        for (x, y, value) in [(0, 0, 10), (149, 70, 20), (64, 149, 30), (149, 70, 40)] {
            glViewport(x as i32, y as i32, 1, 1);
            glColor4ub(value, value, value, value);
            glRectf(-1.0, -1.0, 1.0, 1.0);
            expected[y * SIDE + x] = [value; 4];
            assert!(texels(0) == expected, "{x}, {y}");
        }
        glClear(GL_COLOR_BUFFER_BIT);
    }
    assert!(texels(0) == vec![[0; 4]; SIDE * SIDE]);
}

#[test]
fn an_incomplete_framebuffer_is_neither_drawn_to_nor_read() {
    let _context = context(1, 1);
    unsafe {
        glBindFramebuffer(GL_FRAMEBUFFER, 1);
        assert_eq!(status(), GL_FRAMEBUFFER_INCOMPLETE_MISSING_ATTACHMENT);
        attach_renderbuffer(1, GL_DEPTH_ATTACHMENT, GL_RGBA8, 1);
        assert_eq!(status(), GL_FRAMEBUFFER_INCOMPLETE_ATTACHMENT);
        glClear(GL_DEPTH_BUFFER_BIT);
        assert_error(GL_INVALID_FRAMEBUFFER_OPERATION);
        glRectf(-1.0, -1.0, 1.0, 1.0);
        assert_error(GL_INVALID_FRAMEBUFFER_OPERATION);
        glCopyTexImage2D(GL_TEXTURE_2D, 0, GL_DEPTH_COMPONENT, 0, 0, 1, 1, 0);
        assert_error(GL_INVALID_FRAMEBUFFER_OPERATION);
        glRenderbufferStorage(GL_RENDERBUFFER, GL_DEPTH_COMPONENT16, 1, 1);
    }
    assert_eq!(status(), GL_FRAMEBUFFER_COMPLETE);
}

#[test]
fn a_stencil_attachment_alone_masks_drawing() {
    let _context = context(1, 1);
    unsafe {
        glBindFramebuffer(GL_FRAMEBUFFER, 1);
        attach_renderbuffer(1, GL_COLOR_ATTACHMENT0, GL_RGB8, 3);
        attach_renderbuffer(2, GL_STENCIL_ATTACHMENT, GL_STENCIL_INDEX8, 2);
        glViewport(0, 0, 2, 2);
        glDrawPixels(2, 1, GL_STENCIL_INDEX, GL_UNSIGNED_BYTE, [1_u8, 2].as_ptr().cast());
        glEnable(GL_STENCIL_TEST);
        glStencilFunc(GL_EQUAL, 2, 0xff);
        glRectf(-1.0, -1.0, 1.0, 1.0);
    }
    assert_eq!(colors(0, 0, 2, 1), [[0, 0, 0, 255], [255; 4]]);
}

#[test]
fn each_draw_buffer_gets_the_fragment() {
    let _context = context(1, 1);
    unsafe {
        glBindFramebuffer(GL_FRAMEBUFFER, 1);
        (0..3).for_each(|at| attach_renderbuffer(at + 1, GL_COLOR_ATTACHMENT0 + at, GL_RGBA8, 1));
        glDrawBuffers(3, [GL_COLOR_ATTACHMENT2, GL_NONE, GL_COLOR_ATTACHMENT0].as_ptr());
        glRectf(-1.0, -1.0, 1.0, 1.0);
        for (at, value) in [(0, 255), (1, 0), (2, 255)] {
            glReadBuffer(GL_COLOR_ATTACHMENT0 + at);
            assert_eq!(pixel(0, 0), [value; 4]);
        }
    }
}

#[test]
fn a_blit_stretches_mirrors_and_ignores_the_masks() {
    let _context = context(4, 1);
    unsafe {
        glBindFramebuffer(GL_FRAMEBUFFER, 1);
        attach_renderbuffer(1, GL_COLOR_ATTACHMENT0, GL_RGBA8, 2);
        glDrawPixels(2, 1, GL_RGBA, GL_UNSIGNED_BYTE, [[0_u8; 4], [100; 4]].as_ptr().cast());
        glColorMask(0, 0, 0, 0);
        for (filter, expected) in [(GL_NEAREST, [100, 100, 0, 0]), (GL_LINEAR, [100, 75, 25, 0])] {
            glBindFramebuffer(GL_READ_FRAMEBUFFER, 1);
            glBindFramebuffer(GL_DRAW_FRAMEBUFFER, 0);
            glBlitFramebuffer(0, 0, 2, 1, 4, 0, 0, 1, GL_COLOR_BUFFER_BIT, filter);
            glBindFramebuffer(GL_READ_FRAMEBUFFER, 0);
            assert_eq!(colors(0, 0, 4, 1), expected.map(|value| [value; 4]));
        }
    }
}

#[test]
fn a_wide_linear_blit_equals_one_made_column_by_column() {
    let _context = context(150, 9);
    let image: Vec<_> = (0..37 * 4_u32).map(|at| at.wrapping_mul(0x9e37_79b9).to_le_bytes()).collect();
    let blit = |width: i32| unsafe {
        glDisable(GL_SCISSOR_TEST);
        glClear(GL_COLOR_BUFFER_BIT);
        glEnable(GL_SCISSOR_TEST);
        glBindFramebuffer(GL_READ_FRAMEBUFFER, 1);
        for x in (0..150).step_by(width as usize) {
            glScissor(x, 0, width, 9);
            glBlitFramebuffer(0, 0, 37, 4, 0, 0, 150, 9, GL_COLOR_BUFFER_BIT, GL_LINEAR);
        }
        glBindFramebuffer(GL_READ_FRAMEBUFFER, 0);
        colors(0, 0, 150, 9)
    };
    unsafe {
        glBindFramebuffer(GL_FRAMEBUFFER, 1);
        attach_renderbuffer(1, GL_COLOR_ATTACHMENT0, GL_RGBA8, 37);
        glDrawPixels(37, 4, GL_RGBA, GL_UNSIGNED_BYTE, image.as_ptr().cast());
        glBindFramebuffer(GL_FRAMEBUFFER, 0);
    }
    let whole = blit(150);
    assert_eq!(whole[0], image[0]);
    assert!(whole == blit(1));
}

#[test]
fn another_context_samples_each_flushed_drawing() {
    let format = formats::nearest(formats::RGBA8, 0, 0, 0, false);
    let viewer = context(1, 1);
    unsafe { glBindTexture(GL_TEXTURE_2D, 1) };
    upload(0, GL_RGBA, &[[5; 4]]);
    let painter = Headless::with_format(1, 1, format, Some(&viewer)).unwrap();
    unsafe {
        glBindFramebuffer(GL_FRAMEBUFFER, 1);
        glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, 1, 0);
    }
    for value in [10, 20] {
        painter.make_current().unwrap();
        unsafe {
            glColor4ub(value, value, value, value);
            glRectf(-1.0, -1.0, 1.0, 1.0);
        }
        viewer.make_current().unwrap();
        assert_eq!(textured(), [value; 4]);
    }
}
